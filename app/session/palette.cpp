#include "session/palette.hpp"

#include <ranges>

#include "report/cells.hpp"
#include "session/actions.hpp"
#include "session/session.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_palette_items = 80;

class PaletteList {
 public:
  explicit PaletteList(std::string_view query) : words_(split(query, ' ')) {}

  [[nodiscard]] bool is_full() const { return items.size() >= max_palette_items; }
  [[nodiscard]] bool fits(std::string_view label) const {
    return std::ranges::all_of(words_, [&](std::string_view word) { return has_text_ignoring_case(label, word); });
  }

  void add(std::string_view label, Span remark, std::function<void(Session&)> run) {
    const std::string text = Span(label).text;
    if (!is_full() && fits(text) && !std::ranges::contains(items, text, &PaletteItem::label))
      items.push_back({text, std::move(remark), std::move(run)});
  }

  void add_link(std::string_view label, const Link& link) {
    add(label, {}, [link](Session& session) { session.follow(link); });
  }

  void add_page(const Page& page) {
    std::string subject;  // The paragraph that a link such as "its compile" belongs to.
    const auto add_line = [&](const Line& line) {
      for (const Span& span : line) {
        if (span.tone == Tone::strong) subject = span.text.substr(0, span.text.find(':'));
        if (span.link.to == Link::To::nothing) continue;
        add_link(span.text.starts_with("› ") ? fmt::format("Go to {}: {}", subject, text_after(span.text, " "))
                                             : "Go to " + span.text,
                 span.link);
      }
    };
    for (const Block& block : page.blocks()) {
      if (const auto* paragraph = std::get_if<Paragraph>(&block)) add_line(paragraph->spans);
      if (const auto* table = std::get_if<Table>(&block)) std::ranges::for_each(table->rows, add_line);
      if (const auto* verbatim = std::get_if<Verbatim>(&block))
        add("Copy " + verbatim->text.substr(0, 120), {},
            [text = verbatim->text](Session& session) { session.copy("the text", text); });
    }
  }

  std::vector<PaletteItem> items;

 private:
  std::vector<std::string_view> words_;
};

}  // namespace

std::vector<PaletteItem> palette_items(Session& session, std::string_view query) {
  PaletteList list(query);
  for (const bool wants_available : {true, false}) {
    for (const Action& action : actions()) {
      const std::string_view obstacle = action.why_unavailable(session);
      if (obstacle.empty() != wants_available) continue;
      list.add(action.label, obstacle.empty() ? Span(key_name(action), Tone::accent) : Span(obstacle, Tone::dim),
               [&action](Session& it) { perform(action, it); });
    }
    if (!wants_available) break;
    for (const ViewTraits& tab : views())
      list.add(fmt::format("View: {}", tab.name), {std::string(1, tab.key), Tone::accent},
               [view = tab.view](Session& it) { it.go_to(view); });
    for (const Page* page : traits_of(session.view).pages(session)) {
      if (page) list.add_page(*page);
    }
    list.add_page(session.activity.report);
  }
  if (const Analysis* analysis = session.analysis()) {
    for (const RunSummary& run : analysis->runs | std::views::reverse)
      list.add_link(fmt::format("Run {}: {}", run.id, run.title), {Link::To::run, run.id});
  }
  for (const std::string& path : session.settings.recent)
    list.add("Open " + path, {}, [path](Session& it) { it.open(path); });
  for (const std::string& path : session.source.files()) {
    list.add("Go to " + path, {}, [path](Session& it) {
      it.go_to(View::source);
      it.source.forget_model_line();
      it.source.show_file(path);
    });
  }
  if (!session.cache() || query.empty()) return std::move(list.items);
  for (const Entry& entry : session.cache()->entries) {
    if (list.is_full()) break;
    if (list.fits(entry.name))
      list.add_link(fmt::format("Go to {} {} {}", name_of(entry.kind), entry.name, entry.variant),
                    name_cell(entry).link);
  }
  return std::move(list.items);
}

}  // namespace kcache::app
