// Why a function's first compile was no hit, in the graph cache or in AOTAutograd's above it.
#include <algorithm>

#include "diagnose/key_change.hpp"
#include "diagnose/passes.hpp"
#include "diagnose/precedents.hpp"

namespace kcache {
namespace {

using LookupOutcome = CacheLookup::Outcome;

Lead plain_lead(std::string cause, Severity severity, const std::string& form = "") {
  return {form, {.cause = std::move(cause), .form = form, .severity = severity}};
}

Lead lead_of_disabled_cache(const SurveyedCompile& compile, std::string_view reason) {
  const bool is_forced = compile.setting("force_disable_caches") == "true" || reason.contains("force");
  Lead lead = plain_lead("cache-disabled", Severity::warning, is_forced ? "forced" : "");
  const std::string module = "torch._inductor.config";
  if (is_forced) {
    const AddSetting edit{module + ".force_disable_caches = False", {module}, true};
    lead.proposals = {for_trial({{.id = "caches-on"}, edit})};
  } else {
    lead.proposals = {setting("cache-on", module + ".fx_graph_cache = True", {module})};
  }
  return lead;
}

Lead lead_of_bypass(const SurveyedCompile& compile, const CacheLookup& bypass) {
  const std::string reason(trim(std::string_view(bypass.reason).substr(0, bypass.reason.find('\n'))));
  if (reason.contains("not enabled") || reason.contains("disabled")) return lead_of_disabled_cache(compile, reason);

  Lead lead = plain_lead("cache-bypassed", Severity::warning);
  lead.identity = reason;
  lead.finding.arguments["reason"] = reason;
  if (reason.contains("custom") && reason.contains("pass")) {
    lead.finding.form = "custom-pass";
    lead.proposals = {for_trial({{.id = "identify-pass"}, PlainEdit{"identify_passes"}})};
  }
  if (bypass.layer == CacheLookup::Layer::graph) return lead;

  // The graph is cached, so this costs only tracing, and only from the second run on.
  const CacheLookup* graph = compile.traced.graph_lookup();
  const bool is_paid_again = graph && graph->outcome == LookupOutcome::hit;
  lead.finding.form = compile.traced.is_split_for_ddp ? "ddp" : "autograd";
  if (!is_paid_again || compile.traced.is_split_for_ddp) lead.finding.severity = Severity::note;
  lead.shares = {{&compile, compile.phases[Phase::autograd]}};
  return lead;
}

Lead lead_of_first_compile(const SurveyedCompile& compile, const Survey& survey) {
  const Journal* journal = survey.journal();
  const bool is_chosen = journal && journal->variables.contains("TORCHINDUCTOR_CACHE_DIR");
  const bool is_default = survey.evidence.cache.root.path().filename().native().starts_with("torchinductor_");
  const bool is_temporary = is_default && !is_chosen && !compile.traced.uses_remote_cache;
  return plain_lead("first-compile", Severity::note, is_temporary ? "temporary" : "");
}

Lead lead_of_known_changes(std::span<const Change> changes, const SurveyedCompile& compile) {
  Lead lead = lead_of_changes(changes, compile.name);
  // Dynamo remembers which sizes changed, and starts the next run with those dynamic.
  if (lead.finding.cause == "shape-changed-inside" && compile.trace.has_shape_profile) {
    lead.finding.form = "learnt";
    lead.finding.severity = Severity::note;
  }
  return lead;
}

// AOTAutograd stores a graph for training only once its backward pass has been compiled.
bool waits_for_backward(const SurveyedCompile& compile) {
  const CacheLookup* graph = compile.traced.graph_lookup();
  const KeyPart* inference = graph ? find_part(graph->parts, "fx_kwargs[is_inference]") : nullptr;
  return !compile.has_backward && !(inference && inference->text == "True");
}

std::optional<Lead> lead_of_miss(const SurveyedCompile& compile, const CacheLookup& miss, Precedents& precedents,
                                 const Survey& survey) {
  if (miss.reason == "guard_miss") {
    Lead lead = plain_lead("cached-guards-failed", Severity::warning);
    if (!miss.guards.empty()) lead.finding.evidence = {miss.guards.substr(0, 400)};
    return lead;
  }
  const bool is_of_graph = miss.layer == CacheLookup::Layer::graph;
  if (precedents.had_key(compile, miss)) {
    if (!is_of_graph && waits_for_backward(compile))
      return plain_lead("cache-bypassed", Severity::warning, "no-backward");
    return plain_lead("entry-lost", Severity::warning);
  }
  const auto changes = precedents.changes_since_last_run(compile, miss);
  if (changes && !changes->empty()) return lead_of_known_changes(*changes, compile);
  if (!is_of_graph) return std::nullopt;

  const Neighbour neighbour = precedents.nearest(compile, miss);
  if (!neighbour.graph) return lead_of_first_compile(compile, survey);
  // Other inputs or operations may as well be another job's, or another function's.
  const bool is_of_process = neighbour.changes.front().is_of_process();
  if (!is_of_process && survey.journal() && !survey.evidence.other) return lead_of_first_compile(compile, survey);
  return lead_of_known_changes(neighbour.changes, compile);
}

bool needs_explaining(const SurveyedCompile& compile) {
  const TracedCompile& traced = compile.traced;
  const bool is_ahead_of_time = traced.pass == TracedCompile::Pass::ahead_of_time;
  return traced.has_ended && !traced.failure && !compile.forward && !is_ahead_of_time;
}

Leads leads_of_compile(const SurveyedCompile& compile, Precedents& precedents, const Survey& survey) {
  const CacheLookup* graph = compile.traced.graph_lookup();
  const CacheLookup* autograd = compile.traced.autograd_lookup();
  const auto is = [](const CacheLookup* lookup, LookupOutcome outcome) { return lookup && lookup->outcome == outcome; };
  if (is(graph, LookupOutcome::bypass)) return {lead_of_bypass(compile, *graph)};
  const bool ran_inductor = !compile.traced.wrapper_keys.empty();
  if (!graph && ran_inductor && !is(autograd, LookupOutcome::hit))
    return {lead_of_disabled_cache(compile, autograd ? autograd->reason : "")};

  Leads leads;
  if (graph && is(autograd, LookupOutcome::bypass)) leads.push_back(lead_of_bypass(compile, *autograd));
  // A recompile misses since it is one, unless it was for other options.
  if (compile.is_recompile() && compile.guard.sort != FailedGuard::Sort::backend) return leads;
  std::optional<Lead> lead;
  if (survey.journal() && survey.journal()->has_own_cache()) return leads;  // It is meant to miss.
  if (is(graph, LookupOutcome::miss)) {
    lead = lead_of_miss(compile, *graph, precedents, survey);
  } else if (graph && is(autograd, LookupOutcome::miss)) {
    lead = lead_of_miss(compile, *autograd, precedents, survey);
    if (lead) lead->shares = {{&compile, compile.phases[Phase::autograd]}};
  }
  if (lead) leads.push_back(*std::move(lead));
  return leads;
}

}  // namespace

Leads find_misses(const Survey& survey) {
  Precedents precedents(survey);
  Leads leads;
  for (const SurveyedCompile& compile : survey.compiles) {
    survey.evidence.monitor.throw_if_stopped();
    if (needs_explaining(compile)) {
      for (Lead& lead : leads_of_compile(compile, precedents, survey)) {
        if (lead.shares.empty()) lead.shares = {{&compile, compile.cost()}};
        lead.finding.remarks.emplace_back("compiles");
        leads.push_back(std::move(lead));
      }
    }
    precedents.add(compile);
  }
  for (const Trace& trace : survey.evidence.run->traces) {
    if (trace.precompile_bypass.empty()) continue;
    Lead& lead = leads.emplace_back(plain_lead("cache-bypassed", Severity::warning, "precompile"));
    lead.finding.arguments["reason"] = trace.precompile_bypass;
  }
  return leads;
}

}  // namespace kcache
