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
constexpr size_t min_column_width = 8;
constexpr size_t max_paragraph_width = 110;

// At most `bytes` from its start, up to where a character ends.
std::string_view whole_characters(std::string_view text, size_t bytes) {
  size_t end = std::min(text.size(), bytes);
  while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) --end;
  return text.substr(0, end);
}

// A word that is too long for any line becomes several.
std::vector<std::string_view> words_of(std::string_view text, size_t room) {
  constexpr size_t longest_character = 4;
  std::vector<std::string_view> words;
  for (std::string_view word : split(text, ' ')) {
    while (!word.empty()) {
      words.push_back(display_width(word) <= room ? word : whole_characters(word, std::max(room, longest_character)));
      word.remove_prefix(words.back().size());
    }
  }
  return words;
}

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
        const std::string_view piece = whole_characters(line, room);
        lines_.push_back({{indent, {piece, tone}}, &verbatim});
        line.remove_prefix(piece.size());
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
  void add_words(std::span<const Span> spans, size_t indent, size_t width, Overflow overflow = Overflow::keep) {
    size_t column = indent;
    for (const Span& span : spans) {
      bool starts_span = true;
      for (const std::string_view word : words_of(span.text, overflow == Overflow::wrap ? width - indent : SIZE_MAX)) {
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

    const auto excess = [&] {
      const auto shown = static_cast<size_t>(std::ranges::count_if(widths, std::identity()));
      const size_t total = std::reduce(widths.begin(), widths.end()) + column_gap * (std::max(shown, 1UZ) - 1);
      return total - std::min(total, width_);
    };
    // The widest elastic column gives way first, then the bars go, and then any text gives way. The last column wraps.
    const auto narrow = [&](bool only_elastic) {
      const auto spare = [&](size_t i) {
        return !only_elastic || table.columns[i].fit == Column::Fit::elastic ? widths[i] : 0;
      };
      for (size_t left = excess(); left > 0; --left) {
        const size_t widest = std::ranges::max(std::views::iota(0UZ, widths.size()), {}, spare);
        if (spare(widest) <= (only_elastic ? min_elastic_width : min_column_width)) break;
        --widths[widest];
      }
    };
    narrow(true);
    for (size_t i = 0; i < widths.size() && excess() > 0; ++i) {
      if (std::ranges::any_of(table.rows, [&](const Line& row) { return row[i].bar.has_value(); })) widths[i] = 0;
    }
    narrow(false);
    return widths;
  }

  void add_row(const Table& table, const Line& row, std::span<const size_t> widths) {
    lines_.emplace_back();
    size_t column = 0;
    for (size_t i = 0; i < widths.size(); column += widths[i] + (widths[i] > 0 ? column_gap : 0), ++i) {
      if (widths[i] == 0) continue;
      if (i + 1 == widths.size() && display_width(row[i].text) > widths[i])
        return add_words({&row[i], 1}, column, column + widths[i], Overflow::wrap);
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
