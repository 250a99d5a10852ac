#include "upkeep/verify.hpp"

#include "formats/elf.hpp"
#include "formats/key.hpp"
#include "formats/precompiled_header.hpp"
#include "formats/x86.hpp"
#include "support/failing_reads.hpp"
#include "support/pytorch.hpp"
#include "sys/file_lock.hpp"
#include "upkeep/portability.hpp"

namespace kcache::test {
namespace {

void cut(const fs::path& path) { fs::resize_file(path, fs::file_size(path) / 3); }
void empty(const fs::path& path) { fs::resize_file(path, 0); }
void lose(const fs::path& path) { fs::remove(path); }

void change(const fs::path& path) {
  std::string bytes = must(read_file(path));
  bytes.at(bytes.contains("in_ptr0") ? bytes.find("in_ptr0") : bytes.size() / 2) ^= 2;
  write_text(path, bytes);
}

void overwrite(const fs::path& path, size_t offset, std::string_view bytes) {
  write_text(path, must(read_file(path)).replace(offset, bytes.size(), bytes));
}

void zero_end(const fs::path& path) {
  const uintmax_t size = fs::file_size(path);
  cut(path);
  fs::resize_file(path, size);
}

void zero_middle(const fs::path& path) { overwrite(path, fs::file_size(path) / 2, std::string(512, '\0')); }

size_t start_of_code(const fs::path& path) {
  return must(read_file(path)).find(must(must(InputFile::open(path).and_then(Elf::read)).code()).substr(0, 16));
}

void zero_code(const fs::path& path) {
  const std::string code = must(InputFile::open(path).and_then(Elf::read)).section(".text");
  overwrite(path, must(read_file(path)).find(code) + 64, std::string(512, '\0'));
}

void change_code(const fs::path& path) { overwrite(path, start_of_code(path), "changed"); }

struct Harm {
  const char* fixture;
  Kind kind;
  const char* name;
  const char* ending;
  void (*apply)(const fs::path&);
  bool is_restored;
};

}  // namespace

TEST_CASE("a healthy cache raises no alarm, and verifying changes nothing") {
  const Workspace work(GENERATE(every_fixture()));
  const auto before = files_under(work.root());
  CHECK(work.json({"verify", "--repair", "--yes"})["findings"].empty());
  CHECK(files_under(work.root()) == before);
}

TEST_CASE("each kind of damage is found, and the repair touches nothing else") {
  const Harm harm =
      GENERATE(values<Harm>({{"cpu-2.14", Kind::cpp, "", ".so", cut, false},
                             {"cpu-2.14", Kind::cpp, "", ".so", empty, false},
                             {"cpu-2.14", Kind::cpp, "", ".so", zero_end, false},
                             {"cpu-2.14", Kind::cpp, "", ".so", zero_code, false},
                             {"cpu-2.14", Kind::cpp, "", ".cpp", zero_middle, false},
                             {"demo", Kind::triton, "triton_mm", ".py", zero_middle, false},
                             {"demo", Kind::triton_build, "per_fused_add_mean", ".cubin", zero_end, true},
                             {"demo", Kind::triton_build, "per_fused_add_mean", ".cubin", change_code, true},
                             {"cpu-2.14", Kind::cpp, "", ".cpp", cut, false},
                             {"cpu-2.14", Kind::cpp, "softmax", ".cpp", change, false},
                             {"cpu-2.14", Kind::wrapper, "Layer", ".py", cut, true},
                             {"cpu-2.14", Kind::wrapper, "Layer", ".py", change, true},
                             {"cpu-2.1", Kind::wrapper, "", ".py", cut, false},
                             {"cpu-2.14", Kind::graph, "", "", change, false},
                             {"cpu-2.14", Kind::autograd, "", "", cut, false},
                             {"cpu-2.8", Kind::aoti, "", ".so", cut, false},
                             {"demo", Kind::triton, "per_fused_add_mean", ".py", change, true},
                             {"demo", Kind::triton, "per_fused_add_mean", ".best_config", cut, false},
                             {"demo", Kind::triton, "triton_mm", ".py", cut, false},
                             {"demo", Kind::autotune, "", "", cut, false},
                             {"demo", Kind::triton_build, "per_fused_add_mean", ".cubin", cut, true},
                             {"demo", Kind::triton_build, "per_fused_add_mean", ".cubin", lose, true},
                             {"demo", Kind::triton_build, "per_fused_add_mean", ".json", empty, false}}));
  CAPTURE(harm.fixture, name_of(harm.kind), harm.ending);
  const Workspace work(harm.fixture);
  const Entry victim = work.entry(harm.kind, harm.name);
  const fs::path path = work.file(victim, harm.ending);
  const std::string original = must(read_file(path));
  harm.apply(path);
  auto untouched = files_under(work.root());

  const Json findings = work.json({"verify"}, 1)["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(is_damage({.cause = findings[0]["cause"]}));
  work.json({"verify", "--repair", "--dry-run"}, 1);
  work.json({"verify", "--repair", "--yes"});
  CHECK(work.json({"verify"})["findings"].empty());
  CHECK(read_file(path).value_or("") == (harm.is_restored ? original : ""));

  auto after = files_under(work.root());
  for (const File& file : victim.files) untouched.erase(file.path), after.erase(file.path);
  CHECK(after == untouched);
}

TEST_CASE("a graph that was hashed ahead of the scan is hashed again once it has changed") {
  const Workspace work("cpu-2.14");
  const File graph = work.entry(Kind::graph).files.front();
  const SoundPickles hashed{{graph.path, graph.status}};
  change(work.root() / graph.path);
  const SnapshotPtr cache = work.scan();
  CHECK(std::ranges::contains(verify(*cache, {}, {}, hashed), graph.path, &Finding::file));
  CHECK_FALSE(HeadStart(work.root()).finish().contains(graph.path));
}

TEST_CASE("a graph whose C++ wrapper loads a GPU binary that is damaged or lost goes with it") {
  const Workspace work("gpu-2.11");
  const Entry binary = work.entry(Kind::triton, "GPU binary");
  const std::string graph = work.scan()->users(binary, Kind::graph).at(0)->id;
  const fs::path path = work.file(binary, ".cubin");
  GENERATE(&change, &lose)(path);
  CHECK(each(work.json({"verify"}, 1)["findings"], "entry").contains(graph));
  CHECK(std::ranges::contains(work.json({"verify", "--repair", "--yes"})["removed"], Json(graph)));
  CHECK_FALSE(is_file(path));
  CHECK(work.json({"verify"})["findings"].empty());
}

TEST_CASE("a GPU binary that was built again from a source at another path is no damage") {
  const Workspace work("demo");
  const fs::path path = work.file(work.entry(Kind::triton_build, "per_fused_add_mean"), ".cubin");
  const std::string original = must(read_file(path));
  REQUIRE(original.contains("/home/demo"));
  write_text(path, replace_all(original, "/home/demo", "/data/anna"));
  CHECK(work.json({"verify"})["findings"].empty());
}

TEST_CASE("a file or folder that cannot be read is reported, and never repaired away") {
  const auto [fixture, path, failure] = GENERATE(table<std::string, std::string, Failure>({
      {"demo", "/cache/", Failure::read},
      {"demo", ".cubin", Failure::read},
      {"demo", ".json", Failure::read},
      {"cpu-2.6", ".cpp", Failure::read},
      {"cpu-2.6", ".so", Failure::read},
      {"cpu-2.6", "/fxgraph/", Failure::listing},
  }));
  CAPTURE(fixture, path);
  Workspace work(fixture);
  const auto before = files_under(work.root());
  make_unreadable(work, path, failure);
  const auto causes = each(work.json({"verify", "--repair", "--yes"}, 1)["findings"], "cause");
  CHECK(std::set(causes.begin(), causes.end()) == std::set<std::string>{"cache-not-readable"});
  CHECK(files_under(work.root()) == before);
}

TEST_CASE("the libraries of another system are foreign, and not damaged") {
  const Workspace work("cpu-2.14");
  const std::string magic = GENERATE("\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90", "\177ELF\1\1", "\177ELF\2\2");
  for (const std::string& path : files_under(work.root()) | std::views::keys) {
    if (path.ends_with(".so")) write_text(work.root() / path, magic + std::string(200, 'x'));
  }
  CHECK(work.json({"verify", "--repair", "--yes"})["findings"].empty());
  CHECK(each(work.json({"verify", "--here", "--python", "/no/python"}, 1)["findings"], "cause")
            .contains("cpu-isa-mismatch"));
}

TEST_CASE("a lost prefix header is damage once a kernel needs compiling, and its wrappers go") {
  const Workspace work("cpu-2.6");
  fs::remove(work.file(work.entry(Kind::header), ".h"));
  CHECK(work.json({"verify"})["findings"].empty());
  const Entry kernel = work.entry(Kind::cpp, "softmax");
  fs::remove(work.file(kernel, ".so"));
  const std::string wrapper = (*work.scan())[kernel.used_by.at(0)].id;
  CHECK(work.json({"verify", "--repair", "--yes"})["removed"] == Json{wrapper});
}

TEST_CASE("a moved cache's wrapper, a file being written, and a missing part are no damage") {
  const Workspace work("cpu-2.6");
  const Entry kernel = work.entry(Kind::cpp, "mean");
  const fs::path wrapper = work.file(work.entry(Kind::wrapper, "Layer"), ".py");
  write_text(wrapper, replace_all(must(read_file(wrapper)), "/home/demo/cpu-2.6/cache", "/moved/here"));
  fs::remove(work.file(work.entry(Kind::cpp, "softmax"), ".so"));

  const FileLock lock = must(FileLock::acquire(must(FolderStore::open(work.root())), key_lock(kernel.key), Seconds(0)));
  cut(work.file(kernel, ".so"));
  CHECK(work.json({"verify"})["findings"].empty());
}

TEST_CASE("a precompiled header that is cut is told from a whole one") {
  const ScratchFolder folder;
  REQUIRE(run_process(
              {"g++", "-x", "c++-header", write_text(folder / "a.h", "#include <vector>\n"), "-o", folder / "a.gch"})
              .ok());
  CHECK(InputFile::open(folder / "a.gch").and_then(check_gcc_precompiled_header));
  fs::copy(folder / "a.gch", folder / "zeros.gch");
  zero_end(folder / "zeros.gch");
  CHECK_FALSE(InputFile::open(folder / "zeros.gch").and_then(check_gcc_precompiled_header));
  for (int round = 0; round < 5; ++round) {
    cut(folder / "a.gch");
    CHECK_FALSE(InputFile::open(folder / "a.gch").and_then(check_gcc_precompiled_header));
  }
}

TEST_CASE("the extensions that compiled code uses are found") {
  const ScratchFolder folder;
  const auto extensions = [&](std::string_view instruction) {
    // Code of every common shape comes first, and the 0x62 in its constants must not be taken for AVX-512.
    const fs::path source = write_text(folder / "a.cpp", fmt::format(R"(#include <map>
#include <string>
long f(std::map<std::string, short>& m, double d) {{ return m["x"] = m.size() * 0x6262626262626262 / (d + 0x62); }}
void g() {{ asm("{}"); }})",
                                                                     instruction));
    REQUIRE(run_process({"g++", "-O2", "-shared", "-fPIC", source, "-o", folder / "a.so"}).ok());
    return join(Strings(std::from_range,
                        x86_extensions(must(InputFile::open(folder / "a.so").and_then(Elf::read)).section(".text"))),
                " ");
  };
  CHECK(extensions("nop").empty());
  CHECK(extensions("vpaddd %ymm0, %ymm1, %ymm2; vfmadd231ps 8(%rip), %ymm1, %ymm2") == "avx2 fma");
  CHECK(extensions("vpternlogd $0x62, 64(%rax,%rbx), %zmm1, %zmm2; vdpbf16ps %zmm0, %zmm1, %zmm2") ==
        "avx512_bf16 avx512f");
  CHECK(extensions("tilezero %tmm0") == "amx_tile");
}

TEST_CASE("what cannot be used on a machine is named, once for each reason") {
  const Workspace work("demo");
  const SnapshotPtr cache = work.scan();
  const auto causes_on = [&](const char* cpuinfo, std::vector<Gpu> gpus) {
    std::multiset<std::string> causes;
    for (const Finding& finding :
         verify_here(*cache, {Cpu::parse("x86_64", cpuinfo), std::move(gpus), Python("/no/python")}, {}))
      causes.insert(finding.cause);
    return causes;
  };
  const auto laptop = causes_on("flags: avx avx2 fma bmi2\n", {{.architecture = 86}});
  CHECK(laptop.count("gpu-mismatch") == 1);
  CHECK(laptop.contains("cpu-isa-mismatch"));
  CHECK(causes_on("flags: avx avx2 fma bmi2 avx512f\n", {{.architecture = 90}}) ==
        std::multiset<std::string>{"python-missing"});
}

TEST_CASE("the load test passes PyTorch's own cache, and names another install and a library that does not load") {
  TorchWorkspace work;
  const auto before = files_under(work.root());
  CHECK(work.json({"verify", "--here"})["findings"].empty());
  CHECK(files_under(work.root()) == before);

  fs::copy(Workspace("cpu-2.8").root() / "fxgraph", work.root() / "fxgraph", fs::copy_options::recursive);
  const fs::path source =
      write_text(work / "old.cpp", "extern int symbol_of_old_torch; int* use = &symbol_of_old_torch;\n");
  REQUIRE(run_process({"g++", "-shared", "-fPIC", source, "-o", work.file(work.entry(Kind::cpp), ".so")}).ok());
  work.environment["CXX"] = "/absent/g++";
  CHECK(each(work.json({"verify", "--here"}, 1)["findings"], "cause") ==
        std::multiset<std::string>{"cxx-compiler-missing", "other-install", "stale-cache"});
}

TEST_CASE("PyTorch works again after the repair of a cut library and wrapper") {
  const TorchWorkspace work;
  cut(work.file(work.entry(Kind::cpp), ".so"));
  cut(work.file(work.entry(Kind::wrapper), ".py"));
  CHECK_FALSE(work.run_program(TorchWorkspace::job()).ok());
  CHECK(work.json({"verify", "--repair", "--yes"})["restored"].size() == 1);
  work.run_job();
}

}  // namespace kcache::test
