// What one process compiled, gathered from the records of its TORCH_TRACE log.
#pragma once

#include "formats/key_parts.hpp"
#include "formats/stack.hpp"
#include "sys/file.hpp"
#include "sys/monitor.hpp"
#include "sys/units.hpp"

namespace kcache {

// Times in a trace count from the Unix epoch.
struct Interval {
  Seconds start{};
  Seconds end{};

  [[nodiscard]] Seconds length() const { return end - start; }
  [[nodiscard]] bool contains(const Interval& other) const { return start <= other.start && other.end <= end; }
};

// One of PyTorch's timed stretches, such as "code_gen". They nest, but for those of worker threads.
struct TraceSpan : Interval {
  std::string name;
  std::string shapes;  // Of the problem that is being autotuned, from 2.11 on.
  bool is_on_worker = false;
};

struct CacheLookup {
  enum class Layer : uint8_t { autograd, graph };
  enum class Outcome : uint8_t { hit, miss, bypass };

  Layer layer = Layer::graph;
  Outcome outcome = Outcome::miss;
  std::string key;
  std::string reason;  // Of a bypass; of a miss, whether it was "full_miss" or "guard_miss".
  Seconds saved{};
  KeyParts parts;  // Of the graph layer, if they were asked for.
};

struct TracedInput {
  std::string source;  // "L['x']"
  std::vector<int64_t> sizes;
};

struct GraphBreak {
  Frame place;
  std::string reason;
  std::string hint;
};

struct TracedCompile : Interval {
  enum class Pass : uint8_t { forward, backward, ahead_of_time };

  std::string id;  // "0/1": the frame, and how often it was compiled before. A backward has its forward's.
  Pass pass = Pass::forward;
  Stack stack;  // From the compiled function outwards.
  bool has_ended = false;
  bool is_in_total = true;  // PyTorch 2.4 times only a part of a backward compile.

  std::string failure_type;  // Empty unless it failed.
  std::string failure;
  Frame failure_place;

  Strings failed_guards;  // One for each earlier compile of the frame, the latest first.
  std::vector<GraphBreak> breaks;
  Seconds time_before_restart{};
  std::vector<TracedInput> inputs;

  std::vector<CacheLookup> lookups;
  Strings wrapper_keys;
  std::vector<std::pair<std::string, Seconds>> kernel_times;
  Seconds first_call_tuning{};  // After its end, when its kernels first ran.

  [[nodiscard]] Frame function() const { return stack.empty() ? Frame() : stack.front(); }
  [[nodiscard]] bool has_failed() const { return !failure_type.empty(); }
  // The graph layer's, since that says whether Inductor ran. Nothing when no cache was asked.
  [[nodiscard]] const CacheLookup* graph_lookup() const;
};

struct Trace {
  fs::path file;
  int pid = 0;
  std::optional<int> rank;
  std::string pytorch_version;
  std::vector<TracedCompile> compiles;  // By start.
  std::vector<TraceSpan> spans;         // By start, the outer first.

  // With a `pool`, the parts of keys are read too, which takes about twice as long.
  static Result<Trace> read(const fs::path& file, KeyPartPool* pool = nullptr, const Monitor& monitor = {});
};

}  // namespace kcache
