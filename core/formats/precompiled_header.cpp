#include "formats/precompiled_header.hpp"

#include <algorithm>
#include <cstring>

namespace kcache {

Result<> check_gcc_precompiled_header(const InputFile& file) {
  // GCC writes the magic number last. The image's place follows tables of unknown length, but gives itself away: it
  // names the first page boundary after its own end.
  struct Image {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
  };
  constexpr uint64_t page = 4096;
  const Result<std::string> start = file.read_part(0, 8 << 20);
  if (!start) return std::unexpected(start.error());
  const std::string& head = *start;
  if (head.starts_with("CPCH")) return {};
  if (!head.starts_with("gpch")) return fail("its compile was cut off");

  // The file ends with the names of the headers that went into it.
  const Result<std::string> tail = file.read_part(file.size() - std::min(file.size(), page), page);
  if (!tail) return std::unexpected(tail.error());
  if (tail->find_first_not_of('\0') == std::string::npos) return fail("its end is filled with zeros");

  for (size_t end = sizeof(Image); end <= head.size(); ++end) {
    Image image{};
    std::memcpy(&image, &head[end - sizeof image], sizeof image);
    if (image.offset != (end + page - 1) / page * page || image.size == 0 || image.address == 0 ||
        image.address % page != 0)
      continue;
    if (image.size > file.size() || image.offset + image.size > file.size()) return fail("it is cut short");
    return {};
  }
  return head.size() == file.size() ? fail("it is cut short") : Result<>();
}

}  // namespace kcache
