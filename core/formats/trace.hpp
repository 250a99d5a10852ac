// What one process compiled, gathered from the records of its TORCH_TRACE log.
#pragma once

#include "formats/dynamo_graph.hpp"
#include "formats/graph_break.hpp"
#include "formats/guard_dump.hpp"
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
  bool has_ended = true;  // Otherwise its end is the trace's.
};

struct CacheLookup {
  enum class Layer : uint8_t { autograd, graph };
  enum class Outcome : uint8_t { hit, miss, bypass };

  Layer layer = Layer::graph;
  Outcome outcome = Outcome::miss;
  std::string key;
  std::string reason;  // Of a bypass; of a miss, whether it was "full_miss" or "guard_miss".
  std::string guards;  // After a "guard_miss": those of a graph that is stored.
  Seconds saved{};
  KeyParts parts;  // If they were asked for.
};

struct TracedInput {
  std::string source;  // "L['x']"
  std::vector<int64_t> sizes;
  bool is_floating = false;
};

// A size or number that was to be dynamic, and that the code made a constant.
struct Specialisation {
  Strings sources;  // "L['x'].size()[0]"
  std::string value;
  Stack stack;
};

// Those of torch._dynamo.config and torch.compiler.config, with their values as JSON text.
using DynamoSettings = std::shared_ptr<const Values>;

struct CompileFailure {
  std::string type;  // "BackendCompilerFailed"
  std::string reason;
  std::string traceback;  // From 2.6 on, and only if details were asked for.
  Frame place;

  // What was raised, without the wrapper that says which back end raised it.
  [[nodiscard]] std::string_view headline() const;
  [[nodiscard]] bool is_limit() const;  // Of recompiles.
};

struct TracedCompile : Interval {
  enum class Pass : uint8_t { forward, backward, ahead_of_time };

  std::string id;  // "0/1": the frame, and how often it was compiled before. A backward has its forward's.
  Pass pass = Pass::forward;
  Stack stack;                   // From the compiled function outwards.
  bool has_all_callers = false;  // Otherwise PyTorch has left out the innermost one or two.
  GuardDump names;
  std::optional<int64_t> instance;  // The address of a method's object. Only a recording has it.
  bool has_ended = false;
  bool is_in_total = true;  // PyTorch 2.4 times only a part of a backward compile.
  std::optional<CompileFailure> failure;
  bool suppresses_errors = false;

  Strings failed_guards;  // For the earlier compiles of the frame, the one used last first.
  std::vector<GraphBreak> breaks;
  Seconds time_before_restart{};
  std::vector<TracedInput> inputs;

  std::vector<CacheLookup> lookups;
  bool uses_remote_cache = false;
  bool is_split_for_ddp = false;
  Strings wrapper_keys;
  std::vector<std::pair<std::string, Seconds>> kernel_times;
  Strings collectives;  // In the order in which its code starts them.

  std::string cuda_graph_skip;    // The reason, from 2.12 on.
  size_t cuda_graph_records = 0;  // Of its forward pass, while the job ran.
  Seconds cuda_graph_time{};

  // These only if details were asked for.
  DynamoSettings settings;
  DynamoGraph graph;
  RepeatedBlocks blocks;
  std::vector<Specialisation> specialisations;

  [[nodiscard]] Frame function() const { return stack.empty() ? Frame() : stack.front(); }
  [[nodiscard]] std::string_view frame_id() const { return std::string_view(id).substr(0, id.rfind('/')); }
  [[nodiscard]] bool has_failed() const { return failure.has_value(); }
  // Its failure was a graph break that Dynamo could not resume from: it left the function alone, and the job went on.
  [[nodiscard]] bool is_skipped() const;
  // The graph layer's, since that says whether Inductor ran. Nothing when no cache was asked.
  [[nodiscard]] const CacheLookup* graph_lookup() const;
  [[nodiscard]] const CacheLookup* autograd_lookup() const;
};

struct Trace {
  fs::path file;
  int pid = 0;
  std::optional<int> rank;
  std::string pytorch_version;
  std::vector<TracedCompile> compiles;  // By start.
  std::vector<TraceSpan> spans;         // By start, the outer first.
  bool is_cut = false;                  // It ends within a record, a span or a compile.

  Seconds first_call_tuning{};     // Between compiles, when kernels first ran.
  bool has_shape_profile = false;  // Dynamo read what an earlier run had learnt of dynamic sizes.
  std::string precompile_bypass;
  std::string worker_death;                     // What the parent of Inductor's compile workers printed last.
  std::vector<Specialisation> specialisations;  // Outside any compile, as under export.

  // With a `pool` the details are read too, which takes about twice as long.
  static Result<Trace> read(const fs::path& file, KeyPartPool* pool = nullptr, const Monitor& monitor = {});
};

}  // namespace kcache
