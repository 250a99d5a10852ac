#include "report/build_pages.hpp"

#include "report/cells.hpp"
#include "sys/shell_words.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_errors = 8;
constexpr size_t max_findings = 10;

Line basis_line(Basis basis) {
  constexpr std::array meanings{"kcache saw it run", "it reproduces the key",
                                "text found in the cache, and not checked", "likely, but nothing confirms it"};
  constexpr std::array tones{Tone::good, Tone::good, Tone::accent, Tone::warn};
  const auto index = std::to_underlying(basis);
  return {{"Command", Tone::strong},
          {name_of(basis), tones.at(index)},
          {fmt::format("({})", meanings.at(index)), Tone::dim}};
}

}  // namespace

void add_commands(Page& page, std::span<const Command> commands) {
  std::optional<Basis> announced;
  for (const Command& command : commands) {
    if (std::exchange(announced, command.basis) != command.basis) {
      page.gap();
      page.paragraph(basis_line(command.basis));
    }
    page.verbatim(join_words(command.argv), Tone::dim);
  }
}

void add_errors(Page& page, const Detail& detail) {
  if (detail.errors.empty()) return;
  Table table{.columns = {{}, {.fit = Column::Fit::elastic}}};
  for (const Diagnostic& error : detail.errors | std::views::take(max_errors)) {
    table.rows.push_back(
        {{fmt::format("line {}", error.line), Tone::accent, {Link::To::generated_line, detail.entry->id, error.line}},
         error.message});
  }
  page.heading("Errors in its source");
  page.table(std::move(table));
  page.note_rest(detail.errors.size(), max_errors);
}

Page run_page(const BuildRequest& request, const BuildResult& built, const LoadResult& loaded,
              const std::string& symbol) {
  Page page;
  if (built.is_built) {
    Line line{{built.is_hit ? "Hit:" : "Compiled:", Tone::good}, request.source_name};
    if (built.compile_time) line.emplace_back("in " + format_duration(*built.compile_time));
    if (loaded.returned)
      line.emplace_back(fmt::format("· {}() returned {}", symbol, *loaded.returned), Tone::strong);
    else if (loaded.is_loaded)
      line.emplace_back("· it loads");
    page.paragraph(std::move(line));
    page.verbatim(built.output.native(), Tone::dim);
  }
  if (!loaded.note.empty()) page.note(loaded.note);
  if (!loaded.output.empty()) {
    page.heading("It printed");
    page.verbatim(loaded.output);
  }
  for (const Finding& finding : built.findings) add_finding(page, finding);
  if (!built.is_built) add_commands(page, built.commands);
  return page;
}

Page export_page(const Entry& entry, const fs::path& folder, const Strings& files) {
  Page page;
  page.paragraph({{"Exported", Tone::good}, entry.name, {fmt::format("({})", join(files, ", ")), Tone::dim}});
  page.verbatim(quote_word((fs::absolute(folder) / "run.sh").native()), Tone::accent);
  return page;
}

Page rebuild_page(const Snapshot& cache, const RebuildResult& result) {
  Page page;
  Line line{{fmt::format("Built {}", format_count(result.built.size(), "kernel")),
             result.built.empty() ? Tone::plain : Tone::good}};
  if (!result.built.empty()) line.emplace_back("in " + format_duration(result.compile_time));
  if (!result.failed.empty()) line.emplace_back(fmt::format("· {} failed", result.failed.size()), Tone::bad);
  if (!result.cancelled.empty()) line.emplace_back(fmt::format("· {} cancelled", result.cancelled.size()), Tone::warn);
  page.paragraph(std::move(line));
  add_entry_table(page, cache, result.built, 10);
  add_findings(page, result.findings, cache, max_findings);
  return page;
}

}  // namespace kcache::app
