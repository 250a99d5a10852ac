#pragma once

#include <optional>
#include <span>

#include "cache/snapshot.hpp"
#include "formats/stack.hpp"
#include "report/page.hpp"

// How an entry and a finding read, wherever they appear.

namespace kcache::app {

// "triton_per_fused__softmax_mul_3" is "reduction 3: softmax mul". Any other name stays.
[[nodiscard]] std::string readable_kernel_name(std::string_view name);

[[nodiscard]] Span state_cell(State state);
[[nodiscard]] Span name_cell(const Entry& entry);
[[nodiscard]] Span time_cell(std::optional<Seconds> time);
[[nodiscard]] Span id_cell(const Entry& entry);
[[nodiscard]] Span place_cell(const Frame& frame);          // Empty for a frame with no file.
[[nodiscard]] Span outcome_cell(std::string_view outcome);  // Of a compile.
[[nodiscard]] Tone tone_of(Severity severity);

// Kind, name, size and id, for the first `limit` of some entries.
void add_entry_table(Page& page, const Snapshot& cache, std::span<const EntryIndex> entries, size_t limit = 40);

// What is wrong, with its evidence. With `cache`, it names the finding's entry. `subject` goes before the message.
void add_fault(Page& page, const Finding& finding, const Snapshot* cache = nullptr, std::string_view subject = {});
void add_remedy(Page& page, const Finding& finding);  // With its fixes.

// Both.
void add_finding(Page& page, const Finding& finding, const Snapshot* cache = nullptr);
void add_findings(Page& page, std::span<const Finding> findings, const Snapshot& cache, size_t limit,
                  bool (*needs_no_remedy)(const Finding&) = nullptr);

}  // namespace kcache::app
