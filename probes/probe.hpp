#pragma once

#include <array>
#include <string>
#include <vector>

#include "findings/finding.hpp"
#include "sys/file.hpp"
#include "sys/monitor.hpp"

// Whether compiles will work on this machine. Each check does the real thing, and leaves nothing behind.

namespace kcache {

enum class Status : uint8_t { pass, warn, fail, skip };
inline constexpr auto status_names = std::to_array<std::string_view>({"pass", "warn", "fail", "skip"});
[[nodiscard]] inline std::string_view name_of(Status status) { return status_names.at(std::to_underlying(status)); }

struct CheckResult {
  std::string id;
  Status status = Status::pass;
  std::string detail;
  std::optional<Finding> finding;  // None for a pass.
  Seconds time{};
};

struct ProbeRequest {
  fs::path cache;
  std::string python = "python3";
  Strings only;                                  // Ids; empty for all.
  Seconds time_limit = std::chrono::minutes(3);  // For each check.
};

[[nodiscard]] Strings check_ids();

// The checks run side by side, and come back in the order of their ids.
[[nodiscard]] std::vector<CheckResult> probe(const ProbeRequest& request, const Monitor& monitor = {});

}  // namespace kcache
