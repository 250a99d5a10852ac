#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/stack.hpp"
#include "sys/error.hpp"

// One directory of Triton's own cache (triton/runtime/cache.py), seen in 3.6. For a kernel `add` it holds the stages
// add.source, .ttir, .ttgir, .llir and .ptx, the binary add.cubin, the metadata add.json, and the list __grp__add.json.

namespace kcache {

enum class TritonFile : uint8_t { foreign, group, metadata, timings, first_ir, later_ir, binary, launcher };

[[nodiscard]] TritonFile triton_file_role(std::string_view name);

// The kernel or launcher that a file is named for.
[[nodiscard]] std::string_view triton_file_stem(std::string_view name);

// Base32 today; earlier releases used hex and base64.
[[nodiscard]] bool is_triton_build_name(std::string_view name);

// A group file that no longer lists the later stages of IR.
[[nodiscard]] Result<std::string> group_without_later_ir(std::string_view group);

// From the head of a .ttir: `#loc = loc("/tmp/torchinductor_ann/kq/ckqa....py":18:0)`.
[[nodiscard]] std::optional<Frame> triton_source_location(std::string_view ttir);

struct TritonMetadata {
  std::string backend;
  std::string architecture;
  std::string triton_version;
  std::optional<int64_t> warps;
  std::optional<int64_t> stages;
  std::optional<int64_t> shared_bytes;

  [[nodiscard]] static Result<TritonMetadata> read(std::string_view text);
};

}  // namespace kcache
