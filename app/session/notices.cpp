#include "session/notices.hpp"

#include "report/history_pages.hpp"
#include "report/tuning_pages.hpp"
#include "session/actions.hpp"
#include "session/session.hpp"

namespace kcache::app {

std::optional<Notice> why_empty(Session& session, View view) {
  if (view == View::toolchain || view == View::problems) return std::nullopt;
  if (!session.cache()) {
    if (session.tasks.running("scan"))
      return Notice{"Reading the cache…", "Nothing in it is changed, not even an access time."};
    return Notice{"No cache is open",
                  "PyTorch makes one the first time that a program runs torch.compile. Press o to open a folder or a "
                  "trace, or D for the demo."};
  }
  if (session.cache()->is_partial && view != View::entries) {
    return session.tasks.running("scan")
               ? Notice{"Reading the cache…", "The entries (2) show what has been read so far."}
               : Notice{"Only a part of the cache was read", "Press u to read it all."};
  }
  const Analysis* analysis = session.analysis();
  const bool needs_analysis = view != View::entries && view != View::source;
  if (needs_analysis && !analysis) {
    if (session.tasks.running("analysis"))
      return Notice{"Reading the runs…", "Traces, keys and timing tables are being compared."};
    return Notice{"The runs were not read", "Press u to read them."};
  }
  if (session.cache()->entries.empty() && !(needs_analysis && analysis->run) && view != View::timeline &&
      view != View::autotune)
    return Notice{"This cache is empty",
                  "It fills, and this view with it, when a program runs torch.compile with this folder as its cache."};

  if (view == View::timeline && analysis->timeline.tracks.empty()) {
    if (analysis->run)
      return Notice{"This run compiled nothing",
                    "A compile shows here as soon as it starts. The palette (:) lists the other runs."};
    return Notice{
        "No run was recorded",
        fmt::format("A cache does not say when things happened. Run \"{}\", or press o to open a TORCH_TRACE log.",
                    how_to_record)};
  }
  if (view == View::autotune && analysis->tables.empty())
    return Notice{"This cache has no timing table", std::string(no_tables_notice)};
  if (view == View::source && !session.source.index())
    return Notice{"Mapping the model…", "Each graph is read for the lines that made it."};
  return std::nullopt;
}

std::optional<Notice> why_no_code(const Session& session) {
  if (!session.inspection())
    return Notice{"Nothing is selected", "Choose an entry, or a marked line of the model to see what it made."};
  if (session.inspection()->code_file.empty())
    return Notice{"This entry has no code", "Choose a graph, wrapper or kernel."};
  return std::nullopt;
}

std::optional<Notice> why_no_probes(Session& session) {
  if (session.doctor.toolchain) return std::nullopt;
  if (!session.doctor.is_probing()) return Notice{"The probes did not finish", "Probe again to run them."};
  return Notice{"Probing…",
                "Each check really compiles, loads and runs something. With PyTorch, that takes about half a minute."};
}

Page help_page(Session& session) {
  Table table{.columns = {{.fit = Column::Fit::right}, {}, {.fit = Column::Fit::elastic}}};
  for (const auto& [keys, meaning] : {std::pair("1-7", "Choose a view"),
                                      {"arrows", "Move; so do h, j, k and l"},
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
