#include "diagnose/compile_list.hpp"

#include "diagnose/survey.hpp"
#include "runs/timeline.hpp"

namespace kcache {
namespace {

std::string_view outcome_of(const ListedCompile& compile, const Run& run) {
  const TracedCompile& traced = *compile.traced;
  if (!traced.has_ended || (compile.backward && !compile.backward->has_ended))
    return run.is_running || !run.journal ? "running" : "cut off";
  if (traced.is_skipped()) return "skipped";
  if (traced.failure && traced.failure->is_limit()) return "refused";
  if (compile.backward && compile.backward->has_failed()) return "failed";
  if (const std::string_view outcome = outcome_name(traced); !outcome.empty()) return outcome;
  return traced.graph.operations == 0 && traced.wrapper_keys.empty() ? "no graph" : "compiled";
}

std::string cause_of(const ListedCompile& compile) {
  const auto first = [&](const auto& fits) -> std::string {
    const auto found = std::ranges::find_if(compile.findings, fits);
    return found == compile.findings.end() ? "" : (*found)->cause;
  };
  const auto about = [&](Topic topic) { return first([&](const Finding* it) { return it->topic == topic; }); };
  const bool is_due_to_break = compile.follows_break || is_one_of(compile.outcome, {"skipped", "no graph"});
  const bool has_break = compile.follows_break || !compile.traced->breaks.empty();
  const Strings candidates{first([](const Finding* it) { return it->severity == Severity::error; }),
                           about(Topic::recompile), is_due_to_break && has_break ? "graph-break" : "",
                           about(Topic::miss)};
  const auto best = std::ranges::find_if_not(candidates, &std::string::empty);
  return best == candidates.end() ? "" : *best;
}

void give_ids(CompileList& compiles) {
  std::set<const Trace*> processes;
  std::set<std::optional<int>> ranks;
  for (const ListedCompile& compile : compiles) {
    processes.insert(compile.trace);
    ranks.insert(compile.rank);
  }
  const bool has_own_ranks = ranks.size() == processes.size() && !ranks.contains(std::nullopt);

  std::map<std::pair<const Trace*, std::string>, int> generations;
  std::map<std::string, int> uses;
  for (ListedCompile& compile : compiles) {
    const std::string& traced_id = compile.traced->id;
    compile.tag = {traced_id, generations[{compile.trace, traced_id}]++};
    compile.id = traced_id.empty() ? "direct" : traced_id;
    if (processes.size() > 1)
      compile.id += fmt::format("@{}", has_own_ranks ? compile.rank.value_or(0) : compile.trace->pid);
    if (const int use = ++uses[compile.id]; use > 1) compile.id += fmt::format("#{}", use);
  }
}

}  // namespace

CompileList list_compiles(const Evidence& evidence, std::span<const Finding> findings) {
  if (!evidence.run) return {};
  const Evidence run_alone{.cache = evidence.cache, .pool = evidence.pool, .run = evidence.run};
  const Survey survey(run_alone);

  CompileList compiles;
  std::map<const SurveyedCompile*, size_t> positions;
  std::map<CompileMoment, size_t> by_moment;
  for (const SurveyedCompile& surveyed : survey.compiles) {
    const size_t position = surveyed.forward ? positions.at(surveyed.forward) : compiles.size();
    positions[&surveyed] = position;
    by_moment[{surveyed.trace.pid, surveyed.traced.start}] = position;
    if (surveyed.forward) {
      compiles[position].backward = &surveyed.traced;
      continue;
    }
    compiles.push_back({.name = surveyed.name,
                        .trace = &surveyed.trace,
                        .traced = &surveyed.traced,
                        .rank = surveyed.rank,
                        .phases = surveyed.phases,
                        .guard = surveyed.guard,
                        .earlier = surveyed.earlier ? std::optional(positions.at(surveyed.earlier)) : std::nullopt,
                        .follows_break = surveyed.split_from != nullptr});
  }

  for (const Finding& finding : findings) {
    for (const CompileMoment& moment : finding.compiles) {
      std::vector<const Finding*>& own = compiles[by_moment.at(moment)].findings;
      if (own.empty() || own.back() != &finding) own.push_back(&finding);
    }
  }
  for (ListedCompile& compile : compiles) {
    compile.outcome = outcome_of(compile, *evidence.run);
    compile.cause = cause_of(compile);
  }
  give_ids(compiles);
  return compiles;
}

const ListedCompile& find_compile(const CompileList& compiles, std::string_view id) {
  // PyTorch's logs write "[0/1]", and "[0/1_1]" for a second attempt.
  if (id.starts_with('[')) id = text_between(id, "[", "]");
  id = id.substr(0, id.find('_'));
  auto found = std::ranges::find(compiles, id, &ListedCompile::id);
  if (found == compiles.end())
    found = std::ranges::find(compiles, id, [](const ListedCompile& compile) { return compile.tag.id; });
  if (found != compiles.end()) return *found;
  throw Error::format("this run has no compile '{}'; `kcache compiles` lists its {}", id,
                      format_count(compiles.size(), "compile"));
}

std::vector<CompilePair> pair_compiles(const CompileList& before, const CompileList& after) {
  std::map<std::pair<std::string_view, int>, std::deque<const ListedCompile*>> waiting;
  const auto queue_of = [&](const ListedCompile& compile) -> auto& {
    return waiting[{compile.name, compile.rank.value_or(0)}];
  };
  for (const ListedCompile& compile : before) queue_of(compile).push_back(&compile);

  std::vector<CompilePair> pairs;
  for (const ListedCompile& compile : after) {
    auto& queue = queue_of(compile);
    pairs.emplace_back(queue.empty() ? nullptr : queue.front(), &compile);
    if (!queue.empty()) queue.pop_front();
  }
  for (const ListedCompile& compile : before) {
    auto& queue = queue_of(compile);
    if (queue.empty() || queue.front() != &compile) continue;
    pairs.emplace_back(&compile, nullptr);
    queue.pop_front();
  }
  return pairs;
}

}  // namespace kcache
