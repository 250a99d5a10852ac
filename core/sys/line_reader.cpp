#include "sys/line_reader.hpp"

#include <iconv.h>

namespace kcache {

bool LineSplitter::is_utf16(std::string_view start) {
  return start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");
}

void LineSplitter::feed(std::string_view block) {
  if (!std::exchange(has_begun_, true) && is_utf16(block)) decoder_.reset(iconv_open("UTF-8", "UTF-16"), iconv_close);
  if (decoder_)
    decode(block);
  else
    split(block);
}

void LineSplitter::decode(std::string_view block) {
  undecoded_ += block;
  std::string text(2 * undecoded_.size(), '\0');
  char* input = undecoded_.data();
  char* output = text.data();
  size_t input_left = undecoded_.size();
  size_t output_left = text.size();
  // A character that is cut in two waits for the next block.
  if (iconv(decoder_.get(), &input, &input_left, &output, &output_left) == SIZE_MAX && errno != EINVAL)
    throw Error("it starts like UTF-16, but is not valid as such");
  undecoded_.erase(0, undecoded_.size() - input_left);
  split(std::string_view(text).substr(0, text.size() - output_left));
}

void LineSplitter::split(std::string_view block) {
  // Each is searched for again only once it has been passed, since most texts have just one of them.
  size_t feed = block.find('\n');
  size_t carriage = block.find('\r');
  for (size_t begin = 0; begin < block.size();) {
    const size_t end = std::min(feed, carriage);
    std::string_view text = block.substr(begin, std::min(end - begin, max_bytes_ - line_.size()));
    // Only a line that spans blocks is copied.
    if (!line_.empty() || end == std::string_view::npos) text = line_ += text;
    if (end == std::string_view::npos) break;
    if (!text.empty()) take_(text);
    line_.clear();
    begin = end + 1;
    if (end == feed)
      feed = block.find('\n', begin);
    else
      carriage = block.find('\r', begin);
  }
}

void LineSplitter::finish() {
  if (!line_.empty()) take_(std::exchange(line_, {}));
}

Result<> read_lines(const fs::path& path, const TakeLine& take, size_t max_bytes) {
  LineSplitter lines(take, max_bytes);
  bool is_first = true;
  const Result<> outcome = read_members(path, [&](const PackedMember& member) {
    if (!S_ISREG(member.header().mode)) return;
    if (!std::exchange(is_first, false)) throw Error::format("{} holds several files; unpack it first", path.native());
    for (std::string_view block = member.next_block(); !block.empty(); block = member.next_block()) lines.feed(block);
  });
  lines.finish();
  return outcome;
}

}  // namespace kcache
