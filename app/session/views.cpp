#include "session/views.hpp"

#include "report/history_pages.hpp"
#include "report/tuning_pages.hpp"
#include "session/session.hpp"

namespace kcache::app {
namespace {

using Pages = std::vector<const Page*>;

const Notice empty_cache{
    "This cache is empty",
    "It fills, and this view with it, when a program runs torch.compile with this folder as its cache."};

std::optional<Notice> why_no_cache(Session& session) {
  if (session.cache()) return std::nullopt;
  if (session.tasks.running("scan"))
    return Notice{"Reading the cache…", "Nothing in it is changed, not even an access time."};
  return Notice{"No cache is open",
                "PyTorch makes one the first time that a program runs torch.compile. Press o to open a folder or a "
                "trace, or D for the demo."};
}

std::optional<Notice> why_no_whole_cache(Session& session) {
  if (!session.cache()) return why_no_cache(session);
  if (!session.cache()->is_partial) return std::nullopt;
  if (session.tasks.running("scan"))
    return Notice{"Reading the cache…", "The entries (2) show what has been read so far."};
  return Notice{"Only a part of the cache was read", "Press u to read it all."};
}

std::optional<Notice> why_no_analysis(Session& session) {
  if (auto notice = why_no_whole_cache(session)) return notice;
  if (session.analysis()) return std::nullopt;
  if (session.tasks.running("analysis"))
    return Notice{"Reading the runs…", "Traces, keys and timing tables are being compared."};
  return Notice{"The runs were not read", "Press u to read them."};
}

std::optional<Notice> why_no_overview(Session& session) {
  if (auto notice = why_no_analysis(session)) return notice;
  if (session.cache()->entries.empty() && !session.analysis()->run) return empty_cache;
  return std::nullopt;
}

std::optional<Notice> why_no_entries(Session& session) {
  if (!session.cache()) return why_no_cache(session);
  if (session.cache()->entries.empty()) return empty_cache;
  return std::nullopt;
}

std::optional<Notice> why_no_source(Session& session) {
  if (auto notice = why_no_whole_cache(session)) return notice;
  if (session.cache()->entries.empty() && session.source.files().empty()) return empty_cache;
  if (session.source.is_ready()) return std::nullopt;
  return Notice{"Mapping the model…", "Each graph is read for the lines that made it."};
}

std::optional<Notice> why_no_timeline(Session& session) {
  if (auto notice = why_no_analysis(session)) return notice;
  if (!session.analysis()->timeline.tracks.empty()) return std::nullopt;
  if (session.analysis()->run)
    return Notice{"This run compiled nothing",
                  "A compile shows here as soon as it starts. The palette (:) lists the other runs."};
  return Notice{
      "No run was recorded",
      fmt::format("A cache does not say when things happened. Run \"{}\", or press o to open a TORCH_TRACE log.",
                  how_to_record)};
}

std::optional<Notice> why_no_compiles(Session& session) {
  if (auto notice = why_no_timeline(session)) return notice;
  if (!session.analysis()->compiles().empty()) return std::nullopt;
  return Notice{"This run has no trace", "Only its compiler calls are known, which the timeline (5) shows."};
}

std::optional<Notice> why_no_tables(Session& session) {
  if (auto notice = why_no_analysis(session)) return notice;
  if (!session.analysis()->tables.empty()) return std::nullopt;
  return Notice{"This cache has no timing table", std::string(no_tables_notice)};
}

std::optional<Notice> never_empty(Session& /*session*/) { return std::nullopt; }

const Page* if_there(const std::optional<Page>& page) { return page ? &*page : nullptr; }

Pages overview_pages(Session& session) {
  const Analysis* analysis = session.analysis();
  if (!analysis) return {};
  return {&analysis->answers, &analysis->costs, &analysis->size_table, &analysis->elsewhere};
}

Pages selection_pages(Session& session) { return {session.inspection() ? &session.inspection()->page : nullptr}; }

Pages problems_pages(Session& session) {
  return {if_there(session.doctor.problems), if_there(session.doctor.explanation)};
}

Pages timeline_pages(Session& session) { return {&session.timeline.detail()}; }

Pages compiles_pages(Session& session) { return {&session.compiles.page()}; }

Pages toolchain_pages(Session& session) { return {if_there(session.doctor.toolchain)}; }

constexpr auto view_table = std::to_array<ViewTraits>({
    {View::overview, "overview", '1', why_no_overview, overview_pages},
    {View::entries, "entries", '2', why_no_entries, selection_pages},
    {View::source, "source", '3', why_no_source, selection_pages},
    {View::problems, "problems", '4', never_empty, problems_pages},
    {View::timeline, "timeline", '5', why_no_timeline, timeline_pages},
    {View::autotune, "autotune", '6', why_no_tables, selection_pages},
    {View::toolchain, "toolchain", '7', never_empty, toolchain_pages},
    {View::compiles, "compiles", '8', why_no_compiles, compiles_pages},
});

constexpr bool is_in_place(const ViewTraits& row) { return &row == &view_table.at(std::to_underlying(row.view)); }
static_assert(std::ranges::all_of(view_table, is_in_place), "the rows must be in the order of the enum");

}  // namespace

std::span<const ViewTraits> views() { return view_table; }

const ViewTraits& traits_of(View view) { return view_table.at(std::to_underlying(view)); }

std::span<const std::string_view> view_names() {
  static const std::vector names(std::from_range, view_table | std::views::transform(&ViewTraits::name));
  return names;
}

}  // namespace kcache::app
