#include "mapping/line_costs.hpp"

#include <ranges>

namespace kcache {
namespace {

Seconds own_compile_time(const Snapshot& cache, const Entry& entry) {
  const Seconds whole = entry.compile_time.value_or(Seconds(0));
  if (entry.kind != Kind::graph) return is_kernel(entry.kind) && entry.kind != Kind::triton_build ? whole : Seconds(0);
  Seconds rest = whole;
  for (const Entry* wrapper : cache.used(entry, Kind::wrapper)) {
    for (const EntryIndex kernel : wrapper->uses) rest -= own_compile_time(cache, cache[kernel]);
  }
  return std::max(rest, Seconds(0));
}

}  // namespace

double LineCosts::share_of(const Frame& line) const {
  const auto found = times.find({line.file, line.line});
  return found == times.end() || total <= Seconds(0) ? 0 : found->second / total;
}

LineCosts compile_costs(const Snapshot& cache, const ModelIndex& index) {
  std::map<EntryIndex, std::vector<const Frame*>> lines_of;
  for (const ModelIndex::Line& line : index.files() | std::views::values | std::views::join | std::views::values) {
    for (const EntryIndex entry : line.entries) lines_of[entry].push_back(&line.frame);
  }
  LineCosts costs;
  for (const auto& [entry, lines] : lines_of) {
    const Seconds time = own_compile_time(cache, cache[entry]);
    costs.total += time;
    for (const Frame* line : lines) costs.times[{line->file, line->line}] += time / lines.size();
  }
  return costs;
}

}  // namespace kcache
