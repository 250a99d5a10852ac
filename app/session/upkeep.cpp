#include "session/upkeep.hpp"

#include "report/plan_pages.hpp"
#include "session/session.hpp"
#include "upkeep/repair.hpp"
#include "upkeep/verify.hpp"

namespace kcache::app {
namespace {

constexpr std::string_view channel = "plan";

PrunePolicy policy_of(const PruneForm& form) {
  PrunePolicy policy{.unused = form.unused, .strip_ir = form.strip_ir, .min_age = must(parse_duration(form.min_age))};
  if (!trim(form.max_size).empty()) policy.max_bytes = must(parse_bytes(form.max_size));
  if (!trim(form.older_than).empty()) policy.older_than = must(parse_duration(form.older_than));
  if (trim(form.max_files).empty()) return policy;
  policy.max_files = parse_number<uint64_t>(trim(form.max_files));
  if (!policy.max_files) throw Error::format("'{}' is not a number of files", form.max_files);
  return policy;
}

}  // namespace

void Upkeep::propose(std::string verb, std::function<Plan(const Snapshot&, const Monitor&)> make_plan) {
  if (!proposal) proposal.emplace(verb).page.note("Making the plan…");
  session_.tasks.start(std::string(channel), "",
                       [this, verb = std::move(verb), cache = session_.cache(),
                        make_plan = std::move(make_plan)](const Monitor& monitor) -> Tasks::Finish {
                         Proposal made{verb, cache};
                         try {
                           require_cache(*cache);
                           made.plan = make_plan(*cache, monitor);
                           made.page = plan_page(*cache, made.plan);
                         } catch (const Error& error) {
                           made.page.paragraph({{error.what(), Tone::bad}});
                         }
                         return [this, made] { proposal = made; };
                       });
}

void Upkeep::propose_evict() {
  propose("Evict", [named = session_.selection()](const Snapshot& cache, const Monitor&) {
    return plan_evict(cache, named, Usage::of(cache.root));
  });
}

void Upkeep::propose_prune() {
  propose("Prune", [form = prune_form, selection = session_.selection()](const Snapshot& cache, const Monitor&) {
    PrunePolicy policy = policy_of(form);
    if (form.only_selection) policy.only = cache.reached_from(selection);
    return plan_prune(cache, policy, Usage::of(cache.root));
  });
}

void Upkeep::propose_repair(Scope scope) {
  propose("Repair", [scope, selection = session_.selection()](const Snapshot& cache, const Monitor& monitor) {
    return plan_repair(
        cache,
        verify(cache, scope == Scope::cache ? std::nullopt : std::optional(cache.reached_from(selection)), monitor));
  });
}

bool Upkeep::is_planning() const { return session_.tasks.running(channel) != nullptr; }

std::string_view Upkeep::why_not_ready() const {
  if (is_planning()) return "The plan is being made.";
  return !proposal || proposal->plan.is_empty() ? "There is nothing to change." : "";
}

void Upkeep::confirm() {
  if (!proposal || is_planning() || proposal->plan.is_empty()) return;
  session_.start_activity(proposal->verb, [cache = proposal->cache, plan = proposal->plan](const Monitor& monitor) {
    return outcome_page(*cache, apply(*cache, plan, monitor));
  });
  dismiss();
}

void Upkeep::dismiss() {
  session_.tasks.drop(channel);
  proposal.reset();
}

}  // namespace kcache::app
