#include "formats/secret_files.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <map>

#include "formats/key.hpp"
#include "formats/mega_cache.hpp"
#include "formats/pickle.hpp"
#include "formats/secrets.hpp"
#include "formats/trace_log.hpp"
#include "sys/line_reader.hpp"
#include "sys/text.hpp"

namespace kcache {
namespace {

using SharedFile = std::shared_ptr<const InputFile>;
using Patches = std::map<uint64_t, std::string>;  // By offset.

constexpr int max_nesting = 12;  // vLLM's `model` has a pickle in an artifact in a few pickles.

InputFile whole_of(const SharedFile& file) { return InputFile::part_of(file, 0, file->size()); }

InputFile patched(const SharedFile& file, Patches patches) {
  return {file->status(), [file, patches = std::move(patches)](std::span<char> buffer, uint64_t offset) {
            const size_t count = file->read_into(buffer, offset);
            for (const auto& [start, text] : patches) {
              const uint64_t from = std::max(start, offset);
              const uint64_t to = std::min(start + text.size(), offset + count);
              if (from < to) text.copy(&buffer[from - offset], to - from, from - start);
            }
            return count;
          }};
}

bool is_graph_script(std::string_view text) {
  return has_text(text, "import os\nos.environ['") && has_text(text, "import torch._dynamo.config");
}

// "[HASH] inductor_config[cpp.cxx]: g++"
bool is_key_line(std::string_view text) {
  return text.size() > key_length && text.front() == '[' && text[key_length] == ']' &&
         is_base32(text.substr(1, key_length - 1));
}

Patches patches_of_text(const InputFile& file) {
  const std::string text = must(file.read_all());
  if (!is_graph_script(text) && !is_key_line(text)) return {};
  std::string blanked = without_environment_values(text);
  return blanked == text ? Patches() : Patches{{0, std::move(blanked)}};
}

void add_patches(Patches& all, const Patches& more, uint64_t start) {
  for (const auto& [offset, text] : more) all[start + offset] = text;
}

Patches patches_of(const SharedFile& file, int nesting);

Patches patches_of_part(const SharedFile& file, uint64_t start, uint64_t length, int nesting) {
  return patches_of(std::make_shared<const InputFile>(InputFile::part_of(file, start, length)), nesting + 1);
}

Patches patches_of_pickle(const SharedFile& file, const Pickle& pickle, int nesting) {
  Patches patches;
  for (const auto& [start, length, is_text] : pickle.payloads()) {
    if (!is_text)
      add_patches(patches, patches_of_part(file, start, length, nesting), start);
    else if (length <= max_text_bytes)
      add_patches(patches, patches_of_text(InputFile::part_of(file, start, length)), start);
  }
  return patches;
}

Patches patches_of_archive(const SharedFile& file, std::span<const MegaCache::Part> parts, int nesting) {
  Patches patches;
  for (const auto& [start, length] : parts) add_patches(patches, patches_of_part(file, start, length, nesting), start);
  if (patches.empty()) return patches;
  std::string sum = must(MegaCache::sum_of(patched(file, patches)));
  patches[0] = std::move(sum);
  return patches;
}

// What only starts like a pickle or an archive, as a tensor's bytes may, holds nothing of PyTorch's.
Patches patches_of(const SharedFile& file, int nesting) {
  if (nesting > max_nesting) return {};
  const std::string head = file->read(0, 256);
  if (MegaCache::starts_like_one(head)) {
    if (const auto parts = MegaCache::parts_of(*file)) return patches_of_archive(file, *parts, nesting);
  }
  if (head.starts_with('\x80')) {
    const auto pickle = Pickle::read(whole_of(file));
    if (!pickle && pickle.error().code() != 0) throw Error(pickle.error());
    return pickle ? patches_of_pickle(file, *pickle, nesting) : Patches();
  }
  return head.contains("import os\n") && file->size() <= max_text_bytes ? patches_of_text(*file) : Patches();
}

std::string md5_hex(std::string_view text) {
  std::array<unsigned char, 16> digest{};
  EVP_Q_digest(nullptr, "MD5", nullptr, text.begin(), text.size(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

// A record's first line has the MD5 of its payload. The old one would fail tlparse's check, and confirm a guess.
std::string blanked_record(std::string_view record) {
  constexpr std::string_view member = R"("has_payload": ")";
  std::string blanked = without_environment_values(record);
  if (blanked == record) return blanked;
  const size_t payload_start = blanked.find("\n\t");
  const size_t member_start = blanked.rfind(member, payload_start);
  if (payload_start == std::string::npos || member_start == std::string::npos) return blanked;

  std::string payload = replace_all(std::string_view(blanked).substr(payload_start + 2), "\n\t", "\n");
  payload.pop_back();
  const std::string sum = md5_hex(payload);
  const size_t sum_start = member_start + member.size();
  if (sum_start + sum.size() < payload_start) blanked.replace(sum_start, sum.size(), sum);
  return blanked;
}

}  // namespace

Result<BlankedFile> blank_file(InputFile file) try {
  const auto shared = std::make_shared<const InputFile>(std::move(file));
  Patches patches = patches_of(shared, 0);
  const bool has_changed = !patches.empty();
  return BlankedFile{patched(shared, std::move(patches)), has_changed};
} catch (const Error& error) {
  return std::unexpected(error);
}

Result<> write_blanked_trace(const fs::path& from, const fs::path& to) {
  const int fd = open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  std::unique_ptr<gzFile_s, int (*)(gzFile)> output(gzdopen(fd, to.extension() == ".gz" ? "wb1" : "wbT"), gzclose);
  if (!output) return fail_errno("write", to.native());

  bool is_whole = true;
  std::string record;
  const auto write_record = [&] {
    const std::string blanked = blanked_record(std::exchange(record, {}));
    is_whole = is_whole && gzfwrite(blanked.data(), 1, blanked.size(), output.get()) == blanked.size();
  };
  const auto take_line = [&](std::string_view line) {
    if (!line.starts_with('\t') || record.size() > max_trace_record_bytes) write_record();
    record.append(line) += '\n';
  };
  if (Result<> outcome = read_lines(from, take_line, max_trace_record_bytes); !outcome) return outcome;
  write_record();
  if (!is_whole || gzclose(output.release()) != Z_OK) return fail_errno("write", to.native());
  return {};
}

}  // namespace kcache
