#include "report/cells.hpp"

#include <re2/re2.h>

#include <ranges>

#include "findings/wording.hpp"

namespace kcache::app {

std::string readable_kernel_name(std::string_view name) {
  static const RE2 generated(R"(triton_(poi|red|per|tem|for|spl)_fused(?:_(\w+?))??(?:_(\d+))?)");
  static const Values sorts{{"poi", "pointwise"}, {"red", "reduction"}, {"per", "reduction"},
                            {"tem", "template"},  {"for", "foreach"},   {"spl", "scan"}};
  std::string sort;
  std::string operations;
  std::string number;
  if (!RE2::FullMatch(name, generated, &sort, &operations, &number)) return std::string(name);
  const std::string title(trim(sorts.at(sort) + " " + number));
  const std::vector<std::string_view> words = split(operations, '_');
  return words.empty() ? title : fmt::format("{}: {}", title, join(Strings(words.begin(), words.end()), " "));
}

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
  if (outcome == "running") return {outcome, Tone::accent};
  if (is_one_of(outcome, {"failed", "refused", "cut off"})) return {outcome, Tone::bad};
  return {outcome, is_one_of(outcome, {"compiled", "no graph"}) ? Tone::dim : Tone::warn};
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

Tone tone_of(Severity severity) {
  constexpr std::array tones{Tone::bad, Tone::warn, Tone::dim};
  return tones.at(std::to_underlying(severity));
}

void add_fault(Page& page, const Finding& finding, const Snapshot* cache, std::string_view subject) {
  std::string message = message_of(finding);
  if (!subject.empty()) message = fmt::format("{}: {}", subject, message);
  page.gap();
  page.paragraph({{finding.cause, tone_of(finding.severity)}, {message, Tone::strong}});
  if (const Entry* entry = cache ? cache->find(finding.entry) : nullptr) {
    page.paragraph({{name_of(entry->kind), Tone::dim}, name_cell(*entry), id_cell(*entry)});
  }
  if (!finding.evidence.empty())
    page.verbatim(join(finding.evidence, "\n"), Tone::dim);
  else if (!finding.file.empty())
    page.verbatim(finding.file, Tone::dim);
}

// The lines that start with four spaces are to be copied.
void add_remedy(Page& page, const Finding& finding) {
  const auto is_code = [](std::string_view line) { return line.starts_with("    "); };
  const auto same_sort = [&](std::string_view a, std::string_view b) { return is_code(a) == is_code(b); };
  const std::string remedy = remedy_with_fixes(finding);
  for (const auto lines : split_lines(remedy) | std::views::chunk_by(same_sort)) {
    Strings text;
    for (const std::string_view line : lines) text.emplace_back(is_code(line) ? line.substr(4) : trim(line));
    if (is_code(lines.front()))
      page.verbatim(join(text, "\n"), Tone::accent);
    else
      page.paragraph({join(text, " ")});
  }
}

void add_finding(Page& page, const Finding& finding, const Snapshot* cache) {
  add_fault(page, finding, cache);
  add_remedy(page, finding);
}

void add_findings(Page& page, std::span<const Finding> findings, const Snapshot& cache, size_t limit,
                  bool (*needs_no_remedy)(const Finding&)) {
  // A remedy is said once for a run of findings that share it.
  const auto shown = findings.first(std::min(limit, findings.size()));
  for (size_t i = 0; i < shown.size(); ++i) {
    const Finding& finding = shown[i];
    add_fault(page, finding, &cache);
    const bool next_has_it = i + 1 < shown.size() && remedy_with_fixes(shown[i + 1]) == remedy_with_fixes(finding);
    if (!next_has_it && !(needs_no_remedy && needs_no_remedy(finding))) add_remedy(page, finding);
  }
  if (findings.size() == shown.size()) return;
  page.gap();
  page.note_rest(findings.size(), shown.size());
}

}  // namespace kcache::app
