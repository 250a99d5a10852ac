#include "sys/line_reader.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <memory>

#include "sys/units.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

using GzipFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

Result<> read_blocks(const fs::path& path, const std::function<void(std::string_view)>& take) {
  const Fd fd = path == "-"     ? Fd(dup(STDIN_FILENO))
                : is_file(path) ? open_unnoticed(AT_FDCWD, path.c_str(), 0)
                                : Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));  // A pipe's writer is waited for.
  if (!fd) return fail_errno("read", path.native());
  const GzipFile file(gzdopen(dup(fd.get()), "rb"), gzclose);

  std::string block(256 << 10, '\0');
  int count = 0;
  for (uint64_t total = 0; (count = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;) {
    total += count;
    if (total > max_expanded_bytes && gzdirect(file.get()) == 0)
      return fail("{} expands to more than the limit of {}; unpack it first", path.native(),
                  format_bytes(max_expanded_bytes));
    take({block.data(), static_cast<size_t>(count)});
  }

  int code = Z_OK;
  const std::string_view reason = gzerror(file.get(), &code);
  if (count < 0 || code != Z_OK) return fail("cannot read {}: {}", path.native(), text_after(reason, ": "));
  return {};
}

}  // namespace

Result<> read_lines(const fs::path& path, const std::function<void(std::string_view)>& take, size_t max_bytes) {
  std::string line;
  const Result<> outcome = read_blocks(path, [&](std::string_view rest) {
    for (size_t feed = rest.find('\n'); !rest.empty();) {
      const size_t end = std::min(feed, rest.substr(0, feed).find('\r'));
      std::string_view text = rest.substr(0, std::min(end, max_bytes - line.size()));
      // Only a line that spans blocks is copied.
      if (!line.empty() || end == std::string_view::npos) text = line += text;
      if (end == std::string_view::npos) break;
      if (!text.empty()) take(text);
      line.clear();
      rest.remove_prefix(end + 1);
      if (feed != std::string_view::npos) feed = end == feed ? rest.find('\n') : feed - end - 1;
    }
  });
  if (!line.empty()) take(line);
  return outcome;
}

Result<> copy_gzipped(const fs::path& from, const fs::path& to) {
  const fs::path temporary = to.parent_path() / WritableFolder::temporary_name();
  GzipFile file(gzopen(temporary.c_str(), "wb1xe"), gzclose);
  if (!file) return fail_errno("write", to.native());

  bool is_whole = true;
  Result<> outcome = read_blocks(from, [&](std::string_view block) {
    is_whole = is_whole && gzwrite(file.get(), block.begin(), static_cast<unsigned>(block.size())) > 0;
  });
  if (outcome && (!is_whole || gzclose(file.release()) != Z_OK || rename(temporary.c_str(), to.c_str()) != 0))
    outcome = fail_errno("write", to.native());
  if (!outcome) unlink(temporary.c_str());
  return outcome;
}

}  // namespace kcache
