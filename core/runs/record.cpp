#include "runs/record.hpp"

#include <unistd.h>

#include "formats/harmless.hpp"
#include "host/origin.hpp"
#include "runs/compile_time.hpp"
#include "runs/gaps.hpp"
#include "runs/hook.hpp"
#include "runs/open_recording.hpp"
#include "runs/recordings.hpp"

namespace kcache {
namespace {

Values cache_variable(const RecordRequest& request) {
  return request.sets_cache_folder ? Values{{"TORCHINDUCTOR_CACHE_DIR", request.root}} : Values();
}

std::string first_records(const RecordRequest& request, Moment started) {
  std::error_code ignored;
  const Journal start{.started = started,
                      .command = harmless_command(request.command),
                      .name = request.name,
                      .host = host_name(),
                      .folder = request.folder.empty() ? fs::current_path(ignored) : request.folder,
                      .commit = git_commit(),
                      .scheduler_job = scheduler_job(),
                      .variables = compile_variables(environment_with(cache_variable(request))),
                      .is_rehearsal = !request.guest_settings.is_null(),
                      .is_cold = request.is_cold};
  return recording_record_line(start) + place_record_line(request.root.lexically_normal().native());
}

// Within the user's TORCH_TRACE, which other jobs may share, this run's logs have a folder of their own until it ends.
std::optional<fs::path> make_users_trace_folder(const std::optional<std::string>& chosen, const std::string& id) {
  if (!chosen) return std::nullopt;
  const Result<FolderStore> folder = make_folder(fs::path(*chosen) / ("kcache-" + id));
  return folder ? std::optional(folder->path()) : std::nullopt;
}

void move_files_up(const fs::path& folder) {
  for (const std::string& name : names_in(folder, std::numeric_limits<size_t>::max())) {
    std::error_code ignored;
    const fs::path target = folder.parent_path() / name;
    if (!fs::exists(target, ignored)) fs::rename(folder / name, target, ignored);
  }
  rmdir(folder.c_str());
}

class Recorder {
 public:
  // Throws when there is nowhere to write.
  Recorder(const RecordRequest& request, const std::optional<std::string>& users_trace)
      : request_(request),
        first_records_(first_records(request, started_)),
        files_(begin(OpenRecording::begin(request.root, id_, first_records_), first_records_)),
        users_trace_folder_(make_users_trace_folder(users_trace, id_)),
        trace_folder_(users_trace_folder_.value_or(files_.trace_folder())) {}

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  ~Recorder() {
    if (!has_job_run_) files_.discard();
    if (users_trace_folder_) move_files_up(*users_trace_folder_);
  }

  [[nodiscard]] Hook make_hook() const { return {files_.journal(), trace_folder_, request_.guest_settings}; }

  [[nodiscard]] Values cache_variables() {
    return request_.is_cold ? pinned_variables(cold_cache_.emplace().path()) : cache_variable(request_);
  }

  Recorded finish(JobEnding ending, KeyPartPool* pool) {
    has_job_run_ = true;
    Journal::End end{.wall_time = now() - started_, .exit_status = ending.exit_status, .signal = ending.signal};
    if (!files_.is_in_place()) restore_journal();
    append(end_record_line(end));  // At once, since a scheduler may give little time.

    Journal journal = Journal::read(files_.text());
    const std::vector<fs::path> own_logs =
        is_folder(trace_folder_) ? find_logs(trace_folder_) : std::vector<fs::path>();
    const std::vector<fs::path> logs = files_.pack(with_noted_logs(own_logs, journal));
    const Strings cache_folders = journal.cache_folders;
    Run run = read_run(id_, std::move(journal), logs, pool);

    end.compile_time = total_compile_time(run);
    end.python_version = run.python_version();
    end.pytorch_version = run.pytorch_version();
    if (run.journal) run.journal->end = end;
    append(use_record_line(Strings(std::from_range, compiled_keys(run))) + end_record_line(end));

    Recorded recorded{ending, std::move(run), request_.root, why_not_kept_, scratch_};
    Strings lasting_folders = cache_folders;
    if (cold_cache_) std::erase(lasting_folders, cold_cache_->path().native());
    keep_in_jobs_caches(lasting_folders, logs, recorded);
    return recorded;
  }

 private:
  // Where the cache refuses it, a recording in a scratch folder still serves the summary.
  OpenRecording begin(Result<OpenRecording> in_cache, std::string_view text) {
    if (in_cache) return *std::move(in_cache);
    why_not_kept_ = in_cache.error().what();
    scratch_ = std::make_shared<const ScratchFolder>();
    return must(OpenRecording::begin(scratch_->path(), id_, text));
  }

  // The job's processes have begun a new journal since the old one was removed. A cache that is gone stays so.
  void restore_journal() {
    std::string text = files_.text();
    if (text.empty()) text = first_records_;  // A network file system forgets a removed file.
    text += read_file(files_.journal()).value_or("");
    const fs::path root = files_.root();
    files_ = begin(is_folder(root) ? OpenRecording::begin(root, id_, text) : fail("the job removed {}", root.native()),
                   text);
  }

  void append(std::string_view records) {
    const Result<> outcome = files_.append(records);
    if (!outcome && why_not_kept_.empty()) why_not_kept_ = outcome.error().what();
  }

  // A job may choose its cache for itself, and its recording belongs with its graphs.
  void keep_in_jobs_caches(const Strings& folders, const std::vector<fs::path>& logs, Recorded& recorded) const {
    const auto is_root = [&](const std::string& folder) {
      return is_recorders_cache(folder, request_.root.lexically_normal(), request_.root);
    };
    const bool has_used_root = std::ranges::any_of(folders, is_root);
    for (const std::string& folder : folders) {
      if (is_root(folder) || !is_folder(folder)) continue;
      const auto copy = OpenRecording::begin(folder, id_, files_.text() + place_record_line(folder));
      if (!copy) continue;
      std::ignore = copy->pack(logs);
      if (has_used_root) continue;
      recorded.cache = folder;
      recorded.why_not_kept.clear();
    }
  }

  const RecordRequest& request_;
  const std::string id_ = new_run_id();
  const Moment started_ = now();
  const std::string first_records_;
  std::string why_not_kept_;
  std::shared_ptr<const ScratchFolder> scratch_;
  OpenRecording files_;
  const std::optional<fs::path> users_trace_folder_;
  const fs::path trace_folder_;
  std::optional<ScratchFolder> cold_cache_;
  bool has_job_run_ = false;
};

}  // namespace

Values pinned_variables(const fs::path& cache) {
  return {{"TORCHINDUCTOR_CACHE_DIR", cache},
          {"TRITON_CACHE_DIR", cache / "triton"},
          {"TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE", "0"},
          {"TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE", "0"},
          {"TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE", "0"},
          {"TORCHINDUCTOR_BUNDLED_AUTOTUNE_REMOTE_CACHE", "0"},
          {"TORCH_DYNAMO_AUTOMATIC_DYNAMIC_REMOTE_PGO", "0"}};
}

Recorded record_launched(const RecordRequest& request, const Launcher& launch, KeyPartPool* pool) {
  Recorder recorder(request, request.guest_settings.is_null() ? environment_variable("TORCH_TRACE") : std::nullopt);
  const Hook hook = recorder.make_hook();
  Values environment = hook.environment();
  environment.merge(recorder.cache_variables());
  return recorder.finish(launch(hook.keep_in(request.command), environment), pool);
}

Recorded record_attached(const RecordRequest& request, const std::function<int(const fs::path& hook)>& attend) {
  Recorder recorder(request, std::nullopt);
  const Hook hook = recorder.make_hook();
  return recorder.finish({.exit_status = attend(hook.folder())}, nullptr);
}

Recorded record(const RecordRequest& request, const Foreground& foreground, KeyPartPool* pool) {
  std::optional<Result<JobEnding>> ending;
  const auto launch = [&](const Strings& argv, const Values& environment) {
    return must(ending.emplace(foreground.run(argv, environment)));
  };
  try {
    return record_launched(request, launch, pool);
  } catch (const std::exception& error) {
    if (!ending && request.is_cold) throw;
    if (!ending) ending = foreground.run(request.command, cache_variable(request));
    return {.ending = must(*ending), .cache = request.root, .why_not_kept = error.what()};
  }
}

}  // namespace kcache
