#include "report/browse_pages.hpp"

#include <set>

#include "report/build_pages.hpp"
#include "report/cells.hpp"

namespace kcache::app {
namespace {

using enum Column::Fit;

// Rows of model lines. It notes on the way which of their files are changed or missing.
class FrameRows {
 public:
  explicit FrameRows(const SourceFiles& sources) : sources_(sources) {}

  [[nodiscard]] static Table empty_table() { return {.columns = {{}, {}, {.fit = elastic}, {}}}; }

  Line row(const Frame& frame, bool is_guess = false) {
    const LineStatus status = check_line(sources_, frame);
    Span remark(is_guess ? "guessed" : "", Tone::dim);
    if (status.match == LineStatus::Match::changed) {
      changed_.insert(frame.file);
      remark = {status.line_now ? fmt::format("now line {}", *status.line_now) : "since edited", Tone::warn};
    }
    if (status.match == LineStatus::Match::file_missing && owner_of(frame.file) == Owner::user)
      missing_.insert(frame.file);
    return {
        place_cell(frame), {parse_function_name(frame.function).function, Tone::dim}, {frame.code, Tone::code}, remark};
  }

  void add_notices(Page& page) const {
    for (const std::string& file : changed_) page.paragraph({{changed_file_notice(file), Tone::warn}});
    for (const std::string& file : missing_) page.note(missing_file_notice(file));
  }

 private:
  const SourceFiles& sources_;
  std::set<std::string> changed_;
  std::set<std::string> missing_;
};

Table stack_table(const Stack& stack, FrameRows& rows) {
  Table table = FrameRows::empty_table();
  size_t folded = 0;
  for (size_t i = 0; i <= stack.size(); ++i) {
    if (i < stack.size() && is_folded(stack, i)) {
      ++folded;
      continue;
    }
    if (folded > 0)
      table.rows.push_back(
          {{"…", Tone::dim}, "", {format_count(std::exchange(folded, 0), "library frame"), Tone::dim}, ""});
    if (i < stack.size()) table.rows.push_back(rows.row(stack[i]));
  }
  return table;
}

std::string number_text(auto number) { return number ? std::to_string(*number) : ""; }

Table facts_table(const Detail& detail) {
  const Entry& entry = *detail.entry;
  const BuildFacts build = detail.build.value_or(BuildFacts());
  return fields({{"Size", fmt::format("{} in {}", format_bytes(entry.bytes), format_count(entry.files.size(), "file"))},
                 {"Compile time", entry.compile_time.transform(format_duration).value_or("")},
                 {"Peak memory",
                  detail.compiles.empty() || detail.compiles.front().peak_bytes == 0
                      ? ""
                      : format_bytes(std::ranges::max(detail.compiles, {}, &CompileRecord::peak_bytes).peak_bytes)},
                 {"Last used", format_age(entry.last_used)},
                 {"Target", detail.package ? detail.package->target
                                           : trim(build.metadata.backend + " " + build.metadata.architecture)},
                 {"Warps", number_text(build.metadata.warps)},
                 {"Stages", number_text(build.metadata.stages)},
                 {"Registers", number_text(build.registers)},
                 {"Shared memory", build.metadata.shared_bytes.transform(format_bytes).value_or("")},
                 {"Triton", build.metadata.triton_version},
                 {"Id", entry.id}});
}

}  // namespace

std::string changed_file_notice(std::string_view file) {
  return fmt::format("{} has changed since this was compiled.", file_name(file));
}

std::string missing_file_notice(std::string_view file) {
  return fmt::format(
      "{} is not on this machine, so its lines are as PyTorch recorded them. --source-root DIR says where it is.",
      file);
}

std::string summary_line(const Total& total) {
  std::string line = fmt::format("{}, {}, {}", format_count(total.entries, "entry", "entries"),
                                 format_count(total.files, "file"), format_bytes(total.bytes));
  return total.compile_time ? fmt::format("{}, {} of compiling", line, format_duration(*total.compile_time)) : line;
}

Line headline(const Stats& stats) {
  Line line{summary_line(stats.all)};
  for (const State state : {State::failed, State::broken, State::building}) {
    const size_t count = stats.states.at(std::to_underlying(state));
    if (count > 0) line.emplace_back(fmt::format("· {} {}", count, name_of(state)), state_cell(state).tone);
  }
  return line;
}

Page listing_page(const Snapshot& cache, std::span<const EntryIndex> entries) {
  Table table{.columns = {{"Kind"},
                          {"Name", elastic},
                          {"Variant", elastic},
                          {"State"},
                          {"Size", right},
                          {"Compile", right},
                          {"Used", right},
                          {"Id"}}};
  for (const EntryIndex index : entries) {
    const Entry& entry = cache[index];
    table.rows.push_back({{name_of(entry.kind), Tone::accent},
                          name_cell(entry),
                          {entry.variant, Tone::dim},
                          state_cell(entry.state),
                          format_bytes(entry.bytes),
                          time_cell(entry.compile_time),
                          {format_age(entry.last_used), Tone::dim},
                          id_cell(entry)});
  }
  Page page;
  page.table(std::move(table));
  return page;
}

Page stats_page(const Snapshot& cache, const Stats& stats, std::span<const OtherCache> others) {
  Page page;
  page.paragraph({{cache.root.path().native(), Tone::strong}});
  page.paragraph(headline(stats));

  constexpr size_t shown_functions = 15;
  Table functions{
      .columns = {{"Model function", elastic}, {"Entries", right}, {"Compile", right}, {"Size", right}, {}}};
  for (const auto& [function, total] : stats.functions | std::views::take(shown_functions)) {
    functions.rows.push_back({function->label, std::to_string(total.entries), time_cell(total.compile_time),
                              format_bytes(total.bytes), bar(total.bytes, stats.all.bytes)});
  }
  page.gap();
  page.table(std::move(functions));
  page.note_rest(stats.functions.size(), shown_functions);

  Table kinds{.columns = {{"Kind"}, {"Entries", right}, {"Files", right}, {"Size", right}, {}}};
  for (const auto& [kind, total] : stats.kinds) {
    kinds.rows.push_back({name_of(kind), std::to_string(total.entries), std::to_string(total.files),
                          format_bytes(total.bytes), bar(total.bytes, stats.all.bytes)});
  }
  page.gap();
  page.table(std::move(kinds));

  Table elsewhere{.columns = {{"Elsewhere"}, {"Size", right}, {"", elastic}}};
  for (const OtherCache& other : others) {
    elsewhere.rows.push_back(
        {other.place.path.native(), format_bytes(other.bytes), {other.place.description, Tone::dim}});
  }
  page.gap();
  page.table(std::move(elsewhere));
  return page;
}

Page title_page(const Entry& entry) {
  Page page;
  page.heading(entry.name);
  Line line{{name_of(entry.kind), Tone::accent}};
  if (!entry.variant.empty()) line.emplace_back(entry.variant, Tone::dim);
  if (entry.state != State::ok) line.push_back(state_cell(entry.state));
  page.paragraph(std::move(line));
  return page;
}

Page provenance_page(const Snapshot& cache, const Provenance& provenance) {
  Page page;
  if (provenance.frames.empty()) {
    page.note(provenance.why_unknown);
    return page;
  }
  FrameRows rows(*cache.sources);
  Table lines = FrameRows::empty_table();
  for (const FusedLine& line : provenance.lines) lines.rows.push_back(rows.row(line.frame, line.is_guess));
  page.heading("Lines of the model");
  page.table(std::move(lines));
  if (provenance.frames.size() > 1) {
    page.heading("Stack, innermost first");
    page.table(stack_table(provenance.frames, rows));
  }
  rows.add_notices(page);
  return page;
}

Page detail_page(const Snapshot& cache, const Detail& detail) {
  const Entry& entry = *detail.entry;
  Page page;
  for (const Finding& finding : detail.findings) add_finding(page, finding);
  add_errors(page, detail);
  if (has_model_lines(entry.kind)) {
    page.gap();
    page.append(provenance_page(cache, detail.provenance));
  }
  page.gap();
  page.table(facts_table(detail));
  if (detail.package && !detail.package->kernels.empty()) {
    page.heading("Kernels");
    page.verbatim(join(detail.package->kernels, "\n"));
  }
  add_commands(page, detail.commands);
  if (detail.commands.empty() && is_native(entry.kind) && entry.source_file()) {
    page.gap();
    page.note(
        "Its command is not known, since nothing in the cache says which install made it. --python names that "
        "install.");
  }

  for (const auto& [title, entries] : {std::pair{"Uses", &entry.uses}, {"Used by", &entry.used_by}}) {
    if (entries->empty()) continue;
    std::vector<EntryIndex> sorted = *entries;
    std::ranges::stable_sort(sorted, {}, [&](EntryIndex index) { return level_of(cache[index].kind); });
    page.heading(title);
    add_entry_table(page, cache, sorted, 12);
  }
  page.heading("Files");
  Table files{.columns = {{.fit = right}, {.fit = elastic}}};
  for (const File& file : entry.files) files.rows.push_back({format_bytes(file.status.bytes), {file.path, Tone::dim}});
  page.table(std::move(files));
  return page;
}

Page model_lines_page(const Snapshot& cache, std::span<const ModelIndex::Line* const> lines) {
  Page page;
  FrameRows rows(*cache.sources);
  for (const ModelIndex::Line* line : lines) {
    std::vector<EntryIndex> kernels = line->entries;
    std::erase_if(kernels, [&](EntryIndex index) { return !is_kernel(cache[index].kind); });
    page.gap();
    page.paragraph(rows.row(line->frame));
    add_entry_table(page, cache, kernels.empty() && line->callees.empty() ? line->entries : kernels);
    if (line->callees.empty()) continue;
    page.note("From the functions that it calls:");
    add_entry_table(page, cache, line->callees);
  }
  page.gap();
  rows.add_notices(page);
  return page;
}

}  // namespace kcache::app
