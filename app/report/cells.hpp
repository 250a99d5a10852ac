#pragma once

#include <optional>
#include <span>

#include "cache/snapshot.hpp"
#include "formats/stack.hpp"
#include "report/page.hpp"

// How an entry and a finding read, wherever they appear.

namespace kcache::app {

[[nodiscard]] Span state_cell(State state);
[[nodiscard]] Span name_cell(const Entry& entry);
[[nodiscard]] Span time_cell(std::optional<Seconds> time);
[[nodiscard]] Span id_cell(const Entry& entry);
[[nodiscard]] Span place_cell(const Frame& frame);          // Empty for a frame with no file.
[[nodiscard]] Span outcome_cell(std::string_view outcome);  // Of a compile.

// Kind, name, size and id, for the first `limit` of some entries.
void add_entry_table(Page& page, const Snapshot& cache, std::span<const EntryIndex> entries, size_t limit = 40);

// With `cache`, a finding names its entry.
void add_finding(Page& page, const Finding& finding, const Snapshot* cache = nullptr);
void add_findings(Page& page, std::span<const Finding> findings, const Snapshot& cache, size_t limit);

}  // namespace kcache::app
