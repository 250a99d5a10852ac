#include "build/rebuild.hpp"

#include <algorithm>
#include <set>

#include "build/pipeline.hpp"
#include "build/policy.hpp"
#include "cache/areas.hpp"
#include "cache/triton_folder.hpp"
#include "formats/key.hpp"

namespace kcache {
namespace {

std::unexpected<Finding> cannot(std::string form) {
  return std::unexpected(Finding{.cause = "command-unknown", .form = std::move(form)});
}

// A proven command can name a PyTorch that is not here; the compiler would only say that a header is missing.
std::optional<Finding> absent_install(const Strings& argv) {
  const auto absent = std::ranges::find_if(argv, [](const std::string& word) {
    return word.starts_with("-I") && word.ends_with("/torch/include") && !is_folder(word.substr(2));
  });
  if (absent == argv.end()) return std::nullopt;
  return Finding{.cause = "install-missing",
                 .arguments = {{"folder", parent_path(std::string_view(*absent).substr(2))}}};
}

class Rebuilder {
 public:
  Rebuilder(const Snapshot& cache, CommandFinder& finder, const RebuildSettings& settings, const Monitor& monitor)
      : cache_(cache),
        finder_(finder),
        settings_(settings),
        monitor_(monitor),
        journal_(cache.root.folder(), "rebuild") {}

  Found<void> rebuild(const Entry& entry) {
    const File* source = entry.source_file();
    if (entry.kind == Kind::aoti) return cannot("ahead-of-time");
    if (!source) return cannot("no-source");
    monitor_.output(fmt::format("Compiling {}\n", entry.name));
    return entry.kind == Kind::triton ? rebuild_triton(entry, *source) : rebuild_native(entry, *source);
  }

  [[nodiscard]] Seconds compile_time() const { return journal_.cumulative_time(); }

 private:
  Found<void> rebuild_native(const Entry& entry, const File& source) {
    const std::vector<Command> commands = finder_.commands(cache_, entry);
    if (commands.empty()) return cannot("no-clue");
    const Basis basis = commands.front().basis;
    std::vector<Strings> steps;
    for (const Command& command : commands) {
      auto argv = admit(command.argv, cache_, entry);
      if (!argv) return std::unexpected(argv.error());
      if (auto finding = absent_install(*argv)) return std::unexpected(*std::move(finding));
      if (entry.kind == Kind::cpp && basis == Basis::proven && std::ranges::contains(*argv, "-c"))
        return cannot("split-source");
      steps.push_back(*std::move(argv));
    }

    const auto directory =
        on_disk(WritableFolder::open(cache_.root.folder(), parent_path(source.path)), cache_.root.path());
    if (!directory) return std::unexpected(directory.error());
    const auto lock =
        lock_entry(cache_.root.folder(), entry.area + key_lock(entry.key), settings_.time_limit, monitor_);
    if (!lock) return std::unexpected(lock.error());

    for (Strings& argv : steps) {
      // A guess may bring back an error, but what it builds must not stand under PyTorch's key.
      const CompileJob job{.key = entry.key,
                           .source_name = basis == Basis::recorded ? entry.name : "",
                           .argv = std::move(argv),
                           .time_limit = settings_.time_limit,
                           .keeps_output = basis != Basis::guessed};
      auto outcome = (basis == Basis::recorded ? compile_with_manifest(job, *directory, journal_, monitor_)
                                               : compile(job, *directory, journal_, monitor_));
      if (!outcome) return outcome;
    }
    if (basis == Basis::guessed) return cannot("only-guessed");
    for (const File& file : entry.files) {
      const Result<> removed = file.path.ends_with(".error") ? directory->remove(std::string(file.name())) : Result<>();
      if (!removed) return on_disk(removed, cache_.root.path());
    }
    return {};
  }

  // Where PyTorch will look for the kernel's builds.
  [[nodiscard]] fs::path triton_folder(const Entry& kernel, std::string_view code) const {
    const std::vector<const Entry*> builds = cache_.used(kernel, Kind::triton_build);
    const bool is_chosen = link_scope(kernel.area).empty() && !triton_cache_folder().empty();
    if (builds.empty() || is_chosen) return builds_folder(cache_.root.path(), kernel.area, device_of_kernel(code));
    return cache_.path_of(builds.front()->files.front()).parent_path().parent_path();
  }

  Found<void> rebuild_triton(const Entry& kernel, const File& module) {
    const fs::path path = cache_.path_of(module);
    const fs::path builds = triton_folder(kernel, cache_.text_of(module));
    if (const std::string inside = builds.lexically_relative(cache_.root.path()); !inside.starts_with("..")) {
      const auto checked =
          WritableFolder::open(cache_.root.folder(), inside,
                               WritableFolder::IfMissing::create);  // Triton itself would follow a link.
      if (!checked) return std::unexpected(disk_finding(checked.error(), cache_.root.path()));
    }
    const Values environment{{"TORCHINDUCTOR_CACHE_DIR", cache_.root.path() / kernel.area},
                             {"TRITON_CACHE_DIR", builds},
                             {"TRITON_ALWAYS_COMPILE", "1"}};
    const ScriptResult result =
        finder_.python().run("build_triton", {kernel.key, path}, {environment, settings_.time_limit, monitor_});

    // A Python that lacks Triton or a GPU says nothing about the kernel, and must not mark it as failed.
    const bool concerns_kernel = result.answer || (result.process.err.contains(path.native()) &&
                                                   !result.error().contains("ModuleNotFoundError"));
    if (concerns_kernel) {
      const Result<> recorded = journal_.add(kernel.key, "", {finder_.python().program(), path}, result.process);
      if (!recorded) return on_disk(recorded, cache_.root.path());
    }
    if (result.answer) return {};
    const char* cause = concerns_kernel                      ? "compile-error"
                        : result.error().contains("'torch'") ? "python-missing"
                                                             : "triton-missing";
    return std::unexpected(
        Finding{.cause = cause, .form = "error", .arguments = {{"error", result.error()}}, .log = result.process.err});
  }

  const Snapshot& cache_;
  CommandFinder& finder_;
  const RebuildSettings& settings_;
  const Monitor& monitor_;
  JournalWriter journal_;
};

bool is_compiled(const Entry& entry) {
  return is_kernel(entry.kind) && entry.source_file() && entry.variant != spare_copy_variant;
}

}  // namespace

std::vector<EntryIndex> kernels_to_rebuild(const Snapshot& cache, std::span<const EntryIndex> entries) {
  std::set<EntryIndex> kernels;
  for (const EntryIndex index : entries) {
    const Entry& entry = cache[index];
    if (is_kernel(entry.kind) || entry.kind == Kind::aoti || entry.kind == Kind::probe) {
      kernels.insert(index);
      continue;
    }
    for (const EntryIndex other :
         entry.kind == Kind::triton_build ? entry.used_by : cache.reached_from(std::array{index})) {
      if (is_compiled(cache[other])) kernels.insert(other);
    }
  }
  return {kernels.begin(), kernels.end()};
}

std::vector<EntryIndex> kernels_to_rebuild(const Snapshot& cache, Which which) {
  std::vector<EntryIndex> kernels;
  for (const Entry& entry : cache.entries) {
    const bool is_missing = entry.state != State::ok && entry.state != State::building;
    if (is_compiled(entry) && (which == Which::all || is_missing)) kernels.push_back(cache.index_of(entry));
  }
  return kernels;
}

RebuildResult rebuild(const Snapshot& cache, std::span<const EntryIndex> kernels, CommandFinder& finder,
                      const RebuildSettings& settings, const Monitor& monitor) {
  Rebuilder rebuilder(cache, finder, settings, monitor);
  std::vector<std::optional<Found<void>>> outcomes(kernels.size());
  monitor.progress(0, kernels.size());
  parallel_for(kernels.size(), settings.jobs, monitor, [&](size_t i) {
    Found<void> outcome = rebuilder.rebuild(cache[kernels[i]]);
    if (outcome || !monitor.stop.stop_requested()) outcomes[i] = std::move(outcome);
  });

  RebuildResult result{.compile_time = rebuilder.compile_time()};
  for (const auto [index, outcome] : std::views::zip(kernels, outcomes)) {
    (!outcome ? result.cancelled : *outcome ? result.built : result.failed).push_back(index);
    if (!outcome || *outcome) continue;
    Finding& finding = result.findings.emplace_back(outcome->error());
    finding.entry = cache[index].id;
    if (const File* source = cache[index].source_file(); source && finding.file.empty()) finding.file = source->path;
  }
  return result;
}

}  // namespace kcache
