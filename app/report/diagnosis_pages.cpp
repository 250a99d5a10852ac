#include "report/diagnosis_pages.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "findings/wording.hpp"
#include "report/cells.hpp"
#include "report/cure_pages.hpp"
#include "runs/compile_time.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_diagnosed = 20;
constexpr size_t max_gate_causes = 5;

bool is_note(const Finding& finding) { return finding.severity == Severity::note; }

Span calm_line(const Run* run) {
  if (!run) return {"No compile failed, and no graph in the cache is a near miss of another."};
  const RunCounts counts = count_run(*run);
  if (counts.compiles == 0) return {"PyTorch traced no compile, so there is nothing to judge."};
  const bool everything_hit =
      counts.graph.hits > 0 && counts.graph.misses + counts.graph.bypasses + counts.autograd.misses == 0;
  return {everything_hit ? "Everything hit." : "Nothing failed, and nothing was compiled in vain.", Tone::good};
}

void add_note(Page& page, const Finding& finding) {
  page.paragraph({{finding.cause, Tone::dim}, {message_of(finding), Tone::dim}});
  // Of the notes, only this one may have something to paste that lasts.
  if (finding.cause == "first-compile" && finding.form == "temporary") add_remedy(page, finding);
}

// One patch is enough to read. The other fixes are there as their lines.
void add_fixes(Page& page, const Finding& finding) {
  bool has_shown_patch = false;
  for (const Fix& fix : finding.fixes) {
    if (fix.measured && !fix.measured->is_kept) {
      page.paragraph({{"Tried in vain:", Tone::warn},
                      {first_line_of(fix.code), Tone::code},
                      {reason_of(*fix.measured), Tone::dim}});
      continue;
    }
    Line advice{advice_of(finding, fix)};
    if (fix.changes_results) advice.insert(advice.begin(), Span("Can change results:", Tone::warn));
    if (fix.measured) page.paragraph({{"Tried, with the same results.", Tone::good}, reason_of(*fix.measured)});
    page.paragraph(std::move(advice));
    if (fix.patch && !std::exchange(has_shown_patch, true))
      page.diff(*fix.patch);
    else if (!fix.code.empty())
      page.verbatim(fix.code, Tone::accent);
  }
}

}  // namespace

Line run_title(const Run& run) {
  const std::string when = fmt::format("{:%F %R} UTC", std::chrono::floor<std::chrono::minutes>(run.started));
  const bool has_time = run.started.time_since_epoch() > std::chrono::days(1);
  const std::string time = has_time ? fmt::format(", {} ({})", format_age(run.started), when) : "";
  std::string_view sort = "run";
  if (run.journal && run.journal->has_own_cache()) sort = run.journal->is_cold ? "cold run" : "trial run";
  const std::string name = run.journal && !run.journal->name.empty() ? fmt::format(" \"{}\"", run.journal->name) : "";
  return {{run.title(), Tone::dim}, {fmt::format("· {} {}{}{}", sort, run.id, name, time), Tone::dim}};
}

Span verdict_of(const Run* run, std::span<const Finding> findings) {
  // A job that still runs has not yet earned a calm word.
  const auto matters = [](const Finding& finding) { return !is_note(finding) || finding.cause == "job-running"; };
  const auto first = std::ranges::find_if(findings, matters);
  return first == findings.end() ? calm_line(run) : Span(message_of(*first));
}

void add_diagnosed(Page& page, const Finding& finding, const Line& links) {
  if (is_note(finding)) return add_note(page, finding);
  page.gap();
  page.paragraph({{finding.cause, tone_of(finding.severity)}, {message_of(finding), Tone::strong}});

  Line place;
  if (!finding.place.file.empty()) place = {place_cell(finding.place), {finding.place.code, Tone::code}};
  place.append_range(links);
  if (!place.empty()) page.paragraph(std::move(place));
  Strings evidence = finding.evidence;
  std::erase(evidence, finding.place.code);
  if (!evidence.empty()) page.verbatim(join(evidence, "\n"), Tone::dim);

  Finding without_fixes = finding;
  without_fixes.fixes.clear();
  add_remedy(page, without_fixes);
  add_fixes(page, finding);
}

Page findings_page(const Snapshot& cache, const Run* run, std::span<const Finding> findings, size_t limit) {
  Page page;
  const bool is_running = run && run->is_running;
  const bool lacks_graphs = std::ranges::contains(findings, "other-cache", &Finding::form);
  if (std::ranges::all_of(findings, is_note) && !is_running && !lacks_graphs) page.paragraph({calm_line(run)});
  bool follows_note = false;
  for (const Finding& finding : findings | std::views::take(limit)) {
    if (is_note(finding) && !follows_note) page.gap();
    follows_note = is_note(finding);
    // With no run, an entry is all there is to go on.
    const Entry* entry = run ? nullptr : cache.find(finding.entry);
    add_diagnosed(page, finding,
                  entry ? Line{{name_of(entry->kind), Tone::dim}, name_cell(*entry), id_cell(*entry)} : Line());
  }
  page.note_rest(findings.size(), limit, ", which `kcache why --json` lists");
  return page;
}

Page why_page(const Snapshot& cache, const Run* run, std::span<const Finding> findings) {
  Page page = findings_page(cache, run, findings, max_diagnosed);
  if (const Cure* cure = run ? run->cure() : nullptr) page.append(trials_of_run_page(*cure));
  if (!run) {
    page.gap();
    page.note("The cache does not show guards, graph breaks, bypasses or the names of arguments. A recorded run does:");
    page.verbatim(how_to_record, Tone::accent);
  }
  return page;
}

Page gate_page(const Verdict& verdict) {
  Page page;
  Table table{.columns = {{}, {}, {.fit = Column::Fit::elastic}}};
  for (const GateCheck& check : verdict.checks) {
    const Span status = check.findings.empty() ? Span("✓ pass", Tone::good) : Span("✗ fail", Tone::bad);
    table.rows.push_back({status, {check.name, Tone::strong}, check.detail});
  }
  page.table(std::move(table));
  std::set<std::string> remedies_given;
  for (const GateCheck& check : verdict.checks) {
    for (const Finding& finding : check.findings) {
      add_fault(page, finding);
      if (remedies_given.insert(remedy_with_fixes(finding)).second) add_remedy(page, finding);
    }
  }
  if (!verdict.causes.empty()) page.heading("Why");
  for (const Finding& finding : verdict.causes | std::views::take(max_gate_causes)) add_diagnosed(page, finding);
  page.note_rest(verdict.causes.size(), max_gate_causes, ", which `kcache why` lists");
  return page;
}

}  // namespace kcache::app
