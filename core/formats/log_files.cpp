#include "formats/log_files.hpp"

#include <algorithm>

#include "formats/json_log.hpp"
#include "sys/folder_store.hpp"

namespace kcache {
namespace {

// A source quotes the messages that it raises, and a checkpoint is a large zip.
bool may_be_log(const fs::path& name) {
  return !is_one_of(name.extension().native(), {".py", ".pyi", ".sh", ".c", ".cc", ".cpp", ".cu", ".h", ".hpp", ".toml",
                                                ".pt", ".pt2", ".pth", ".ckpt", ".bin", ".npz", ".whl"});
}

// Random bytes have a control character in every ten. A log has at most a run of zeros, where its writer crashed.
bool is_binary(std::string_view start) {
  if (LineSplitter::is_utf16(start)) return false;
  start = start.substr(0, 4096);
  const auto is_stray = [](auto pair) {
    const auto [before, byte] = pair;
    return byte != before && static_cast<unsigned char>(byte) < 0x20 &&
           !std::string_view("\t\n\r\x1b\b\f\a").contains(byte);
  };
  return std::cmp_greater(std::ranges::count_if(start | std::views::pairwise, is_stray), start.size() / 32);
}

class LogFileReader {
 public:
  LogFileReader(const TakeLine& take_line, const std::function<void(const std::string&)>& end_log)
      : take_line_(take_line), end_log_(end_log) {}

  Result<> read(const fs::path& file) {
    return read_members(file, [&](const PackedMember& member) { read_member(file, member); }, Nesting::unpack);
  }

  [[nodiscard]] bool has_seen_text() const { return has_seen_text_; }

 private:
  void read_member(const fs::path& file, const PackedMember& member) {
    const std::string& path = member.header().path;
    if (!S_ISREG(member.header().mode) || !may_be_log(path)) return;
    std::string_view block = member.next_block();
    if (is_binary(block)) return;
    has_seen_text_ = true;

    const std::string name = path.empty() ? file.native() : fmt::format("{} in {}", path, file.native());
    const auto decoding = [&](const auto& step) {
      try {
        step();
      } catch (const Error& error) {
        throw Error::format("cannot read {}: {}", name, error.what());
      }
    };
    JsonLog json(take_line_);
    LineSplitter lines([&](std::string_view line) { json.take(line); }, max_json_log_bytes);
    for (; !block.empty(); block = member.next_block()) decoding([&] { lines.feed(block); });
    decoding([&] {
      lines.finish();
      json.finish();
    });
    end_log_(name);
  }

  const TakeLine& take_line_;
  const std::function<void(const std::string&)>& end_log_;
  bool has_seen_text_ = false;
};

}  // namespace

Result<> read_logs_at(const fs::path& path, const TakeLine& take_line,
                      const std::function<void(const std::string&)>& end_log) try {
  const bool is_many = is_folder(path);
  LogFileReader reader(take_line, end_log);
  for (const fs::path& file : is_many ? files_below(path) : std::vector{path}) {
    if (is_many && !may_be_log(file)) continue;
    if (Result<> outcome = reader.read(file); !outcome) return outcome;
  }
  if (reader.has_seen_text()) return {};
  if (is_many) return fail("there is no log in {}", path.native());
  return fail(
      "{} holds no text. A log is UTF-8, or UTF-16 with its byte-order mark, and may be packed as zip, tar, gzip, xz, "
      "zstd or bzip2",
      path == "-" ? "standard input" : path.native());
} catch (const Error& error) {
  return std::unexpected(error);
}

}  // namespace kcache
