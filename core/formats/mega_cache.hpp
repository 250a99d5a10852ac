// What torch.compiler.save_cache_artifacts writes (torch/compiler/_cache.py), seen from 2.8 to 2.14. Integers are
// big-endian, `bytes` is a u64 length and the data, and `str` is `bytes` that hold base64:
//
//   u32 CRC-32 of the rest, u64 version, then groups of: str type, u64 count, count × (str key, bytes content)
//
// A stand-alone artifact has a CRC-32, a few `bytes` of its own, and last a mega-cache as `bytes`.
#pragma once
#include <functional>

#include "sys/file.hpp"

namespace kcache {

struct Artifact {
  std::string type;  // "inductor", "aot_autograd", "autotune", "pgo"
  std::string key;
  std::function<Result<InputFile>()> open;
  bool is_shadowed = false;  // A process that saves twice repeats a type, and PyTorch loads only its last group.
};

struct MegaCache {
  std::vector<Artifact> artifacts;  // Their contents stay in the file.
  bool is_standalone = false;

  static constexpr size_t max_artifacts = 1'000'000;

  [[nodiscard]] static bool starts_like_one(std::string_view head);
  [[nodiscard]] static Result<> check_sum(const InputFile& file);
  [[nodiscard]] static Result<std::string> sum_of(const InputFile& file);  // What its first bytes have to be.
  [[nodiscard]] static Result<MegaCache> read(InputFile file);

  // Where the contents of a mega-cache stand, or the `bytes` of a stand-alone artifact.
  struct Part {
    uint64_t start = 0;
    uint64_t length = 0;
  };
  [[nodiscard]] static Result<std::vector<Part>> parts_of(const InputFile& file);

  // Writes at the start of an empty file, and holds one block in memory at a time.
  [[nodiscard]] Result<> write(const OutputFile& output) const;
};

}  // namespace kcache
