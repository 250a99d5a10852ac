// xx/KEY.*: wrappers, kernels, headers and ISA checks. Only the content tells which of them an entry is.

#include "cache/entry_reader.hpp"
#include "formats/diagnostics.hpp"
#include "formats/kernel_source.hpp"
#include "formats/key.hpp"
#include "formats/stored_error.hpp"
#include "formats/wrapper.hpp"

namespace kcache {
namespace {

void take_clues(EntryReader& reader, Wrapper wrapper) {
  Draft& draft = reader.draft;
  draft.phase = std::move(wrapper.phase);
  draft.inputs = std::move(wrapper.inputs);
  for (KernelDefinition& kernel : wrapper.kernels) {
    KernelClue& clue = draft.kernels.emplace_back(std::move(kernel.name));
    if (kernel.is_triton)
      clue.key = code_hash(trim(kernel.source));
    else if (!kernel.stated_key.empty())
      clue.key = kernel.stated_key;
    else
      clue.digest = kernel_body_digest(kernel.source);
  }
}

void read_python(EntryReader& reader, const File& file) {
  Entry& entry = reader.entry;
  Draft& draft = reader.draft;
  entry.kind = Kind::triton;
  entry.name = "Python module";
  const auto code = reader.source_text(file);
  entry.hides_kernels = !code || code->empty();
  if (!code || code->empty()) return;

  if (is_wrapper(*code)) {
    entry.kind = Kind::wrapper;
    entry.name = "wrapper";
    draft.used_keys = mentioned_keys(*code);
    if (auto wrapper = reader.checked(file, read_wrapper(*code))) take_clues(reader, *std::move(wrapper));
    entry.hides_kernels = entry.state == State::broken;
  } else if (auto module = TritonModule::read(*code)) {
    entry.name = module->is_benchmark ? "benchmark of a fusion" : module->name;
    entry.variant = module->tile.empty() ? replace_all(module->heuristic, "_", " ") : module->tile;
    entry.state = State::unbuilt;  // Until a build is linked to it.
    draft.digest = module->function_digest;
    draft.is_tunable = module->heuristic != "template";
  } else if (!key_matches_text(entry.key, *code)) {
    reader.damage(file, "it ends before any kernel or `call` function");
    entry.hides_kernels = true;
  }
}

void read_header(EntryReader& reader, const File& file) {
  Entry& entry = reader.entry;
  entry.kind = Kind::header;
  entry.name = "prefix header";
  if (!is_precompiled_header(entry)) {
    reader.source_text(file);
    return;
  }
  // Each kernel includes the same header itself, so no content of this file is damage.
  const std::string code = reader.checked(file, reader.store.read(file.path)).value_or("");
  entry.name = fmt::format("precompiled {}", text_between(code, "inductor/", ">"));
}

void take_clues(EntryReader& reader, std::string_view code) {
  Entry& entry = reader.entry;
  const NativeSource source = NativeSource::read(code);
  if (source.role == NativeSource::Role::isa_probe) {
    entry.kind = Kind::probe;
    entry.name = "ISA check";
    entry.variant = replace_all(text_between(source.name, "__", "_chk"), "_", " ");
    return;
  }
  if (source.role == NativeSource::Role::npu_kernel) entry.kind = Kind::npu;
  if (!source.name.empty() && source.name != "kernel") entry.name = source.name;
  entry.variant = source.operation;
  reader.draft.digest = kernel_body_digest(code);
  reader.draft.used_headers = mentioned_keys(code);
  if (entry.kind == Kind::cpp && !source.has_bindings) entry.alias = code_hash(code);
}

void read_stored_error(EntryReader& reader, const File& file) {
  const auto stored = reader.parse_as<StoredError>(file);
  if (!stored) return;
  reader.entry.state = State::failed;
  Finding& finding = reader.entry.findings.emplace_back(compile_finding(stored->output, "the compiler failed"));
  finding.file = file.path;
  finding.remarks = {"error-is-stored"};
}

void read_native(EntryReader& reader) {
  Entry& entry = reader.entry;
  const File* source = entry.source_file();
  if (source) entry.kind = source->path.ends_with(".cu") ? Kind::cuda : Kind::cpp;
  entry.name = entry.kind == Kind::cuda ? "CUDA kernel" : "C++ kernel";
  if (const auto code = source ? reader.source_text(*source) : std::nullopt) take_clues(reader, *code);

  const File* output = entry.output_file();
  if (output) reader.check_library(*output);
  if (entry.state == State::broken) return;
  if (const File* error = entry.file_ending(".error")) return read_stored_error(reader, *error);
  if (output) return;
  entry.state = reader.draft.has_build_folder ? State::failed : State::unbuilt;
  if (reader.draft.has_build_folder) {
    entry.findings.push_back(
        {.cause = "compile-interrupted", .form = "no-error-kept", .file = source ? source->path : ""});
  }
}

void read_code(EntryReader& reader) {
  Entry& entry = reader.entry;
  if (const File* module = entry.file_ending(".py")) return read_python(reader, *module);
  if (const File* header = entry.file_ending(".h")) return read_header(reader, *header);
  if (entry.kind == Kind::triton) entry.name = entry.file_ending(".kernel_perf") ? "kernel timing" : "GPU binary";
  if (entry.kind == Kind::header) entry.name = "precompiled header";
  if (is_native(entry.kind)) read_native(reader);
}

}  // namespace

const KindReader code_reader{.read = read_code};

}  // namespace kcache
