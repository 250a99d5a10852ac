#include "report/plan_pages.hpp"

#include <algorithm>

#include "cache/unknown.hpp"
#include "report/cells.hpp"
#include "upkeep/repair.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_rows = 12;
constexpr size_t max_findings = 30;
constexpr size_t max_named_files = 3;

// "remove 3 entries and restore 1 file", in the tense of `verbs`.
std::string summary(const Plan& plan, const std::array<std::string_view, 3>& verbs) {
  size_t whole = 0;
  size_t files = 0;
  size_t restored = 0;
  for (const Step& step : plan.steps) {
    (step.is_whole ? whole : files) += step.is_whole ? 1 : step.removals.size();
    restored += step.restorations.size();
  }
  Strings removed;
  if (whole > 0) removed.push_back(format_count(whole, "entry", "entries"));
  if (files > 0) removed.push_back(format_count(files, whole > 0 ? "further file" : "file"));
  if (!plan.folders.empty()) removed.push_back(format_count(plan.folders.size(), "empty folder"));
  Strings parts;
  if (!removed.empty())
    parts.push_back(
        fmt::format("{} {}, {} {}", verbs[0], join(removed, " and "), verbs[1], format_bytes(plan.freed_bytes())));
  if (restored > 0)
    parts.push_back(fmt::format("{} {} from copies in the cache", verbs[2], format_count(restored, "file")));
  return join(parts, ", and ");
}

std::string what_happens(const Step& step) {
  if (!step.restorations.empty()) return "restore";
  if (step.is_whole) return "remove";
  return step.removals.size() == 1 ? "remove " + fs::path(step.removals[0]->name()).extension().native()
                                   : "remove " + format_count(step.removals.size(), "file");
}

void add_steps(Page& page, const Snapshot& cache, const Plan& plan) {
  std::vector<std::pair<uint64_t, const Step*>> largest_first;
  for (const Step& step : plan.steps) largest_first.emplace_back(step.bytes(), &step);
  std::ranges::stable_sort(largest_first, std::greater(), [](const auto& item) { return item.first; });

  using enum Column::Fit;
  Table table{.columns = {{}, {}, {.fit = elastic}, {.fit = right}, {.fit = right}, {}}};
  for (const Step* step : largest_first | std::views::values | std::views::take(max_rows)) {
    const Entry& entry = cache[step->entry];
    table.rows.push_back({{what_happens(*step), Tone::warn},
                          {name_of(entry.kind), Tone::dim},
                          entry.name,
                          step->removals.empty() ? "" : format_bytes(step->bytes()),
                          {format_age(entry.last_used), Tone::dim},
                          id_cell(entry)});
  }
  page.gap();
  page.table(std::move(table));
  page.note_rest(plan.steps.size(), max_rows);
}

void add_skips(Page& page, const Snapshot& cache, const Plan& plan) {
  constexpr std::array reasons{"being compiled or recorded", "needed by a running process, or by what stays",
                               "used too recently (--min-age)", "changed or used since the scan",
                               "a lock, a file that kcache does not know or cannot read, or what such a file may use"};
  std::map<SkipReason, std::vector<EntryIndex>> by_reason;
  for (const Skip& skip : plan.skipped) by_reason[skip.reason].push_back(skip.entry);
  page.gap();
  for (const auto& [reason, entries] : by_reason) {
    page.paragraph({"Kept",
                    entries.size() == 1 ? cache[entries[0]].name : format_count(entries.size(), "entry", "entries"),
                    {fmt::format("({})", reasons.at(std::to_underlying(reason))), Tone::dim}});
  }
  if (by_reason.contains(SkipReason::unknown)) {
    const Strings unreadable = unreadable_paths(cache);
    for (const std::string& path : unreadable | std::views::take(max_named_files))
      page.paragraph({{"Cannot be read:", Tone::warn}, path});
    page.note_rest(unreadable.size(), max_named_files);
  }
  if (!plan.meets_limits) add_missed_limit(page);
  for (const File* file : plan.obstacles)
    page.paragraph({{"May not be removed:", Tone::warn}, file->path, {format_bytes(file->status.bytes), Tone::dim}});
}

}  // namespace

void add_missed_limit(Page& page) { page.paragraph({{"What stays is still over the limit.", Tone::warn}}); }

Page machine_page(std::span<const MachineCache> caches) {
  uint64_t total = 0;
  for (const MachineCache& each : caches) total += each.bytes;
  Table table{.columns = {{"Cache", Column::Fit::elastic},
                          {"", Column::Fit::elastic},
                          {"Entries", Column::Fit::right},
                          {"Used", Column::Fit::right},
                          {"Size", Column::Fit::right},
                          {}}};
  for (const auto& [place, bytes, cache] : caches) {
    const auto latest = cache ? std::ranges::max_element(cache->entries, {}, &Entry::last_used)->last_used : Moment();
    table.rows.push_back({place.path.native(),
                          {place.description, Tone::dim},
                          cache ? Span(std::to_string(cache->entries.size())) : Span("size only", Tone::dim),
                          {cache ? format_age(latest) : "", Tone::dim},
                          format_bytes(bytes),
                          bar(bytes, total)});
  }
  Page page;
  page.paragraph(
      {{fmt::format("{} in {} on this machine", format_bytes(total), format_count(caches.size(), "compile cache")),
        Tone::strong}});
  page.gap();
  page.table(std::move(table));
  return page;
}

Page plan_page(const Snapshot& cache, const Plan& plan) {
  Page page;
  page.paragraph({{plan.is_empty() ? "There is nothing to change."
                                   : fmt::format("This would {}.", summary(plan, {"remove", "freeing", "restore"})),
                   Tone::strong}});
  if (const Seconds cost = cost_of(cache, plan); cost > Seconds(0))
    page.paragraph({fmt::format("Inductor took {} to compile what this touches; Dynamo's time would come on top.",
                                format_duration(cost))});
  add_steps(page, cache, plan);
  add_skips(page, cache, plan);
  return page;
}

Page outcome_page(const Snapshot& cache, const Outcome& outcome) {
  Page page;
  if (outcome.done.is_empty())
    page.paragraph({"Nothing was changed."});
  else
    page.paragraph({{"Done:", Tone::good}, summary(outcome.done, {"removed", "which freed", "restored"}) + "."});
  add_skips(page, cache, outcome.done);
  if (outcome.error) page.paragraph({{"Stopped:", Tone::bad}, outcome.error->what()});
  return page;
}

Page copy_page(const Snapshot& cache, const CopyResult& result, std::string_view target) {
  Page page;
  Line line{{"Copied", Tone::good},
            fmt::format("{}, {}, to {}.", format_count(result.copied.size(), "entry", "entries"),
                        format_bytes(result.bytes), target)};
  if (!result.present.empty()) line.emplace_back(fmt::format("It had {} already.", result.present.size()), Tone::dim);
  if (const auto count =
          std::ranges::count_if(result.left_out, [&](EntryIndex index) { return !is_sound(cache[index].state); }))
    line.emplace_back(fmt::format("Left out {} that failed or did not finish.", count), Tone::dim);
  if (!result.is_whole) line.emplace_back("The copy is not whole.", Tone::bad);
  page.paragraph(std::move(line));
  add_findings(page, result.findings, cache, max_findings);
  return page;
}

Page verify_page(const Snapshot& cache, std::span<const Finding> findings, Repair repair) {
  Page page;
  const std::string checked = format_count(cache.entries.size(), "entry", "entries");
  if (findings.empty())
    page.paragraph({{"No fault", Tone::good}, fmt::format("in {}.", checked)});
  else
    page.paragraph({{format_count(findings.size(), "fault"), Tone::bad}, fmt::format("in {}.", checked)});
  add_findings(page, findings, cache, max_findings, repair == Repair::follows ? is_repairable : nullptr);
  return page;
}

}  // namespace kcache::app
