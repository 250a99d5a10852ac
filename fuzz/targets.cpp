// One libFuzzer program for all parsers. $KCACHE_FUZZ_TARGET chooses one, and fuzz/run has the seeds of each.
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "cache/inspect.hpp"
#include "diagnose/explain.hpp"
#include "diagnose/gate.hpp"
#include "diagnose/text_difference.hpp"
#include "findings/wording.hpp"
#include "formats/diagnostics.hpp"
#include "formats/elf.hpp"
#include "formats/graph.hpp"
#include "formats/guard.hpp"
#include "formats/guard_list.hpp"
#include "formats/journal.hpp"
#include "formats/kernel_source.hpp"
#include "formats/log_files.hpp"
#include "formats/manifest.hpp"
#include "formats/mega_cache.hpp"
#include "formats/post_grad.hpp"
#include "formats/profile.hpp"
#include "formats/python_text.hpp"
#include "formats/secret_files.hpp"
#include "formats/secrets.hpp"
#include "formats/serving.hpp"
#include "formats/shell_text.hpp"
#include "formats/stored_commands.hpp"
#include "formats/trace.hpp"
#include "formats/trace_documents.hpp"
#include "formats/traceback.hpp"
#include "formats/triton_build.hpp"
#include "formats/triton_ir.hpp"
#include "formats/tuning.hpp"
#include "formats/wrapper.hpp"
#include "formats/x86.hpp"
#include "mapping/linked_text.hpp"
#include "sys/environment.hpp"
#include "sys/passwords.hpp"
#include "sys/unicode.hpp"

namespace {

using namespace kcache;

void use(const auto&... /*results*/) {}

void require(bool holds) {
  if (!holds) std::abort();
}

// For a reader that takes a path.
class MemoryFile {
 public:
  explicit MemoryFile(const std::string& bytes) {
    require(std::cmp_equal(write(file_.get(), bytes.data(), bytes.size()), bytes.size()));
  }
  [[nodiscard]] fs::path path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  Fd file_{memfd_create("input", 0)};
};

// Every file of it has the same content.
class UniformStore : public Store {
 public:
  explicit UniformStore(std::string bytes) : Store(Sort::packed_folder, "/fuzz"), bytes_(std::move(bytes)) {}
  [[nodiscard]] Result<InputFile> open_file(const std::string& /*path*/) const override {
    return InputFile::holding(bytes_);
  }
  void walk(const Monitor& /*monitor*/, const std::function<void(Listing)>& /*visit*/) const override {}

 private:
  std::string bytes_;
};

void fuzz_blanking(const std::string& bytes) {
  const Result<BlankedFile> blanked = blank_file(InputFile::holding(bytes));
  require(!blanked || blanked->content.size() == bytes.size());
}

void fuzz_pickle(const std::string& bytes) {
  fuzz_blanking(bytes);
  use(AutogradFile::read(InputFile::holding(bytes)));
  const auto graph = GraphFile::read(InputFile::holding(bytes));
  if (!graph) return;
  use(graph->compile_time(), graph->is_backward(), graph->linemap(), graph->weight_inputs(), graph->origin(),
      graph->kernel_stacks(), graph->key_component("gm"), graph->pytorch_version());
  for (const std::string& build : graph->bundled_builds() | std::views::take(4)) use(graph->bundled_files(build));
}

// Python's literals, and the generated code and stacks that hold them.
void fuzz_python(const std::string& code) {
  if (const auto wrapper = read_wrapper(code)) use(outline_wrapper(code, *wrapper));
  use(is_wrapper(code), mentioned_keys(code), TritonModule::read(code), template_key_extra(code),
      template_parameters(code), NativeSource::read(code), kernel_body_digest(code), bracketed_items(code),
      tensor_fields(code), describe_inputs(code), python_strip(code), enclosing_class(code, 14, "forward"),
      parse_stack(code), trailer_commands(code), triton_origin_lines(code), triton_source_location(code),
      indexed_artifacts(code));
  const PostGradGraph graph(code);
  if (!graph.lines().empty()) use(graph.guess_lines("cpp_fused_add_mul_0", graph.lines().front()));
}

void fuzz_elf(const std::string& bytes) {
  if (const auto elf = Elf::read(InputFile::holding(bytes)))
    use(elf->gpu_architecture(), elf->gpu_registers(), x86_extensions(elf->section(".text")));
}

void fuzz_trace(const std::string& text) {
  const MemoryFile file(text);
  use(read_documents(file.path(), {{"0/0"}, {"0/1"}, {"1/0"}, {"aot"}}));
  KeyPartPool pool;
  for (const TracedCompile& compile : Trace::read(file.path(), &pool).value_or(Trace()).compiles) {
    require(compile.start <= compile.end);
    for (const std::string& guard : compile.failed_guards) use(source_in_user_code(FailedGuard::parse(guard).source));
  }
}

// The checksum is made to fit, or no input would get past it.
void fuzz_mega_cache(const std::string& input) {
  std::string bytes = input;
  bytes.resize(std::max<size_t>(bytes.size(), 4));
  const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()) + 4, bytes.size() - 4);
  for (size_t i = 0; i < 4; ++i) bytes[i] = static_cast<char>(sum >> (24 - 8 * i));
  fuzz_blanking(bytes);
  for (const Artifact& artifact : MegaCache::read(InputFile::holding(bytes)).value_or(MegaCache()).artifacts)
    require(artifact.open().and_then(&InputFile::read_all).has_value());
}

void fuzz_log(const std::string& text) {
  for (const Finding& finding : find_causes(text)) use(message_of(finding), remedy_of(finding));
  use(root_exception(text), compile_finding(text, "failed"));
  require(!shorten(printable(text), 80).contains('\x1b'));
}

// What is packed, in UTF-16 or in JSON.
void fuzz_log_file(const std::string& bytes) {
  const MemoryFile file(bytes);
  const auto take_line = [](std::string_view line) { require(line.size() <= max_line_bytes && !line.contains('\n')); };
  use(read_logs_at(file.path(), take_line, [](const std::string&) {}));
}

// The long texts of a trace, each as if it were any of them.
void fuzz_documents(const std::string& text) {
  const FailedGuard failed = FailedGuard::parse(text.substr(0, text.find('\n')));
  for (const ListedGuard& guard : list_guards(text)) use(guard.checks_same_as(failed), readable_guard(guard.text));
  use(GuardDump::read(text), find_repeated_blocks(text), DynamoGraph::read(text), GraphBreak::read(text),
      without_passwords(text), simple_commands(text));
  require(without_environment_values(text).size() == text.size());
  require(TextDifference(text, text).changes.empty());
  const LinkedText graph = link_graph("", text);
  use(graph.lines_from(graph.origins_of(2)));
  const Snapshot no_cache{std::make_shared<UniformStore>("")};
  use(link_code(no_cache, nullptr, graph, text), read_baseline(MemoryFile(text).path()));
}

void fuzz_profile(const std::string& bytes) try {
  Profile().read(MemoryFile(bytes).path(), {});
} catch (const Error& error) {
  use(error);
}

void fuzz_other_caches(const std::string& bytes) {
  const UniformStore store(bytes);
  for (const KindTraits& row : kind_table) {
    if (!is_self_contained(row.kind)) continue;
    Draft draft{{.key = "code_state_job", .kind = row.kind}};
    for (const char* name : {"entry", "a.pkl", "abs.json", "device_kernel.cu", "a.so"})
      draft.entry.files.push_back({fmt::format("aoti_eager/{}", name)});
    inspect(store, draft);
  }
}

// With the other files of JSON.
void fuzz_journal(const std::string& text) {
  use(Journal::read(text), Manifest::read(text), TimingTable::read(text), BestConfig::read(text),
      read_triton_timings(text), TritonMetadata::read(text), read_serving_factors(text), factors_without_secrets(text));
}

}  // namespace

// NOLINTNEXTLINE(*-identifier-naming): libFuzzer's name.
extern "C" __attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = std::map<std::string, void (*)(const std::string&)>{
      {"pickle", fuzz_pickle},
      {"python", fuzz_python},
      {"elf", fuzz_elf},
      {"trace", fuzz_trace},
      {"mega-cache", fuzz_mega_cache},
      {"log", fuzz_log},
      {"journal", fuzz_journal},
      {"log-file", fuzz_log_file},
      {"documents", fuzz_documents},
      {"profile", fuzz_profile},
      {"other-caches",
       fuzz_other_caches}}.at(environment_variable("KCACHE_FUZZ_TARGET").value_or(""));
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
