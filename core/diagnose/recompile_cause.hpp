// From a failed guard to its cause in the user's terms, and to the cure.
#pragma once

#include "diagnose/lead.hpp"

namespace kcache {

using Recompiles = std::span<const SurveyedCompile* const>;

struct RecompileCause {
  std::string_view id;
  std::string_view form;
  bool is_expected = false;     // Once or twice, as for evaluation.
  bool is_of_one_value = true;  // Otherwise the guards on several values tell the same story.

  bool operator==(const RecompileCause&) const = default;
};

[[nodiscard]] RecompileCause cause_of_recompile(const SurveyedCompile& compile);

// The line that makes a constant of the size or number that changed. Null when none does.
[[nodiscard]] const Specialisation* specialisation_of(const SurveyedCompile& compile);

// For the recompiles of one function that have this cause.
[[nodiscard]] std::vector<Proposal> cures_for(const RecompileCause& cause, Recompiles recompiles);

}  // namespace kcache
