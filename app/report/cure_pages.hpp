// The trials of `kcache fix`, as each face shows them.
#pragma once

#include "cure/search.hpp"
#include "report/page.hpp"

namespace kcache::app {

// What a user agrees to before kcache runs their job. `how_often` completes "kcache will run this".
[[nodiscard]] Page rehearsal_notice(const Job& job, std::string_view how_often);
inline constexpr std::string_view as_often_as_fix = "once, and then up to four times for each cause that it finds";

[[nodiscard]] std::string first_line_of(std::string_view code);

// "Trial 2, shape-changed: ... 40 s so far, about 25 s left"
[[nodiscard]] std::string progress_text(const CureProgress& progress);
[[nodiscard]] Line trial_line(const Trial& trial);  // For a list that grows.
[[nodiscard]] Page progress_page(const CureProgress& progress);

[[nodiscard]] Page cure_page(const CureOutcome& outcome);
[[nodiscard]] Page trials_of_run_page(const Cure& cure);  // To follow a diagnosis.

}  // namespace kcache::app
