#include "session/notices.hpp"

#include "session/actions.hpp"
#include "session/session.hpp"

namespace kcache::app {

std::optional<Notice> why_empty(Session& session, View view) { return traits_of(view).why_empty(session); }

std::optional<Notice> why_no_code(const Session& session) {
  if (!session.inspection())
    return Notice{"Nothing is selected", "Choose an entry, or a marked line of the model to see what it made."};
  if (session.inspection()->code_file.empty())
    return Notice{"This entry has no code", "Choose a graph, wrapper or kernel."};
  return std::nullopt;
}

std::optional<Notice> why_no_probes(Session& session) {
  if (session.doctor.toolchain) return std::nullopt;
  if (!session.doctor.is_probing())
    return Notice{"Press P to run the probes",
                  "Each check compiles, loads and runs something, so none starts unasked."};
  return Notice{"Probing…",
                "Each check really compiles, loads and runs something. With PyTorch, that takes about half a minute."};
}

Page help_page(Session& session) {
  Table table{.columns = {{.fit = Column::Fit::right}, {}, {.fit = Column::Fit::elastic}}};
  table.rows.push_back(
      {{fmt::format("{}-{}", views().front().key, views().back().key), Tone::accent}, "Choose a view", ""});
  for (const auto& [keys, meaning] : {std::pair("arrows", "Move; so do h, j, k and l"),
                                      {"Enter", "Open, follow or copy"},
                                      {"Tab", "Next pane"},
                                      {"Space", "Add to the selection"},
                                      {"/", "Filter the entries"},
                                      {":", "Command palette"},
                                      {"Esc", "Close or cancel"}})
    table.rows.push_back({{keys, Tone::accent}, meaning, ""});
  for (const Action& action : actions()) {
    const std::string_view obstacle = action.why_unavailable(session);
    if (action.key != 0)
      table.rows.push_back({{key_name(action), Tone::accent},
                            {action.label, obstacle.empty() ? Tone::plain : Tone::dim},
                            {obstacle, Tone::dim}});
  }
  Page page;
  page.table(std::move(table));
  page.gap();
  page.note("The palette also has the actions with no key, and every link and text to copy of the view.");
  return page;
}

}  // namespace kcache::app
