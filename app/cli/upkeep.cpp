#include "cli/upkeep.hpp"

#include <unistd.h>

#include "cli/consent.hpp"
#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "diagnose/complete.hpp"
#include "mapping/query.hpp"
#include "report/plan_pages.hpp"
#include "runs/run_copy.hpp"
#include "upkeep/portability.hpp"
#include "upkeep/repair.hpp"
#include "upkeep/verify.hpp"

namespace kcache::cli {
namespace {

// A plan for one folder.
struct Change {
  const Snapshot* cache;
  Plan plan;
};

void require_way_to_ask(const Consent& consent) {
  if (consent.is_given || consent.is_dry_run || isatty(STDIN_FILENO)) return;
  throw Error("there is no terminal to ask on; add --dry-run to see the plan, or --yes to carry it out");
}

void add_json(Json& json, const Snapshot& cache, const Plan& plan) {
  for (const Step& step : plan.steps)
    json[step.is_whole               ? "removed"
         : step.restorations.empty() ? "trimmed"
                                     : "restored"]
        .push_back(cache[step.entry].id);
  for (const Skip& skip : plan.skipped)
    json["skipped"].push_back({{"id", cache[skip.entry].id}, {"reason", name_of(skip.reason)}});
  for (const char* list : {"removed", "trimmed", "restored"}) std::ranges::sort(json[list].get_ref<Json::array_t&>());
  json["freed_bytes"] = json["freed_bytes"].get<uint64_t>() + plan.freed_bytes();
  json["compile_seconds"] = json["compile_seconds"].get<double>() + cost_of(cache, plan).count();
  json["removed_folders"] = json["removed_folders"].get<size_t>() + plan.folders.size();
  for (const File* file : plan.obstacles)
    json["obstacles"].push_back({{"file", file->path}, {"bytes", file->status.bytes}});
  json["meets_limits"] = json["meets_limits"].get<bool>() && plan.meets_limits;
}

struct Report {
  Json json{{"removed", Json::array()}, {"trimmed", Json::array()}, {"restored", Json::array()},
            {"skipped", Json::array()}, {"freed_bytes", 0},         {"compile_seconds", 0.0},
            {"meets_limits", true},     {"removed_folders", 0},     {"obstacles", Json::array()}};
  app::Page page;
  bool is_complete = true;  // Every step was carried out.
  bool has_error = false;
};

// Shows the plans, asks, and applies them. A budget is a limit that they share.
Report carry_out(const Context& context, std::span<const Change> changes, const Consent& consent,
                 bool meets_budget = true) {
  const auto add_page = [&](app::Page& page, const Change& change, const app::Page& part) {
    if (changes.size() > 1) page.heading(change.cache->root.path().native());
    page.append(part);
  };
  app::Page preview;
  for (const Change& change : changes) add_page(preview, change, app::plan_page(*change.cache, change.plan));
  if (!meets_budget) app::add_missed_limit(preview);
  const bool has_steps = std::ranges::any_of(changes, [](const Change& change) { return !change.plan.is_empty(); });

  Report report;
  report.json["dry_run"] = consent.is_dry_run;
  report.json["meets_limits"] = meets_budget;
  if (consent.is_dry_run || !has_steps) {
    for (const Change& change : changes) {
      if (context.wants_json()) add_json(report.json, *change.cache, change.plan);
    }
    report.page = preview;
    report.is_complete = !has_steps;
    return report;
  }
  if (!consent.is_given && !user_agrees(preview)) {
    report.page.paragraph({"Nothing was changed."});
    report.is_complete = false;
    return report;
  }

  const Interrupt interrupt;
  for (const Change& change : changes) {
    const Outcome outcome = apply(*change.cache, change.plan, context.progress("Changed", interrupt.token()));
    context.end_progress();
    add_json(report.json, *change.cache, outcome.done);
    add_page(report.page, change, app::outcome_page(*change.cache, outcome));
    report.is_complete &= outcome.done.steps.size() == change.plan.steps.size();
    report.has_error |= outcome.error.has_value();
    if (outcome.error) report.json["error"] = {{"message", outcome.error->what()}};
  }
  if (!meets_budget) app::add_missed_limit(report.page);
  return report;
}

Exit answer(const Context& context, Report report) {
  context.answer(std::move(report.json), report.page);
  return report.has_error ? Exit::wrong_call : Exit::done;
}

// PyTorch keeps precompiled headers in its default folder, whatever the cache is. Null when that is the cache, or has
// none.
SnapshotPtr scan_outside_headers(const Snapshot& cache) {
  const fs::path folder = default_cache_folder();
  std::error_code ignored;
  return is_folder(folder / "precompiled_headers") && !fs::equivalent(folder, cache.root.path(), ignored)
             ? scan({folder, {}})
             : nullptr;
}

std::vector<EntryIndex> headers_of(const Snapshot& cache) {
  std::vector<EntryIndex> headers;
  for (const Entry& entry : cache.entries) {
    if (is_precompiled_header(entry) && entry.area.empty()) headers.push_back(cache.index_of(entry));
  }
  return headers;
}

std::vector<EntryIndex> entries_to_evict(Context& context, const EvictArguments& arguments) {
  const Snapshot& cache = context.cache();
  std::vector<EntryIndex> entries = context.select(arguments.selectors);
  if (arguments.source) {
    // Its kernels go as the orphans of its graphs, so those that another model launches stay.
    std::vector<EntryIndex> made = filter_entries(cache, {.source = arguments.source});
    std::erase_if(made,
                  [&](EntryIndex index) { return !is_pickled(cache[index].kind) && !cache[index].used_by.empty(); });
    if (made.empty()) throw Error::format("nothing in this cache came from {}", arguments.source->name);
    entries.append_range(made);
  }
  context.skip_rehearsals();  // They compiled into scratch caches.
  if (!context.run_choice().id.empty()) entries.append_range(entries_made_by(cache, *context.run()));
  return entries;
}

Exit prune_machine(Context& context, const PruneArguments& arguments) {
  if (arguments.policy.max_files) throw Error("--max-files is for one cache, and does not go with --all");
  const std::vector<MachineCache> caches = machine_caches(context.location(), context.progress("Scanning"));
  context.end_progress();
  const auto [plans, meets_budget] = plan_machine_prune(caches, arguments.policy);
  std::vector<Change> changes;
  for (const auto [each, plan] : std::views::zip(caches, plans)) {
    if (each.cache) changes.push_back({each.cache.get(), plan});
  }
  if (changes.empty())
    throw Error("this machine has no compile cache to prune; `kcache stats --all` shows what it has");
  return answer(context, carry_out(context, changes, arguments.consent, meets_budget));
}

}  // namespace

Exit verify_command(Context& context, const VerifyArguments& arguments) {
  if (arguments.repairs)
    require_way_to_ask(arguments.consent);
  else if (arguments.consent.is_given || arguments.consent.is_dry_run)
    throw Error("--yes and --dry-run go with --repair");
  context.must_read("");
  HeadStart head_start(context.location());
  const Snapshot& cache = context.cache();
  const SoundPickles hashed = head_start.finish();
  if (arguments.repairs) require_cache(cache);

  std::vector<Finding> findings = verify(cache, {}, context.progress("Verified"), hashed);
  context.end_progress();
  complete_findings(findings, cache.root.path());
  std::vector<Change> changes;
  if (arguments.repairs) changes.push_back({&cache, plan_repair(cache, findings)});
  const SnapshotPtr outside = arguments.headers ? scan_outside_headers(cache) : nullptr;
  if (outside) {
    std::vector<Finding> more = verify(*outside, headers_of(*outside));
    changes.push_back({outside.get(), plan_repair(*outside, more)});
    complete_findings(more, outside->root.path());
    findings.append_range(more);
  }
  if (arguments.here) {
    std::vector<Finding> unfit = verify_here(cache, Host::here(Python(context.python())), findings);
    complete_findings(unfit, cache.root.path());
    findings.append_range(unfit);
  }

  if (!arguments.repairs) {
    context.answer({{"findings", findings_json(findings)}}, app::verify_page(cache, findings));
    return findings.empty() ? Exit::done : Exit::at_fault;
  }
  if (!context.wants_json()) {
    print(app::verify_page(cache, findings, app::Repair::follows));
    write("\n");
    std::fflush(stdout);
  }
  Report report = carry_out(context, changes, arguments.consent);
  report.json["findings"] = findings_json(findings);
  const bool is_sound_now = report.is_complete && std::ranges::all_of(findings, is_repairable);
  const Exit status = answer(context, std::move(report));
  return status == Exit::done && !is_sound_now ? Exit::at_fault : status;
}

Exit evict_command(Context& context, const EvictArguments& arguments) {
  const bool has_run = !context.run_choice().id.empty();
  const int choices = static_cast<int>(!arguments.selectors.empty()) + static_cast<int>(arguments.source.has_value()) +
                      static_cast<int>(has_run);
  if (choices != 1) throw Error("evict takes one of these: the ids of entries, --source FILE, or --run ID");
  require_way_to_ask(arguments.consent);
  const Snapshot& cache = context.cache();
  require_cache(cache);
  const Change change{&cache, plan_evict(cache, entries_to_evict(context, arguments), Usage::of(cache.root))};
  return answer(context, carry_out(context, {&change, 1}, arguments.consent));
}

Exit prune_command(Context& context, const PruneArguments& arguments) {
  const PrunePolicy& policy = arguments.policy;
  if (policy.asks_nothing())
    throw Error("prune needs --max-size, --max-files, --older-than, --unused, --strip-ir or --headers");
  require_way_to_ask(arguments.consent);
  if (arguments.wants_all) return prune_machine(context, arguments);
  const Snapshot& cache = context.cache();
  require_cache(cache);

  std::vector<Change> changes{{&cache, plan_prune(cache, policy, Usage::of(cache.root))}};
  const SnapshotPtr outside = policy.precompiled_headers ? scan_outside_headers(cache) : nullptr;
  if (outside) {
    const PrunePolicy only_headers{
        .precompiled_headers = true, .min_age = policy.min_age, .only = headers_of(*outside)};
    changes.push_back({outside.get(), plan_prune(*outside, only_headers, Usage::of(outside->root))});
  }
  return answer(context, carry_out(context, changes, arguments.consent));
}

}  // namespace kcache::cli
