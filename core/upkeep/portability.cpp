#include "upkeep/portability.hpp"

#include <unistd.h>

#include <algorithm>

#include "build/command_finder.hpp"
#include "formats/elf.hpp"
#include "formats/graph.hpp"
#include "formats/serving.hpp"
#include "formats/triton_build.hpp"
#include "host/machine_code.hpp"
#include "sys/scratch_folder.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

// "cpython-313", of "cuda_utils.cpython-313-x86_64-linux-gnu.so".
std::string python_tag(std::string_view name) {
  return fmt::format("cpython-{}", leading_identifier(text_after(name, ".cpython-")));
}

class Portability {
 public:
  Portability(const Snapshot& cache, const Host& host, const Monitor& monitor)
      : cache_(cache), host_(host), monitor_(monitor), install_(host.python.install()) {}

  std::vector<Finding> run(std::span<const Finding> damage) {
    std::set<std::string_view> damaged;
    for (const Finding& finding : damage) damaged.insert(finding.entry);
    for (const Entry& entry : cache_.entries) {
      monitor_.throw_if_stopped();
      if (entry.state == State::ok && !damaged.contains(entry.id)) check_entry(entry);
    }
    check_machine();
    if (install_ && !install_->torch_version.empty())
      check_in_python();
    else if (!libraries_.empty() || !graphs_.empty())
      findings_.push_back(
          {.cause = "python-missing", .form = "for-load-test", .arguments = {{"program", host_.python.program()}}});

    for (Group& group : groups_) {
      group.finding.arguments["entries"] = group.entries.size();
      findings_.push_back(std::move(group.finding));
    }
    return std::move(findings_);
  }

 private:
  struct Group {
    Finding finding;  // Of the first entry.
    std::set<const Entry*> entries;
  };

  // A cache from another machine has the same fault in thousands of entries.
  void report(const Entry& entry, const File& file, Finding fault) {
    auto group = std::ranges::find_if(groups_, [&](const Group& known) {
      const Finding& first = known.finding;
      return first.cause == fault.cause && first.form == fault.form && first.arguments == fault.arguments;
    });
    if (group == groups_.end()) {
      fault.entry = entry.id;
      fault.file = file.path;
      group = groups_.insert(group, {.finding = std::move(fault)});
    }
    group->entries.insert(&entry);
  }

  void check_entry(const Entry& entry) {
    if (entry.kind == Kind::graph) graphs_.push_back(&entry);
    if (entry.kind == Kind::serving) check_index(entry);
    // An ISA check is meant to hold instructions that a CPU may lack.
    if (!has_machine_code(entry.kind)) return;
    bool may_load = true;
    for (const File& file : entry.files) {
      if (file.path.ends_with(".cubin")) may_load &= check_gpu_code(entry, file);
      if (file.path.ends_with(".so")) may_load &= check_cpu_code(entry, file) && check_python_tag(entry, file);
    }
    const File* library = entry.file_ending(".so");
    if (!library || !may_load || entry.kind == Kind::triton_build) return;
    if (entry.kind == Kind::cuda && host_.gpus.empty())
      report(entry, *library, {.cause = "gpu-mismatch", .form = "no-gpu"});
    else
      libraries_.emplace_back(&entry, library);
  }

  void check_index(const Entry& serving) {
    for (const File& file : serving.files) {
      if (!file.path.ends_with("_compile_cache.py")) continue;
      const Strings paths = indexed_artifacts(cache_.text_of(file));
      const auto absent =
          std::ranges::find_if(paths, [](const std::string& path) { return !is_file(path) && !is_folder(path); });
      if (absent != paths.end())
        return report(
            serving, file,
            {.cause = "serving-cache-moved", .arguments = {{"folder", absent->substr(0, absent->rfind("/rank_"))}}});
    }
  }

  bool check_gpu_code(const Entry& entry, const File& file) {
    const auto built_for =
        cache_.root.open_file(file.path).and_then(Elf::read).transform(&Elf::gpu_architecture).value_or(std::nullopt);
    if (!built_for || std::ranges::contains(host_.gpus, *built_for, &Gpu::architecture)) return true;
    const std::string here = host_.gpus.empty() ? "no GPU" : fmt::format("sm_{}", host_.gpus.front().architecture);
    report(entry, file,
           {.cause = entry.kind == Kind::aoti ? "aoti-arch-mismatch" : "gpu-mismatch",
            .form = "other-gpu",
            .arguments = {{"built_for", *built_for}, {"gpu", here}}});
    return false;
  }

  bool check_cpu_code(const Entry& entry, const File& file) {
    const auto fit_here = [&](InputFile library) { return fit_of_library(std::move(library), host_.cpu); };
    const Result<CodeFit> fit = cache_.root.open_file(file.path).and_then(fit_here);
    if (!fit) return false;
    if (fit->is_for_other_system) report(entry, file, {.cause = "cpu-isa-mismatch", .form = "other-system"});
    if (!fit->lacking.empty())
      report(entry, file,
             {.cause = "cpu-isa-mismatch", .form = "lacking", .arguments = {{"extensions", fit->lacking}}});
    return !fit->is_for_other_system && fit->lacking.empty();
  }

  bool check_python_tag(const Entry& entry, const File& file) {
    if (!install_ || !file.name().contains(".cpython-") || file.path.ends_with(install_->extension_suffix)) return true;
    report(entry, file,
           {.cause = "other-install",
            .form = "python",
            .arguments = {{"tag", python_tag(file.name())}, {"python_version", install_->version}}});
    return false;
  }

  // Even a warm run asks the compiler for its version, and takes a lock for each C++ kernel.
  void check_machine() {
    if (!std::ranges::contains(cache_.entries, Kind::cpp, &Entry::kind)) return;
    const auto compiler = find_cxx();
    if (!compiler) findings_.emplace_back(compiler.error()).remarks = {"compiler-needed-for-hits"};

    const auto is_read_only = [](const fs::path& path) { return access(path.c_str(), W_OK) != 0 && errno != ENOENT; };
    const auto has_read_only_lock = [&](const Entry& entry) {
      return entry.kind == Kind::cpp && entry.lock_file() && is_read_only(cache_.path_of(*entry.lock_file()));
    };
    if (is_read_only(cache_.root.path() / "locks") || std::ranges::any_of(cache_.entries, has_read_only_lock)) {
      findings_.push_back({.cause = "cache-not-writable", .form = "locks", .file = "locks"});
    }
  }

  // PyTorch unpacks the package, and for all its models at once loads the library and makes the constants.
  void load_package() {
    if (libraries_.empty() || !groups_.empty()) return;
    const auto [model, library] = libraries_.front();
    const ScriptResult result =
        host_.python.run("load_package", {cache_.root.path(), model->key},
                         {.time_limit = std::chrono::hours(1), .monitor = {.stop = monitor_.stop}});
    monitor_.throw_if_stopped();
    if (!result.answer)
      findings_.push_back({.cause = "load-failed",
                           .form = "package",
                           .arguments = {{"error", result.error()}},
                           .entry = libraries_.size() == 1 ? model->id : "",
                           .log = result.process.err});
  }

  void check_in_python() {
    if (cache_.root.sort() == Store::Sort::package) return load_package();
    const ScratchFolder scratch;
    Strings paths;
    for (const File* library : libraries_ | std::views::values) paths.push_back(cache_.path_of(*library));
    must(write_file(scratch / "libraries.json", dump_json(paths)));
    const ScriptResult result =
        host_.python.run("load_test", {scratch / "libraries.json"},
                         {.time_limit = std::chrono::hours(1), .monitor = {.stop = monitor_.stop}});
    monitor_.throw_if_stopped();
    if (!result.answer)
      return findings_.push_back({.cause = "check-failed",
                                  .form = "load-test",
                                  .arguments = {{"error", result.error()}},
                                  .log = result.process.err});

    CommandFinder finder(host_.python);
    for (const auto& [library, path, error] :
         std::views::zip(libraries_, paths, texts_of(member(*result.answer, "errors")))) {
      if (!error.empty())
        report(*library.first, *library.second,
               {.cause = "load-failed",
                .form = "here",
                .arguments = {{"error", replace_all(error, path, "the library")}},
                .log = "ImportError: " + error});
      else
        check_install(*library.first, *library.second, finder);
    }
    for (const Entry* graph : graphs_) check_graph(*graph, text_member(*result.answer, "pytorch_hash"));
  }

  // The install's paths are in a C++ kernel's key.
  void check_install(const Entry& kernel, const File& library, CommandFinder& finder) {
    if (kernel.kind != Kind::cpp) return;
    const std::string own = "-I" + install_->package("torch") + "/include";
    for (const Command& command : finder.commands(cache_, kernel)) {
      const auto other = std::ranges::find_if(
          command.argv, [](const std::string& word) { return word.ends_with("-packages/torch/include"); });
      if (command.basis != Basis::proven || other == command.argv.end() || *other == own) continue;
      report(kernel, library,
             {.cause = "other-install",
              .form = "elsewhere",
              .arguments = {{"folder", parent_path(std::string_view(*other).substr(2))}}});
    }
  }

  void check_graph(const Entry& graph, const std::string& pytorch_hash) {
    const auto file = cache_.read_graph(graph.files.front());
    const std::string stored_hash = file ? file->key_component("torch_version").hash : "";
    if (stored_hash.empty() || pytorch_hash.empty() || stored_hash == pytorch_hash) return;
    const std::string version = file->pytorch_version();
    report(graph, graph.files.front(),
           {.cause = "other-install",
            .form = "other-build",
            .arguments = {{"made_by", version}, {"pytorch_version", install_->torch_version}}});
  }

  const Snapshot& cache_;
  const Host& host_;
  const Monitor& monitor_;
  Found<PythonInstall> install_;
  std::vector<const Entry*> graphs_;
  std::vector<std::pair<const Entry*, const File*>> libraries_;
  std::vector<Group> groups_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> verify_here(const Snapshot& cache, const Host& host, std::span<const Finding> damage,
                                 const Monitor& monitor) {
  return Portability(cache, host, monitor).run(damage);
}

}  // namespace kcache
