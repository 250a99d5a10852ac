// A recompile comes with one failed guard for each earlier compile of its frame, and most of them mislead: they are of
// a compile for evaluation, for another class, or for a size that has since become dynamic.
#pragma once

#include "diagnose/survey.hpp"

namespace kcache {

struct InputDimension {
  std::string source;
  int dimension = 0;

  auto operator<=>(const InputDimension&) const = default;
};

// In the order of the inputs. Parameters are among them.
[[nodiscard]] std::vector<InputDimension> changed_dimensions(const TracedCompile& earlier, const TracedCompile& later);

// The compiles of one frame in one process.
class FrameHistory {
 public:
  // Gives the compile the guard that tells why it was needed, and the earlier compile that had that guard.
  void add(SurveyedCompile& compile);

 private:
  enum class Doubt : uint8_t { none, slight, already_dynamic, already_met, other_state, other_class };

  [[nodiscard]] const SurveyedCompile* owner_of_guard(const FailedGuard& guard) const;
  [[nodiscard]] Doubt doubt_of(const FailedGuard& guard, const SurveyedCompile& compile) const;

  std::map<std::string_view, const SurveyedCompile*> by_id_;
  const SurveyedCompile* latest_ = nullptr;
  std::set<InputDimension> dynamic_;  // A number counts as its dimension 0.
  // Guards that have led to a compile, with the id of their own. That compile is nearer to a call that fails them
  // again.
  std::set<std::pair<std::string, std::string>> met_;
};

}  // namespace kcache
