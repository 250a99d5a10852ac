// The inside of a compile: its stages, its guards, and what its code does.
#pragma once

#include "diagnose/compile_list.hpp"
#include "formats/guard_list.hpp"
#include "mapping/linked_text.hpp"

namespace kcache {

struct MarkedGuard : ListedGuard {
  std::string failed_before;     // The id of the first compile that its failure caused.
  bool replaces_failed = false;  // It checks the value whose change caused this compile.

  [[nodiscard]] bool is_marked() const { return !failed_before.empty() || replaces_failed; }
};

struct CompileDetail {
  const ListedCompile* compile = nullptr;
  std::vector<LinkedText> stages;  // The pipeline's and the guards, and then all else that PyTorch wrote.
  size_t main_stages = 0;
  std::vector<MarkedGuard> guards;
  std::vector<CodeStep> steps;

  [[nodiscard]] const LinkedText* stage(std::string_view name) const;  // Null when there is none.
};

// Reads each trace once. Throws when one cannot be read.
[[nodiscard]] std::vector<CompileDetail> open_compiles(const Snapshot& cache, const CompileList& all,
                                                       std::span<const ListedCompile* const> wanted,
                                                       const Monitor& monitor = {});

[[nodiscard]] CompileDetail open_compile(const Snapshot& cache, const CompileList& all, const ListedCompile& compile,
                                         const Monitor& monitor = {});

}  // namespace kcache
