#include "runs/rehearsal.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

#include "runs/open_recording.hpp"
#include "sys/process_family.hpp"

namespace kcache {
namespace {

using RehearsalEnding = Rehearsal::Ending;

constexpr auto look_interval = std::chrono::milliseconds(200);
constexpr Seconds patience_at_start = std::chrono::minutes(30);
constexpr Seconds patience_later = std::chrono::minutes(10);
constexpr Seconds patience_with_other_ranks{30};

Strings all_names_in(const fs::path& folder) { return names_in(folder, SIZE_MAX); }

uint64_t bytes_under(const fs::path& folder) {
  uint64_t bytes = 0;
  for (const std::string& name : all_names_in(folder)) {
    std::error_code ignored;
    bytes += is_folder(folder / name) ? bytes_under(folder / name) : fs::file_size(folder / name, ignored);
  }
  return bytes;
}

// Tells from the files that a job writes when to end it. assets/python/guest/notes.py makes them.
class Prompter {
 public:
  Prompter(fs::path notes, fs::path recordings) : notes_(std::move(notes)), recordings_(std::move(recordings)) {}

  [[nodiscard]] std::optional<RehearsalEnding> look() {
    const uint64_t bytes = bytes_under(notes_) + bytes_under(recordings_);
    if (std::exchange(bytes_, bytes) != bytes) last_news_ = now();
    const Seconds silence = now() - last_news_;

    const Strings names = all_names_in(notes_);
    const auto count = [&](std::string_view ending) {
      return std::ranges::count_if(names, [&](const std::string& name) { return name.ends_with(ending); });
    };
    const bool are_all_done = count(".stopped") + count(".ended") == count(".jsonl");
    if (count(".stopped") > 0 && (are_all_done || silence > patience_with_other_ranks)) return RehearsalEnding::stopped;
    if (silence > (names.empty() ? patience_at_start : patience_later)) return RehearsalEnding::silent;
    return std::nullopt;
  }

 private:
  fs::path notes_;
  fs::path recordings_;
  uint64_t bytes_ = 0;
  Moment last_news_ = now();
};

Values write_stand_ins(const Rewrites& rewrites, const fs::path& folder) {
  Values stand_ins;
  for (const auto& [path, rewrite] : rewrites) {
    const fs::path copy = folder / fmt::format("patched-{}.py", stand_ins.size());
    must(write_file(copy, rewrite.text));
    stand_ins[path] = copy;
  }
  return stand_ins;
}

std::map<std::string, std::vector<Json>> read_notes(const fs::path& folder) {
  std::map<std::string, std::vector<Json>> notes;
  for (const fs::path name : all_names_in(folder)) {
    if (name.extension() != ".jsonl") continue;
    const std::string text = must(read_file(folder / name));
    for (const std::string_view line : split_lines(text)) {
      if (Result<Json> note = parse_json(line)) notes[name.stem()].push_back(*std::move(note));
    }
  }
  return notes;
}

std::vector<fs::path> files_of_probes(const Rehearsal& rehearsal) {
  std::vector<fs::path> files;
  for (const CompileRecord& call : rehearsal.run.compiler_calls()) {
    if (call.role != "isa" || call.entry.size() < 3) continue;
    const fs::path folder = rehearsal.cache / call.entry.substr(1, 2);
    for (const std::string& name : all_names_in(folder)) {
      if (name.starts_with(call.entry)) files.push_back(folder / name);
    }
  }
  return files;
}

}  // namespace

std::string Rehearsal::python() const {
  return notes.empty() ? "" : text_member(notes.begin()->second.front(), "python");
}

Stage::Stage(Job job, std::stop_token stop, Tick tick)
    : job_(std::move(job)), stop_(std::move(stop)), tick_(std::move(tick)) {
  const std::string& program = job_.command.front();
  if (!is_folder(job_.folder)) throw Error::format("the job's folder, {}, is not there", job_.folder.native());
  if (!find_program(program.contains('/') ? (job_.folder / program).native() : program))
    throw Error::format("there is no program '{}' to run", program);
  fs::create_directory(scratch_ / "tmp");
}

fs::path Stage::make_cache(const fs::path& folder) const {
  const fs::path cache = folder / "cache";
  for (const fs::path& file : probes_) {
    const fs::path copy = cache / file.parent_path().filename() / file.filename();
    fs::create_directories(copy.parent_path());
    fs::copy_file(file, copy, fs::copy_options::skip_existing);
  }
  return cache;
}

JobEnding Stage::launch(const Strings& argv, Values environment, const Direction& direction,
                        Rehearsal& rehearsal) const {
  const fs::path folder = rehearsal.log.parent_path();
  const ProcessFamily family(folder);
  environment.merge(family.environment());
  // PyTorch keeps its precompiled header under the temporary folder, which is where the user's own cache is by default.
  environment.insert({{"TMPDIR", scratch_ / "tmp"}, {"PYTHONDONTWRITEBYTECODE", "1"}, {"PYTHONUNBUFFERED", "1"}});
  environment["PYTHONHASHSEED"] = environment_variable("PYTHONHASHSEED").value_or("0");
  Strings in_folder{"/bin/sh", "-c", R"(cd "$0" && exec "$@")", job_.folder};
  in_folder.append_range(argv);

  std::stop_source end;
  std::optional<RehearsalEnding> cue;
  std::jthread watcher([&](const std::stop_token& has_ended) {
    Prompter prompter(folder / "notes", rehearsal.cache / "kcache");
    while (!has_ended.stop_requested() && !stop_.stop_requested() && !(cue = prompter.look())) {
      tick_(read_file(folder / "notes/status").and_then(parse_json).value_or(Json()));
      std::this_thread::sleep_for(look_interval);
    }
    end.request_stop();
  });
  const ProcessResult result = run_process(in_folder, {environment, direction.time_limit, {.stop = end.get_token()}});
  watcher = {};

  rehearsal.wall_time = result.wall_time;
  must(write_file(rehearsal.log, result.output()));
  switch (result.ending) {
    case ProcessResult::Ending::cancelled: rehearsal.ending = cue.value_or(RehearsalEnding::stopped); return {};
    case ProcessResult::Ending::timed_out: rehearsal.ending = RehearsalEnding::out_of_time; return {};
    case ProcessResult::Ending::signalled:
      rehearsal.ending = RehearsalEnding::failed;
      return {128 + result.code, result.code};
    default: rehearsal.ending = result.ok() ? RehearsalEnding::finished : RehearsalEnding::failed; return {result.code};
  }
}

Rehearsal Stage::rehearse(const Direction& direction) {
  const fs::path folder = scratch_ / std::to_string(++count_);
  fs::create_directories(folder / "notes");
  Rehearsal rehearsal{.cache = direction.cache.empty() ? make_cache(folder) : direction.cache, .log = folder / "log"};
  const Values stand_ins = write_stand_ins(direction.rewrites, folder);

  Json settings = direction.settings;
  settings.update({{"observer", direction.observer},
                   {"scratch", scratch_.path().native()},
                   {"notes", (folder / "notes").native()},
                   {"stand_ins", stand_ins},
                   {"variables", pinned_variables(rehearsal.cache)},
                   {"limits", direction.limits},
                   {"calls", job_.calls ? Json(*job_.calls) : Json()}});
  const RecordRequest request{.command = job_.command,
                              .root = rehearsal.cache,
                              .sets_cache_folder = true,
                              .folder = job_.folder,
                              .guest_settings = settings};
  const auto launcher = [&](const Strings& argv, const Values& environment) {
    return launch(argv, environment, direction, rehearsal);
  };
  rehearsal.run = record_launched(request, launcher, &pool_).run.value_or(Run());
  Monitor{.stop = stop_}.throw_if_stopped();

  rehearsal.notes = read_notes(folder / "notes");
  for (const auto& [path, copy] : stand_ins) {
    if (!is_file(copy + ".used")) rehearsal.unused_rewrites.push_back(path);
  }
  if (probes_.empty()) probes_ = files_of_probes(rehearsal);
  return rehearsal;
}

Result<> keep_recording(const Rehearsal& rehearsal, const fs::path& root, std::string_view records) {
  const fs::path traces = rehearsal.cache / "kcache" / rehearsal.run.id;
  const Result<std::string> journal = read_file(traces.native() + ".jsonl");
  if (!journal) return std::unexpected(journal.error());
  // A list of runs looks for the end in the last line.
  const std::optional<Journal::End> end = Journal::read(*journal).end;
  const std::string text = fmt::format("{}{}{}", *journal, records, end ? end_record_line(*end) : "");
  return OpenRecording::begin(root, rehearsal.run.id, text).transform([&](const OpenRecording& copy) {
    if (is_folder(traces)) std::ignore = copy.pack(find_logs(traces));
  });
}

}  // namespace kcache
