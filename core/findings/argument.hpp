// A value that a finding is about. It keeps its type until the finding is worded.
#pragma once

#include <concepts>
#include <filesystem>
#include <map>
#include <variant>

#include "findings/frame.hpp"
#include "sys/text.hpp"
#include "sys/units.hpp"

namespace kcache {

struct ByteCount {
  uint64_t count = 0;

  bool operator==(const ByteCount&) const = default;
};

struct Argument {
  Argument() = default;
  Argument(std::string text) : value(std::move(text)) {}
  Argument(std::string_view text) : value(std::string(text)) {}
  Argument(const char* text) : value(std::string(text)) {}
  Argument(const std::filesystem::path& path) : value(path.native()) {}
  template <std::integral Number>
  Argument(Number number) : value(static_cast<int64_t>(number)) {}
  Argument(Seconds time) : value(time) {}
  Argument(ByteCount size) : value(size) {}
  Argument(Strings list) : value(std::move(list)) {}
  Argument(Frame place) : value(std::move(place)) {}

  bool operator==(const Argument&) const = default;

  std::variant<std::string, int64_t, Seconds, ByteCount, Strings, Frame> value;
};

using Arguments = std::map<std::string, Argument, std::less<>>;

}  // namespace kcache
