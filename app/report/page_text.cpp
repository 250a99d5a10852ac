#include "report/page_text.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "sys/text.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {
namespace {

constexpr size_t column_gap = 2;
constexpr size_t min_elastic_width = 12;
constexpr size_t max_paragraph_width = 110;

class TextLayout {
 public:
  TextLayout(std::optional<size_t> width, Overflow overflow)
      : width_(width.value_or(SIZE_MAX)), wraps_(overflow == Overflow::wrap), bar_width_(width_ < 100 ? 8 : 16) {}

  std::vector<TextLine> lay_out(const Page& page) && {
    for (const Block& block : page.blocks()) std::visit(*this, block);
    while (!lines_.empty() && lines_.back().spans.empty()) lines_.pop_back();
    return std::move(lines_);
  }

  void operator()(const Gap&) {
    if (!lines_.empty() && !lines_.back().spans.empty()) lines_.emplace_back();
  }

  void operator()(const Heading& heading) { lines_.push_back({{{heading.text.text, Tone::strong}}}); }

  void operator()(const Paragraph& paragraph) {
    lines_.emplace_back();
    add_words(paragraph.spans, 0, width_ == SIZE_MAX ? width_ : std::min(width_, max_paragraph_width));
  }

  void operator()(const Verbatim& verbatim) {
    constexpr std::string_view indent = "    ";
    const size_t room = wraps_ ? std::max(width_, 2 * indent.size()) - indent.size() : SIZE_MAX;
    for (std::string_view line : split_lines(verbatim.text)) {
      const Tone tone = verbatim.tone_of(line);
      do {
        size_t end = std::min(line.size(), room);
        while (end < line.size() && (static_cast<unsigned char>(line[end]) & 0xc0U) == 0x80)
          --end;  // Inside a character.
        lines_.push_back({{indent, {line.substr(0, end), tone}}, &verbatim});
        line.remove_prefix(end);
      } while (!line.empty());
    }
  }

  void operator()(const Table& table) {
    Line header;
    for (const Column& column : table.columns) header.emplace_back(column.title, Tone::strong);
    const std::vector<size_t> widths = column_widths(table, header);
    if (!header.front().text.empty()) add_row(table, header, widths);
    for (const Line& row : table.rows) add_row(table, row, widths);
  }

 private:
  void add_words(std::span<const Span> spans, size_t indent, size_t width) {
    size_t column = indent;
    for (const Span& span : spans) {
      bool starts_span = true;
      for (const std::string_view word : split(span.text, ' ')) {
        if (column > indent && column + 1 + display_width(word) > width) {
          lines_.push_back({{std::string(indent, ' ')}});
          column = indent;
        }
        Line& line = lines_.back().spans;
        if (column > indent && starts_span) line.emplace_back(" ");
        if (column == indent || starts_span)
          line.emplace_back(word, span.tone, span.link);
        else
          (line.back().text += ' ') += word;
        column += (column > indent ? 1 : 0) + display_width(word);
        starts_span = false;
      }
    }
  }

  [[nodiscard]] std::string cell_text(const Span& cell) const {
    if (!cell.bar) return cell.text;
    constexpr std::array parts{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const auto eighths = static_cast<size_t>(std::ceil(*cell.bar * static_cast<float>(bar_width_ * 8)));
    std::string text;
    for (size_t i = 0; i < eighths / 8; ++i) text += "█";
    return text + parts.at(eighths % 8);
  }

  [[nodiscard]] std::vector<size_t> column_widths(const Table& table, const Line& header) const {
    std::vector<size_t> widths(header.size());
    const auto widen = [&](const Line& row) {
      for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], display_width(cell_text(row[i])));
    };
    widen(header);
    std::ranges::for_each(table.rows, widen);

    // The widest elastic column gives way first. The last one wraps, and so stays whole.
    for (size_t total = std::reduce(widths.begin(), widths.end()) + column_gap * (widths.size() - 1); total > width_;
         --total) {
      const auto elastic_width = [&](size_t i) { return table.columns[i].fit == Column::Fit::elastic ? widths[i] : 0; };
      const size_t widest = std::ranges::max(std::views::iota(0UZ, widths.size()), {}, elastic_width);
      if (elastic_width(widest) <= min_elastic_width || (widest + 1 == widths.size() && !wraps_)) break;
      --widths[widest];
    }
    return widths;
  }

  void add_row(const Table& table, const Line& row, std::span<const size_t> widths) {
    lines_.emplace_back();
    size_t column = 0;
    for (size_t i = 0; i < widths.size(); column += widths[i] + (widths[i] > 0 ? column_gap : 0), ++i) {
      if (widths[i] == 0) continue;
      if (i + 1 == widths.size() && display_width(row[i].text) > widths[i] && row[i].text.contains(' '))
        return add_words({&row[i], 1}, column, column + widths[i]);
      const std::string text = shorten(cell_text(row[i]), widths[i]);
      const size_t padding = widths[i] - display_width(text);
      const bool is_right = table.columns[i].fit == Column::Fit::right;
      lines_.back().spans.append_range(std::array<Span, 3>{std::string(is_right ? padding : 0, ' '),
                                                           Span(text, row[i].tone, row[i].link),
                                                           std::string((is_right ? 0 : padding) + column_gap, ' ')});
    }
  }

  size_t width_;
  bool wraps_;
  size_t bar_width_;
  std::vector<TextLine> lines_;
};

}  // namespace

std::vector<TextLine> page_text(const Page& page, std::optional<size_t> width, Overflow overflow) {
  return TextLayout(width, overflow).lay_out(page);
}

}  // namespace kcache::app
