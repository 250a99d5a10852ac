// kcache/RUN.jsonl, and the traces in kcache/RUN/.

#include "formats/journal.hpp"

#include "cache/entry_reader.hpp"
#include "cache/recorded.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

bool is_journal_folder(PathParts folder) {
  return folder.front() == "kcache" && (folder.size() == 1 || (folder.size() == 2 && folder[1] != "tuning"));
}

std::string_view run_of_file(PathParts folder, std::string_view file) {
  if (folder.size() == 2) {
    const bool is_trace = file.ends_with(".log") || file.ends_with(".log.gz");
    return is_trace && is_run_id(folder[1]) ? folder[1] : "";
  }
  const std::string_view run = file.substr(0, file.find('.'));
  return is_run_id(run) && file.substr(run.size()) == ".jsonl" ? run : "";
}

// From its first record alone. Nothing unless that starts a recording.
std::optional<Journal> skim_recording(const Store& store, const File& file) {
  constexpr size_t usual_first_record = 4096;
  const Result<InputFile> input = store.open_file(file.path);
  const std::string head = input ? input->read(0, usual_first_record) : "";
  Journal journal = Journal::read(head.substr(0, head.find('\n') + 1));
  return journal.action == "record" ? std::optional(std::move(journal)) : std::nullopt;
}

void read_journal(EntryReader& reader) {
  Entry& entry = reader.entry;
  const File* file = entry.file_ending(".jsonl");
  std::optional<Journal> skimmed = file && reader.draft.is_skimmed ? skim_recording(reader.store, *file) : std::nullopt;
  const auto text = file && !skimmed ? reader.checked(*file, reader.store.read(file->path)) : std::nullopt;
  Journal journal = skimmed ? *std::move(skimmed) : Journal::read(text.value_or(""));
  entry.name = trim("kcache " + journal.action);
  entry.variant = format_count(journal.compiles.size(), "compile");
  if (journal.unread_records > 0)
    entry.variant += fmt::format(", {} unread", format_count(journal.unread_records, "record"));
  for (const CompileRecord& record : journal.compiles)
    entry.compile_time = std::max(entry.compile_time.value_or(Seconds(0)), record.cumulative_time);

  if (journal.action == "record") {
    entry.variant = join_words(journal.command);
    entry.compile_time = journal.end.and_then([](const Journal::End& end) { return end.compile_time; });
  }
  reader.draft.compiles = last_compile_of_each_key(std::move(journal.compiles));
  reader.draft.keys_of_run = std::move(journal.used_keys);
}

}  // namespace

const KindReader journal_reader{is_journal_folder, run_of_file, read_journal};

}  // namespace kcache
