#include "gui/page_view.hpp"

#include <algorithm>

#include "gui/widgets.hpp"
#include "sys/text.hpp"

namespace kcache::gui {
namespace {

using namespace app;

class PageDrawer {
 public:
  std::optional<Link> draw(const Page& page) {
    ImGui::PushID(&page);
    for (const auto [index, block] : std::views::enumerate(page.blocks())) {
      ImGui::PushID(static_cast<int>(index));
      std::visit(*this, block);
      ImGui::PopID();
    }
    ImGui::PopID();
    return clicked_;
  }

  void operator()(const Gap&) const { ImGui::Dummy({0, em(0.15F)}); }

  void operator()(const Heading& heading) const { wrapped_text({heading.text.text, Tone::strong}); }

  // Word by word, since ImGui wraps only text of one colour.
  void operator()(const Paragraph& paragraph) {
    const float right_edge = ImGui::GetCursorScreenPos().x + std::min(ImGui::GetContentRegionAvail().x, em(60));
    ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, em(0.1F));
    bool is_first = true;
    for (const Span& span : paragraph.spans) {
      const ScopedFont font(span.tone);
      float gap = em(0.5F);
      // Code between backticks gets a colour in their place.
      const bool has_code = span.tone != Tone::code && std::ranges::count(span.text, '`') % 2 == 0;
      bool is_in_code = false;
      for (const std::string_view written : kcache::split(span.text, ' ')) {
        const auto ticks = has_code ? std::ranges::count(written, '`') : 0;
        const bool is_code = std::exchange(is_in_code, is_in_code != (ticks % 2 == 1)) || ticks > 0;
        const std::string word = ticks > 0 ? replace_all(written, "`", "") : std::string(written);
        if (!std::exchange(is_first, false) && ImGui::GetItemRectMax().x + gap + text_width(word) <= right_edge)
          ImGui::SameLine(0, gap);
        ImGui::PushTextWrapPos();
        text(word, is_code ? palette().syntax.at(std::to_underlying(Syntax::type)) : colour_of(span.tone));
        ImGui::PopTextWrapPos();
        follow(span);
        gap = text_width(" ");
      }
    }
    ImGui::PopStyleVar();
    ImGui::Dummy({0, 0});
  }

  void operator()(const Verbatim& verbatim) const {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(0.5F), em(0.35F)});
    ImGui::PushStyleVar(ImGuiStyleVar_ChildRounding, em(0.3F));
    fitted_panel("verbatim", faded(palette().raised, 0.55F), [&] {
      const float button_width = em(2.6F);
      const ImVec2 corner{ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x - button_width + em(0.5F),
                          ImGui::GetCursorPosY()};
      {
        const ScopedFont font(Tone::code);
        ImGui::PushTextWrapPos(corner.x - em(0.3F));
        ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 0);
        for (const std::string_view line : split_lines(verbatim.text)) text(line, colour_of(verbatim.tone_of(line)));
        ImGui::PopStyleVar();
        ImGui::PopTextWrapPos();
      }
      ImGui::SetCursorPos(corner);
      const ScopedFont font(Tone::plain, 0.85F);
      text("Copy", palette().dim);
      if (as_link()) ImGui::SetClipboardText(verbatim.text.c_str());
    });
    ImGui::PopStyleVar(2);
  }

  void operator()(const Table& table) {
    const std::vector<float> widths = column_widths(table);
    if (!ImGui::BeginTable("table", static_cast<int>(widths.size()),
                           ImGuiTableFlags_NoSavedSettings | ImGuiTableFlags_NoKeepColumnsVisible))
      return;
    Line header;
    for (const auto [column, width] : std::views::zip(table.columns, widths)) {
      ImGui::TableSetupColumn("", ImGuiTableColumnFlags_WidthFixed, std::max(width, 1.0F));
      header.emplace_back(column.title, Tone::dim);
    }
    if (!header.front().text.empty()) draw_row(table, header);
    for (const Line& row : table.rows) draw_row(table, row);
    ImGui::EndTable();
  }

 private:
  // Each column as wide as its text; the widest elastic ones are capped until the table fits.
  static std::vector<float> column_widths(const Table& table) {
    std::vector<float> widths;
    for (const Column& column : table.columns) widths.push_back(text_width(column.title));
    for (const Line& row : table.rows) {
      for (auto [cell, width] : std::views::zip(row, widths)) {
        const ScopedFont font(cell.tone);
        width = std::max(width, cell.bar ? em(6) : text_width(cell.text) + 1);
      }
    }
    const float room =
        ImGui::GetContentRegionAvail().x - 2 * ImGui::GetStyle().CellPadding.x * static_cast<float>(widths.size() - 1);
    float cap = room;
    while (cap > em(3) && std::ranges::fold_left(widths, 0.0F, std::plus()) > room) {
      for (auto [column, width] : std::views::zip(table.columns, widths)) {
        if (column.fit == Column::Fit::elastic) width = std::min(width, cap);
      }
      cap -= em(0.5F);
    }
    return widths;
  }

  void draw_row(const Table& table, const Line& row) {
    ImGui::TableNextRow();
    for (const auto [cell, column] : std::views::zip(row, table.columns)) {
      ImGui::TableNextColumn();
      const bool is_last_and_elastic =
          &cell == &row.back() && column.fit == Column::Fit::elastic && cell.text.contains(' ');
      if (is_last_and_elastic)
        wrapped_text(cell);
      else
        draw_cell(cell, column.fit);
      follow(cell);
    }
  }

  void follow(const Span& span) {
    if (span.link.to != Link::To::nothing && as_link()) clicked_ = span.link;
  }

  std::optional<Link> clicked_;
};

}  // namespace

std::optional<Link> draw_page(const Page& page) { return PageDrawer().draw(page); }

}  // namespace kcache::gui
