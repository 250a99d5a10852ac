#include "report/doctor_pages.hpp"

#include <algorithm>

#include "findings/wording.hpp"
#include "host/machine.hpp"
#include "report/cells.hpp"
#include "sys/environment.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_problems = 50;

Span status_cell(Status status) {
  constexpr std::array marks{"✓", "!", "✗", "-"};
  constexpr std::array tones{Tone::good, Tone::warn, Tone::bad, Tone::dim};
  return {fmt::format("{} {}", marks.at(std::to_underlying(status)), name_of(status)),
          tones.at(std::to_underlying(status))};
}

bool needs_attention(const CheckResult& check) { return check.status == Status::warn || check.status == Status::fail; }

Line verdict(std::span<const CheckResult> checks) {
  const auto count = [&](Status status) {
    return static_cast<size_t>(std::ranges::count(checks, status, &CheckResult::status));
  };
  Line line{count(Status::fail) > 0 ? Span(format_count(count(Status::fail), "check") + " failed.", Tone::bad)
                                    : Span("No check failed.", Tone::good)};
  line.emplace_back(
      fmt::format("{} passed, {} warned, {} skipped.", count(Status::pass), count(Status::warn), count(Status::skip)),
      Tone::dim);
  const auto python = std::ranges::find(checks, "python", &CheckResult::id);
  if (python != checks.end() && python->status == Status::skip)
    line.emplace_back("PyTorch itself was not tried: name its Python with --python.", Tone::warn);
  return line;
}

void add_logged_place(Page& page, const Finding& finding) {
  const Frame& place = finding.place;
  Line line;
  if (!place.file.empty()) line.emplace_back(fmt::format("{}:{}", place.file, place.line), Tone::accent);
  if (!place.function.empty()) line.emplace_back("in " + place.function, Tone::dim);
  if (!finding.ranks.empty()) {
    Strings ranks;
    for (const int rank : finding.ranks) ranks.push_back(std::to_string(rank));
    line.emplace_back(fill_text(ranks.size() == 1 ? "on rank {ranks}" : "on ranks {ranks}", {{"ranks", ranks}}),
                      Tone::dim);
  }
  if (!line.empty()) page.paragraph(std::move(line));
  if (!place.code.empty()) page.verbatim(place.code);
}

}  // namespace

Page probe_page(std::span<const CheckResult> checks, const Strings& required) {
  Page page;
  page.paragraph(verdict(checks));
  page.gap();
  Table table{.columns = {{}, {}, {.fit = Column::Fit::elastic}}};
  for (const CheckResult& check : checks)
    table.rows.push_back({status_cell(check.status),
                          {check.id, Tone::strong},
                          {check.detail, check.status == Status::skip ? Tone::dim : Tone::plain}});
  page.table(std::move(table));

  for (const CheckResult& check : checks) {
    const bool matters = needs_attention(check) || std::ranges::contains(required, check.id);
    if (!check.finding || !matters) continue;
    add_fault(page, *check.finding, nullptr, check.id);
    add_remedy(page, *check.finding);
  }
  return page;
}

std::string probe_markdown(std::span<const CheckResult> checks, const Python& python) {
  const auto as_code = [](std::string_view text) {
    return "`" + replace_all(replace_all(printable_line(text), "`", "'"), "|", "\\|") + "`";
  };
  std::string text = "| Check | Status | Detail |\n|---|---|---|\n";
  for (const CheckResult& check : checks)
    text += fmt::format("| {} | {} | {} |\n", check.id, name_of(check.status), as_code(check.detail));
  for (const CheckResult& check : checks) {
    if (!check.finding || !needs_attention(check)) continue;
    text += fmt::format("\n**{}**: {}\n", check.id, check.finding->cause);
    for (const std::string& line : check.finding->evidence) text += fmt::format("\n    {}\n", printable_line(line));
  }
  text += "\n";
  for (const auto& [name, value] : machine_facts(python))
    text += fmt::format("- {}: {}\n", name, printable_line(value));
  const std::string home = home_folder();
  return home.size() > 1 ? replace_all(text, home + "/", "~/") : text;
}

Page explanation_page(std::span<const Finding> findings) {
  Page page;
  if (findings.empty()) page.paragraph({"This log shows no failure of compiling, and no warning that costs time."});
  for (size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    const bool is_error = finding.severity == Severity::error;
    if (i == 1 && is_error) page.heading("Less likely, or following from it");
    if (i > 0 && !is_error && findings[i - 1].severity == Severity::error) page.heading("What costs time");
    add_fault(page, finding);
    add_logged_place(page, finding);
    const bool next_has_it =
        i + 1 < findings.size() && remedy_with_fixes(findings[i + 1]) == remedy_with_fixes(finding);
    if (!next_has_it) add_remedy(page, finding);
  }
  return page;
}

Page problems_page(const Snapshot& cache, std::span<const Finding> findings) {
  Page page;
  if (findings.empty())
    page.paragraph({{"No compile failed, and no file is plainly damaged.", Tone::good},
                    {"Verifying also checks each file against its key.", Tone::dim}});
  add_findings(page, findings, cache, max_problems);
  if (!std::ranges::contains(findings, "compile-interrupted", &Finding::cause)) return page;
  page.gap();
  page.note("The job's own log has the error. \"Explain a log\" (L) reads it.");
  return page;
}

Page cutlass_page(const CutlassFit& fit) {
  Page page;
  page.table(fields({{"Generator", fmt::format("SM{}", fit.architecture)},
                     {"Accumulator", fit.accumulator},
                     {"Alignment", format_count(static_cast<size_t>(fit.alignment), "element")},
                     {"Operations", fit.operations ? std::to_string(fit.operations->size()) : ""}}));
  page.gap();
  if (fit.operations && !fit.operations->empty()) page.verbatim(join(*fit.operations, "\n"));
  if (fit.finding) add_finding(page, *fit.finding);
  return page;
}

}  // namespace kcache::app
