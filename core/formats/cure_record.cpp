#include "formats/cure_record.hpp"

#include <algorithm>

namespace kcache {
namespace {

template <class Value>
Json value_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json seconds_or_null(std::optional<Seconds> time) { return time ? Json(time->count()) : Json(); }

std::optional<Seconds> time_member(const Json& json, std::string_view name) {
  return number_member(json, name).transform([](double seconds) { return Seconds(std::clamp(seconds, 0.0, 9e9)); });
}

Json measurement_record(const Measurement& measurement) {
  return {{"compile_seconds", measurement.compile_time.count()},
          {"compiles", measurement.compiles},
          {"call_seconds", seconds_or_null(measurement.call_time)}};
}

Measurement read_measurement(const Json& json) {
  return {.compile_time = time_member(json, "compile_seconds").value_or(Seconds(0)),
          .compiles = static_cast<size_t>(std::max<int64_t>(integer_member(json, "compiles").value_or(0), 0)),
          .call_time = time_member(json, "call_seconds")};
}

Json trial_record(const Trial& trial) {
  return {{"cause", trial.cause},
          {"subject", trial.subject},
          {"file", trial.place.file},
          {"line", trial.place.line},
          {"fix", trial.fix},
          {"code", trial.code},
          {"before", measurement_record(trial.before)},
          {"after", trial.after ? measurement_record(*trial.after) : Json()},
          {"same_results", value_or_null(trial.has_same_results)},
          {"slowdown", value_or_null(trial.slowdown)},
          {"warm_seconds", seconds_or_null(trial.warm_time)},
          {"other_random_numbers", trial.draws_other_numbers},
          {"kept", trial.is_kept},
          {"verdict", trial.verdict},
          {"detail", trial.detail}};
}

Trial read_trial(const Json& json) {
  Trial trial{.cause = text_member(json, "cause"),
              .subject = text_member(json, "subject"),
              .place = {text_member(json, "file"), static_cast<int>(integer_member(json, "line").value_or(0))},
              .fix = text_member(json, "fix"),
              .code = text_member(json, "code"),
              .before = read_measurement(member(json, "before")),
              .slowdown = number_member(json, "slowdown"),
              .warm_time = time_member(json, "warm_seconds"),
              .draws_other_numbers = member(json, "other_random_numbers") == true,
              .is_kept = member(json, "kept") == true,
              .verdict = text_member(json, "verdict"),
              .detail = text_member(json, "detail")};
  if (const Json& after = member(json, "after"); after.is_object()) trial.after = read_measurement(after);
  if (const Json& same = member(json, "same_results"); same.is_boolean()) trial.has_same_results = same.get<bool>();
  return trial;
}

}  // namespace

Json cure_record(const Cure& cure) {
  Json trials = Json::array();
  for (const Trial& trial : cure.trials) trials.push_back(trial_record(trial));
  return {{"baseline", measurement_record(cure.baseline)},
          {"result", measurement_record(cure.result)},
          {"slowdown", value_or_null(cure.slowdown)},
          {"trials", trials},
          {"patch", cure.patch}};
}

Cure read_cure_record(const Json& record) {
  Cure cure{.baseline = read_measurement(member(record, "baseline")),
            .result = read_measurement(member(record, "result")),
            .slowdown = number_member(record, "slowdown"),
            .patch = text_member(record, "patch")};
  for (const Json& trial : member(record, "trials")) cure.trials.push_back(read_trial(trial));
  return cure;
}

}  // namespace kcache
