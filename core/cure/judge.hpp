// Whether a trial's run is better than the one before it. Verdicts are ids of the catalogue.
#pragma once

#include "cure/attempt.hpp"

namespace kcache {

struct Judgement {
  std::string verdict;
  std::string detail;
  bool is_good = false;
  bool is_close = false;   // It rests on times that a second run could turn round.
  bool may_go_on = false;  // No harm was done that a further fix could not undo.
};

// What keeps the results of two runs from being compared at all.
[[nodiscard]] std::optional<Judgement> judge_ending(const Attempt& baseline, const Attempt& after);

// Whether the cost that `finding` names has fallen, and at what price.
[[nodiscard]] Judgement judge_gain(const Finding& finding, const Attempt& before, const Attempt& after);

// How many times as long a steady call takes. Nothing within the noise, or for a gain that nothing but the machine's
// load would explain.
[[nodiscard]] std::optional<double> change_in_pace(const Attempt& before, const Attempt& after);

// Then only a second run, on the first one's cache, shows the gain.
[[nodiscard]] bool is_about_cache(const Finding& finding);

}  // namespace kcache
