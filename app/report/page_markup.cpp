#include "report/page_markup.hpp"

#include <re2/re2.h>

#include "sys/text.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {
namespace {

// Messages put code between backticks. Of their pieces, every second is code.
Strings prose_and_code(const Span& span) {
  if (span.tone == Tone::code) return {"", span.text};
  if (std::ranges::count(span.text, '`') % 2 == 1) return {span.text};
  Strings pieces;
  for (const auto piece : span.text | std::views::split('`')) pieces.emplace_back(piece.begin(), piece.end());
  return pieces;
}

bool has_header(const Table& table) { return !table.columns.front().title.empty(); }

struct HtmlWriter {
  std::string operator()(const Gap& /*gap*/) const { return "<div class=gap></div>"; }

  std::string operator()(const Heading& heading) const {
    return fmt::format("<h3>{}</h3>", escape_html(heading.text.text));
  }

  std::string operator()(const Paragraph& paragraph) const {
    Strings spans;
    for (const Span& span : paragraph.spans) spans.push_back(span_html(span, anchor_of));
    return fmt::format("<p>{}</p>", join(spans, " "));
  }

  std::string operator()(const Verbatim& verbatim) const {
    Strings lines;
    for (const std::string_view line : split_lines(verbatim.text))
      lines.push_back(fmt::format("<span class={}>{}</span>", class_of(verbatim.tone_of(line)), escape_html(line)));
    return fmt::format("<pre>{}</pre>", join(lines, "\n"));
  }

  std::string operator()(const Table& table) const {
    constexpr std::array fits{"left", "right", "elastic"};
    const auto fit = [&](const Column& column) { return fits.at(std::to_underlying(column.fit)); };
    std::string html = "<div class=wide><table>";
    if (has_header(table)) {
      html += "<tr>";
      for (const Column& column : table.columns)
        html += fmt::format("<th class={}>{}", fit(column), escape_html(column.title));
    }
    for (const Line& row : table.rows) {
      html += "<tr>";
      for (const auto [cell, column] : std::views::zip(row, table.columns))
        html += fmt::format("<td class={}>{}", fit(column), span_html(cell, anchor_of));
    }
    return html + "</table></div>";
  }

  const AnchorOf& anchor_of;
};

// One backtick more than the text has in a row, and at least `least`.
std::string fence_for(std::string_view text, size_t least) {
  std::string fence(least, '`');
  while (text.contains(fence)) fence += '`';
  return fence;
}

std::string span_markdown(const Span& span) {
  static const RE2 special(R"(([\\`*_\[\]<>#|~&$!]))");
  std::string markdown;
  for (auto [index, piece] : std::views::enumerate(prose_and_code(span))) {
    if (piece.empty()) continue;
    if (index % 2 == 1) {
      const std::string fence = fence_for(piece, 1);
      markdown += fmt::format("{0}{1}{2}{1}{0}", fence, piece.contains('`') ? " " : "", piece);
    } else {
      RE2::GlobalReplace(&piece, special, R"(\\\1)");
      markdown += replace_all(piece, "@", "@&#8203;");  // It would notify whoever has that name.
    }
  }
  return span.tone == Tone::strong && !markdown.empty() ? fmt::format("**{}**", trim(markdown)) : markdown;
}

struct MarkdownWriter {
  std::string operator()(const Gap& /*gap*/) const { return ""; }

  std::string operator()(const Heading& heading) const {
    return fmt::format("### {}\n\n", span_markdown(heading.text));
  }

  std::string operator()(const Paragraph& paragraph) const {
    return join(Strings(std::from_range, paragraph.spans | std::views::transform(span_markdown)), " ") + "\n\n";
  }

  std::string operator()(const Verbatim& verbatim) const {
    const std::string_view ending = verbatim.text.ends_with('\n') ? "" : "\n";
    return fmt::format("{0}{1}\n{2}{3}{0}\n\n", fence_for(verbatim.text, 3), verbatim.is_diff ? "diff" : "",
                       verbatim.text, ending);
  }

  std::string operator()(const Table& table) const {
    std::string markdown = "|";
    std::string rule = "|";
    for (const Column& column : table.columns) {
      markdown += fmt::format(" {} |", span_markdown(column.title));
      rule += column.fit == Column::Fit::right ? "--:|" : "---|";
    }
    markdown += "\n" + rule + "\n";
    for (const Line& row : table.rows) {
      markdown += "|";
      for (const Span& cell : row) {
        const std::string text = replace_all(span_markdown(cell), "\\|", "|");  // A bar ends a cell even within code.
        markdown += fmt::format(" {} |", replace_all(text, "|", "\\|"));
      }
      markdown += "\n";
    }
    return markdown + "\n";
  }
};

}  // namespace

std::string escape_html(std::string_view text) {
  std::string escaped = printable(text);
  for (const auto& [character, entity] : {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    escaped = replace_all(escaped, character, entity);
  return escaped;
}

std::string_view class_of(Tone tone) {
  constexpr std::array names{"plain", "dim", "strong", "accent", "good", "warn", "bad", "plain"};
  return names.at(std::to_underlying(tone));
}

std::string span_html(const Span& span, const AnchorOf& anchor_of) {
  if (span.bar) return fmt::format(R"(<span class=share style="width:{:.2f}em"></span>)", 8 * *span.bar);
  std::string html;
  for (const auto [index, piece] : std::views::enumerate(prose_and_code(span)))
    html += index % 2 == 1 ? fmt::format("<code>{}</code>", escape_html(piece)) : escape_html(piece);
  const std::string anchor = anchor_of ? anchor_of(span.link) : "";
  if (!anchor.empty()) return fmt::format(R"(<a class={} href="#{}">{}</a>)", class_of(span.tone), anchor, html);
  const bool is_dead_link = span.link.to != Link::To::nothing && span.tone == Tone::accent;
  return fmt::format("<span class={}>{}</span>", class_of(is_dead_link ? Tone::plain : span.tone), html);
}

std::string page_html(const Page& page, const AnchorOf& anchor_of) {
  std::string html;
  for (const Block& block : page.blocks()) html += std::visit(HtmlWriter{anchor_of}, block) + "\n";
  return html;
}

std::string page_markdown(const Page& page) {
  std::string markdown;
  for (const Block& block : page.blocks()) markdown += std::visit(MarkdownWriter(), block);
  return markdown;
}

}  // namespace kcache::app
