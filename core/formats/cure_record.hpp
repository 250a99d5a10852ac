// The members of a journal's `cure` record, which holds the trials of `kcache fix`.
#pragma once

#include "findings/trial.hpp"
#include "sys/json.hpp"

namespace kcache {

[[nodiscard]] Json cure_record(const Cure& cure);
[[nodiscard]] Cure read_cure_record(const Json& record);

}  // namespace kcache
