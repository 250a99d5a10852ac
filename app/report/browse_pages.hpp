#pragma once

#include "cache/stats.hpp"
#include "diagnose/detail.hpp"
#include "report/page.hpp"

namespace kcache::app {

[[nodiscard]] std::string summary_line(const Total& total);
[[nodiscard]] Line headline(const Stats& stats);

[[nodiscard]] Page listing_page(const Snapshot& cache, std::span<const EntryIndex> entries);
[[nodiscard]] Page stats_page(const Snapshot& cache, const Stats& stats, std::span<const OtherCache> others);
[[nodiscard]] Page title_page(const Entry& entry);
[[nodiscard]] Page detail_page(const Snapshot& cache, const Detail& detail);
[[nodiscard]] Page provenance_page(const Snapshot& cache, const Provenance& provenance);
[[nodiscard]] Page model_lines_page(const Snapshot& cache, std::span<const ModelIndex::Line* const> lines);

[[nodiscard]] std::string changed_file_notice(std::string_view file);
[[nodiscard]] std::string missing_file_notice(std::string_view file);

}  // namespace kcache::app
