#include "report/cells.hpp"

#include <ranges>

namespace kcache::app {
namespace {

// In a remedy, the lines that start with four spaces are to be copied.
void add_remedy(Page& page, std::string_view remedy) {
  constexpr std::string_view indent = "    ";
  const auto same_sort = [&](std::string_view a, std::string_view b) {
    return a.starts_with(indent) == b.starts_with(indent);
  };
  for (const auto lines : split_lines(remedy) | std::views::chunk_by(same_sort)) {
    const bool is_command = lines.front().starts_with(indent);
    Strings text;
    for (const std::string_view line : lines) text.emplace_back(trim(line));
    if (is_command)
      page.verbatim(join(text, "\n"), Tone::accent);
    else
      page.paragraph({join(text, " ")});
  }
}

}  // namespace

Span state_cell(State state) {
  constexpr std::array tones{Tone::dim, Tone::warn, Tone::bad, Tone::accent, Tone::bad};
  return {name_of(state), tones.at(std::to_underlying(state))};
}

Span name_cell(const Entry& entry) { return {entry.name, Tone::plain, {Link::To::entry, entry.id}}; }

Span time_cell(std::optional<Seconds> time) { return time ? Span(format_duration(*time)) : Span("-", Tone::dim); }

Span id_cell(const Entry& entry) { return {entry.short_id(), Tone::dim}; }

Span place_cell(const Frame& frame) {
  if (frame.file.empty()) return {};
  return {frame.short_place(), Tone::accent, {Link::To::model_line, frame.file, frame.line}};
}

Span outcome_cell(std::string_view outcome) {
  if (outcome == "hit") return {outcome, Tone::good};
  return {outcome, outcome == "failed" ? Tone::bad : (outcome == "running" ? Tone::accent : Tone::warn)};
}

void add_entry_table(Page& page, const Snapshot& cache, std::span<const EntryIndex> entries, size_t limit) {
  using enum Column::Fit;
  Table table{.columns = {{}, {.fit = elastic}, {.fit = elastic}, {.fit = right}, {}}};
  for (const EntryIndex index : entries | std::views::take(limit)) {
    const Entry& entry = cache[index];
    table.rows.push_back({{name_of(entry.kind), Tone::dim},
                          name_cell(entry),
                          {entry.variant, Tone::dim},
                          format_bytes(entry.bytes),
                          id_cell(entry)});
  }
  page.table(std::move(table));
  page.note_rest(entries.size(), limit);
}

void add_finding(Page& page, const Finding& finding, const Snapshot* cache) {
  page.gap();
  // What only cost time is no fault.
  const bool is_advice = (finding.cost && finding.log.empty()) || finding.cause == "not-carried";
  page.paragraph({{finding.cause, is_advice ? Tone::warn : Tone::bad}, {finding.message, Tone::strong}});
  if (const Entry* entry = cache ? cache->find(finding.entry) : nullptr) {
    page.paragraph({{name_of(entry->kind), Tone::dim}, name_cell(*entry), id_cell(*entry)});
  }
  if (!finding.evidence.empty())
    page.verbatim(join(finding.evidence, "\n"), Tone::dim);
  else if (!finding.file.empty())
    page.verbatim(finding.file, Tone::dim);
  add_remedy(page, finding.remedy);
}

void add_findings(Page& page, std::span<const Finding> findings, const Snapshot& cache, size_t limit) {
  // A remedy is said once for a run of findings that share it.
  const auto shown = findings.first(std::min(limit, findings.size()));
  for (size_t i = 0; i < shown.size(); ++i) {
    Finding finding = shown[i];
    if (i + 1 < shown.size() && shown[i + 1].remedy == finding.remedy) finding.remedy.clear();
    add_finding(page, finding, &cache);
  }
  if (findings.size() == shown.size()) return;
  page.gap();
  page.note_rest(findings.size(), shown.size());
}

}  // namespace kcache::app
