#include "formats/mega_cache.hpp"

#include <zlib.h>

#include <bit>
#include <cstring>

#include "sys/hash.hpp"

namespace kcache {
namespace {

constexpr uint64_t mega_cache_version = 1;
constexpr uint64_t checksum_bytes = 4;
constexpr uint64_t max_artifact_name_bytes = 8192;

template <class Integer>
Integer from_big_endian(std::string_view bytes) {
  Integer value{};
  std::memcpy(&value, bytes.begin(), std::min(bytes.size(), sizeof value));
  return std::byteswap(value);
}

template <class Integer>
std::string to_big_endian(Integer value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(std::byteswap(value));
  return {bytes.begin(), bytes.end()};
}

uint32_t add_to_sum(uint32_t sum, std::string_view bytes) {
  return static_cast<uint32_t>(crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.begin()), bytes.size()));
}

class ArchiveCursor {
 public:
  using Extent = MegaCache::Part;

  explicit ArchiveCursor(const InputFile& file) : file_(file) {}

  [[nodiscard]] bool is_at_end() const { return position_ == file_.size(); }
  void move_to(uint64_t position) { position_ = position; }

  uint64_t number() { return from_big_endian<uint64_t>(file_.read(skip(8).start, 8)); }
  Extent bytes() { return skip(number()); }

  std::string text() {
    const auto [start, length] = bytes();
    if (length > max_artifact_name_bytes)
      throw Error::format("it has a name of more than {} bytes", max_artifact_name_bytes);
    return must(from_base64(file_.read(start, length)));
  }

 private:
  Extent skip(uint64_t length) {
    if (position_ > file_.size() || length > file_.size() - position_) throw Error("it is cut short");
    return {std::exchange(position_, position_ + length), length};
  }

  const InputFile& file_;
  uint64_t position_ = checksum_bytes;
};

// The mega-cache is the last member, and the only one that reaches the end.
void enter_standalone(ArchiveCursor& cursor, const InputFile& file) {
  cursor.move_to(checksum_bytes);
  ArchiveCursor::Extent member = cursor.bytes();
  if (file.read(member.start, member.length) == "AOTCompiledArtifact")
    throw Error("it holds one pickled function, and no cache entries");
  for (int count = 0; count < 8 && !cursor.is_at_end(); ++count) member = cursor.bytes();
  cursor.move_to(member.start + checksum_bytes);
  if (cursor.number() != mega_cache_version) throw Error("its entries are in a format that kcache does not know");
}

}  // namespace

bool MegaCache::starts_like_one(std::string_view head) {
  // The version, or the length of a stand-alone artifact's first member.
  const uint64_t first = head.size() < checksum_bytes + 8 ? 0 : from_big_endian<uint64_t>(head.substr(checksum_bytes));
  return first >= 1 && first <= 64;
}

Result<std::string> MegaCache::sum_of(const InputFile& file) {
  uint32_t sum = 0;
  const auto add = [&](std::string_view block) { sum = add_to_sum(sum, block); };
  return file.read_blocks(checksum_bytes, add).transform([&] { return to_big_endian(sum); });
}

Result<> MegaCache::check_sum(const InputFile& file) {
  return sum_of(file).and_then([&](const std::string& sum) -> Result<> {
    if (file.size() > checksum_bytes && sum == file.read(0, checksum_bytes)) return {};
    return fail("its checksum is wrong, so it was cut short or changed");
  });
}

Result<std::vector<MegaCache::Part>> MegaCache::parts_of(const InputFile& file) try {
  must(check_sum(file));
  ArchiveCursor cursor(file);
  const bool is_standalone = cursor.number() != mega_cache_version;
  if (is_standalone) cursor.move_to(checksum_bytes);
  std::vector<Part> parts;
  while (!cursor.is_at_end()) {
    if (parts.size() > max_artifacts) return fail("it has more than {} members", max_artifacts);
    const Part first = cursor.bytes();
    if (is_standalone) {
      parts.push_back(first);
      continue;
    }
    for (uint64_t count = cursor.number(); count > 0; --count) {
      cursor.bytes();  // The key.
      parts.push_back(cursor.bytes());
    }
  }
  return parts;
} catch (const Error& error) {
  return std::unexpected(error);
}

Result<MegaCache> MegaCache::read(InputFile file) try {
  must(check_sum(file));
  const auto shared = std::make_shared<const InputFile>(std::move(file));
  ArchiveCursor cursor(*shared);
  MegaCache archive{.is_standalone = cursor.number() != mega_cache_version};
  if (archive.is_standalone) enter_standalone(cursor, *shared);

  std::map<std::string, std::pair<size_t, size_t>> last_groups;
  while (!cursor.is_at_end()) {
    const std::string type = cursor.text();
    const uint64_t count = cursor.number();
    if (count > max_artifacts - archive.artifacts.size()) return fail("it has more than {} members", max_artifacts);
    const auto [start, end] =
        std::exchange(last_groups[type], {archive.artifacts.size(), archive.artifacts.size() + count});
    for (size_t i = start; i < end; ++i) archive.artifacts[i].is_shadowed = true;
    for (uint64_t i = 0; i < count; ++i) {
      std::string key = cursor.text();
      archive.artifacts.push_back({type, std::move(key), [shared, content = cursor.bytes()] {
                                     return InputFile::part_of(shared, content.start, content.length);
                                   }});
    }
  }
  return archive;
} catch (const Error& error) {
  return std::unexpected(error);
}

Result<> MegaCache::write(const OutputFile& output) const try {
  uint32_t sum = 0;
  uint64_t position = checksum_bytes;
  const auto put = [&](std::string_view bytes) {
    sum = add_to_sum(sum, bytes);
    must(output.write(std::exchange(position, position + bytes.size()), bytes));
  };
  const auto text = [](std::string_view plain) {
    const std::string coded = to_base64(plain);
    return to_big_endian<uint64_t>(coded.size()) + coded;
  };

  std::map<std::string_view, std::vector<const Artifact*>> groups;
  for (const Artifact& artifact : artifacts) groups[artifact.type].push_back(&artifact);
  put(to_big_endian(mega_cache_version));
  for (const auto& [type, members] : groups) {
    put(text(type) + to_big_endian<uint64_t>(members.size()));
    for (const Artifact* artifact : members) {
      const InputFile content = must(artifact->open());
      put(text(artifact->key) + to_big_endian(content.size()));
      must(content.read_blocks(0, put));
    }
  }
  return output.write(0, to_big_endian(sum));
} catch (const Error& error) {
  return std::unexpected(error);
}

}  // namespace kcache
