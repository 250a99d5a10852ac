#include <future>

#include "build/command_finder.hpp"
#include "build/policy.hpp"
#include "formats/key.hpp"
#include "support/pytorch.hpp"
#include "sys/file_lock.hpp"
#include "sys/shell_words.hpp"

namespace kcache::test {
namespace {

// Another kernel under the command of the workspace's own, with the key that PyTorch would give it.
std::string add_kernel(const Workspace& work, std::string_view code, const HashedCommand& command) {
  const std::string key = code_hash(trim(code), "None " + command.text);
  write_text(work.root() / key_folder(key) / (key + ".main.cpp"), code);
  return key;
}

HashedCommand scalar_command_of_installed_pytorch(const Workspace& work) {
  const ScriptResult asked =
      Python(TorchWorkspace::python()).run("cpp_commands", {}, {.environment = work.environment});
  REQUIRE(asked.answer);
  return {asked.answer.value_or(Json()).at(0)};
}

}  // namespace

TEST_CASE("PyTorch's C++ commands are proven from the cache alone") {
  const Workspace work(GENERATE("cpu-2.1", "cpu-2.6", "cpu-2.8", "cpu-2.14", "demo"));
  const SnapshotPtr cache = work.scan();
  CommandFinder finder(Python("/no/python"));
  for (const Entry& entry : cache->entries) {
    if (entry.kind != Kind::cpp || entry.file_ending("build.ninja")) continue;
    CAPTURE(cache->path_of(entry.files.front()), entry.name);
    const std::vector<Command> commands = finder.commands(*cache, entry);
    REQUIRE(commands.size() == 1);
    CHECK(commands[0].basis == Basis::proven);
    CHECK(admit(commands[0].argv, *cache, entry));
  }

  const Entry kernel = work.entry(Kind::cpp, "cpp_fused");
  write_text(work.file(kernel, ".cpp"), must(read_file(work.file(kernel, ".cpp"))) + "// edited\n");
  CHECK(finder.commands(*cache, kernel).at(0).basis == Basis::guessed);
}

TEST_CASE("a command that no recipe has is asked of Python, and accepted on a key match") {
  TorchWorkspace work;
  work.environment["TORCHINDUCTOR_DEBUG_SYMBOL"] = "1";
  const std::string key = add_kernel(work, "int one() { return 1; }\n", scalar_command_of_installed_pytorch(work));
  CHECK(work.json({"show", key})["commands"].at(0)["basis"] == "proven");
  CHECK(work.json({"show", key, "--python", "/no/python"})["commands"].at(0)["basis"] == "guessed");

  CHECK(work.json({"rebuild", key, "--python", "/no/python"}, 1)["findings"].at(0)["cause"] == "command-unknown");
  CHECK(work.entry(Kind::cpp, "C++ kernel", State::unbuilt).id == key);
}

TEST_CASE("a command from a cache may start, load or write nothing of its choosing") {
  const Workspace work("demo");
  const SnapshotPtr cache = work.scan();
  const Entry kernel = work.entry(Kind::cpp);
  const auto admitted = [&](const std::string& flags) {
    return admit(split_words(fmt::format("/planted/g++ /old/{0}.main.cpp {1} -o /old/{0}.main.so", kernel.key, flags)),
                 *cache, kernel);
  };
  const Strings argv = admitted("-O3 -D  X -I/usr/include -march=native").value_or(Strings{""});
  CHECK(argv.front() != "/planted/g++");
  CHECK(argv.back() == work.file(kernel, ".so"));

  for (const char* flags :
       {"-fplugin=a.so", "-B/tmp",         "-specs=x",      "-wrapper sh",      "@file",
        "-D @file",      "-Wl,-plugin,a",  "-Wp,-MD,/x",    "-Wa,-a=/x",        "-Xlinker -plugin",
        "-Xclang -load", "-mllvm -load=a", "-MF /x",        "-o /x.so",         "/etc/passwd",
        "-include /x.h", "--sysroot=/x",   "-fuse-ld=/x",   "-fprofile-use=/x", "-Xcompiler=-O2,-B/x",
        "-I -B/x",       "-D -D -B/x",     "-Wl,-rpath,@x", "-save-temps"}) {
    CAPTURE(flags);
    CHECK_FALSE(admitted(flags));
  }
}

TEST_CASE("a remembered nvcc error is shown, comes back, and is cleared by a good build") {
  if (!find_program("nvcc")) SKIP("there is no nvcc");
  const Workspace work("demo");
  const Entry kernel = work.entry(Kind::cuda, "", State::failed);
  const fs::path source = work.file(kernel, ".cu");
  const std::string text = must(read_file(source));
  CHECK(work.json({"show", kernel.id})["commands"].at(0)["basis"] == "stored");
  CHECK_THAT(work.json({"rebuild", kernel.id}, 1)["findings"].at(0)["message"], ContainsSubstring("offset"));

  write_text(source, replace_all(text, "-DNDEBUG", "'-DX=$(id)'"));
  CHECK(work.json({"rebuild", kernel.id}, 1)["findings"].at(0)["cause"] == "command-refused");

  write_text(source, "#define offset 1\n" + text);
  work.json({"rebuild", kernel.id});
  CHECK(work.entry(Kind::cuda).file_ending(".error") == nullptr);
}

TEST_CASE("PyTorch loads a library that kcache rebuilt") {
  const TorchWorkspace work;
  const Entry kernel = work.entry(Kind::cpp);
  const fs::path library = work.file(kernel, ".so");
  fs::resize_file(library, 6000);
  CHECK(work.json({"rebuild", "--missing"})["built"] == Json{kernel.id});
  const uint64_t rebuilt = must(InputFile::open(library)).status().inode;
  work.run_job();
  CHECK(must(InputFile::open(library)).status().inode == rebuilt);
}

TEST_CASE("PyTorch waits on a lock that kcache holds") {
  TorchWorkspace work;
  const Entry kernel = work.entry(Kind::cpp);
  work.environment["TORCHINDUCTOR_FILE_LOCK_TIMEOUT"] = "1";
  {
    const FileLock lock =
        must(FileLock::acquire(must(FolderStore::open(work.root())), key_lock(kernel.key), Seconds(1)));
    CHECK_THAT(work.run_program(TorchWorkspace::job()).err,
               ContainsSubstring(kernel.key + ".lock' could not be acquired"));
  }
  work.run_job();
}

TEST_CASE("a rebuild brings back the error that PyTorch did not keep, and an export repeats it elsewhere") {
  const TorchWorkspace work;
  const std::string key = add_kernel(work, "#include <c10/macros/Macros.h>\nint broken = lost_name;\n",
                                     scalar_command_of_installed_pytorch(work));
  CHECK(work.json({"rebuild", key}, 1)["failed"] == Json{key});
  CHECK_THAT(work.json({"show", key})["findings"].at(0)["message"], ContainsSubstring("lost_name"));

  work.json({"export", key, work / "report"});
  work.json({"export", key, work / "report"}, 2);
  fs::remove_all(work.root());
  fs::rename(work / "report", work / "moved here");
  CHECK_THAT(must(read_file(work / "moved here/error.txt")), ContainsSubstring("lost_name"));
  CHECK_THAT(must(read_file(work / "moved here/README.md")), ContainsSubstring("PyTorch: 2."));
  CHECK_THAT(work.run_program({work / "moved here/run.sh"}).err, ContainsSubstring("kernel.main.cpp:2:14: error"));
}

TEST_CASE("an export takes the headers beside its source along") {
  const Workspace work;
  write_text(work / "project/common.h", "#error the outer header\n");
  write_text(work / "project/kernels/inner.h", "#include \"../common.h\"\n");
  const std::string id =
      work.json({"run", write_text(work / "project/kernels/k.cpp", "#include \"inner.h\"\n")}, 1)["id"];
  work.json({"export", id, work / "report"});
  fs::remove_all(work / "project");
  CHECK_THAT(work.run_program({work / "report/run.sh"}).err, ContainsSubstring("the outer header"));
}

TEST_CASE("a rebuild says when the PyTorch that made the cache is not here") {
  const Workspace work("demo");
  if (is_folder("/opt/torch")) SKIP("this machine has the install that made the demo");
  CHECK(work.json({"rebuild", work.entry(Kind::cpp).id}, 1)["findings"].at(0)["cause"] == "install-missing");
}

TEST_CASE("a journal of format 1 opens whole, and one that is cut anywhere keeps its whole records") {
  const Workspace work;
  const std::string key = code_hash("abc");
  const std::string sample = must(read_file(source_folder() / "tests/fixtures/journal-1.jsonl"));
  write_text(work.root() / key_folder(key) / (key + ".cpp"), "abc");
  fs::last_write_time(work.root() / key_folder(key) / (key + ".cpp"),
                      std::chrono::file_clock::from_sys(Moment(std::chrono::seconds(1798214400))));
  write_text(work.root() / "kcache/20261225-160000-0a1b2c.jsonl", sample + "{\"format\":99,\"type\":\"compile\"}\n");

  const Json shown = work.json({"show", key});
  CHECK((shown["name"] == "letters.cpp" && shown["state"] == "failed"));
  const Json compile = shown["compiles"].at(0);
  CHECK((compile["seconds"] == 1.5 && compile["peak_bytes"] == 20971520 && compile["exit_status"] == 1 &&
         compile["started"] == 1798214400.25));
  CHECK(work.entry(Kind::journal).variant == "1 compile, 1 record unread");

  const Journal whole = Journal::read(sample);
  CHECK(run_record_line(whole.action, whole.compiles.at(0).started) + compile_record_line(whole.compiles.at(0)) ==
        sample);
  for (size_t length = 0; length + 1 < sample.size(); ++length)
    REQUIRE(Journal::read(sample.substr(0, length)).compiles.empty());
}

}  // namespace kcache::test
