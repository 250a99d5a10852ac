#include "report/run_pages.hpp"

#include <ranges>

#include "report/cells.hpp"
#include "report/history_pages.hpp"
#include "sys/shell_words.hpp"

namespace kcache::app {
namespace {

using enum Column::Fit;

Span ending_cell(const RunSummary& run) {
  if (!run.is_recorded) return {};
  if (run.is_rehearsal && run.exit_status == 0) return {"trial", Tone::dim};
  if (!run.exit_status) return run.is_running ? Span("running", Tone::accent) : Span("cut off", Tone::bad);
  if (run.exit_status == 0) return {"ok", Tone::dim};
  return {run.signal == 0 ? fmt::format("exit {}", *run.exit_status) : signal_name(run.signal), Tone::bad};
}

std::string hosts_text(const Strings& hosts) {
  if (hosts.empty()) return "";
  return hosts.size() == 1 ? hosts.front() : fmt::format("{} +{}", hosts.front(), hosts.size() - 1);
}

void remove_column(Table& table, size_t column) {
  const auto offset = static_cast<std::ptrdiff_t>(column);
  table.columns.erase(table.columns.begin() + offset);
  for (Line& row : table.rows) row.erase(row.begin() + offset);
}

Table all_about_runs(std::span<const RunSummary> runs) {
  Table table{.columns = {{"Run"},
                          {"Name"},
                          {"Started", right},
                          {"Compile", right},
                          {"Status"},
                          {"PyTorch"},
                          {"Python"},
                          {"Commit"},
                          {"Host"},
                          {"Command", elastic}}};
  // These two are shown only where they tell runs apart.
  const auto differs = [&](auto member) {
    return std::ranges::any_of(runs, [&](const RunSummary& run) { return run.*member != runs.front().*member; });
  };
  const bool shows_python = differs(&RunSummary::python_version);
  const bool shows_hosts = differs(&RunSummary::hosts) || (!runs.empty() && runs.front().hosts.size() > 1);
  for (const RunSummary& run : runs) {
    table.rows.push_back({{run.id, Tone::accent, {Link::To::run, run.id}},
                          {run.name, Tone::strong},
                          {format_age(run.started), Tone::dim},
                          time_cell(run.compile_time),
                          ending_cell(run),
                          {run.pytorch_version, Tone::dim},
                          {shows_python ? run.python_version : "", Tone::dim},
                          {run.commit.substr(0, 7), Tone::dim},
                          {shows_hosts ? hosts_text(run.hosts) : "", Tone::dim},
                          run.title});
  }
  for (size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::all_of(table.rows, [&](const Line& row) { return row[column].text.empty(); }))
      remove_column(table, column);
  }
  return table;
}

Span marked_ending(const RunSummary& run) {
  const Span ending = ending_cell(run);
  if (ending.tone == Tone::bad) return {"✗ " + ending.text, Tone::bad};
  return ending.text == "ok" ? Span("✓ ok", Tone::good) : ending;
}

Line recording_headline(const Run& run) {
  const RunCounts counts = count_run(run);
  Line line = counts.compiles > 0 ? run_headline(total_compile_time(run), counts) : Line{"PyTorch traced no compile"};
  if (counts.kernel_builds > 0U)
    line.emplace_back("· built " + format_count(counts.kernel_builds.value_or(0), "kernel"));
  return line;
}

Line where_it_is_kept(const Recorded& recorded, const fs::path& cache_to_name) {
  if (!recorded.run) return {{fmt::format("The job was not recorded: {}.", recorded.why_not_kept), Tone::warn}};
  if (!recorded.why_not_kept.empty())
    return {{fmt::format("The recording was not kept: {}.", recorded.why_not_kept), Tone::warn}};
  const Span recorded_as(fmt::format("Recorded as {}. Next:", recorded.run->id), Tone::dim);
  if (cache_to_name.empty())
    return {recorded_as, {"kcache why", Tone::accent}, {"or", Tone::dim}, {"kcache time", Tone::accent}};
  return {recorded_as, {"kcache why --cache-dir " + quote_word(cache_to_name.native()), Tone::accent}};
}

Line compared_run(std::string_view label, const Run& run) {
  const RunSummary summary = summary_of(run);
  const RunCounts counts = count_run(run);
  return {{label, Tone::dim},
          {run.id, Tone::accent, {Link::To::run, run.id}},
          {format_age(run.started), Tone::dim},
          time_cell(summary.compile_time),
          std::to_string(counts.graph.hits),
          std::to_string(counts.graph.misses),
          ending_cell(summary),
          summary.name.empty() ? summary.title : summary.name};
}

void add_run_change(Page& page, const RunChange& change) {
  const bool is_line = change.sort == RunChange::Sort::source;
  const Span sort(run_change_names.at(std::to_underlying(change.sort)), Tone::dim);
  if (is_line)
    page.paragraph({sort, place_cell(change.place), {"in " + change.place.function, Tone::dim}});
  else
    page.paragraph({sort, {change.name, Tone::strong}});
  const auto shown = [&](const std::optional<std::string>& text) {
    return replace_all(text.value_or(is_line ? "(not traced)" : "(not set)"), "\n", "\n        ");
  };
  page.verbatim(fmt::format("before  {}\nafter   {}", shown(change.before), shown(change.after)));
}

std::string process_text(const LiveProcess& process) { return fmt::format("{} ({})", process.command, process.pid); }

}  // namespace

Table runs_in_brief(std::span<const RunSummary> runs, std::string_view current_id) {
  Table table{.columns = {{"Runs", elastic}, {"Started", right}, {"Compile", right}, {"Outcome"}, {}}};
  for (const RunSummary& run : runs | std::views::reverse) {
    table.rows.push_back({{run.name.empty() ? run.title : run.name, Tone::accent, {Link::To::run, run.id}},
                          {format_age(run.started), Tone::dim},
                          time_cell(run.compile_time),
                          marked_ending(run),
                          {run.id == current_id ? "◂ shown" : "", Tone::dim}});
  }
  return table;
}

Page runs_page(std::span<const RunSummary> runs) {
  Page page;
  page.table(all_about_runs(runs));
  if (runs.empty()) {
    page.paragraph({"No run was recorded in this cache. This records one:"});
    page.verbatim(how_to_record, Tone::accent);
  }
  return page;
}

Page record_summary(const Recorded& recorded, std::span<const Finding> findings, const fs::path& cache_to_name) {
  Page page;
  const auto say = [&](Line line) {
    line.insert(line.begin(), Span("kcache:", Tone::dim));
    page.paragraph(std::move(line));
  };
  if (recorded.run) {
    say(recording_headline(*recorded.run));
    say({verdict_of(&*recorded.run, findings)});
  }
  say(where_it_is_kept(recorded, cache_to_name));
  return page;
}

Page diff_page(const RunDiff& diff) {
  Page page;
  page.table({.columns = {{" "},
                          {"Run"},
                          {"Started", right},
                          {"Compile", right},
                          {"Hits", right},
                          {"Misses", right},
                          {"Status"},
                          {"Job", elastic}},
              .rows = {compared_run("Before", *diff.before), compared_run("After", *diff.after)}});
  page.gap();
  constexpr size_t max_of_one_sort = 8;
  const auto are_alike = [](const RunChange& one, const RunChange& other) { return one.sort == other.sort; };
  for (const auto changes : diff.changes | std::views::chunk_by(are_alike)) {
    for (const RunChange& change : changes | std::views::take(max_of_one_sort)) add_run_change(page, change);
    page.note_rest(changes.size(), max_of_one_sort, ", which --json lists");
  }
  if (diff.changes.empty())
    page.paragraph(
        {"Nothing differs in what both runs recorded, which leaves out the code and the data that were not compiled."});
  if (!diff.unknown.empty())
    page.note(fmt::format("Not recorded by both, and so not compared: {}.", join(diff.unknown, ", ")));
  return page;
}

Page live_page(const Snapshot& cache, const LiveWork& work) {
  const auto kernel = [&](const std::string& key) {
    const Entry* entry = entry_with_key(cache, key);
    return entry ? name_cell(*entry) : Span(key.empty() ? "a Triton kernel" : key.substr(0, 10));
  };
  Table functions{.columns = {{"Function", elastic}, {}, {"Phase", elastic}, {"For", right}, {"Process"}}};
  for (const LiveFunction& function : work.functions) {
    const std::string process =
        function.rank ? fmt::format("rank {} ({})", *function.rank, function.pid) : std::to_string(function.pid);
    functions.rows.push_back({{function.name, Tone::strong},
                              place_cell(function.place),
                              {name_of(function.phase)},
                              format_duration(function.age),
                              process});
  }

  Table compiles{.columns = {{"Compiling", elastic}, {"For", right}, {"Compiler"}, {"Started by", elastic}}};
  for (const LiveCompile& compile : work.compiles)
    compiles.rows.push_back({kernel(compile.key), format_duration(compile.age), process_text(compile.compiler),
                             process_text(compile.owner)});

  Table locks{.columns = {{"Locked", elastic}, {"Held by"}, {"Waiting", elastic}}};
  for (const LiveLock& lock : work.locks) {
    const Strings waiters(std::from_range, lock.likely_waiters | std::views::transform(process_text));
    locks.rows.push_back({kernel(lock.key), process_text(lock.holder),
                          lock.is_awaited
                              ? Span(waiters.empty() ? "another process" : "likely " + join(waiters, ", "), Tone::warn)
                              : Span("nobody", Tone::dim)});
  }
  Page page;
  if (work.empty()) page.note("Nothing is being compiled into this cache just now.");
  page.table(std::move(functions));
  page.gap();
  page.table(std::move(compiles));
  page.gap();
  page.table(std::move(locks));
  return page;
}

}  // namespace kcache::app
