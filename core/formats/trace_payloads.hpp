// The small records of a trace, each as a value.
#pragma once

#include "formats/trace.hpp"
#include "formats/trace_log.hpp"

namespace kcache {

// Kept within what a Moment can hold.
[[nodiscard]] Seconds microseconds(std::optional<double> count);

// "0/1", or "!2/0/1" under compiled autograd. Empty outside any compile.
[[nodiscard]] std::string compile_id(const LazyJson& members);

[[nodiscard]] Strings read_failed_guards(std::string_view payload);

// Nothing when the artifact of that name is no lookup.
[[nodiscard]] std::optional<CacheLookup> read_lookup(std::string_view name, const LazyJson& payload, KeyPartPool* pool);

[[nodiscard]] TracedInput read_tensor(const LazyJson& members);  // Its source comes in the next record.
[[nodiscard]] std::optional<CompileFailure> read_failure(const LazyJson& metrics);
[[nodiscard]] std::vector<std::pair<std::string, Seconds>> read_kernel_times(const LazyJson& metrics);
[[nodiscard]] Values read_settings(const LazyJson& metrics);

}  // namespace kcache
