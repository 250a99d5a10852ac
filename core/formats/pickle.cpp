#include "formats/pickle.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace kcache {
namespace {

// Keys and attribute names fit; anything longer stays in the file.
constexpr uint64_t max_short_text = 64;

// clang-format off
enum class Opcode : uint8_t {
  mark = '(', stop = '.', pop = '0', pop_mark = '1', dup = '2', none = 'N', reduce = 'R', build = 'b', global = 'c',
  binint = 'J', binint1 = 'K', binint2 = 'M', binfloat = 'G', binpersid = 'Q',
  binunicode = 'X', binbytes = 'B', short_binbytes = 'C',
  empty_list = ']', append = 'a', appends = 'e', empty_dict = '}', setitem = 's', setitems = 'u',
  empty_tuple = ')', tuple = 't', binget = 'h', long_binget = 'j', binput = 'q', long_binput = 'r',
  proto = 0x80, newobj, tuple1 = 0x85, tuple2, tuple3, newtrue, newfalse, long1, long4, short_binunicode, binunicode8,
  binbytes8, empty_set, additems, frozenset, newobj_ex, stack_global, memoize, frame, bytearray8,
};
// clang-format on

// Nothing, and never a part, when it cannot be read.
std::optional<std::string> payload_of(const InputFile& file, uint64_t offset, uint64_t length) {
  Result<std::string> bytes = file.read_part(offset, length);
  return bytes ? std::optional(*std::move(bytes)) : std::nullopt;
}

}  // namespace

// Reads forward through a file. The window starts small after a long skip, since another payload often follows at once.
// It keeps growing over short ones: a key's hundreds of lines are each a little too long to be kept.
class PickleCursor {
 public:
  explicit PickleCursor(const InputFile& file) : file_(file) {}

  [[nodiscard]] uint64_t position() const { return position_; }

  std::string_view take(size_t count) {
    if (position_ + count > window_end_) refill(count);
    const std::string_view bytes(&window_[position_ - window_start_], count);
    position_ += count;
    return bytes;
  }

  template <class Integer>
  Integer number() {
    Integer value{};
    std::memcpy(&value, take(sizeof value).begin(), sizeof value);
    return value;
  }

  void skip(uint64_t count) {
    if (count > file_.size() - position_) throw Error("it is cut short");
    position_ += count;
  }

 private:
  void refill(size_t count) {
    stride_ = position_ > window_end_ + long_skip ? min_stride : std::min(stride_ * 4, window_.size());
    window_start_ = position_;
    window_end_ = position_ + file_.read_into({window_.data(), stride_}, position_);
    if (position_ + count <= window_end_) return;
    const bool was_read = window_end_ >= std::min<uint64_t>(position_ + stride_, file_.size());
    throw was_read ? Error("it is cut short") : Error(fail_errno("read", "the file").error());
  }

  static constexpr size_t min_stride = 512;
  static constexpr size_t long_skip = 4096;  // Copying this much costs about as much as a system call.

  const InputFile& file_;
  std::array<char, 32768> window_;
  size_t stride_ = min_stride;
  uint64_t position_ = 0;
  uint64_t window_start_ = 0;
  uint64_t window_end_ = 0;
};

class Pickle::Parser {
 public:
  explicit Parser(Pickle& pickle) : pickle_(pickle), input_(pickle.file_) {}

  void parse() {
    if (pickle_.file_.size() == 0) throw Error("it is empty");
    if (Opcode{input_.number<uint8_t>()} != Opcode::proto) throw Error("it is not a binary pickle");
    input_.skip(1);
    for (size_t count = 0; count < max_opcodes; ++count) {
      const auto opcode = Opcode{input_.number<uint8_t>()};
      if (opcode == Opcode::stop) {
        pickle_.root_ = top();
        return;
      }
      step(opcode);
    }
    throw Error(fmt::format("it has more than {} opcodes", max_opcodes), EFBIG);
  }

 private:
  void step(Opcode opcode) {
    switch (opcode) {
      using enum Opcode;
      case frame: return input_.skip(8);
      case mark: return marks_.push_back(stack_.size());
      case pop: return stack_.resize(last(1));
      case pop_mark: return stack_.resize(take_mark());
      case dup: return stack_.push_back(top());

      case memoize: return memo_.push_back(top());
      case binput: return remember(input_.number<uint8_t>());
      case long_binput: return remember(input_.number<uint32_t>());
      case binget: return recall(input_.number<uint8_t>());
      case long_binget: return recall(input_.number<uint32_t>());

      case none: return stack_.push_back(0);
      case newtrue: return push_integer(1);
      case newfalse: return push_integer(0);
      case binint: return push_integer(input_.number<int32_t>());
      case binint1: return push_integer(input_.number<uint8_t>());
      case binint2: return push_integer(input_.number<uint16_t>());
      case long1: return push_long(input_.number<uint8_t>());
      case long4: return push_long(input_.number<uint32_t>());
      case binfloat: return push_extent(Type::real, 8);

      case short_binunicode: return push_text(input_.number<uint8_t>());
      case binunicode: return push_text(input_.number<uint32_t>());
      case binunicode8: return push_text(input_.number<uint64_t>());
      case short_binbytes: return push_extent(Type::bytes, input_.number<uint8_t>());
      case binbytes: return push_extent(Type::bytes, input_.number<uint32_t>());
      case binbytes8:
      case bytearray8: return push_extent(Type::bytes, input_.number<uint64_t>());

      case empty_list:
      case empty_tuple:
      case empty_set: return push({.type = Type::sequence});
      case empty_dict: return push({.type = Type::dict});
      case tuple1: return gather(Type::sequence, last(1));
      case tuple2: return gather(Type::sequence, last(2));
      case tuple3: return gather(Type::sequence, last(3));
      case tuple:
      case frozenset: return gather(Type::sequence, take_mark());
      case append: return extend(last(1));
      case setitem: return extend(last(2));
      case appends:
      case setitems:
      case additems: return extend(take_mark());

      case global: return push_named_global();
      case binpersid: return gather(Type::object, last(1));
      case stack_global:
      case reduce:
      case newobj: return gather(Type::object, last(2));
      case newobj_ex: return gather(Type::object, last(3));
      case build: return set_state();

      case proto:
      case stop: break;
    }
    throw Error::format("it has the unknown opcode {:#04x} at byte {}", std::to_underlying(opcode),
                        input_.position() - 1);
  }

  // Where the top `count` values of the stack begin.
  [[nodiscard]] size_t last(size_t count) const {
    if (stack_.size() < count) throw Error("its opcodes do not fit together");
    return stack_.size() - count;
  }

  [[nodiscard]] Index top() const { return stack_[last(1)]; }

  size_t take_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) throw Error("its opcodes do not fit together");
    const size_t mark = marks_.back();
    marks_.pop_back();
    return mark;
  }

  void remember(size_t slot) {
    if (slot > memo_.size()) throw Error("its memo has a gap");
    if (slot == memo_.size()) memo_.emplace_back();
    memo_[slot] = top();
  }

  void recall(size_t slot) {
    if (slot >= memo_.size()) throw Error("it refers to a value that it never stored");
    stack_.push_back(memo_[slot]);
  }

  void push(const Node& node) {
    stack_.push_back(static_cast<Index>(pickle_.nodes_.size()));
    pickle_.nodes_.push_back(node);
  }

  void push_integer(int64_t value) { push({.type = Type::integer, .data = static_cast<uint64_t>(value)}); }

  void push_long(uint32_t length) {
    if (length > sizeof(int64_t)) return push_extent(Type::bytes, length);
    const std::string_view bytes = input_.take(length);
    int64_t value = length > 0 && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
    std::memcpy(&value, bytes.begin(), length);
    push_integer(value);
  }

  void push_extent(Type type, uint64_t length) {
    push({.type = type, .data = input_.position(), .length = length});
    input_.skip(length);
  }

  void push_text(uint64_t length) {
    if (length > max_short_text) return push_extent(Type::long_text, length);
    push({.type = Type::short_text, .data = pickle_.short_texts_.size(), .length = length});
    pickle_.short_texts_ += input_.take(length);
  }

  void push_named_global() {
    for (int lines = 0; lines < 2;) lines += input_.number<char>() == '\n' ? 1 : 0;
    push({.type = Type::object});
  }

  void nest(Node& parent, Index child) const {
    parent.depth = std::max<uint16_t>(parent.depth, pickle_.nodes_[child].depth + 1);
    if (parent.depth > max_depth) throw Error::format("it nests deeper than {}", max_depth);
  }

  // Moves the stack from `from` upward into a container.
  void move_into(Node& container, size_t from) {
    for (const Index child : std::span(stack_).subspan(from)) {
      nest(container, child);
      const auto link = static_cast<Index>(pickle_.links_.size());
      pickle_.links_.push_back({.node = child});
      (container.last_link ? pickle_.links_[container.last_link].next : container.first_link) = link;
      container.last_link = link;
    }
    stack_.resize(from);
  }

  void gather(Type type, size_t from) {
    Node container{.type = type};
    move_into(container, from);
    push(container);
  }

  Node& container_below(size_t from) {
    if (from == 0 || pickle_.nodes_[stack_[from - 1]].type < Type::sequence)
      throw Error("its opcodes do not fit together");
    return pickle_.nodes_[stack_[from - 1]];
  }

  void extend(size_t from) { move_into(container_below(from), from); }

  void set_state() {
    Node& object = container_below(last(1));
    object.state = top();
    nest(object, object.state);
    stack_.pop_back();
  }

  Pickle& pickle_;
  PickleCursor input_;
  std::vector<Index> stack_;
  std::vector<Index> memo_;
  std::vector<size_t> marks_;
};

Result<Pickle> Pickle::read(InputFile file) {
  file.expect_seeks();
  Pickle pickle(std::move(file));
  try {
    Parser(pickle).parse();
  } catch (const Error& error) {
    return std::unexpected(error);
  }
  return pickle;
}

Pickle::Value Pickle::root() const { return {*this, root_}; }

std::vector<Pickle::Payload> Pickle::payloads() const {
  std::vector<Payload> payloads;
  for (const Node& node : nodes_) {
    if (node.type == Type::long_text || node.type == Type::bytes)
      payloads.push_back({node.data, node.length, node.type == Type::long_text});
  }
  return payloads;
}

std::optional<int64_t> Pickle::Value::integer() const {
  return node().type == Type::integer ? std::optional(static_cast<int64_t>(node().data)) : std::nullopt;
}

std::string_view Pickle::Value::short_text() const {
  return node().type == Type::short_text ? std::string_view(pickle_->short_texts_).substr(node().data, node().length)
                                         : "";
}

std::optional<std::string> Pickle::Value::text() const {
  if (node().type == Type::short_text) return std::string(short_text());
  if (node().type == Type::long_text) return payload_of(pickle_->file_, node().data, node().length);
  return std::nullopt;
}

std::optional<std::string> Pickle::Value::bytes() const {
  return node().type == Type::bytes ? payload_of(pickle_->file_, node().data, node().length) : std::nullopt;
}

Pickle::Value Pickle::Value::lookup(std::string_view name) const {
  const auto& links = pickle_->links_;
  for (Index key = node().type == Type::dict ? node().first_link : 0; key != 0;) {
    const Link& value = links[links[key].next];
    if (Value(*pickle_, links[key].node).short_text() == name) return {*pickle_, value.node};
    key = value.next;
  }
  return {*pickle_, 0};
}

Pickle::Value Pickle::Value::operator[](std::string_view name) const {
  if (node().type != Type::object) return lookup(name);
  const Value state(*pickle_, node().state);
  if (state.node().type == Type::dict) return state.lookup(name);
  const Value attribute = state.at(0).lookup(name);  // A class with slots has a pair of dictionaries.
  return attribute.is_none() ? state.at(1).lookup(name) : attribute;
}

std::vector<Pickle::Value> Pickle::Value::items() const {
  std::vector<Value> items;
  for (Index link = node().type == Type::sequence ? node().first_link : 0; link != 0;
       link = pickle_->links_[link].next) {
    items.push_back({*pickle_, pickle_->links_[link].node});
  }
  return items;
}

Pickle::Value Pickle::Value::at(size_t position) const {
  Index link = node().type == Type::sequence ? node().first_link : 0;
  for (; position > 0 && link != 0; --position) link = pickle_->links_[link].next;
  return {*pickle_, pickle_->links_[link].node};
}

}  // namespace kcache
