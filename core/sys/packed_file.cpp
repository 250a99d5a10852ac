#include "sys/packed_file.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

constexpr size_t packed_block_bytes = 64 << 10;

std::string reason_of(archive* handle) {
  const char* reason = archive_error_string(handle);
  return reason ? reason : "it is cut short or damaged";
}

// The bytes of a file. zlib unpacks gzip here, since libarchive does not compare its checksum.
class FileBytes {
 public:
  explicit FileBytes(const fs::path& path)
      : path_(path),
        fd_(path == "-"     ? Fd(dup(STDIN_FILENO))
            : is_file(path) ? open_unnoticed(AT_FDCWD, path.c_str(), 0)
                            : Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC))) {  // A pipe's writer is waited for.
    if (!fd_) throw fail_errno("read", path.native()).error();
    std::string start(2, '\0');
    const bool is_zip = pread(fd_.get(), start.data(), start.size(), 0) > 0 && start == "PK";
    if (!is_zip) stream_.reset(gzdopen(dup(fd_.get()), "rb"));
  }

  // A zip has its list of members at its end.
  [[nodiscard]] bool can_seek() const { return !stream_; }
  [[nodiscard]] int64_t seek(int64_t offset, int whence) const { return lseek(fd_.get(), offset, whence); }
  [[nodiscard]] bool is_gzipped() const { return stream_ && gzdirect(stream_.get()) == 0; }

  std::string_view next_block() {
    const ssize_t count = stream_ ? gzread(stream_.get(), block_.data(), packed_block_bytes)
                                  : read(fd_.get(), block_.data(), block_.size());
    if (count > 0) return {block_.data(), static_cast<size_t>(count)};
    int code = Z_OK;
    const std::string_view reason = stream_ ? gzerror(stream_.get(), &code) : "";
    if (code != Z_OK) throw Error::format("cannot read {}: {}", path_.native(), text_after(reason, ": "));
    if (count < 0) throw fail_errno("read", path_.native()).error();
    return {};
  }

 private:
  fs::path path_;
  Fd fd_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_{nullptr, gzclose};
  std::string block_ = std::string(packed_block_bytes, '\0');
};

// What all the members of one file have expanded to.
class Expansion {
 public:
  Expansion(fs::path path, uint64_t max_bytes) : path_(std::move(path)), max_bytes_(max_bytes) {}

  void expect(uint64_t bytes) const {
    if (bytes <= max_bytes_ - bytes_) return;
    throw Error::format("{} expands to more than the limit of {}; unpack it first", path_.native(),
                        format_bytes(max_bytes_));
  }

  void add(uint64_t bytes) {
    expect(bytes);
    bytes_ += bytes;
  }

 private:
  fs::path path_;
  uint64_t max_bytes_;
  uint64_t bytes_ = 0;
};

class Unpacker {
 public:
  // `file` is null for a member of another archive.
  Unpacker(std::string name, PackedMember::NextBlock source, const FileBytes* file, Expansion& expansion)
      : name_(std::move(name)), source_(std::move(source)), file_(file), expansion_(expansion) {
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_filter_bzip2, archive_read_support_format_tar, archive_read_support_format_zip,
          archive_read_support_format_empty, archive_read_support_format_raw})
      support(handle_.get());
    archive_read_set_callback_data(handle_.get(), this);
    archive_read_set_read_callback(handle_.get(), on_read);
    if (file && file->can_seek()) archive_read_set_seek_callback(handle_.get(), on_seek);
    check(archive_read_open1(handle_.get()));
  }

  void for_each_member(const std::function<void(const PackedMember&)>& visit) {
    archive_entry* entry = nullptr;
    while (check(archive_read_next_header(handle_.get(), &entry)) != ARCHIVE_EOF) {
      const bool is_archive = archive_format(handle_.get()) != ARCHIVE_FORMAT_RAW;
      const auto stated_bytes = static_cast<uint64_t>(archive_entry_size(entry));
      if (is_compressed()) expansion_.add(stated_bytes);
      unstated_after_ = stated_bytes;
      member_bytes_ = 0;
      visit(PackedMember(header_of(entry, is_archive), [this] { return next_block(); }));
      if (!is_archive) return;
    }
    const bool is_empty = archive_format(handle_.get()) == ARCHIVE_FORMAT_EMPTY && !has_zeros_;
    if (is_empty) visit(PackedMember({.mode = S_IFREG}, [] { return std::string_view(); }));
    // The checksum of a gzip lies beyond a tar's last member.
    if (!file_ || !file_->is_gzipped()) return;
    for (std::string_view rest = source_(); !rest.empty(); rest = source_()) expansion_.add(rest.size());
  }

 private:
  static PackedMember::Header header_of(archive_entry* entry, bool is_archive) {
    const char* path = archive_entry_pathname(entry);
    if (!path) path = archive_entry_pathname_utf8(entry);
    const mode_t mode = archive_entry_hardlink(entry) ? S_IFLNK : archive_entry_mode(entry);
    return {.path = !is_archive ? ""
                    : path      ? path
                                : "?",
            .mode = mode,
            .modified = moment_at(Seconds(std::clamp<int64_t>(archive_entry_mtime(entry), 0, 1LL << 32U)))};
  }

  [[nodiscard]] bool is_compressed() const {
    return archive_filter_code(handle_.get(), 0) != ARCHIVE_FILTER_NONE ||
           archive_format(handle_.get()) == ARCHIVE_FORMAT_ZIP || (file_ && file_->is_gzipped());
  }

  std::string_view next_block() {
    const void* block = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    while (size == 0) {
      const int status = archive_read_data_block(handle_.get(), &block, &size, &offset);
      if (status == ARCHIVE_EOF) return {};
      // For content, a warning means a wrong checksum.
      check(status == ARCHIVE_WARN ? ARCHIVE_FAILED : status);
    }
    member_bytes_ += size;
    if (member_bytes_ > unstated_after_ && is_compressed())
      expansion_.add(std::min<uint64_t>(size, member_bytes_ - unstated_after_));
    return {static_cast<const char*>(block), size};
  }

  int check(int status) const {  // NOLINT(*-nodiscard)
    if (source_error_) throw Error(*source_error_);
    if (status < ARCHIVE_WARN) throw Error::format("cannot read {}: {}", name_, reason_of(handle_.get()));
    return status;
  }

  // No exception may pass through libarchive.
  static la_ssize_t on_read(archive* /*handle*/, void* data, const void** block) {
    Unpacker& self = *static_cast<Unpacker*>(data);
    try {
      const std::string_view bytes = self.next_source_block();
      *block = bytes.begin();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (const Error& error) {
      self.source_error_ = error;
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t on_seek(archive* /*handle*/, void* data, la_int64_t offset, int whence) {
    return static_cast<Unpacker*>(data)->file_->seek(offset, whence);
  }

  // A log that was emptied while its job ran starts with zeros, which would pass for the end of a tar.
  std::string_view next_source_block() {
    std::string_view bytes = source_();
    while (!has_begun_ && !bytes.empty()) {
      if (file_ && file_->is_gzipped() && bytes.front() == '\0') expansion_.add(bytes.size());
      has_zeros_ = has_zeros_ || bytes.front() == '\0';
      bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
      has_begun_ = !bytes.empty();
      if (!has_begun_) bytes = source_();
    }
    return bytes;
  }

  std::string name_;
  PackedMember::NextBlock source_;
  const FileBytes* file_;
  Expansion& expansion_;
  std::optional<Error> source_error_;
  bool has_begun_ = false;
  bool has_zeros_ = false;
  uint64_t member_bytes_ = 0;
  uint64_t unstated_after_ = 0;  // What a member has beyond the size that it states is counted as it comes.
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

struct Packing {
  std::string_view ending;
  int (*set_format)(archive*);
  int (*add_filter)(archive*);
};

const Packing* packing_for(const fs::path& path) {
  constexpr auto tar = archive_write_set_format_pax_restricted;
  static constexpr auto packings = std::to_array<Packing>({
      {".zip", archive_write_set_format_zip, archive_write_add_filter_none},
      {".tar", tar, archive_write_add_filter_none},
      {".tar.gz", tar, archive_write_add_filter_gzip},
      {".tgz", tar, archive_write_add_filter_gzip},
      {".tar.xz", tar, archive_write_add_filter_xz},
      {".tar.zst", tar, archive_write_add_filter_zstd},
      {".tar.bz2", tar, archive_write_add_filter_bzip2},
  });
  const auto* const found =
      std::ranges::find_if(packings, [&](const Packing& packing) { return path.native().ends_with(packing.ending); });
  return found == packings.end() ? nullptr : found;
}

Result<> pack_file(archive* handle, const fs::path& file, const fs::path& name) {
  const Result<InputFile> content = InputFile::open(file);
  if (!content) return std::unexpected(content.error());
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), S_IFREG | static_cast<mode_t>(fs::status(file).permissions()));
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content->size()));
  archive_entry_set_mtime(entry.get(), static_cast<time_t>(unix_seconds(content->status().modified)), 0);
  bool is_written = archive_write_header(handle, entry.get()) >= ARCHIVE_WARN;
  Result<> outcome = content->read_blocks(0, [&](std::string_view block) {
    is_written = is_written && archive_write_data(handle, block.begin(), block.size()) >= 0;
  });
  return is_written ? outcome : fail("{}", reason_of(handle));
}

Result<> pack_files(std::span<const fs::path> files, const fs::path& folder, const Packing& packing, const Fd& output) {
  const std::unique_ptr<archive, int (*)(archive*)> handle(archive_write_new(), archive_write_free);
  packing.set_format(handle.get());
  packing.add_filter(handle.get());
  if (archive_write_open_fd(handle.get(), output.get()) != ARCHIVE_OK) return fail("{}", reason_of(handle.get()));
  for (const fs::path& file : files) {
    if (Result<> outcome = pack_file(handle.get(), file, file.lexically_relative(folder)); !outcome) return outcome;
  }
  if (archive_write_close(handle.get()) != ARCHIVE_OK) return fail("{}", reason_of(handle.get()));
  return {};
}

}  // namespace

Result<> read_members(const fs::path& path, const std::function<void(const PackedMember&)>& visit, Nesting nesting,
                      uint64_t max_bytes) try {
  FileBytes file(path);
  Expansion expansion(path, max_bytes);
  Unpacker(
      path, [&] { return file.next_block(); }, &file, expansion)
      .for_each_member([&](const PackedMember& outer) {
        const PackedMember::Header& header = outer.header();
        if (nesting == Nesting::keep || header.path.empty() || !S_ISREG(header.mode)) return visit(outer);
        Unpacker(
            fmt::format("{} in {}", header.path, path.native()), [&] { return outer.next_block(); }, nullptr, expansion)
            .for_each_member([&](const PackedMember& inner) {
              visit(PackedMember(inner.header().path.empty() ? header : inner.header(),
                                 [&] { return inner.next_block(); }));
            });
      });
  return {};
} catch (const Error& error) {
  return std::unexpected(error);
}

bool is_archive_name(const fs::path& path) { return packing_for(path) != nullptr; }

Result<> write_archive(const fs::path& folder, const fs::path& archive) {
  const Packing* packing = packing_for(archive);
  if (!packing) return fail("{} is not the name of an archive", archive.native());
  const std::vector<fs::path> files = files_below(folder);
  const auto is_private = [](const fs::path& file) {
    return (fs::status(file).permissions() & fs::perms::group_read) == fs::perms::none;
  };
  const mode_t mode = std::ranges::any_of(files, is_private) ? 0600 : 0666;

  const fs::path temporary = archive.parent_path() / WritableFolder::temporary_name();
  const Fd output(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!output) return fail_errno("write", archive.native());
  Result<> outcome = pack_files(files, folder, *packing, output).transform_error([&](const Error& error) {
    return Error::format("cannot write {}: {}", archive.native(), error.what());
  });
  if (outcome && rename(temporary.c_str(), archive.c_str()) != 0) outcome = fail_errno("write", archive.native());
  if (!outcome) unlink(temporary.c_str());
  return outcome;
}

}  // namespace kcache
