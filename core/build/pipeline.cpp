#include "build/pipeline.hpp"

#include "build/headers.hpp"
#include "formats/elf.hpp"
#include "formats/kernel_source.hpp"
#include "formats/key.hpp"
#include "formats/manifest.hpp"
#include "formats/python_text.hpp"
#include "sys/scratch_folder.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

Found<Recipe> recipe_for(const BuildRequest& request) {
  switch (request.backend) {
    case Backend::cuda: return cuda_recipe(request);
    case Backend::npu: return npu_recipe(request);
    case Backend::cpp: break;
  }
  return cpp_recipe(request);
}

std::string key_of(const BuildRequest& request, const Recipe& recipe) {
  Strings parts{
      "kcache 1", recipe.fingerprint, request.source_folder, request.isa,
      fmt::format("{} {} {}", std::to_underlying(request.backend), std::to_underlying(request.emit), request.is_mixed)};
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"})
    parts.push_back(environment_variable(name).value_or(""));
  // A flag such as -Iinclude means something else from another folder.
  if (!request.flags.empty()) parts.push_back(fs::current_path());
  parts.append_range(request.flags);
  return code_hash(request.source, join_words(parts));
}

class Pipeline {
 public:
  Pipeline(const fs::path& root, const BuildRequest& request, const Recipe& recipe, const Monitor& monitor)
      : root_path_(fs::absolute(root).lexically_normal()),
        request_(request),
        recipe_(recipe),
        monitor_(monitor),
        result_{.id = key_of(request, recipe)} {
    result_.output = file(fmt::format(".{}", emit_names.at(std::to_underlying(request.emit))));
  }

  BuildResult run(const BuildSettings& settings) {
    if (const Found<void> outcome = steps(settings); !outcome) result_.findings.push_back(outcome.error());
    for (Finding& finding : result_.findings) finding.entry = result_.id;
    return std::move(result_);
  }

 private:
  [[nodiscard]] fs::path file(std::string_view suffix) const {
    return root_path_ / key_folder(result_.id) / (result_.id + std::string(suffix));
  }

  bool take_hit() {
    const auto manifest = read_file(file(Manifest::suffix)).and_then(Manifest::read);
    if (!manifest || !are_unchanged(manifest->headers) || !InputFile::open(result_.output).and_then(Elf::read))
      return false;
    result_.commands = {{manifest->argv, Basis::recorded}};
    return result_.is_built = result_.is_hit = true;
  }

  // As with PyTorch's kernels, the lock's time says when the entry was last used. A read-only cache still hits.
  void mark_used() const {
    const auto locks = FolderStore::open(root_path_).and_then([](const FolderStore& root) {
      return WritableFolder::open(root, "locks");
    });
    if (locks) locks->touch(result_.id + ".lock");
  }

  Found<void> steps(const BuildSettings& settings) {
    if (take_hit()) {
      if (!settings.is_dry_run) mark_used();
      return {};
    }
    const fs::path source = file(request_.backend == Backend::cuda ? ".cu" : ".cpp");
    const Found<Strings> argv = recipe_.command(source, result_.output);
    if (!argv) return std::unexpected(argv.error());
    result_.commands = {{*argv, settings.is_dry_run ? Basis::proven : Basis::recorded}};
    if (settings.is_dry_run) return {};

    const auto root = on_disk(make_folder(root_path_), root_path_);
    if (!root) return std::unexpected(root.error());
    const auto lock = lock_entry(*root, key_lock(result_.id), settings.time_limit, monitor_);
    if (!lock) return std::unexpected(lock.error());
    mark_used();
    if (take_hit()) return {};

    const auto directory =
        on_disk(WritableFolder::open(*root, key_folder(result_.id), WritableFolder::IfMissing::create), root_path_);
    if (!directory) return std::unexpected(directory.error());
    JournalWriter journal(*root, "run");
    const Result<> written = directory->remove(result_.output.filename()).and_then([&] {
      return directory->write(source.filename(), request_.source);
    });
    const Found<void> outcome = on_disk(written, root_path_).and_then([&] {
      return compile_with_manifest(
          {.key = result_.id, .source_name = request_.source_name, .argv = *argv, .time_limit = settings.time_limit},
          *directory, journal, monitor_);
    });
    result_.compile_time = journal.cumulative_time();
    result_.is_built = outcome.has_value();
    return outcome;
  }

  fs::path root_path_;
  const BuildRequest& request_;
  const Recipe& recipe_;
  const Monitor& monitor_;
  BuildResult result_;
};

}  // namespace

Found<void> compile_with_manifest(CompileJob job, const WritableFolder& directory, JournalWriter& journal,
                                  const Monitor& monitor) {
  const ScratchFolder scratch;
  job.extra_words = {"-MD", "-MF", scratch / "headers.d"};
  const Moment start = now();
  return compile(job, directory, journal, monitor).and_then([&] {
    Strings headers = parse_dependencies(read_file(scratch / "headers.d").value_or(""));
    std::erase_if(headers, [&](const std::string& path) { return file_name(path).starts_with(job.key); });
    const Manifest manifest{job.argv, job.source_name, stamp_headers(headers, start)};
    return on_disk(directory.write(job.key + std::string(Manifest::suffix), manifest.text()), journal.root());
  });
}

BuildResult build(const fs::path& root, const BuildRequest& request, const BuildSettings& settings,
                  const Monitor& monitor) {
  const Found<Recipe> recipe = recipe_for(request);
  if (!recipe) return {.findings = {recipe.error()}};
  return Pipeline(root, request, *recipe, monitor).run(settings);
}

Result<BuildRequest> request_for_file(const fs::path& path) {
  return read_file(path).transform([&](std::string source) {
    const bool is_npu = NativeSource::read(source).role == NativeSource::Role::npu_kernel;
    return BuildRequest{.source = std::move(source),
                        .source_name = path.filename(),
                        .source_folder = fs::absolute(path).lexically_normal().parent_path(),
                        .backend = path.extension() == ".cu" ? Backend::cuda
                                   : is_npu                  ? Backend::npu
                                                             : Backend::cpp};
  });
}

}  // namespace kcache
