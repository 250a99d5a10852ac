#include <csignal>
#include <future>

#include "formats/key.hpp"
#include "support/pytorch.hpp"
#include "support/stand_ins.hpp"
#include "sys/file_lock.hpp"
#include "sys/linux/system_file.hpp"

namespace kcache::test {
namespace {

constexpr std::string_view answer = "#ifndef N\n#define N 42\n#endif\nextern \"C\" int answer() { return N; }\n";

std::string source(const Workspace& work, std::string_view text = answer, const char* name = "a kernel.cpp") {
  return write_text(work / "project" / name, text);
}

void wait_until(const std::function<bool()>& is_true) {
  for (int i = 0; i < 6000 && !is_true(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  REQUIRE(is_true());
}

}  // namespace

TEST_CASE("a source is compiled once, loaded and called") {
  const Workspace work;
  const Json first = work.json({"run", source(work), "--call", "answer"});
  CHECK((first["hit"] == false && first["loaded"] == true && first["returned"] == 42));
  CHECK(work.json({"run", source(work), "--call", "answer"})["hit"] == true);
  CHECK(work.json({"run", source(work), "--call", "answer", "--", "-DN=7"})["returned"] == 7);

  const Json shown = work.json({"show", first["id"]});
  CHECK(shown["name"] == "a kernel.cpp");
  CHECK(shown["commands"].at(0)["basis"] == "recorded");
  CHECK(shown["compiles"].at(0)["peak_bytes"] > 1'000'000);
  CHECK(work.json({"ls", "--kind", "journal"})["entries"].size() == 2);
  CHECK(work.json({"ls", "--kind", "scratch,other"})["entries"].empty());

  fs::remove(first["library"].get<std::string>());
  CHECK(work.json({"rebuild", "--missing"})["built"] == Json{first["id"]});
  CHECK(work.json({"run", source(work)})["hit"] == true);
}

TEST_CASE("a changed header or compiler is a miss, and a header that was only touched is not") {
  Workspace work;
  work.environment["CXX"] = write_script(work / "cxx", "exec g++ \"$@\"");
  const Strings run{"run", source(work, "#include \"sub dir/n.h\"\n" + std::string(answer)), "--call", "answer"};
  for (const int value : {1, 2}) {
    write_text(work / "project/sub dir/n.h", fmt::format("#define N {}\n", value));
    CHECK(work.json(run)["returned"] == value);
  }
  write_text(work / "project/sub dir/n.h", "#define N 2\n");
  CHECK(work.json(run)["hit"] == true);
  write_script(work / "cxx", "exec g++ -w \"$@\"");
  CHECK(work.json(run)["hit"] == false);
}

TEST_CASE("a manifest that is cut, of another format or past its limit is a miss, and is written again") {
  const Workspace work;
  const fs::path library = work.json({"run", source(work)})["library"].get<std::string>();
  const fs::path manifest = fs::path(library).replace_extension(".kcache.json");
  const std::string whole = must(read_file(manifest));
  for (const std::string& text :
       {whole.substr(0, whole.size() / 2), replace_all(whole, R"("format":1)", R"("format":2)"),
        replace_all(whole, R"("headers")", R"("other")"), whole + std::string(16 << 20, ' ')}) {
    write_text(manifest, text);
    CHECK(work.json({"run", source(work)})["hit"] == false);
    CHECK(work.json({"run", source(work)})["hit"] == true);
  }
}

TEST_CASE("eight runs at once compile once") {
  const Workspace work;
  const Strings run{"--json", "run", source(work, "#include <regex>\n" + std::string(answer))};
  std::vector<std::future<ProcessResult>> runs(8);
  for (auto& one : runs) one = std::async(std::launch::async, [&] { return work.run(run); });
  CHECK(std::ranges::count_if(runs, [](auto& one) { return Json::parse(one.get().out).at("hit") == false; }) == 1);
}

TEST_CASE("a kill takes the compiler's children along, and leaves nothing that counts as built") {
  Workspace work;
  work.environment["CXX"] = write_script(
      work / "cxx",
      R"(g++ "$@"; [[ -e $HOME/pids ]] && exit; sleep 600 & echo $PPID $! > "$HOME/p"; mv "$HOME/p" "$HOME/pids"; wait)");
  auto killed = std::async(std::launch::async, [&, run = Strings{"run", source(work)}] { return work.run(run); });
  wait_until([&] { return is_file(work / "home/pids"); });
  const std::string pids = must(read_file(work / "home/pids"));
  kill(std::stoi(pids), SIGKILL);
  CHECK(killed.get().ending == ProcessResult::Ending::signalled);
  wait_until([&] { return read_system_file(fmt::format("/proc/{}/cmdline", trim(text_after(pids, " ")))).empty(); });

  CHECK(work.entry(Kind::cpp, "", State::unbuilt).output_file() == nullptr);
  CHECK(work.json({"run", source(work), "--call", "answer"})["hit"] == false);
}

TEST_CASE("each way that a run can fail is a finding") {
  Workspace work;
  const auto finding_of = [&](const Strings& arguments) { return work.json(arguments, 1)["findings"].at(0); };

  SECTION("an error among warnings") {
    std::string text;
    for (int i = 0; i < 1500; ++i) text += "#warning noise\n";
    const Json finding = finding_of({"run", source(work, text + "int f() { return nowhere; }\n")});
    CHECK_THAT(finding["message"], ContainsSubstring("nowhere"));
    CHECK(finding["cause"] == "compile-error");
    const std::string shown = work.run({"show", finding["entry"]}).out;
    CHECK_THAT(shown, ContainsSubstring("line 1501") && !ContainsSubstring("noise"));
  }
  SECTION("a crash while loading") {
    CHECK(finding_of({"run", source(work, "int crash = (__builtin_trap(), 1);\n")})["cause"] == "kernel-crashed");
  }
  SECTION("a function that is not there") {
    CHECK_THAT(finding_of({"run", source(work), "--call", "question"})["evidence"].at(0),
               ContainsSubstring("question"));
  }
  SECTION("no compiler") {
    work.environment["CXX"] = "/absent/g++";
    CHECK(finding_of({"run", source(work)})["cause"] == "cxx-compiler-missing");
  }
  SECTION("a compiler that hangs") {
    work.environment["CXX"] = write_script(work / "cxx", "sleep 600");
    CHECK(finding_of({"run", source(work), "--timeout", "0.2s"})["cause"] == "compiler-hung");
  }
  SECTION("a lock that is held") {
    const std::string key = work.json({"run", source(work), "--dry-run"})["id"];
    CHECK(fs::is_empty(work.root()));
    const FileLock lock = must(FileLock::acquire(must(FolderStore::open(work.root())), key_lock(key), Seconds(1)));
    CHECK_THAT(finding_of({"run", source(work), "--timeout", "0.1s"})["message"], ContainsSubstring("kcache-tests"));
  }
  SECTION("a link where a key's folder should be") {
    const std::string key = work.json({"run", source(work), "--dry-run"})["id"];
    fs::create_directory_symlink(work / "home", work.root() / key_folder(key));
    CHECK(finding_of({"run", source(work)})["cause"] == "cache-not-writable");
    CHECK(fs::is_empty(work / "home"));
  }
}

TEST_CASE("clang compiles too") {
  if (!find_program("clang++")) SKIP("there is no clang++");
  Workspace work;
  work.environment["CXX"] = "clang++";
  CHECK(work.json({"run", source(work), "--call", "answer", "--isa", "scalar", "--", "-fno-openmp"})["returned"] == 42);
}

TEST_CASE("a program is built, and run when main is called") {
  const Workspace work;
  const std::string path = source(work, "#include <cstdio>\nint main() { std::puts(\"hello\"); return 3; }\n");
  CHECK(work.json({"run", path, "--emit", "exe"})["loaded"] == false);
  const Json called = work.json({"run", path, "--emit", "exe", "--call", "main"});
  CHECK((called["returned"] == 3 && called["output"] == "hello\n"));
  CHECK(work.entry(Kind::cpp).output_file()->path.ends_with(".exe"));
}

TEST_CASE("a source with PyTorch's headers is built with them, and loaded in Python") {
  const TorchWorkspace work;
  const std::string path = source(work,
                                  "#include <c10/util/Half.h>\n#include <Python.h>\nextern \"C\" int both() { return "
                                  "c10::Half(6) * Py_IsInitialized(); }\n");
  CHECK(work.json({"run", path, "--call", "both", "--python", TorchWorkspace::python()})["returned"] == 6);
}

TEST_CASE("CUDA compiles without a GPU") {
  if (!find_program("nvcc")) SKIP("there is no nvcc");
  const Workspace work;
  const Strings run{"run", source(work, "__global__ void twice(float* x) { *x *= 2; }\n", "twice.cu"), "--arch", "9.0",
                    "--no-load"};
  const Json built = work.json(run);
  CHECK(std::ranges::contains(built["commands"].at(0)["argv"], "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"));
  CHECK(work.json(run)["hit"] == true);
  CHECK(work.json({"rebuild", built["id"]})["built"].size() == 1);
}

TEST_CASE("a CUDA kernel runs on the GPU") {
  if (!find_program("nvcc") || !find_program("nvidia-smi")) SKIP("there is no NVIDIA GPU");
  const Workspace work;
  CHECK(work.json({"run", source_folder() / "examples/sum_of_squares.cu", "--call", "sum_of_squares"})["returned"] ==
        328350);
}

TEST_CASE("the NPU pipeline runs against a stand-in compiler") {
  Workspace work;
  install_fake_cann(work, "8.2.RC1");
  const Strings run{
      "run", source(work, "#include <acl/acl.h>\n" + std::string(answer)), "--arch", "Ascend910B3", "--call", "answer"};
  const Json built = work.json(run);
  CHECK(built["returned"] == 42);
  CHECK(built["commands"].at(0)["argv"].at(1) == "--cce-aicore-arch=dav-c220-cube");
  CHECK(work.json(run)["hit"] == true);
  CHECK(work.json({"rebuild", work.entry(Kind::npu).id})["built"].size() == 1);

  install_fake_cann(work, "8.3.RC1");
  CHECK(work.json(run)["hit"] == false);
  CHECK(work.json({"run", run[1], "--arch", "Ascend950PR", "--mixed", "--dry-run"})["commands"].at(0)["argv"].at(1) ==
        "--cce-aicore-arch=dav-c310");
  work.json({"run", run[1], "--arch", "Ascend310P3"}, 2);
}

TEST_CASE("an NPU kernel of torch_npu's is proven by its key") {
  Workspace work;
  install_fake_cann(work, "8.2.RC1");
  const std::string code = "#include <acl/acl.h>\n" + std::string(answer);
  Strings argv =
      work.json({"run", source(work, code), "--arch", "Ascend910_9599", "--mixed", "--dry-run"})["commands"].at(
          0)["argv"];
  argv.erase(std::ranges::find(argv, "-iquote"), std::ranges::find(argv, "-iquote") + 2);
  argv.resize(argv.size() - 2);
  const std::string key = code_hash(trim(code), "'" + join(argv, " ") + " dummy_output dummy_input'");
  write_text(work.root() / key_folder(key) / (key + ".cpp"), code);
  CHECK(work.json({"show", key})["commands"].at(0)["basis"] == "proven");
  CHECK(work.json({"rebuild", "--missing"})["built"] == Json{key});
}

TEST_CASE("the example program compiles, loads and calls a kernel in its own process") {
  const Workspace work;
  const Strings example{"env", "LD_LIBRARY_PATH=" + (build_folder() / "lib").native(), build_folder() / "bin/scale"};
  CHECK(work.run_program(example).output() == "compiled: 4 became 10\n");
  CHECK(work.run_program(example).output() == "hit: 4 became 10\n");
}

}  // namespace kcache::test
