#include "session/analysis.hpp"

#include <ranges>

#include "cache/stats.hpp"
#include "diagnose/complete.hpp"
#include "report/cells.hpp"
#include "report/compile_pages.hpp"
#include "report/cure_pages.hpp"
#include "report/history_pages.hpp"
#include "report/run_pages.hpp"
#include "sys/shell_words.hpp"
#include "upkeep/plan.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_answers = 25;
constexpr size_t max_compiles_in_overview = 12;

std::optional<Finding> waste_of(const Snapshot& cache, uint64_t total_bytes) {
  const uint64_t bytes = plan_prune(cache, {.unused = true, .strip_ir = true, .min_age = Seconds(0)}, {}).freed_bytes();
  if (bytes < std::max<uint64_t>(1 << 20, total_bytes / 10)) return std::nullopt;
  Finding waste{.cause = "unused-files",
                .arguments = {{"unused", ByteCount{bytes}}, {"total", ByteCount{total_bytes}}},
                .severity = Severity::note,
                .cost = Seconds(0)};
  complete_findings({&waste, 1}, cache.root.path());
  return waste;
}

std::string_view noun_of(const Entry& entry) {
  if (is_kernel(entry.kind)) return "kernel";
  return entry.kind == Kind::serving ? "directory" : name_of(entry.kind);
}

void add_answer(Page& page, const Snapshot& cache, const Finding& finding, bool has_run) {
  Line links;
  if (const Entry* entry = cache.find(finding.entry)) {
    if (has_run && finding.cost) links.emplace_back("› its compile", Tone::accent, Link{Link::To::compile, entry->id});
    links.emplace_back(fmt::format("› its {}", noun_of(*entry)), Tone::accent, name_cell(*entry).link);
  }
  if (finding.cause == "slow-autotuning")
    links.emplace_back("› the timing tables", Tone::accent, Link{Link::To::table});
  const auto is_untried = [](const Fix& fix) { return fix.patch && !fix.measured; };
  if (std::ranges::any_of(finding.fixes, is_untried))
    links.emplace_back("› Try the fixes", Tone::accent, Link{Link::To::trials});
  add_diagnosed(page, finding, links);
}

Page answers_page(const Snapshot& cache, const Run* run, std::span<const Finding> findings) {
  Page page;
  bool follows_note = false;
  for (const Finding& finding : findings) {
    const bool is_note = finding.severity == Severity::note;
    if (is_note && !follows_note) page.gap();
    follows_note = is_note;
    add_answer(page, cache, finding, run != nullptr);
  }
  return page;
}

// What concerns the cache as a whole, and not the run.
Page housekeeping_page(const Snapshot& cache, const Run* run, const Stats& stats) {
  Page page;
  const auto faults = static_cast<size_t>(std::ranges::count_if(cache.entries, has_fault));
  if (run && faults > 0) {
    page.gap();
    page.paragraph(
        {{fmt::format("In this cache, {} failed or damaged.", format_count(faults, "entry is", "entries are")),
          Tone::dim},
         {"› problems", Tone::accent, {Link::To::problems}}});
  }
  if (const auto waste = waste_of(cache, stats.all.bytes)) add_finding(page, *waste);
  return page;
}

Page elsewhere_page(std::span<const OtherCache> others) {
  Table table{.columns = {{"Elsewhere on this machine", Column::Fit::elastic}, {"Size", Column::Fit::right}}};
  for (const auto& [place, bytes] : others) {
    const Link link = place.is_for_pruning ? Link{Link::To::cache, place.path} : Link();
    table.rows.push_back(
        {{place.path.native(), place.is_for_pruning ? Tone::accent : Tone::plain, link}, format_bytes(bytes)});
  }
  Page page;
  page.table(std::move(table));
  return page;
}

std::vector<SizeTile> size_tiles(const Snapshot& cache, const Stats& stats) {
  std::vector<SizeTile> tiles;
  // One or two functions alone would say nothing, so they are divided by kind.
  const bool has_few = stats.functions.size() <= 2;
  std::map<std::pair<std::optional<uint32_t>, Kind>, uint64_t> parts;
  for (const Entry& entry : cache.entries)
    parts[{entry.function, entry.function && !has_few ? Kind::other : entry.kind}] += entry.bytes;
  for (const auto& [part, bytes] : parts) {
    const auto& [function, kind] = part;
    const ModelFunction owner = function ? cache.functions[*function] : ModelFunction();
    const Link link =
        function && !has_few ? Link{Link::To::search, owner.label} : Link{Link::To::kind, std::string(name_of(kind))};
    if (bytes > 0)
      tiles.push_back({owner.file,
                       function && !has_few ? owner.label
                                            : fmt::format("{}{}{}", name_of(kind), function ? " of " : "", owner.label),
                       bytes, link});
  }
  std::map<std::string, uint64_t> file_bytes;
  for (const SizeTile& tile : tiles) file_bytes[tile.file] += tile.bytes;
  std::ranges::sort(tiles, std::greater(),
                    [&](const SizeTile& tile) { return std::tie(file_bytes[tile.file], tile.file, tile.bytes); });
  return tiles;
}

}  // namespace

Analysis::Analysis(SnapshotPtr snapshot, const RunChoice& choice, const std::string& python, const Monitor& monitor)
    : cache(std::move(snapshot)) {
  KeyPartPool pool;
  try {
    run = load_run(*cache, choice, &pool, monitor);
    runs = list_runs(*cache, choice.trace, monitor);
  } catch (const Error& error) {
    monitor.throw_if_stopped();
    answers.paragraph({{error.what(), Tone::bad}});
  }
  if (run) timeline = lay_out(*cache, *run);
  tables = autotune_tables(*cache, run.get(), monitor);
  const Stats stats = compute_stats(*cache);
  sizes = size_tiles(*cache, stats);

  const TimeReport time = report_time(*cache, run.get());
  diagnosed = std::make_unique<const DiagnosedRun>(
      run, Evidence{.cache = *cache, .pool = pool, .run = run.get(), .python = python, .monitor = monitor});
  const std::vector<Finding>& findings = diagnosed->findings;
  compile_rows = compiles_table(compiles());
  entry_notes = std::make_shared<const EntryNotes>(note_entries(*cache, *diagnosed));
  const auto first = [&](size_t count) { return std::span(findings).first(std::min(count, findings.size())); };
  const auto errors = static_cast<size_t>(std::ranges::count(findings, Severity::error, &Finding::severity));
  all_answers = answers_page(*cache, run.get(), first(100));
  if (run && errors > 0) failures = answers_page(*cache, run.get(), first(errors));

  if (run) answers.paragraph(run_title(*run));
  answers.paragraph(time_headline(time));
  if (const LiveWork live = look_at_processes(cache->root); !live.empty()) {
    answers.gap();
    answers.append(live_page(*cache, live));
  }
  const auto is_note = [](const Finding& finding) { return finding.severity == Severity::note; };
  if (std::ranges::all_of(findings, is_note) && !(run && run->is_running)) {
    answers.gap();
    answers.paragraph({verdict_of(run.get(), findings)});
  }
  answers.append(answers_page(*cache, run.get(), first(max_answers)));
  answers.gap();
  answers.note_rest(findings.size(), max_answers, ", which \"All findings\" (W) lists");
  if (const Cure* cure = run ? run->cure() : nullptr) answers.append(trials_of_run_page(*cure));
  answers.append(housekeeping_page(*cache, run.get(), stats));
  if (!run) {
    answers.gap();
    answers.note("A recorded run adds guards, graph breaks, every phase and the timeline:");
    answers.verbatim(how_to_record, Tone::accent);
  }

  for (const Table& table : {run ? phases_table(time) : Table(), slowest_table("Slowest functions", time.functions, 4),
                             slowest_table("Slowest kernels", time.kernels, 4)}) {
    costs.gap();
    costs.table(table);
  }
  const size_t shown_compiles = std::min(compiles().size(), max_compiles_in_overview);
  answers.gap();
  answers.table(compiles_table(std::span(compiles()).first(shown_compiles)));
  answers.note_rest(compiles().size(), shown_compiles, ", in the compiles view (8)");
  answers.gap();
  answers.table(runs_in_brief(runs, run ? run->id : ""));

  std::vector<SizeTile> largest = sizes;
  std::ranges::stable_sort(largest, std::greater(), &SizeTile::bytes);
  Table table{.columns = {{"On disk", Column::Fit::elastic}, {"Size", Column::Fit::right}, {}}};
  for (const SizeTile& tile : largest | std::views::take(8))
    table.rows.push_back(
        {{tile.name, Tone::plain, tile.link}, format_bytes(tile.bytes), bar(tile.bytes, stats.all.bytes)});
  size_table.table(std::move(table));
  elsewhere = elsewhere_page(other_caches(cache->root.path()));
}

}  // namespace kcache::app
