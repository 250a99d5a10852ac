// Sorting every moment of a compile into one phase.
#pragma once

#include <array>

#include "formats/journal.hpp"
#include "formats/trace.hpp"

namespace kcache {

// Where several are under way at once, the last of them counts.
enum class Phase : uint8_t {
  dynamo,
  autograd,
  codegen,
  passes,
  cache_load,
  kernels,
  autotuning,
  fingerprint,
  header,
  isa
};
inline constexpr auto phase_names = std::to_array<std::string_view>(
    {"Dynamo tracing", "AOTAutograd", "Lowering and code generation", "Graph passes", "Loading from the cache",
     "Compiling and loading kernels", "Autotuning", "Start-up: hashing PyTorch", "Start-up: precompiled header",
     "Start-up: ISA probes"});

[[nodiscard]] inline std::string_view name_of(Phase phase) { return phase_names.at(std::to_underlying(phase)); }

// Nothing for a span that only continues the phase around it.
[[nodiscard]] std::optional<Phase> phase_of_span(std::string_view name);
[[nodiscard]] Phase phase_of_call(const CompileRecord& call);
[[nodiscard]] Interval interval_of(const CompileRecord& call);

struct PhaseTimes {
  std::array<Seconds, phase_names.size()> times{};

  Seconds& operator[](Phase phase) { return times.at(std::to_underlying(phase)); }
  [[nodiscard]] Seconds operator[](Phase phase) const { return times.at(std::to_underlying(phase)); }
  PhaseTimes& operator+=(const PhaseTimes& other);

  [[nodiscard]] Seconds total() const;
  // What a process pays once, in whichever compile comes first.
  [[nodiscard]] Seconds start_up() const;
};

class PhaseMap {
 public:
  // With the journal, ISA probes and the header are known from the calls that were seen. Without it they are told by
  // where a compiler ran.
  PhaseMap(const Trace& trace, const std::optional<Journal>& journal);
  explicit PhaseMap(const Journal& journal);

  [[nodiscard]] PhaseTimes within(const TracedCompile& compile) const;  // They add up to its length.
  [[nodiscard]] PhaseTimes all() const;

  struct Stretch : Interval {
    Phase phase;
  };
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }  // In order, with no overlap.

 private:
  void flatten(std::span<const Stretch> nested);

  std::vector<Stretch> stretches_;
};

}  // namespace kcache
