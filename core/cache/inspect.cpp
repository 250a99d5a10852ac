#include "cache/inspect.hpp"

#include <algorithm>
#include <cerrno>

#include "cache/recorded.hpp"
#include "formats/diagnostics.hpp"
#include "formats/elf.hpp"
#include "formats/graph.hpp"
#include "formats/kernel_source.hpp"
#include "formats/key.hpp"
#include "formats/stored_error.hpp"
#include "formats/triton_build.hpp"
#include "formats/tuning.hpp"
#include "formats/wrapper.hpp"
#include "sys/json.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

class Inspector {
 public:
  Inspector(const Store& root, Draft& draft) : root_(root), draft_(draft), entry_(draft.entry) {}

  void run() {
    switch (entry_.kind) {
      case Kind::serving: return read_serving();
      case Kind::autograd: return read_autograd();
      case Kind::graph: return read_graph();
      case Kind::aoti: return read_ahead_of_time_build();
      case Kind::autotune: return entry_.file_ending(".best_config") ? read_best_config() : read_timing_table();
      case Kind::triton_build: return read_triton_build();
      case Kind::journal: return read_journal();
      case Kind::scratch:
      case Kind::other: entry_.name = entry_.files.front().name(); return;
      default: break;
    }
    if (const File* module = entry_.file_ending(".py")) return read_python(*module);
    if (const File* header = entry_.file_ending(".h")) return read_header(*header);
    if (entry_.kind == Kind::triton) entry_.name = entry_.file_ending(".kernel_perf") ? "kernel timing" : "GPU binary";
    if (entry_.kind == Kind::header) entry_.name = "precompiled header";
    if (is_native(entry_.kind)) read_native();
  }

 private:
  void damage(const File& file, std::string_view reason) {
    entry_.state = State::broken;
    entry_.findings.push_back(damage_finding(file, reason));
  }

  // An error with an errno is the machine's, and no damage; a file that is gone was just removed.
  void note_failure(const File& file, const Error& error) {
    if (error.code() == 0) return damage(file, error.what());
    if (error.code() == ENOENT) return;
    entry_.is_unreadable = true;
    const bool is_private_recording = entry_.kind == Kind::journal && error.code() == EACCES;
    if (!is_private_recording) entry_.findings.push_back(unreadable_finding(file, error));
  }

  template <class T>
  std::optional<T> checked(const File& file, Result<T> result) {
    if (result) return *std::move(result);
    note_failure(file, result.error());
    return std::nullopt;
  }

  void check_library(const File& file) {
    const auto check_tables = [](InputFile input) { return check_binary(std::move(input), BinaryCheck::tables); };
    if (const Result<> sound = root_.open_file(file.path).and_then(check_tables); !sound)
      note_failure(file, sound.error());
  }

  template <class Format>
  std::optional<Format> open_as(const File& file) {
    return checked(file, root_.open_file(file.path).and_then(Format::read));
  }

  template <class Format>
  std::optional<Format> parse_as(const File& file) {
    return checked(file, root_.read(file.path).and_then(Format::read));
  }

  std::optional<std::string> source_text(const File& file) {
    auto text = checked(file, root_.read(file.path));
    if (text && text->empty()) damage(file, "it is empty");
    return text;
  }

  void add_time(std::optional<Seconds> time) {
    if (time) entry_.compile_time = entry_.compile_time.value_or(Seconds(0)) + *time;
  }

  void use_binaries(const Strings& paths) {
    for (const std::string& path : paths) draft_.used_keys.emplace_back(file_name(path).substr(0, key_length));
    entry_.loads_binaries |= !paths.empty();
  }

  void read_serving() {
    std::set<std::string_view> ranks;
    bool is_sglangs = false;
    for (const File& file : entry_.files) {
      ranks.insert(split(std::string_view(file.path).substr(entry_.area.size()), '/').front());
      is_sglangs |= file.name().starts_with("sglang") || file.name().starts_with("computation_graph_");
    }
    entry_.name =
        is_sglangs ? "SGLang cache" : (entry_.file_ending("/model") ? "vLLM ahead-of-time cache" : "vLLM cache");
    entry_.variant = fmt::format("{:.10}, {}", entry_.key, format_count(ranks.size(), "rank"));
  }

  void read_autograd() {
    entry_.name = "autograd record";
    for (const File& file : entry_.files) {
      if (const auto record = open_as<AutogradFile>(file)) {
        draft_.used_keys.append_range(record->keys);
        use_binaries(record->loaded_binaries);
        add_time(record->compile_time);
      }
    }
  }

  void read_graph() {
    entry_.name = "graph";
    for (const File& file : entry_.files) {
      if (const auto graph = open_as<GraphFile>(file)) {
        draft_.used_keys.push_back(graph->wrapper_key());
        draft_.used_keys.append_range(graph->bundled_builds());
        use_binaries(graph->loaded_binaries());
        if (!draft_.origin) draft_.origin = graph->origin();
        draft_.weight_inputs = graph->weight_inputs();
        if (graph->is_backward()) draft_.phase = "backward";
        if (!root_.is_folder()) draft_.inputs = read_wrapper(graph->wrapper_source()).value_or(Wrapper()).inputs;
        if (!graph->guards().empty()) entry_.variant = "dynamic";
        add_time(graph->compile_time());
      }
    }
  }

  void read_python(const File& file) {
    entry_.kind = Kind::triton;
    entry_.name = "Python module";
    const auto code = source_text(file);
    entry_.hides_kernels = !code || code->empty();
    if (!code || code->empty()) return;

    if (is_wrapper(*code)) {
      entry_.kind = Kind::wrapper;
      entry_.name = "wrapper";
      draft_.used_keys = mentioned_keys(*code);
      if (auto wrapper = checked(file, read_wrapper(*code))) take_clues(*std::move(wrapper));
      entry_.hides_kernels = entry_.state == State::broken;
    } else if (auto module = TritonModule::read(*code)) {
      entry_.name = module->is_benchmark ? "benchmark of a fusion" : module->name;
      entry_.variant = module->tile.empty() ? replace_all(module->heuristic, "_", " ") : module->tile;
      entry_.state = State::unbuilt;  // Until a build is linked to it.
      draft_.digest = module->function_digest;
      draft_.is_tunable = module->heuristic != "template";
    } else if (!key_matches_text(entry_.key, *code)) {
      damage(file, "it ends before any kernel or `call` function");
      entry_.hides_kernels = true;
    }
  }

  void take_clues(Wrapper wrapper) {
    draft_.phase = std::move(wrapper.phase);
    draft_.inputs = std::move(wrapper.inputs);
    for (KernelDefinition& kernel : wrapper.kernels) {
      KernelClue& clue = draft_.kernels.emplace_back(std::move(kernel.name));
      if (kernel.is_triton)
        clue.key = code_hash(trim(kernel.source));
      else if (!kernel.stated_key.empty())
        clue.key = kernel.stated_key;
      else
        clue.digest = kernel_body_digest(kernel.source);
    }
  }

  void read_header(const File& file) {
    entry_.kind = Kind::header;
    entry_.name = "prefix header";
    if (!is_precompiled_header(entry_)) {
      source_text(file);
      return;
    }
    // Each kernel includes the same header itself, so no content of this file is damage.
    const std::string code = checked(file, root_.read(file.path)).value_or("");
    entry_.name = fmt::format("precompiled {}", text_between(code, "inductor/", ">"));
  }

  void read_native() {
    const File* source = entry_.source_file();
    if (source) entry_.kind = source->path.ends_with(".cu") ? Kind::cuda : Kind::cpp;
    entry_.name = entry_.kind == Kind::cuda ? "CUDA kernel" : "C++ kernel";
    if (const auto code = source ? source_text(*source) : std::nullopt) take_clues(*code);

    const File* output = entry_.output_file();
    if (output) check_library(*output);
    if (entry_.state == State::broken) return;
    if (const File* error = entry_.file_ending(".error")) return read_stored_error(*error);
    if (output) return;
    entry_.state = draft_.has_build_folder ? State::failed : State::unbuilt;
    if (draft_.has_build_folder) {
      entry_.findings.push_back(
          {.cause = "compile-interrupted", .form = "no-error-kept", .file = source ? source->path : ""});
    }
  }

  void take_clues(std::string_view code) {
    const NativeSource source = NativeSource::read(code);
    if (source.role == NativeSource::Role::isa_probe) {
      entry_.kind = Kind::probe;
      entry_.name = "ISA check";
      entry_.variant = replace_all(text_between(source.name, "__", "_chk"), "_", " ");
      return;
    }
    if (source.role == NativeSource::Role::npu_kernel) entry_.kind = Kind::npu;
    if (!source.name.empty() && source.name != "kernel") entry_.name = source.name;
    entry_.variant = source.operation;
    draft_.digest = kernel_body_digest(code);
    draft_.used_headers = mentioned_keys(code);
    if (entry_.kind == Kind::cpp && !source.has_bindings) entry_.alias = code_hash(code);
  }

  void read_stored_error(const File& file) {
    const auto stored = parse_as<StoredError>(file);
    if (!stored) return;
    entry_.state = State::failed;
    Finding& finding = entry_.findings.emplace_back(compile_finding(stored->output, "the compiler failed"));
    finding.file = file.path;
    finding.remarks = {"error-is-stored"};
  }

  void read_journal() {
    const File* file = entry_.file_ending(".jsonl");
    Journal journal = Journal::read(file ? checked(*file, root_.read(file->path)).value_or("") : "");
    entry_.name = trim("kcache " + journal.action);
    entry_.variant = format_count(journal.compiles.size(), "compile");
    if (journal.unread_records > 0)
      entry_.variant += fmt::format(", {} unread", format_count(journal.unread_records, "record"));
    for (const CompileRecord& record : journal.compiles)
      entry_.compile_time = std::max(entry_.compile_time.value_or(Seconds(0)), record.cumulative_time);
    if (journal.action == "record") {
      entry_.variant = join_words(journal.command);
      entry_.compile_time = journal.end.and_then([](const Journal::End& end) { return end.compile_time; });
    }
    draft_.compiles = last_compile_of_each_key(std::move(journal.compiles));
    draft_.keys_of_run = std::move(journal.used_keys);
  }

  void read_ahead_of_time_build() {
    entry_.name = "AOTInductor build";
    for (const File& file : entry_.files) {
      if (file.path.ends_with(".so")) check_library(file);
      if (file.path.ends_with(".cpp")) draft_.used_headers.append_range(mentioned_keys(source_text(file).value_or("")));
      if (file.path.ends_with("_metadata.json")) {
        if (const auto metadata = checked(file, root_.read(file.path).and_then(parse_json)))
          entry_.variant = text_member(*metadata, "AOTI_DEVICE_KEY");
      }
    }
    if (entry_.state == State::ok && !entry_.file_ending(".so")) entry_.state = State::unbuilt;
  }

  void read_best_config() {
    entry_.name = "tuning result";
    const File& file = entry_.files.front();
    if (file.status.bytes == 0) return;  // PyTorch takes an empty one for none.
    if (const auto config = parse_as<BestConfig>(file)) {
      draft_.used_keys = {config->build};
      add_time(config->tuning_time);
    }
  }

  void read_timing_table() {
    entry_.name = "timing table";
    if (auto table = parse_as<TimingTable>(entry_.files.front())) {
      if (!table->operations.empty()) entry_.name += ": " + join(table->operations, ", ");
      entry_.variant = std::move(table->device);
      draft_.used_keys = std::move(table->candidate_keys);
    }
  }

  void read_triton_build() {
    const File* group = nullptr;
    bool has_binary = false;
    for (const File& file : entry_.files) {
      const TritonFile role = triton_file_role(file.name());
      if (role == TritonFile::foreign) continue;
      entry_.name = triton_file_stem(file.name());
      if (role == TritonFile::group) group = &file;
      if (role == TritonFile::first_ir) read_first_ir(file);
      if (role == TritonFile::timings) entry_.variant = timings_variant;
      if (role == TritonFile::launcher) entry_.variant = host_module_variant;
      has_binary |= role == TritonFile::binary || role == TritonFile::launcher;
      if (file.status.bytes == 0 && role != TritonFile::first_ir && role != TritonFile::later_ir)
        damage(file, "it is empty");
    }
    if (group && !has_binary) {
      entry_.state = State::broken;
      entry_.findings.push_back({.cause = "cache-entry-missing", .form = "gpu-binary", .file = group->path});
    } else if (!has_binary && entry_.variant.empty() && entry_.state == State::ok) {
      entry_.state = State::unbuilt;
    }
  }

  void read_first_ir(const File& file) {
    const auto read_head = [](const InputFile& input) { return input.read_part(0, 1024); };
    const auto head = checked(file, root_.open_file(file.path).and_then(read_head));
    auto location = head ? triton_source_location(*head) : std::nullopt;
    if (!location) return;
    if (const std::string_view key = file_name(location->file).substr(0, key_length); is_key(key)) {
      draft_.built_from = key;
    } else {
      location->function = entry_.name;
      draft_.origin = std::move(location);
    }
  }

  const Store& root_;
  Draft& draft_;
  Entry& entry_;
};

}  // namespace

void inspect(const Store& root, Draft& draft) {
  Inspector(root, draft).run();
  draft.entry.is_read = true;
}

Finding damage_finding(const File& file, std::string_view reason) {
  const std::string_view name = file.name();
  const std::string_view ending = name.substr(std::min(name.find('.'), name.size()));
  return {.cause = "cache-corrupt",
          .form = "file",
          .arguments = {{"ending", ending}, {"reason", reason}},
          .file = file.path};
}

Finding unreadable_finding(const File& file, const Error& error) {
  return {.cause = "cache-not-readable", .arguments = {{"error", error.what()}}, .file = file.path};
}

}  // namespace kcache
