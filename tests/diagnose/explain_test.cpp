#include "diagnose/explain.hpp"

#include "findings/wording.hpp"
#include "support/pytorch.hpp"

namespace kcache::test {
namespace {

std::string cause_of(std::string_view log) {
  const std::vector<Finding> findings = find_causes(log);
  return findings.empty() ? "none" : findings.front().cause;
}

constexpr std::string_view missing_headers = R"(/tmp/tmpx/main.c:5:10: fatal error: Python.h: No such file or directory
Traceback (most recent call last):
  File "/srv/venv/lib/python3.12/site-packages/triton/runtime/build.py", line 48, in _build
subprocess.CalledProcessError: Command '['/usr/bin/gcc', '/tmp/tmpx/main.c', '-lcuda']' returned non-zero exit status 1.
)";

}  // namespace

TEST_CASE("a remedy is filled in from the log, and quoted for a shell") {
  const Finding finding = find_causes(missing_headers).at(0);
  CHECK(finding.cause == "python-headers-missing");
  CHECK(finding.evidence == Strings{std::string(split_lines(missing_headers)[0])});
  CHECK_THAT(remedy_of(finding), ContainsSubstring("python3.12-dev"));
  CHECK_THAT(remedy_of(find_causes("Timeout: The file lock '/a $(b)/locks/c.lock' could not be acquired.").at(0)),
             ContainsSubstring("fuser -v '/a $(b)/locks/c.lock'"));
}

TEST_CASE("a remedy names the cache and the entry of the source that failed, not the header's folder") {
  const std::string key = "c" + std::string(51, 'q');
  const std::string log = fmt::format(
      "torch._inductor.exc.InductorError: CppCompileError: C++ compile error\nCommand:\n"
      "g++ -include /tmp/torchinductor_ann/precompiled_headers/a.h\n/data/cache/qq/{}.main.cpp:15:33: error: 'tmp9' "
      "was not declared in this scope\n",
      key);
  CHECK_THAT(remedy_of(find_causes(log).at(0)), ContainsSubstring("--cache-dir /data/cache " + key.substr(0, 10)));
}

TEST_CASE("a log as people save it gives the same findings") {
  const Workspace work;
  const auto findings_of = [&](const std::string& path) {
    Json findings = work.json({"explain", path})["findings"];
    for (Json& finding : findings) finding.erase("ranks");
    return findings;
  };
  const Json clean = findings_of(write_text(work / "clean.log", missing_headers));
  for (const auto& [before, after] : {std::pair{"", "\r"},
                                      {"\x1b[1;31m", "\x1b[0m"},
                                      {"[rank3]: ", ""},
                                      {"2026-03-14T09:26:53.5897932Z [rank0]: ", ""},
                                      {"(Worker_TP1 pid=412) ERROR 03-14 09:26:53 [core.py:708] ", ""}}) {
    std::string log;
    for (const std::string_view line : split_lines(missing_headers))
      log += fmt::format("{}{}{}\n", before, line, after);
    CHECK(findings_of(write_text(work / "dressed.log", log)) == clean);
  }
  CHECK(findings_of(write_text(work / "pasted.log", replace_all(missing_headers, " ", "\u00A0"))) == clean);
  REQUIRE(run_process({"gzip", work / "clean.log"}).ok());
  CHECK(findings_of(work / "clean.log.gz") == clean);
  fs::resize_file(work / "clean.log.gz", 40);
  work.json({"explain", work / "clean.log.gz"}, 2);
  work.json({"explain", work / "absent.log"}, 2);
}

TEST_CASE("a symptom counts only where the cache or a compiler has it") {
  const auto under = [](std::string_view file, std::string_view error) {
    return cause_of(fmt::format(
        "Traceback (most recent call last):\n  File \"/v/site-packages/{}\", line 9, in f\n{}\n", file, error));
  };
  for (const auto& [error, cause] : {std::pair{"OSError: [Errno 28] No space left on device", "disk-full"},
                                     {"json.decoder.JSONDecodeError: Expecting value", "cache-corrupt"},
                                     {"OSError: [Errno 116] Stale file handle", "cache-race"},
                                     {"PermissionError: [Errno 13] Permission denied: '/x'", "cache-not-writable"}}) {
    CHECK(under("triton/runtime/cache.py", error) == cause);
    CHECK(under("datasets/builder.py", error) == "none");
  }
  CHECK(
      cause_of("Runtime error during autotuning: out of resource: shared memory, Required: 2, Hardware limit: 1.\n") ==
      "none");
  CHECK(cause_of("    341         \"OpenMP support not found. Please try\"\n") == "none");
  CHECK(cause_of("step 10 | loss 2.3\nKilled\n") == "none");
}

TEST_CASE("a Windows path is too long by its real length") {
  const auto missing = [](size_t folders) {
    std::string path = R"(C:\\Temp\\torchinductor_ann)";
    for (size_t i = 0; i < folders; ++i) path += R"(\\a)";
    return cause_of(fmt::format("FileNotFoundError: [Errno 2] No such file or directory: '{}'\n", path));
  };
  CHECK(missing(120) == "path-too-long");
  CHECK(missing(100) == "cache-entry-missing");
}

TEST_CASE("an unknown compile failure gives its first error and its command") {
  const Finding finding = find_causes(
                              "CppCompileError: C++ compile error\n\nCommand:\ng++ a.cpp -O3\n\nOutput:\nb.h:1:2: "
                              "warning: odd\nb.h:3:4: error: never seen\n")
                              .at(0);
  CHECK(finding.cause == "compile-error");
  CHECK(finding.evidence ==
        Strings{"CppCompileError: C++ compile error", "b.h:3:4: error: never seen", "g++ a.cpp -O3"});
}

TEST_CASE("a long log gives the findings of its parts, wherever they lie") {
  const std::string warning = "skipping cudagraphs due to cpu device (arg0_1)\n";
  for (const size_t lines_before : {38'498, 39'998, 90'000}) {
    std::string log = warning;
    for (size_t step = 0; step < lines_before; ++step) log += fmt::format("step {} | loss 2.3\n", step);
    const std::vector<Finding> findings = find_causes(log + std::string(missing_headers));
    REQUIRE(findings.size() == 2);
    CHECK(findings[0].cause == "python-headers-missing");
    CHECK_THAT(remedy_of(findings[0]), ContainsSubstring("python3.12-dev"));
    CHECK(findings[1].form == "cpu-tensor");
  }
}

TEST_CASE("the real PyTorch's own failures are explained") {
  TorchWorkspace work;
  const Entry kernel = work.entry(Kind::cpp);
  fs::resize_file(work.file(kernel, ".so"), 0);
  CHECK(cause_of(work.run_program(TorchWorkspace::job()).err) == "cache-corrupt");
  work.environment["CXX"] = "/absent/g++";
  CHECK(cause_of(work.run_program(TorchWorkspace::job()).err) == "cxx-compiler-missing");
}

}  // namespace kcache::test
