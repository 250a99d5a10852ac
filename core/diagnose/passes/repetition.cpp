// Dynamo inlines each call and unrolls each loop, so a graph can hold one piece of code many times. All stages but the
// building of kernels pay for each copy, and tracing does so even when everything hits.
#include <re2/re2.h>

#include <algorithm>

#include "diagnose/passes.hpp"
#include "diagnose/settings.hpp"

namespace kcache {
namespace {

constexpr size_t min_noted_blocks = 4;
constexpr size_t min_warned_blocks = 6;  // Compiling by block costs run time, which fewer do not make up for.
constexpr size_t min_turns = 12;
constexpr double min_spared_share = 0.4;
constexpr Seconds min_saving{2};
constexpr Seconds min_warm_tracing{3};
constexpr size_t min_warm_operations = 100;  // In a small graph the time is that of importing Dynamo.

Seconds time_for_copies(const PhaseTimes& phases) {
  return phases[Phase::dynamo] + phases[Phase::autograd] + phases[Phase::passes] + phases[Phase::codegen];
}

bool has_blocks(const TracedCompile& compile) {
  return compile.blocks.count >= min_noted_blocks && compile.blocks.spared_share() >= min_spared_share;
}

// "encoder.layers" of "L['self']._modules['encoder']._modules['layers']".
std::string module_path(std::string_view source) {
  static const RE2 step(R"(\._modules\['(\w+)'\])");
  Strings names;
  for (std::string name; RE2::FindAndConsume(&source, step, &name);) names.push_back(name);
  return join(names, ".");
}

void name_blocks(Lead& lead, const SurveyedCompile& compile) {
  const RepeatedBlocks& blocks = compile.traced.blocks;
  lead.finding.arguments = {
      {"block", blocks.class_name}, {"list", source_in_user_code(blocks.list)}, {"copies", blocks.count}};
  const bool is_in_compiled_module = blocks.list.starts_with("L['self']") || blocks.list.starts_with("L['fn']");
  const bool is_name = !blocks.class_name.empty() && leading_identifier(blocks.class_name) == blocks.class_name;
  if (!is_name) return;
  // Blocks that differ share one function, and so its limit of recompiles.
  const size_t versions = blocks.reads_index ? blocks.count : blocks.variants;
  const std::string limit = versions > 2 ? higher_limit(compile, 4 * versions) : "";
  CompileBlocks edit{blocks.class_name, blocks.is_pytorchs, limit};
  if (blocks.is_container()) edit.parent = module_path(blocks.list);
  // After a graph break, that path starts at some inner module.
  const bool finds_blocks = is_in_compiled_module && !(edit.parent && compile.split_from);
  if (finds_blocks) lead.proposals = {{{.id = "compile-blocks"}, edit}};
  lead.proposals.push_back({.fix = {.id = "nested-region"},
                            .edit = MarkRegion{blocks.class_name},
                            .needs_trial = true,
                            .line = compile.traced.graph.repetition.line});
}

std::optional<Lead> lead_of_blocks(const SurveyedCompile& compile) {
  const RepeatedBlocks& blocks = compile.traced.blocks;
  const Seconds saving = time_for_copies(compile.phases) * blocks.spared_share();
  if (saving < min_saving) return std::nullopt;
  Lead lead{blocks.class_name.empty() ? blocks.list : blocks.class_name,
            {.cause = "repeated-blocks",
             .form = blocks.class_name.empty() ? "unnamed" : "",
             .severity = blocks.count >= min_warned_blocks ? Severity::warning : Severity::note,
             .place = place_of_call(compile.traced)},
            {{&compile, saving}}};
  name_blocks(lead, compile);
  lead.finding.arguments["function"] = compile.whole().name;
  return lead;
}

std::optional<Lead> lead_of_loop(const SurveyedCompile& compile) {
  const DynamoGraph& graph = compile.traced.graph;
  const auto& [line, times, operations] = graph.repetition;
  // An optimizer's loop over the parameters is PyTorch's own affair.
  if (times < min_turns || owner_of(line.file) == Owner::pytorch) return std::nullopt;
  const auto in_copies = operations - (operations / times);
  const double share = static_cast<double>(in_copies) / static_cast<double>(graph.operations);
  const Seconds saving = time_for_copies(compile.phases) * share;
  if (share < min_spared_share || saving < min_saving) return std::nullopt;
  const bool is_users = owner_of(line.file) == Owner::user;
  return Lead{fmt::format("{}:{}", line.file, line.line),
              {.cause = "repeated-blocks",
               .form = is_users ? "loop" : "library-loop",
               .arguments = {{"line", line}, {"copies", times}, {"operations", graph.operations}},
               .severity = Severity::warning,
               .evidence = {line.code},
               .place = is_users ? line : place_of_call(compile.traced)},
              {{&compile, saving}}};
}

bool everything_hit(const Survey& survey) {
  size_t hits = 0;
  for (const SurveyedCompile& compile : survey.compiles) {
    for (const CacheLookup& lookup : compile.traced.lookups) {
      if (lookup.outcome == CacheLookup::Outcome::hit)
        ++hits;
      else if (lookup.layer == CacheLookup::Layer::graph || lookup.outcome == CacheLookup::Outcome::miss)
        return false;
    }
  }
  return hits > 0;
}

Leads warm_start(const Survey& survey) {
  Lead lead{"warm", {.cause = "warm-tracing", .severity = Severity::warning}};
  size_t operations = 0;
  Seconds tracing{};
  for (const SurveyedCompile& compile : survey.compiles) {
    if (compile.forward || compile.is_recompile()) continue;
    lead.shares.push_back({&compile, time_for_copies(compile.phases)});
    operations += compile.traced.graph.operations;
    tracing += lead.shares.back().cost;
  }
  if (tracing < min_warm_tracing || operations < min_warm_operations) return {};
  std::ranges::stable_sort(lead.shares, std::greater(), &Lead::Share::cost);
  const SurveyedCompile& slowest = *lead.shares.front().compile;
  lead.finding.place = place_of_call(slowest.traced);
  if (has_blocks(slowest.traced)) name_blocks(lead, slowest);
  return {std::move(lead)};
}

}  // namespace

Leads find_repetition(const Survey& survey) {
  if (everything_hit(survey)) return warm_start(survey);
  Leads leads;
  for (const SurveyedCompile& compile : survey.compiles) {
    // What a recompile costs is its own cause's.
    if (compile.forward || compile.is_recompile() || compile.traced.failure) continue;
    std::optional<Lead> lead = has_blocks(compile.traced) ? lead_of_blocks(compile) : lead_of_loop(compile);
    if (lead) leads.push_back(*std::move(lead));
  }
  return leads;
}

}  // namespace kcache
