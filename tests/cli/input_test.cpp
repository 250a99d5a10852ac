// Files and values as people have them.
#include "runs/trace_files.hpp"
#include "support/support.hpp"
#include "sys/line_reader.hpp"

namespace kcache::test {
namespace {

constexpr std::string_view failed_job = R"(Traceback (most recent call last):
  File "/w/modèle.py", line 8, in <module>
    fast(x)
torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:
RuntimeError: Failed to find C compiler. Please specify via "CC".
)";

std::string first_finding(const Workspace& work, const fs::path& log) {
  const Json findings = work.json({"explain", log})["findings"];
  if (findings.empty()) return "none";
  return text_member(findings[0], "cause") + " in " + text_member(findings[0], "model_file");
}

std::string as_utf16(std::u16string_view text) {
  return {reinterpret_cast<const char*>(text.begin()), 2 * text.size()};
}

}  // namespace

TEST_CASE("a packed log is read, and refused when it is cut") {
  const Workspace work;
  write_text(work / "logs/a.txt", "all is well\n");
  write_text(work / "logs/weights", std::string("\x01\x02\x03\x04", 4));
  write_text(work / "job.log", failed_job);
  write_text(work / "logs/b.txt.gz", run_process({"gzip", "-c", work / "job.log"}).out);
  CHECK(first_finding(work, work / "logs") == "c-compiler-missing in /w/modèle.py");
  CHECK_THAT(work.run({"explain", work / "logs/a.txt", work / "job.log"}).out, ContainsSubstring("job.log"));

  for (const std::string ending : {".zip", ".tar", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2"}) {
    const fs::path archive = work / ("logs" + ending);
    CAPTURE(ending);
    must(write_archive(work / "logs", archive));
    CHECK(first_finding(work, archive) == "c-compiler-missing in /w/modèle.py");
    fs::resize_file(archive, ending == ".tar" ? 1600 : fs::file_size(archive) / 3);
    CHECK_THAT(work.on(work.root()).error({"explain", archive}), ContainsSubstring("cannot read"));
  }
}

TEST_CASE("a log is read in UTF-16, in JSON and in a notebook") {
  const Workspace work;
  Strings lines;
  for (const std::string_view line : split_lines(failed_job)) lines.emplace_back(line);
  std::string docker;
  for (const std::string& line : lines) docker += dump_json({{"log", line + "\n"}, {"stream", "stderr"}}) + "\n";
  const Json cell = {
      {"cell_type", "code"},
      {"source", {"# mend 'fatal error: Python.h: No such file'"}},
      {"outputs", {{{"ename", "BackendCompilerFailed"}, {"evalue", "it failed"}, {"traceback", lines}}}}};
  const Json notebook = {{"cells", Json::array({cell})}};
  const std::string utf16 =
      as_utf16(u"\uFEFF  File \"/w/modèle.py\", line 8, in f\r\nRuntimeError: Failed to find C compiler.\r\n");
  for (const std::string& text :
       {docker, notebook.dump(1), notebook.dump(), utf16, "worker said " + dump_json(failed_job),
        std::string(600, '\0') + std::string(failed_job)}) {
    CAPTURE(text);
    CHECK(first_finding(work, write_text(work / "job.log", text)) == "c-compiler-missing in /w/modèle.py");
  }

  CHECK(first_finding(work, write_text(work / "job.log", "")) == "none");

  const auto refusal = [&](std::string_view text) {
    return work.on(work.root()).error({"explain", write_text(work / "job.log", text)});
  };
  CHECK_THAT(refusal(std::string(100, '\0')), ContainsSubstring("holds no text"));
  CHECK_THAT(refusal(utf16.substr(2)), ContainsSubstring("byte-order mark"));
  CHECK_THAT(refusal(utf16 + std::string("\0\xd8\0\xd8", 4)), ContainsSubstring("not valid"));
  CHECK_THAT(refusal(notebook.dump(1).substr(0, 300)), ContainsSubstring("notebook that is cut short"));
  CHECK_THAT(work.on(work.root()).error({"explain", program()}), ContainsSubstring("holds no text"));
}

TEST_CASE("the logs of a trace are told by their content, and each counts once") {
  const Workspace work("cpu-2.14");
  fs::copy(find_logs(work / "trace").at(0), work / "trace/dedicated_log_torch_trace_rank_1_a.log");
  const std::vector<fs::path> logs = find_logs(work / "trace");
  REQUIRE(logs.size() >= 2);
  const auto compiles = [&](Strings traces) {
    traces.insert_range(traces.begin(), Strings{"time", "--trace"});
    return work.json(traces)["compiles"].size();
  };
  const size_t all = compiles({work / "trace"});
  CHECK(compiles({logs.begin(), logs.end()}) == all);

  fs::rename(logs[0], work / "trace/rank 0.txt");
  fs::rename(logs[1], work / "elsewhere");
  fs::create_symlink(work / "elsewhere", logs[1]);
  fs::create_symlink(work / "elsewhere", work / "trace/latest");
  fs::create_directory_symlink(work / "trace", work / "trace/loop");
  REQUIRE(run_process({"gzip", "--keep", work / "trace/rank 0.txt"}).ok());
  write_text(work / "trace/train.log", "step 1\n");
  CHECK(compiles({work / "trace"}) == all);
}

TEST_CASE("a copy to a zip or a tar opens as the cache that it was") {
  const Workspace work("cpu-2.14");
  const fs::path archive = work / GENERATE("warm.tar.gz", "warm.zip");
  work.json({"copy", archive, work.entry(Kind::graph).id});
  CHECK(work.on(archive).ids("graph").size() == 1);
  work.json({"copy", archive});
  CHECK(work.json({"copy", archive})["copied"].empty());
  work.json({"copy", work / "folder"});
  for (const char* kind : {"graph", "cpp", "wrapper"})
    CHECK(work.on(archive).ids(kind) == work.on(work / "folder").ids(kind));
  work.on(archive).json({"verify"});
  CHECK_THAT(work.on(archive).error({"prune", "--max-size", "0", "--yes"}), ContainsSubstring("only read"));
}

TEST_CASE("an archive of a cache cannot write outside, or expand without end") {
  const Workspace work;
  write_text(work / "in/a", "text");
  REQUIRE(run_process({"tar", "cPf", work / "up.tar", "-C", work / "in", "../in/a"}).ok());
  CHECK_THAT(work.on(work / "up.tar").error({"ls"}), ContainsSubstring("points outside"));
  fs::resize_file(work / "in/a", max_expanded_bytes + 1);
  REQUIRE(run_process({"tar", "cSzf", work / "huge.tar.gz", "-C", work / "in", "a"}).ok());
  CHECK_THAT(work.on(work / "huge.tar.gz").error({"ls"}), ContainsSubstring("limit of 2.0 GiB"));
}

TEST_CASE("values are taken as people type them") {
  CHECK(must(parse_duration("2w")) == std::chrono::days(14));
  CHECK(must(parse_duration("30 Days")) == std::chrono::days(30));
  CHECK(must(parse_duration("10min")) == std::chrono::minutes(10));
  CHECK_FALSE(parse_duration("3M"));
  CHECK(must(parse_bytes("10Gi")) == must(parse_bytes("10gb")));
  CHECK_FALSE(parse_bytes("10i"));

  Workspace work("cpu-2.14");
  work.environment["HOME"] = work.root().parent_path();
  CHECK(work.on("~/cache").ids("graph") == work.on(work.root()).ids("graph"));
  CHECK_THAT(work.on(work.root()).error({"copy", "ann@node7.invalid:warm"}), ContainsSubstring("scp or rsync"));
  CHECK_THAT(work.on("node7.invalid:/warm").error({"ls"}), ContainsSubstring("scp or rsync"));
  CHECK_THAT(work.on(work.root()).error({"explian", "job.log"}), ContainsSubstring("Did you mean 'explain'?"));
  CHECK_THAT(work.on(work.root()).error({"prune", "--older-then=2w"}),
             ContainsSubstring("Did you mean '--older-than'?"));
}

}  // namespace kcache::test
