// What went into a graph's key, as its pickle (2.8 on) and a trace (2.6 on) list it. A text may span lines:
//
//   [<51 characters of hash>] inductor_config[epilogue_fusion]: True
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "sys/text.hpp"

namespace kcache {

struct KeyPart {
  std::string name;
  std::string hash;  // Compare these: some texts hold an address, and some leave things out.
  std::string text;
};

// In the order of their names.
using KeyParts = std::vector<std::shared_ptr<const KeyPart>>;

[[nodiscard]] const KeyPart* find_part(const KeyParts& parts, std::string_view name);

// A key has hundreds of parts, and nearly all are the same in every key, so each is held once. Any thread may use it.
class KeyPartPool {
 public:
  [[nodiscard]] KeyParts read(std::span<const std::string> lines);
  // From the start of a JSON list of such lines. Only those that are new get decoded.
  [[nodiscard]] KeyParts read_json(std::string_view list);

 private:
  using Part = std::shared_ptr<const KeyPart>;
  [[nodiscard]] KeyParts pooled(std::span<const std::string_view> lines, std::string (*decode)(std::string_view));

  std::mutex mutex_;
  std::unordered_map<std::string_view, Part> known_;  // By the hash and name at the start of a line.
  std::deque<std::string> line_starts_;
};

// The fields of "TensorMetadata(dtype=torch.float32, shape=torch.Size([64, 128]), ...)". Empty for any other text.
[[nodiscard]] Values tensor_fields(std::string_view text);

}  // namespace kcache
