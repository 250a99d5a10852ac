#include "diagnose/precedents.hpp"

#include <algorithm>
#include <ranges>

#include "runs/compile_name.hpp"

namespace kcache {
namespace {

// The same for the same compile in two runs of a job, though lines were added above the function.
std::string role_of(const Trace& trace, const TracedCompile& compile) {
  const std::string_view attempt = std::string_view(compile.id).substr(compile.frame_id().size());
  const Frame function = compile.function();
  return fmt::format("{} {} {} {}", trace.rank.value_or(-1), file_name(function.file), compile_name(compile), attempt);
}

// "python train.py" of "python train.py --epochs 3".
std::string_view program_of(std::string_view title) {
  const size_t script = title.find(".py");
  return title.substr(0, script == std::string_view::npos ? title.size() : script);
}

// By the same command, or else by the same script.
std::string last_run_of_job(const Snapshot& cache, const Run& run, const Monitor& monitor) {
  const std::string title = run.title();
  std::string of_same_script;
  for (const RunSummary& other : list_runs(cache, {}, monitor) | std::views::reverse) {
    const bool compiled_earlier = other.started < run.started && other.compile_time > Seconds(0);
    if (!compiled_earlier || other.is_rehearsal) continue;
    if (other.title == title) return other.id;
    if (of_same_script.empty() && program_of(other.title) == program_of(title)) of_same_script = other.id;
  }
  return of_same_script;
}

}  // namespace

KeyedGraph Precedents::keyed(const SurveyedCompile& compile, const CacheLookup& lookup) const {
  const Entry* entry = entry_with_key(survey_.evidence.cache, lookup.key);
  const Frame function = compile.traced.function();
  return {.key = lookup.key,
          .parts = lookup.parts,
          .pytorch_version = compile.trace.pytorch_version,
          .function = entry && entry->function ? entry->name : function.file + compile.name,
          .entry = entry,
          .definition_line = function.line};
}

void Precedents::add(const SurveyedCompile& compile) {
  if (compile.traced.failure || !compile.traced.has_ended) return;
  for (const CacheLookup& lookup : compile.traced.lookups) {
    if (lookup.layer != CacheLookup::Layer::graph || lookup.outcome == CacheLookup::Outcome::bypass) continue;
    first_ends_.try_emplace(lookup.key, compile.traced.end);
    compiled_by_rank_[compile.rank].add(graphs_.emplace_back(keyed(compile, lookup)));
  }
}

bool Precedents::had_key(const SurveyedCompile& compile, const CacheLookup& lookup) {
  // Ranks may each have a cache of their own.
  const auto first_end = first_ends_.find(lookup.key);
  if (first_end != first_ends_.end() && !compile.rank) return first_end->second < compile.traced.start;
  if (!survey_.journal()) return false;
  if (!earlier_keys_) earlier_keys_ = earlier_keys(survey_.evidence.cache, *survey_.evidence.run);
  return earlier_keys_->contains(lookup.key);
}

void Precedents::read_last_run() {
  const Evidence& evidence = survey_.evidence;
  const std::string id = survey_.journal() ? last_run_of_job(evidence.cache, *evidence.run, evidence.monitor) : "";
  const RunPtr run = id.empty() ? nullptr : load_run(evidence.cache, {.id = id}, &evidence.pool, evidence.monitor);
  last_run_ = run;
  if (!run) return;
  for (const Run::Compile& item : run->compiles())
    last_compiles_.try_emplace(role_of(*item.trace, *item.compile), item);
}

std::optional<std::vector<Change>> Precedents::changes_since_last_run(const SurveyedCompile& compile,
                                                                      const CacheLookup& lookup) {
  if (!last_run_) read_last_run();
  const auto found = last_compiles_.find(role_of(compile.trace, compile.traced));
  if (found == last_compiles_.end()) return std::nullopt;
  const auto [trace, earlier] = found->second;
  const bool is_of_graph = lookup.layer == CacheLookup::Layer::graph;
  const CacheLookup* before = is_of_graph ? earlier->graph_lookup() : earlier->autograd_lookup();
  if (!before || before->parts.empty() || lookup.parts.empty()) return std::nullopt;
  return compare_keys({before->key, before->parts, trace->pytorch_version}, keyed(compile, lookup));
}

void Precedents::read_stored_graphs() {
  const Evidence& evidence = survey_.evidence;
  has_stored_graphs_ = true;
  std::set<std::string_view> missed;
  for (const SurveyedCompile& compile : survey_.compiles) {
    for (const CacheLookup& lookup : compile.traced.lookups) {
      if (lookup.outcome == CacheLookup::Outcome::miss) missed.insert(lookup.key);
    }
  }
  const auto was_there = [&](const Entry& entry) {
    const auto is_older = [&](const File& file) { return file.status.modified < evidence.run->started; };
    return !missed.contains(entry.key) && std::ranges::any_of(entry.files, is_older);
  };
  std::vector<KeyedGraph> graphs = keyed_graphs(evidence.cache, evidence.pool, evidence.monitor, was_there);
  if (evidence.other) graphs.append_range(keyed_graphs(*evidence.other, evidence.pool, evidence.monitor));
  for (KeyedGraph& graph : graphs) stored_.add(graphs_.emplace_back(std::move(graph)));
}

Neighbour Precedents::nearest(const SurveyedCompile& compile, const CacheLookup& lookup) {
  if (!has_stored_graphs_) read_stored_graphs();
  const KeyedGraph graph = keyed(compile, lookup);
  Neighbour stored = stored_.nearest(graph);
  Neighbour compiled = compiled_by_rank_[compile.rank].nearest(graph);
  const bool stored_is_nearer = stored.graph && (!compiled.graph || stored.changes.size() < compiled.changes.size());
  return stored_is_nearer ? stored : compiled;
}

}  // namespace kcache
