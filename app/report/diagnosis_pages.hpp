// A diagnosis, as each face shows it.
#pragma once

#include "diagnose/gate.hpp"
#include "report/page.hpp"

namespace kcache::app {

inline constexpr std::string_view how_to_record = "kcache record -- python train.py";

// Which run an answer is about, and when it was.
[[nodiscard]] Line run_title(const Run& run);

// The first finding that is more than a note, or else that all is well. `run` may be null.
[[nodiscard]] Span verdict_of(const Run* run, std::span<const Finding> findings);

// A note is one line. Anything else has its place, evidence, remedy and fixes; `links` stand beside its place.
void add_diagnosed(Page& page, const Finding& finding, const Line& links = {});

// `run` may be null.
[[nodiscard]] Page findings_page(const Snapshot& cache, const Run* run, std::span<const Finding> findings,
                                 size_t limit);
[[nodiscard]] Page why_page(const Snapshot& cache, const Run* run, std::span<const Finding> findings);
[[nodiscard]] Page gate_page(const Verdict& verdict);

}  // namespace kcache::app
