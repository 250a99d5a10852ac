#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sys/error.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"
#include "sys/units.hpp"

// What Inductor's autotuning leaves, seen from 2.1 to 2.14.

namespace kcache {

// cache/<system hash>: {"system": {...}, "cache": {op: {inputs: {precision: {"triton_mm-KEY": milliseconds}}}}}.
// Early releases have no precision level.
struct TimedChoice {
  std::string name;
  std::optional<double> milliseconds;  // Nothing when it failed.
  Json parameters = Json::object();
};

struct TimedProblem {
  std::string operation;
  std::string inputs;
  std::string precision;
  std::vector<TimedChoice> choices;
};

struct TimingTable {
  std::string device;
  Strings operations;
  Strings candidate_keys;
  std::vector<TimedProblem> problems;

  static Result<TimingTable> read(std::string_view text);
};

// Triton's own NAME.autotune.json: {"key": [4096, "torch.float32"], "configs_timings": [[{...}, [median, low, high]]]}.
[[nodiscard]] Result<TimedProblem> read_triton_timings(std::string_view text);

// "f16[128×256] f16[256×1024]ᵀ", from tuples of (device, dtype, sizes..., strides..., offset). Any other text stays.
[[nodiscard]] std::string describe_inputs(std::string_view inputs);
// "128x256, 256x1024", as a trace names the problem.
[[nodiscard]] std::string input_shapes(std::string_view inputs);

// A parameter's value from its Python text: a number or a boolean if it is one.
[[nodiscard]] Json parameter_value(std::string_view text);

// xx/<hash>.best_config: {"XBLOCK": 128, "num_warps": 4, "time_taken_ms": 61, "triton_cache_hash": "L2H5..."}.
struct BestConfig {
  std::string build;  // Empty after coordinate descent.
  std::optional<Seconds> tuning_time;

  [[nodiscard]] static Result<BestConfig> read(std::string_view text);
};

}  // namespace kcache
