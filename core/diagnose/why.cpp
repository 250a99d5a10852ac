#include "diagnose/why.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "diagnose/misses.hpp"
#include "diagnose/tally.hpp"
#include "runs/compile_time.hpp"
#include "sys/unicode.hpp"

namespace kcache {
namespace {

using Outcome = CacheLookup::Outcome;

std::string first_line(std::string_view text) { return shorten(printable(trim(text.substr(0, text.find('\n')))), 240); }

class RunExplainer {
 public:
  RunExplainer(const Snapshot& cache, const Run& run, std::vector<KeyedGraph> stored)
      : cache_(cache), run_(run), stored_(std::move(stored)) {
    std::set<std::string_view> missed;
    for (const auto [trace, compile] : run.compiles()) {
      if (const CacheLookup* lookup = compile->graph_lookup(); lookup && lookup->outcome == Outcome::miss)
        missed.insert(lookup->key);
    }
    for (const KeyedGraph& graph : stored_) {
      if (graph.made < run.started && !missed.contains(graph.key)) neighbours_.add(graph);
    }
  }

  std::vector<Finding> explain() && {
    for (const auto [trace, compile] : run_.compiles()) {
      Process& process = processes_.try_emplace(trace, PhaseMap(*trace, run_.journal)).first->second;
      const PhaseTimes times = process.phases.within(*compile);
      take(*trace, process, *compile, times.total() - times.start_up());
    }
    take_kernel_builds();
    return std::move(tally_).findings(cache_);
  }

 private:
  struct Process {
    PhaseMap phases;
    std::map<std::string, const TracedCompile*> latest_of_frame;
    std::map<std::string, Tally::Group*> group_of_compile;  // By id.
    Tally::Group* latest_recompile = nullptr;
  };

  void take(const Trace& trace, Process& process, const TracedCompile& compile, Seconds cost) {
    if (compile.pass == TracedCompile::Pass::backward && process.group_of_compile.contains(compile.id)) {
      std::optional<Seconds>& total = process.group_of_compile[compile.id]->finding.cost;
      total = total.value_or(Seconds(0)) + cost;
      return;
    }
    if (compile.pass == TracedCompile::Pass::forward && !compile.breaks.empty()) {
      take_breaks(compile);
      cost -= std::min(cost, compile.time_before_restart);
    }
    const TracedCompile* earlier =
        std::exchange(process.latest_of_frame[compile.id.substr(0, compile.id.rfind('/'))], &compile);
    Tally::Group* group = classify(trace, process, compile, earlier, cost);
    if (!group) return;
    process.group_of_compile[compile.id] = group;
    if (trace.rank) group->ranks.insert(*trace.rank);
    Finding& finding = group->finding;
    if (const Entry* entry = entry_of(cache_, compile); entry && finding.entry.empty()) {
      // Of a compile that failed, the kernel is what can be rebuilt or exported.
      const auto failed =
          std::ranges::find(entry->uses, State::failed, [&](EntryIndex used) { return cache_[used].state; });
      finding.entry = compile.has_failed() && failed != entry->uses.end() ? cache_[*failed].id : entry->id;
    }
    if (finding.place.file.empty()) finding.place = compile.function();
  }

  Tally::Group* classify(const Trace& trace, Process& process, const TracedCompile& compile,
                         const TracedCompile* earlier, Seconds cost) {
    const std::string name = compile_name(compile);
    const CacheLookup* lookup = compile.graph_lookup();
    const Neighbour neighbour = lookup ? remember(trace, compile, *lookup) : Neighbour();
    if (compile.has_failed()) return take_failure(compile, cost);

    const FailedGuard guard = telling_guard(compile);
    const bool is_vague = guard.sort == FailedGuard::Sort::backend && neighbour.graph;
    if (!guard.text.empty() && !is_vague) return take_recompile(process, guard, compile, earlier, cost);

    for (const CacheLookup& any : compile.lookups | std::views::reverse) {
      if (any.outcome != Outcome::bypass || compile.pass == TracedCompile::Pass::ahead_of_time) continue;
      // When the graph itself is cached, only AOTAutograd's part is paid in each run.
      if (any.layer == CacheLookup::Layer::autograd && lookup && lookup->outcome != Outcome::hit) continue;
      if (any.reason.contains("not enabled") || any.reason.contains("disabled")) return take_disabled(name, cost);
      return &tally_.add("bypass " + first_line(any.reason),
                         {.cause = "cache-bypassed",
                          .arguments = {{"error", fmt::format("not cached, because \"{}\"", first_line(any.reason))}}},
                         "compile", cost, name);
    }
    if (!lookup) {
      const bool ran_inductor = !compile.wrapper_keys.empty() && compile.pass == TracedCompile::Pass::forward;
      return ran_inductor ? take_disabled(name, cost) : nullptr;
    }
    if (lookup->outcome == Outcome::hit) return nullptr;
    if (lookup->reason == "guard_miss")
      return &tally_.add(
          "guard miss",
          {.cause = "cached-guards-failed", .arguments = {{"error", "the cached graph's guards did not fit"}}},
          "compile", cost, name);
    if (first_ends_[lookup->key] < compile.start)
      return &tally_.add("lost",
                         {.cause = "entry-lost", .arguments = {{"error", "a graph that had been cached was gone"}}},
                         "compile", cost, name);
    if (!neighbour.graph)
      return &tally_.add("first", {.cause = "first-compile", .arguments = {{"error", "compiled for the first time"}}},
                         "compile", cost, name);
    return &tally_.add(identity_of(neighbour.changes.front(), name), finding_of(neighbour), "compile", cost, name);
  }

  // Gives the nearest of the graphs before it.
  Neighbour remember(const Trace& trace, const TracedCompile& compile, const CacheLookup& lookup) {
    const Entry* entry = entry_with_key(cache_, lookup.key);
    const KeyedGraph graph{lookup.key,
                           lookup.parts,
                           trace.pytorch_version,
                           entry && entry->function ? entry->name : compile.function().file + compile_name(compile),
                           entry,
                           {},
                           compile.function().line};
    if (!first_ends_.try_emplace(lookup.key, compile.end).second)
      return neighbour_of_key_[lookup.key];  // Another rank's.
    Neighbour& neighbour = neighbour_of_key_[lookup.key];
    if (lookup.outcome == Outcome::miss) neighbour = neighbours_.nearest(graph);
    neighbours_.add(seen_.emplace_back(graph));
    return neighbour;
  }

  Tally::Group* take_recompile(Process& process, const FailedGuard& guard, const TracedCompile& compile,
                               const TracedCompile* earlier, Seconds cost) {
    RecompileCause cause(guard, compile, earlier);
    const Tally::Group* latest = process.latest_recompile;
    const bool follows = latest && latest->recompile && latest->recompile->brings_about(guard, compile);
    Tally::Group& group = tally_.add(follows ? latest->recompile->identity() : cause.identity(), {}, "recompile", cost);
    if (!group.recompile) group.recompile = std::move(cause);
    if (!follows) group.recompile->add(guard);
    return process.latest_recompile = &group;
  }

  Tally::Group* take_disabled(const std::string& name, Seconds cost) {
    return &tally_.add("disabled",
                       {.cause = "cache-disabled",
                        .arguments = {{"error", "compiled with the graph cache off"}},
                        .fixes = {{"paste", "torch._inductor.config.fx_graph_cache = True"}}},
                       "compile", cost, name);
  }

  Tally::Group* take_failure(const TracedCompile& compile, Seconds cost) {
    const std::string name = compile_name(compile);
    const std::string text = compile.failure_type + " " + compile.failure;
    if (text.contains("LimitExceeded") || has_text_ignoring_case(text, "limit exceeded") ||
        text.contains("_limit reached")) {
      Finding finding{
          .cause = "recompile-limit",
          .arguments = {{"error", "Dynamo gave up at its limit of recompiles, and runs it uncompiled from then on"}}};

      return &tally_.add("limit " + name, finding, "", cost, name);
    }
    return &tally_.add("failure " + name + compile.failure_type,
                       {.cause = "compile-error",
                        .form = "error",
                        .arguments = {{"error", "the compile failed"}},
                        .evidence = {first_line(compile.failure)},
                        .log = compile.failure,
                        .place = compile.failure_place},
                       "compile", cost, name);
  }

  void take_breaks(const TracedCompile& compile) {
    // A break inside a callee is met again when that is compiled on its own.
    const GraphBreak& first = compile.breaks.front();
    const std::string place = first.place.short_place();
    Finding finding{
        .cause = "graph-break",
        .form = "error",
        .arguments = {{"error", fmt::format("the graph breaks at {}, because \"{}\"", place, first_line(first.reason))},
                      {"hint", first.hint.empty() ? "" : " PyTorch's hint: " + first.hint}},
        .place = first.place};
    if (!first.place.code.empty()) finding.evidence = {first.place.code};
    if (first.reason.contains("Tensor.item")) {
      finding.fixes = {{"paste", "torch._dynamo.config.capture_scalar_outputs = True"}};
    }
    tally_.add("break " + place, finding, "restart", compile.time_before_restart, compile_name(compile));
  }

  void take_kernel_builds() {
    const auto compiles = run_.compiles();
    for (const CompileRecord& call : run_.compiler_calls()) {
      const auto is_hit_around = [&](const Run::Compile& item) {
        const CacheLookup* lookup = item.compile->graph_lookup();
        return lookup && lookup->outcome == Outcome::hit && item.trace->pid == call.pid &&
               item.compile->contains(interval_of(call));
      };
      if (call.role != "kernel" || std::ranges::none_of(compiles, is_hit_around)) continue;
      tally_.add("rebuilt",
                 {.cause = "kernels-rebuilt",
                  .arguments = {{"error", "The compiler ran though the graph was a hit"}},
                  .entry = call.entry},
                 "kernel", call.wall_time);
    }
  }

  const Snapshot& cache_;
  const Run& run_;
  std::vector<KeyedGraph> stored_;
  std::deque<KeyedGraph> seen_;
  Neighbours neighbours_;
  std::map<std::string, Seconds> first_ends_;  // These two by key.
  std::map<std::string, Neighbour> neighbour_of_key_;
  std::map<const Trace*, Process> processes_;
  Tally tally_;
};

}  // namespace

std::vector<Finding> explain_run(const Snapshot& cache, const Run& run, KeyPartPool& pool, const Snapshot* other,
                                 const Monitor& monitor) {
  std::vector<KeyedGraph> stored;
  if (count_run(run).graph.misses > 0) stored = keyed_graphs(cache, pool, monitor);
  for (KeyedGraph& graph : other ? keyed_graphs(*other, pool, monitor) : std::vector<KeyedGraph>()) {
    graph.made = Moment::min();
    stored.push_back(std::move(graph));
  }
  return RunExplainer(cache, run, std::move(stored)).explain();
}

std::vector<Finding> explain_cache(const Snapshot& cache, const Snapshot* other, const Monitor& monitor) {
  KeyPartPool pool;
  const std::vector<KeyedGraph> graphs = keyed_graphs(cache, pool, monitor);
  const std::vector<KeyedGraph> others = other ? keyed_graphs(*other, pool, monitor) : std::vector<KeyedGraph>();
  Neighbours neighbours;
  for (const KeyedGraph& graph : others) neighbours.add(graph);

  Tally tally;
  std::set<std::string_view> seen;
  for (const KeyedGraph& graph : graphs) {
    monitor.throw_if_stopped();
    // Each rank has its own copy of a graph.
    if (!seen.insert(graph.key).second || (other && entry_with_key(*other, graph.key))) continue;
    const Neighbour neighbour = neighbours.nearest(graph);
    if (!other) neighbours.add(graph);
    if (!neighbour.graph && !other) continue;

    Finding finding = neighbour.graph ? finding_of(neighbour)
                                      : Finding{.cause = "first-compile",
                                                .arguments = {{"error", "nothing like it is in the other cache"}}};
    finding.entry = graph.entry->id;
    finding.arguments["entry"] = graph.entry->short_id();
    const std::string name = replace_all(graph.entry->name, " (backward)", "");
    tally.add(neighbour.graph ? identity_of(neighbour.changes.front(), name) : "first", finding,
              graph.entry->kind == Kind::serving ? "new cache" : "graph",
              graph.entry->compile_time.value_or(Seconds(0)), name);
  }
  return std::move(tally).findings(cache);
}

}  // namespace kcache
