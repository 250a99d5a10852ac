#include "cache/entry_reader.hpp"

#include <cerrno>

#include "cache/inspect.hpp"
#include "formats/elf.hpp"

namespace kcache {

void EntryReader::damage(const File& file, std::string_view reason) {
  entry.state = State::broken;
  entry.findings.push_back(damage_finding(file, reason));
}

// An error with an errno is the machine's, and no damage; a file that is gone was just removed.
void EntryReader::note_failure(const File& file, const Error& error) {
  if (error.code() == 0) return damage(file, error.what());
  if (error.code() == ENOENT) return;
  entry.is_unreadable = true;
  const bool is_private_recording = entry.kind == Kind::journal && error.code() == EACCES;
  if (!is_private_recording) entry.findings.push_back(unreadable_finding(file, error));
}

void EntryReader::check_library(const File& file) {
  const auto check_tables = [](InputFile input) { return check_binary(std::move(input), BinaryCheck::tables); };
  if (const Result<> sound = store.open_file(file.path).and_then(check_tables); !sound)
    note_failure(file, sound.error());
}

void EntryReader::check_binaries() {
  for (const File& file : entry.files) {
    if (file.path.ends_with(".so") || file.path.ends_with(".cubin")) check_library(file);
  }
}

void EntryReader::require(std::initializer_list<std::string_view> names) {
  if (std::ranges::any_of(entry.files, [&](const File& file) { return is_one_of(file.name(), names); })) return;
  entry.state = State::broken;
  entry.findings.push_back({.cause = "cache-entry-missing",
                            .form = "part",
                            .arguments = {{"name", *names.begin()}},
                            .file = fmt::format("{}/{}", parent_path(entry.files.front().path), *names.begin())});
}

void EntryReader::add_time(std::optional<Seconds> time) {
  if (time) entry.compile_time = entry.compile_time.value_or(Seconds(0)) + *time;
}

std::optional<std::string> EntryReader::source_text(const File& file) {
  auto text = checked(file, store.read(file.path));
  if (text && text->empty()) damage(file, "it is empty");
  return text;
}

}  // namespace kcache
