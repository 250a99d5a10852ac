#include "report/report_file.hpp"

#include <fmt/chrono.h>

#include "diagnose/compile_detail.hpp"
#include "formats/secret_files.hpp"
#include "report/compile_pages.hpp"
#include "report/diagnosis_pages.hpp"
#include "report/history_pages.hpp"
#include "report/page_markup.hpp"
#include "runs/run_setup.hpp"
#include "runs/trace_files.hpp"
#include "sys/packed_file.hpp"
#include "sys/passwords.hpp"
#include "sys/scratch_folder.hpp"
#include "sys/writable_folder.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_issue_bytes = 60'000;  // GitHub takes 65,536 characters.
constexpr size_t max_compiles_in_issue = 20;

std::string markdown_with(const Snapshot& cache, const DiagnosedRun& diagnosed, std::span<const Finding> findings,
                          size_t limit) {
  const Run* run = diagnosed.run.get();
  Page page = run ? report_head(*run) : Page();
  page.heading("Diagnosis");
  page.append(findings_page(cache, run, findings, limit));
  if (!diagnosed.compiles.empty()) {
    const size_t shown = std::min(diagnosed.compiles.size(), max_compiles_in_issue);
    page.heading("Compiles");
    page.table(compiles_table(std::span(diagnosed.compiles).first(shown)));
    page.note_rest(diagnosed.compiles.size(), shown);
  }
  return "## torch.compile, diagnosed by kcache\n\n" + page_markdown(page);
}

std::string markdown_report(const Snapshot& cache, const DiagnosedRun& diagnosed, std::span<const Finding> findings) {
  for (size_t limit = 10;; --limit) {
    std::string markdown = markdown_with(cache, diagnosed, findings, limit);
    if (markdown.size() <= max_issue_bytes || limit == 1) return markdown;
  }
}

std::string environment_text(const Run& run) {
  const RunSetup setup = RunSetup::of(run);
  Values machine = setup.machine;
  machine.erase("host");
  const Values variables = setup.variables.value_or(setup.variables_at_start.value_or(Values()));
  Values options;
  for (const Values& own : setup.configured | std::views::values) options.insert_range(own);

  std::string text;
  for (const Values& group : {setup.versions, machine, variables, options}) {
    for (const auto& [name, value] : group) text += fmt::format("{} = {}\n", name, value);
    if (!group.empty()) text += '\n';
  }
  return without_passwords(text);
}

// The one that the first finding is about, or else the slowest.
const ListedCompile& compile_to_send(const DiagnosedRun& diagnosed) {
  return *std::ranges::max_element(diagnosed.compiles, {}, [&](const ListedCompile& compile) {
    return std::pair(std::ranges::contains(compile.findings, diagnosed.findings.data()), compile.phases.total());
  });
}

// Fills the folder, and says what each part is.
Table gather_bug_report(const fs::path& folder, const Snapshot& cache, const DiagnosedRun& diagnosed) {
  Table contents{.columns = {{"File"}, {"Holds", Column::Fit::elastic}}};
  const auto add = [&](const std::string& name, std::string_view text, const std::string& meaning) {
    must(write_file(folder / name, text));
    contents.rows.push_back({name, meaning});
  };

  // A patch also quotes the lines around its own, and those may hold anything.
  std::vector<Finding> findings = diagnosed.findings;
  for (Fix& fix : findings | std::views::transform(&Finding::fixes) | std::views::join) fix.patch.reset();
  add("report.md", markdown_report(cache, diagnosed, findings), "the diagnosis, to paste into the issue");
  if (!diagnosed.run) return contents;
  add("environment.txt", environment_text(*diagnosed.run),
      "versions, compile-related variables and PyTorch's settings");

  fs::create_directory(folder / "trace");
  for (const auto [index, trace] : std::views::enumerate(diagnosed.run->traces)) {
    const std::string rank = trace.rank ? fmt::format("rank_{}_", *trace.rank) : "";
    must(write_blanked_trace(trace.file, folder / "trace" / fmt::format("{}{}{}.log", trace_log_prefix, rank, index)));
  }
  contents.rows.push_back({"trace/", "the TORCH_TRACE log of each process, for tlparse or kcache --trace"});
  if (diagnosed.compiles.empty()) return contents;

  const ListedCompile& compile = compile_to_send(diagnosed);
  fs::create_directory(folder / "compile");
  for (const LinkedText& stage : open_compile(cache, diagnosed.compiles, compile).stages) {
    std::string name = stage.name.substr(0, 100);
    std::ranges::replace_if(name, [](char letter) { return !is_identifier_char(letter) && letter != '-'; }, '_');
    const bool is_program = name.contains("code") || name.contains("runnable");
    must(write_file(folder / "compile" / (name + (is_program ? ".py" : ".txt")), without_passwords(stage.text)));
  }
  contents.rows.push_back({"compile/", fmt::format("each stage of compile {}, {}", compile.id, compile.name)});
  return contents;
}

Page write_bug_report(const fs::path& file, const Snapshot& cache, const DiagnosedRun& diagnosed) {
  const ScratchFolder folder;
  Page page;
  page.table(gather_bug_report(folder.path(), cache, diagnosed));
  page.note(
      "It has the paths of the job's files, the lines that were traced, and the model's graphs. It has no weights, no "
      "data and no source files. Passwords, and the values of variables that could be secret, are blanked.");
  must(write_file(folder / "README.md", "# A torch.compile bug report, made by kcache\n\n" + page_markdown(page)));
  must(write_archive(folder.path(), file));
  return page;
}

}  // namespace

Page report_head(const Run& run) {
  Page page;
  page.paragraph(run_headline(total_compile_time(run), count_run(run)));
  Strings facts;
  if (!run.pytorch_version().empty()) facts.push_back("PyTorch " + run.pytorch_version());
  if (!run.python_version().empty()) facts.push_back("Python " + run.python_version());
  if (run.started.time_since_epoch() > std::chrono::days(1))
    facts.push_back(fmt::format("{:%F %R} UTC", std::chrono::floor<std::chrono::minutes>(run.started)));
  page.paragraph({{run.title(), Tone::code}, {join(facts, " · "), Tone::dim}});
  return page;
}

Page write_report(const fs::path& file, const Snapshot& cache, const DiagnosedRun& diagnosed) {
  Page page;
  page.paragraph({"Wrote", {file.native(), Tone::strong}});
  if (file.extension() == ".html")
    must(write_file(file, html_report(cache, diagnosed)));
  else if (file.extension() == ".md")
    must(write_file(file, markdown_report(cache, diagnosed, diagnosed.findings)));
  else if (file.extension() == ".zip")
    page.append(write_bug_report(file, cache, diagnosed));
  else
    throw Error::format("a report's name ends in .html, .md or .zip, and {} does not", file.native());
  return page;
}

}  // namespace kcache::app
