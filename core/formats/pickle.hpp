#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/file.hpp"

// A binary Python pickle (protocols 2 to 5) as plain data. Nothing is imported or called: an object is just the
// arguments, state and items that would have gone into it.

namespace kcache {

class Pickle {
 public:
  // Real graphs take under 200,000 opcodes and nest under 50 deep.
  static constexpr size_t max_opcodes = 8'000'000;
  static constexpr uint16_t max_depth = 2000;

  class Value;

  // Long strings and all bytes are skipped, and read from the file only if they are asked for.
  [[nodiscard]] static Result<Pickle> read(InputFile file);

  // Values point into their Pickle: use them before it is moved.
  [[nodiscard]] Value root() const;

  // Where its long strings and its bytes stand in the file.
  struct Payload {
    uint64_t start = 0;
    uint64_t length = 0;
    bool is_text = false;
  };
  [[nodiscard]] std::vector<Payload> payloads() const;

 private:
  class Parser;
  using Index = uint32_t;

  enum class Type : uint8_t { none, integer, real, short_text, long_text, bytes, sequence, dict, object };

  struct Node {
    Type type = Type::none;
    uint16_t depth = 0;
    Index state = 0;
    Index first_link = 0;  // Items form a chain in `links_`, so that a container needs no allocation of its own.
    Index last_link = 0;
    uint64_t data = 0;  // A number's bits, or where a text starts in `short_texts_` or in the file.
    uint64_t length = 0;
  };

  struct Link {
    Index node = 0;
    Index next = 0;
  };

  explicit Pickle(InputFile file) : file_(std::move(file)) {}

  InputFile file_;
  std::vector<Node> nodes_{1};  // Node 0 is None, and link 0 ends every chain.
  std::vector<Link> links_{1};
  std::string short_texts_;
  Index root_ = 0;
};

// Asking a value for what it does not have gives None or nothing, so lookups chain without checks.
class Pickle::Value {
 public:
  [[nodiscard]] bool is_none() const { return node().type == Type::none; }
  [[nodiscard]] std::optional<int64_t> integer() const;  // Booleans too.
  [[nodiscard]] std::optional<std::string> text() const;
  [[nodiscard]] std::optional<std::string> bytes() const;

  // A dictionary's item, or an object's attribute.
  [[nodiscard]] Value operator[](std::string_view name) const;

  // The items of a list, tuple or set.
  [[nodiscard]] std::vector<Value> items() const;
  [[nodiscard]] Value at(size_t position) const;

 private:
  friend class Pickle;
  Value(const Pickle& pickle, Index index) : pickle_(&pickle), index_(index) {}

  [[nodiscard]] const Node& node() const { return pickle_->nodes_[index_]; }
  [[nodiscard]] std::string_view short_text() const;
  [[nodiscard]] Value lookup(std::string_view name) const;

  const Pickle* pickle_;
  Index index_;
};

}  // namespace kcache
