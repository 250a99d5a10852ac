// The long texts that a trace holds on each compile: its graphs, its code, its guards. `Trace` keeps none of them.
#pragma once

#include <set>

#include "sys/file.hpp"
#include "sys/monitor.hpp"
#include "sys/text.hpp"

namespace kcache {

// One compile of a trace, with its backward pass.
struct CompileTag {
  std::string id;
  int generation = 0;  // How often the id was given out before: torch._dynamo.reset() starts the count again.

  auto operator<=>(const CompileTag&) const = default;
};

struct TraceDocument {
  std::string name;  // One of `pipeline_stages`, "guards", "shapes", "metrics", or else PyTorch's own.
  std::string text;
  std::string wrapper_key;  // Of code.
};

inline constexpr auto pipeline_stages = std::to_array<std::string_view>(
    {"dynamo", "forward", "post-grad", "code", "backward", "backward-post-grad", "backward-code"});

// Each compile's in the order in which they were written, without the values of variables. A name may occur twice.
using TraceDocuments = std::map<CompileTag, std::vector<TraceDocument>>;
[[nodiscard]] Result<TraceDocuments> read_documents(const fs::path& trace, const std::set<CompileTag>& wanted,
                                                    const Monitor& monitor = {});

}  // namespace kcache
