// A run's compiles, the inside of one, and two beside each other.
#pragma once

#include "diagnose/compile_detail.hpp"
#include "report/page.hpp"

namespace kcache::app {

// Why it took place, in a few words: "`ids` dimension 1: 64 → 96".
[[nodiscard]] Span compile_reason(const ListedCompile& compile);

[[nodiscard]] Table compiles_table(std::span<const ListedCompile> compiles);
[[nodiscard]] Page compiles_page(const CompileList& compiles);

// Who called it, why, and what the diagnosis says of it. This needs no trace to be read.
[[nodiscard]] Page compile_summary(const CompileList& all, const ListedCompile& compile);
// Its marked guards, and what was fused, went to a library or fell back: at most `limit` rows of each.
[[nodiscard]] Page compile_contents(const CompileDetail& detail, size_t limit);
[[nodiscard]] Page stage_names_page(const CompileDetail& detail);

[[nodiscard]] Page compared_compiles_page(const CompileDetail& before, const CompileDetail& after);
[[nodiscard]] Page compared_runs_page(std::span<const CompilePair> pairs);

}  // namespace kcache::app
