#include "session/analysis.hpp"

#include <ranges>

#include "cache/stats.hpp"
#include "diagnose/complete.hpp"
#include "report/cells.hpp"
#include "report/history_pages.hpp"
#include "report/run_pages.hpp"
#include "sys/shell_words.hpp"
#include "upkeep/plan.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_answers = 5;

// One for each cause, without the compiler's paths.
std::vector<Finding> faults_of(const Snapshot& cache) {
  std::map<std::string, std::pair<Finding, size_t>> by_cause;
  for (const Entry& entry : cache.entries) {
    if (!has_fault(entry)) continue;
    Finding finding = entry.findings.front();

    ++by_cause.try_emplace(finding.cause, finding, 0).first->second.second;
  }
  std::vector<Finding> faults;
  for (auto& [finding, count] : by_cause | std::views::values) {
    finding.count = count;
    faults.push_back(std::move(finding));
  }
  complete_findings(faults, cache.root.path());
  return faults;
}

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

std::vector<Finding> top_findings(const Snapshot& cache, const Stats& stats, std::vector<Finding> slow) {
  std::ranges::stable_sort(slow, std::greater(), [](const Finding& finding) {
    return std::tuple(!finding.log.empty(), finding.cause == "recompile-limit", finding.cause != "first-compile",
                      finding.cost);
  });
  std::vector<Finding> findings = faults_of(cache);
  // A trace names the function that failed, which the cache cannot.
  std::erase_if(findings,
                [&](const Finding& fault) { return std::ranges::contains(slow, fault.cause, &Finding::cause); });
  findings.resize(std::min<size_t>(findings.size(), 2));
  findings.append_range(slow);
  if (const auto waste = waste_of(cache, stats.all.bytes)) findings.push_back(*waste);
  return findings;
}

void add_answer(Page& page, const Snapshot& cache, Finding finding, bool has_run) {
  const Entry* entry = cache.find(finding.entry);
  const bool is_fault = entry && !finding.cost;
  Line links{place_cell(finding.place)};
  if (entry && has_run && finding.cost)
    links.emplace_back("› its compile", Tone::accent, Link{Link::To::compile, entry->id});
  if (entry)
    links.emplace_back(fmt::format("› its {}", is_kernel(entry->kind)         ? "kernel"
                                               : entry->kind == Kind::serving ? "directory"
                                                                              : name_of(entry->kind)),
                       Tone::accent, name_cell(*entry).link);
  if (finding.cause == "slow-autotuning")
    links.emplace_back("› the timing tables", Tone::accent, Link{Link::To::table});
  if (is_fault) {
    links.emplace_back("› the error and its remedy", Tone::accent, Link{Link::To::problems});
  }
  if (is_fault || finding.log.empty()) finding.evidence.clear();
  finding.file.clear();
  add_fault(page, finding);
  if (!is_fault) add_remedy(page, finding);
  if (std::ranges::any_of(links, [](const Span& link) { return !link.text.empty(); })) page.paragraph(std::move(links));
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

Analysis::Analysis(SnapshotPtr snapshot, const RunChoice& choice, const Monitor& monitor) : cache(std::move(snapshot)) {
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
  std::vector<Finding> slow =
      run ? explain_run(*cache, *run, pool, nullptr, monitor) : explain_cache(*cache, nullptr, monitor);
  slow.append_range(time.findings);
  const std::vector<Finding> findings = top_findings(*cache, stats, std::move(slow));

  if (run) answers.paragraph({{run->title(), Tone::dim}, {"· " + format_age(run->started), Tone::dim}});
  answers.paragraph(time_headline(time));
  if (const LiveWork live = look_at_processes(cache->root); !live.empty()) {
    answers.gap();
    answers.append(live_page(*cache, live));
  }
  for (const Finding& finding : findings | std::views::take(max_answers))
    add_answer(answers, *cache, finding, run != nullptr);
  for (const Finding& finding : findings | std::views::take(100))
    add_answer(all_answers, *cache, finding, run != nullptr);
  answers.gap();
  if (findings.empty()) answers.paragraph({{"Nothing failed, and nothing was compiled twice.", Tone::good}});
  answers.note_rest(findings.size(), max_answers, ", which \"All findings\" (W) lists");
  if (!run) {
    answers.note("A recorded run adds guards, graph breaks, every phase and the timeline:");
    answers.verbatim(how_to_record, Tone::accent);
  }

  for (const Table& table : {run ? phases_table(time) : Table(), slowest_table("Slowest functions", time.functions, 4),
                             slowest_table("Slowest kernels", time.kernels, 4)}) {
    costs.gap();
    costs.table(table);
  }
  if (runs.size() > 1) {
    answers.gap();
    answers.append(runs_page(std::span(runs).last(std::min<size_t>(runs.size(), 4)), RunColumns::brief));
  }

  std::vector<SizeTile> largest = sizes;
  std::ranges::stable_sort(largest, std::greater(), &SizeTile::bytes);
  Table table{.columns = {{"On disk", Column::Fit::elastic}, {"Size", Column::Fit::right}, {}}};
  for (const SizeTile& tile : largest | std::views::take(8))
    table.rows.push_back(
        {{tile.name, Tone::plain, tile.link}, format_bytes(tile.bytes), bar(tile.bytes, stats.all.bytes)});
  size_table.table(std::move(table));
}

}  // namespace kcache::app
