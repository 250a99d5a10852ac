// What `kcache bisect` and `kcache profile` found.
#pragma once

#include "cure/bisect.hpp"
#include "cure/payback.hpp"
#include "report/page.hpp"

namespace kcache::app {

inline constexpr std::string_view as_often_as_bisect = "once, with each compiled call made several times";

[[nodiscard]] std::string progress_text(const BisectProgress& progress);
[[nodiscard]] Page bisection_page(const Bisection& bisection, bool wanted_reproducer);

[[nodiscard]] Page run_times_page(const RunTimes& times);
[[nodiscard]] Page payback_page(const Payback& payback);

}  // namespace kcache::app
