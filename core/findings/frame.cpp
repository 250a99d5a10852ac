#include "findings/frame.hpp"

#include <fmt/format.h>

#include "sys/text.hpp"

namespace kcache {

std::string Frame::short_place() const { return fmt::format("{}:{}", file_name(file), line); }

}  // namespace kcache
