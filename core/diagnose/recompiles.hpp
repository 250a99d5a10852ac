// From a failed guard to its cause in the user's terms, with the line that removes it.
#pragma once

#include "findings/finding.hpp"
#include "formats/guard.hpp"
#include "formats/trace.hpp"

namespace kcache {

// The guard that best says why a frame was compiled again.
[[nodiscard]] FailedGuard telling_guard(const TracedCompile& compile);

// The innermost line of the user's that led to the compiled function. Its file is empty when there is none.
[[nodiscard]] Frame call_site(const TracedCompile& compile);

// Recompiles with one cause.
class RecompileCause {
 public:
  // `earlier` is the frame's compile before this one; it may be null.
  RecompileCause(FailedGuard guard, const TracedCompile& compile, const TracedCompile* earlier);

  // Equal for the recompiles that belong together.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  void add(const FailedGuard& guard);

  // Whether another function of the same call, such as the rest of this one after a graph break, saw the same change.
  [[nodiscard]] bool brings_about(const FailedGuard& guard, const TracedCompile& compile) const;

  // Without its count and cost.
  [[nodiscard]] Finding finding() const;

 private:
  [[nodiscard]] std::string what_changed(const std::string& name) const;
  [[nodiscard]] std::pair<std::string_view, std::string> cause_and_fix(const std::string& name) const;

  FailedGuard guard_;
  std::string identity_;
  std::string function_;
  Frame definition_;
  Frame call_site_;
  Strings values_;                                       // In the order in which they were seen.
  std::vector<std::pair<std::string, int>> dimensions_;  // All that changed with it, by source.
};

}  // namespace kcache
