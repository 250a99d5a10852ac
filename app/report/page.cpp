#include "report/page.hpp"

#include <fmt/format.h>

#include "sys/text.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {

Span::Span(std::string_view raw, Tone tone, Link link) : text(printable_line(raw)), tone(tone), link(std::move(link)) {}

Tone Verbatim::tone_of(std::string_view line) const {
  if (!is_diff) return tone;
  if (line.starts_with("+++ ") || line.starts_with("--- ") || line.starts_with("@@")) return Tone::dim;
  if (line.starts_with('+')) return Tone::good;
  return line.starts_with('-') ? Tone::warn : tone;
}

void Page::heading(std::string_view text) {
  gap();
  blocks_.emplace_back(Heading{text});
}

void Page::note_rest(size_t total, size_t shown, std::string_view hint) {
  if (total > shown) note(fmt::format("and {} more{}", total - shown, hint));
}

void Page::verbatim(std::string_view text, Tone tone) { blocks_.emplace_back(Verbatim{printable(text), tone}); }

void Page::diff(std::string_view patch) {
  blocks_.emplace_back(Verbatim{.text = printable(replace_all(patch, "\r", "")), .is_diff = true});
}

void Page::table(Table table) {
  if (!table.rows.empty()) blocks_.emplace_back(std::move(table));
}

void Page::gap() {
  if (!blocks_.empty() && !std::holds_alternative<Gap>(blocks_.back())) blocks_.emplace_back(Gap());
}

Table fields(std::vector<std::pair<std::string_view, Span>> items) {
  Table table{.columns = {{}, {.fit = Column::Fit::elastic}}};
  for (auto& [label, value] : items) {
    if (!value.text.empty()) table.rows.push_back({{label, Tone::dim}, std::move(value)});
  }
  return table;
}

Span bar(uint64_t part, uint64_t whole) { return bar(static_cast<double>(part), static_cast<double>(whole)); }

Span bar(double part, double whole) {
  Span span("", Tone::accent);
  span.bar = whole > 0 ? static_cast<float>(std::clamp(part / whole, 0.0, 1.0)) : 0;
  return span;
}

}  // namespace kcache::app
