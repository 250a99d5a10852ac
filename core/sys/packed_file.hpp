// Files as people pack them: zip and tar, and gzip, xz, zstd or bzip2 around a tar or a single file. They are told by
// their content.
#pragma once

#include <functional>

#include "sys/file.hpp"

namespace kcache {

inline constexpr uint64_t max_expanded_bytes = uint64_t{2} << 30;  // Of a file that is compressed.

// A file in an archive, or all of a file that is none.
class PackedMember {
 public:
  struct Header {
    std::string path;  // Empty when the file is no archive.
    mode_t mode = 0;   // With the type. A hard link has that of a symbolic one.
    Moment modified;
  };
  using NextBlock = std::function<std::string_view()>;

  PackedMember(Header header, NextBlock next_block) : header_(std::move(header)), next_block_(std::move(next_block)) {}

  [[nodiscard]] const Header& header() const { return header_; }

  // Empty at the end, and valid until the next call. Throws when the file is damaged, or expands past the limit.
  [[nodiscard]] std::string_view next_block() const { return next_block_(); }

 private:
  Header header_;
  NextBlock next_block_;
};

enum class Nesting : uint8_t { keep, unpack };  // What becomes of a member that is packed itself.

// "-" is standard input. An Error that `visit` throws ends the reading, and is returned.
Result<> read_members(const fs::path& path, const std::function<void(const PackedMember&)>& visit,
                      Nesting nesting = Nesting::keep, uint64_t max_bytes = max_expanded_bytes);

// Whether the name ends like one of an archive that can be written: .zip, .tar, .tar.gz and so on.
[[nodiscard]] bool is_archive_name(const fs::path& path);

// Packs what is in a folder, in the way that the archive's name says. It appears whole or not at all.
Result<> write_archive(const fs::path& folder, const fs::path& archive);

}  // namespace kcache
