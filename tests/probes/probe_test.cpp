#include <sys/mount.h>

#include "host/cpu.hpp"
#include "support/pytorch.hpp"
#include "support/stand_ins.hpp"

namespace kcache::test {
namespace {

// "fail compiler-too-old", or just "pass".
std::string outcome(const Workspace& work, const std::string& id, Strings more = {}) {
  more.insert(more.begin(), {"--json", "probe", "--only", id});
  const ProcessResult result = work.run(more);
  const Json check = Json::parse(result.out).at("checks").at(0);
  UNSCOPED_INFO(check.dump());
  CHECK(result.code == (check["status"] == "fail" ? 1 : 0));
  CHECK(check["remedy"].is_null() == (check["status"] == "pass"));
  return std::string(trim(text_member(check, "status") + " " + text_member(check, "cause")));
}

// The real g++, after a script has had its way with the arguments.
void wrap_compiler(Workspace& work, std::string_view script) {
  work.environment["CXX"] = write_script(work / "cxx", fmt::format("{}\nexec g++ \"$@\"", script));
}

// Makes one header fail as a missing one does, by hiding it behind one that includes what is not there.
void hide_header(Workspace& work, std::string_view header) {
  write_text(work / "hidden" / header, fmt::format("#include \"absent/../{}\"\n", header));
  work.environment["CXX"] = write_script(
      work / "cxx",
      fmt::format("set -o pipefail; g++ -I{} \"$@\" 2>&1 | sed 's,absent/../,,'", (work / "hidden").native()));
}

}  // namespace

TEST_CASE("a healthy machine passes, in each form of report, and nothing is left behind") {
  const Workspace work;
  const Strings basic{"probe", "--only", "cache-dir,compiler,isa,openmp,python,npu", "--python", "/no/python"};
  Strings arguments = basic;
  arguments.append_range(Strings{"--junit", work / "report.xml"});
  CHECK(each(work.json(arguments)["checks"], "status") ==
        std::multiset<std::string>{"pass", "pass", "pass", "pass", "skip", "skip"});
  CHECK_THAT(must(read_file(work / "report.xml")), ContainsSubstring(R"(tests="6" failures="0" skipped="2")"));
  CHECK(fs::is_empty(work.root()));
  CHECK(fs::is_empty(work / "tmp"));

  work.json({"probe", "--only", "npu", "--require", "npu"}, 1);
  work.json({"probe", "--require", "gpu"}, 2);
  CHECK_THAT(work.run({"--probe", "--only", "cache-dir", "--markdown"}).out,
             ContainsSubstring("| cache-dir | pass |") && ContainsSubstring("- CPU: "));
}

TEST_CASE("faults of the cache's folder are named") {
  const Workspace work;
  SECTION("a file in its place") {
    fs::remove(work.root());
    write_text(work.root(), "");
    CHECK(outcome(work, "cache-dir") == "fail cache-not-writable");
  }
  SECTION("a file system") {
    const auto [flags, options, expected] =
        GENERATE(table<int, const char*, std::string>({{MS_NOEXEC, "", "fail noexec-cache-dir"},
                                                       {MS_RDONLY, "", "fail cache-not-writable"},
                                                       {0, "size=4k", "fail disk-full"},
                                                       {0, "nr_inodes=1", "fail disk-full"},
                                                       {0, "size=10m", "warn disk-full"}}));
    if (mount("tmpfs", work.root().c_str(), "tmpfs", flags, options) != 0) SKIP("this user cannot mount a file system");
    CHECK(outcome(work, "cache-dir") == expected);
    umount(work.root().c_str());
  }
}

TEST_CASE("faults of the compiler are named") {
  Workspace work;
  SECTION("none") {
    work.environment["CXX"] = "/absent/g++";
    CHECK(outcome(work, "compiler") == "fail cxx-compiler-missing");
  }
  SECTION("an old one") {
    wrap_compiler(work, "set -- \"$@\" -U__GNUC__ -D__GNUC__=7");
    CHECK(outcome(work, "compiler") == "fail compiler-too-old");
  }
  SECTION("one without its standard headers") {
    wrap_compiler(work, "set -- \"$@\" -nostdinc");
    CHECK(outcome(work, "compiler") == "fail compiler-incomplete");
  }
  SECTION("one that hangs") {
    wrap_compiler(work, "sleep 600");
    CHECK(outcome(work, "compiler", {"--timeout", "0.3s"}) == "fail check-failed");
    CHECK(fs::is_empty(work / "tmp"));
  }
  SECTION("one that lacks the CPU's instructions") {
    if (Cpu::of_this_machine().isa().empty()) SKIP("this CPU has no vector ISA");
    wrap_compiler(work, "set -- \"${@/#-mfma/-mavx-of-tomorrow}\"");
    CHECK(outcome(work, "isa") == "warn compiler-too-old");
    work.json({"probe", "--only", "isa", "--strict"}, 1);
  }
  SECTION("one without OpenMP") {
    hide_header(work, "omp.h");
    CHECK(outcome(work, "openmp") == "fail openmp-header-missing");
  }
  SECTION("one thread only") {
    work.environment["OMP_THREAD_LIMIT"] = "1";
    CHECK(outcome(work, "openmp") == "warn check-failed");
  }
}

TEST_CASE("the ISA table knows other architectures") {
  const auto best = [](const char* machine, const char* cpuinfo) {
    return Cpu::parse(machine, cpuinfo).isa().at(0)->name;
  };
  CHECK(best("x86_64", "flags\t: fma avx2 avx512f\n") == "avx2");
  CHECK(best("aarch64", "Features\t: fp asimd sve bf16\n") == "sve");
  CHECK(best("aarch64", "Features\t: fp asimd\n") == "neon");
  CHECK(best("ppc64le", "cpu\t: POWER9\n") == "vsx");
  CHECK(best("s390x", "features\t: vx vxe\n") == "zvector");
}

TEST_CASE("faults of Python and PyTorch are named") {
  TorchWorkspace work;
  SECTION("none") {
    CHECK(outcome(work, "python") == "pass");
    CHECK(outcome(work, "openmp") == "pass");
  }
  SECTION("no headers") {
    hide_header(work, "Python.h");
    CHECK(outcome(work, "python") == "fail python-headers-missing");
  }
  SECTION("a second OpenMP runtime") {
    const std::string gnu(trim(run_process({"/usr/bin/g++", "-print-file-name=libgomp.so.1"}).out));
    if (!is_file(gnu)) SKIP("the system has no OpenMP runtime of its own");
    fs::copy_file(gnu, work / "libiomp5.so");
    wrap_compiler(work, fmt::format("echo '#include <dlfcn.h>\nvoid* other = dlopen(\"{}\", RTLD_NOW);' >> \"$1\"",
                                    (work / "libiomp5.so").native()));
    CHECK(outcome(work, "openmp") == "warn openmp-runtime-conflict");
  }
  SECTION("a vector check that does not compile") {
    work.environment["CXX"] =
        write_script(work / "g++", "[[ $* == *-shared* ]] && set -- \"$@\" -mavx-of-tomorrow\nexec g++ \"$@\"");
    const Json check = work.json({"probe", "--only", "torch-isa"})["checks"].at(0);
    CHECK(check["cause"] == "scalar-fallback");
    CHECK_THAT(check["evidence"].at(0), ContainsSubstring("-mavx-of-tomorrow"));
  }
}

TEST_CASE("faults of Triton are named, against a stand-in PyTorch and GPU") {
  Workspace work;
  install_fake_pytorch(work, "2.11.0", "13.0");
  install_fake_program(work, "nvidia-smi", "echo 'NVIDIA H100, 9.0, 580.1'");
  CHECK(outcome(work, "triton") == "fail triton-missing");

  write_text(work / "site/torch-2.11.0.dist-info/METADATA",
             "Name: torch\nRequires-Dist: triton==3.6.0; sys_platform == 'linux'\n");
  write_text(work / "site/triton/__init__.py", "__version__ = '3.2.0'\n");
  CHECK(outcome(work, "triton") == "fail triton-version-mismatch");
  CHECK_THAT(work.run({"probe", "--only", "triton"}).out, ContainsSubstring("pip install triton==3.6.0"));
  write_text(work / "site/triton/__init__.py", "__version__ = '3.6.1'\n");
  CHECK(outcome(work, "triton") == "pass");
}

TEST_CASE("faults of CUDA are named, against a stand-in GPU") {
  Workspace work;
  SECTION("an old GPU") {
    install_fake_program(work, "nvidia-smi", "echo 'GeForce GTX 1080, 6.1, 535.1'");
    CHECK(outcome(work, "cuda") == "fail gpu-too-old");
  }
  SECTION("no nvcc") {
    work.environment["PATH"] = work / "nothing";
    CHECK(outcome(work, "cuda") == "skip nvcc-missing");
  }
  SECTION("a GPU newer than the real nvcc") {
    if (!find_program("nvcc")) SKIP("there is no nvcc");
    install_fake_program(work, "nvidia-smi", "echo 'NVIDIA Z900, 77.0, 999.1'");
    CHECK(outcome(work, "cuda") == "fail nvcc-arch-unsupported");
  }
  SECTION("a host compiler newer than the real nvcc allows") {
    if (!find_program("nvcc")) SKIP("there is no nvcc");
    install_fake_program(
        work, "gcc", fmt::format("exec {} -U__GNUC__ -D__GNUC__=99 \"$@\"", find_program("gcc").value_or("").native()));
    CHECK(outcome(work, "cuda") == "fail host-compiler-too-new");
  }
}

TEST_CASE("faults of the Ascend toolkit are named, against a stand-in") {
  Workspace work;
  install_fake_program(work, "npu-smi", "echo '| 0     910B3               | OK            |'");
  CHECK(outcome(work, "npu") == "fail cann-env-missing");
  install_fake_cann(work, "8.2.RC1");
  CHECK(outcome(work, "npu") == "warn catlass-missing");
  write_text(work / "catlass/include/catlass/catlass.hpp", "");
  work.environment["TORCHINDUCTOR_NPU_CATLASS_DIR"] = work / "catlass";
  CHECK(outcome(work, "npu") == "pass");
  write_script(work / "cann/tools/ccec_compiler/bin/bisheng", "echo \"bisheng: error: unknown argument '$1'\"; exit 1");
  CHECK(outcome(work, "npu") == "fail bisheng-mismatch");
}

TEST_CASE("CUTLASS's rules, and its operations from a stand-in generator") {
  Workspace work;
  install_fake_pytorch(work, "2.11.0", "12.8");
  const auto fit = [&](const char* arch, const char* dtype, const char* shape) {
    return work.json({"cutlass", "--arch", arch, "--dtype", dtype, "--shape", shape});
  };
  const Json mixed = fit("89", "float16,int8", "64x36x64");
  CHECK((mixed["arch"] == "80" && mixed["accumulator"] == "float32" && mixed["alignment"] == 4 &&
         mixed["operations"].is_null()));
  CHECK(fit("120", "int8", "1x32x32")["arch"] == "120");
  work.json({"cutlass", "--arch", "90", "--dtype", "int32"}, 2);
  work.json({"cutlass", "--arch", "90", "--dtype", "float16", "--shape", "8x8"}, 2);

  work.environment["TORCHINDUCTOR_CUTLASS_DIR"] = work / "cutlass";
  CHECK(outcome(work, "cutlass") == "fail cutlass-missing");
  write_text(work / "cutlass/include/cutlass/version.h", "#define CUTLASS_MAJOR 4\n#define CUTLASS_MINOR 1\n");
  write_text(work / "cutlass/python/cutlass_library/manifest.py",
             "class Manifest:\n    def __init__(self, settings): self.operations_by_name = {}\n");
  write_text(work / "cutlass/python/cutlass_library/generator.py", R"(import os
from types import SimpleNamespace as S
def GenerateSM90(found, cuda):
    open(os.environ["HOME"] + "/runs", "a").write(cuda)
    for element, alignment in ("f16", 8), ("f16", 2), ("bf16", 2):
        a, b = (S(element=S(name=element), layout=S(name=layout), alignment=alignment) for layout in ("RowMajor", "ColumnMajor"))
        found.operations_by_name[f"{element}_align{alignment}"] = S(A=a, B=b, D=a, gemm_kind=S(name="Universal3x"),
            accumulator_type=lambda: S(name="f32"), tile_description=S(math_instruction=S(opcode_class=S(name="TensorOp"))))
)");
  CHECK(outcome(work, "cutlass") == "pass");
  CHECK(fit("90", "float16", "8x8x8")["operations"] == Json::array({"f16_align2", "f16_align8"}));
  CHECK(fit("90", "float16", "8x8x6")["operations"] == Json::array({"f16_align2"}));
  CHECK(read_file(work / "home/runs") == "12.8");
}

}  // namespace kcache::test
