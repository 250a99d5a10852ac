// Traces that PyTorch wrote, through `time`, `why`, `runs` and `check`.
#include <fstream>

#include "formats/guard.hpp"
#include "runs/run.hpp"
#include "support/support.hpp"
#include "sys/line_reader.hpp"
#include "sys/shell_words.hpp"

namespace kcache::test {
namespace {

std::string text_of_log(const Workspace& work) { return must(read_file(find_logs(work / "trace").front())); }

double sum_of_seconds(const Json& items) {
  double sum = 0;
  for (const Json& item : items) sum += item["seconds"].get<double>();
  return sum;
}

}  // namespace

TEST_CASE("the phases of a trace add up to its compiles") {
  const Workspace work(GENERATE("cpu-2.6", "cpu-2.8", "cpu-2.14", "gpu-2.11", "demo"));
  const Json time = work.json({"time", "--trace", work / "trace"});
  CHECK(time["basis"] == "trace");
  const double total = time["total_seconds"];
  REQUIRE(total > 1);
  CHECK(std::abs(sum_of_seconds(time["phases"]) - total) < 0.001);
  CHECK(std::abs(sum_of_seconds(time["compiles"]) - total) < 0.001);
}

TEST_CASE("time keeps start-up apart, names failures, and writes a Chrome trace") {
  const Workspace work("cpu-2.14");
  const Json time = work.json({"time", "--trace", work / "trace", "--chrome", work / "chrome.json"});
  CHECK(each(time["phases"], "name").contains("Start-up: ISA probes"));
  CHECK(each(time["phases"], "name").contains("Start-up: precompiled header"));
  CHECK(sum_of_seconds(time["functions"]) < time["total_seconds"].get<double>() - 1);
  for (const Json& compile : time["compiles"]) CHECK(compile["failed"] == (compile["function"] == "positive_part"));
  CHECK(each(Json::parse(must(read_file(work / "chrome.json")))["traceEvents"], "name").contains("token_odds"));
}

TEST_CASE("without a run, time gives a lower bound and says so") {
  const Workspace work("cpu-2.14");
  const Json time = work.json({"time"});
  CHECK(time["basis"] == "cache");
  CHECK(time["total_seconds"] > 0);
  CHECK(time["total_seconds"] < work.json({"time", "--trace", work / "trace"})["total_seconds"]);
  CHECK_THAT(work.run({"time"}).out, ContainsSubstring("At least"));
}

TEST_CASE("why of a graph gives the root cause, and not what an inserted size shifted") {
  const Workspace work(GENERATE("cpu-2.8", "cpu-2.14"));
  const SnapshotPtr cache = work.scan();
  const auto graph = std::ranges::find_if(cache->entries, [](const Entry& entry) {
    return entry.kind == Kind::graph && entry.name.contains("token_odds") && !entry.variant.contains("[4, 500]");
  });
  REQUIRE(graph != cache->entries.end());
  const Json changes = work.json({"why", graph->id})["changes"];
  REQUIRE(!changes.empty());
  CHECK(changes.size() <= 3);
  CHECK_THAT(text_member(changes[0], "name"), ContainsSubstring(".shape"));
  CHECK(changes[0]["before"] == "[4, 500]");
}

TEST_CASE("why --against names another PyTorch as the one cause") {
  const Workspace old("cpu-2.8");
  const Json findings = Workspace("cpu-2.14").json({"why", "--against", old.root()})["findings"];
  CHECK(findings.at(0)["cause"] == "version-changed");
  CHECK(old.json({"why", "--against", old.root()})["findings"].empty());
}

TEST_CASE("a trace reads the same however it was saved") {
  const Workspace work("cpu-2.14");
  const std::string clean = text_of_log(work);
  const auto answers = [&](const fs::path& log) {
    return Json{work.json({"why", "--trace", log})["findings"], work.json({"time", "--trace", log})["compiles"]};
  };
  const Json expected = answers(write_text(work / "clean.log", clean));
  CHECK(answers(write_text(work / "crlf.log", replace_all(clean, "\n", "\r\n"))) == expected);
  CHECK(answers(write_text(work / "dressed.log", replace_all("\n" + clean, "\n", "\n\x1b[32m[rank0]:\x1b[0m"))) ==
        expected);
  write_text(work / "packed.log.gz", run_process({"gzip", "-c", work / "clean.log"}).out);
  CHECK(answers(work / "packed.log.gz") == expected);
}

TEST_CASE("a trace that is still being written gives the compiles so far") {
  const Workspace work("cpu-2.14");
  const std::string whole = text_of_log(work);
  size_t ended = 0;
  for (size_t length = 2000; length < whole.size(); length += whole.size() / 13) {
    const Trace trace = must(Trace::read(write_text(work / "part.log", whole.substr(0, length))));
    const size_t count = std::ranges::count_if(trace.compiles, &TracedCompile::has_ended);
    CHECK(count >= std::exchange(ended, count));
    CHECK(trace.compiles.size() - count <= 1);
  }
  CHECK(ended > 3);
}

TEST_CASE("ranks stand side by side, and one cause on all of them is one finding") {
  const Workspace work("cpu-2.14");
  for (const int rank : {0, 1}) {
    write_text(work / fmt::format("ranks/{}rank_{}_a.log", trace_log_prefix, rank),
               replace_all(text_of_log(work), "\"frame_id\":", fmt::format("\"rank\": {}, \"frame_id\":", rank)));
  }
  CHECK(each(work.json({"time", "--trace", work / "ranks"})["processes"], "rank") ==
        std::multiset<std::string>{"0", "1"});
  CHECK(work.json({"runs", "--trace", work / "ranks"})["runs"].size() == 2);
  const Json findings = work.json({"why", "--trace", work / "ranks"})["findings"];
  CHECK(each(findings, "cause") == each(work.json({"why", "--trace", work / "trace"})["findings"], "cause"));
  CHECK_THAT(findings.dump(), ContainsSubstring("2 recompiles") && ContainsSubstring("all 2 ranks"));
}

TEST_CASE("what is no trace is refused by name") {
  const Workspace work;
  const auto message = [&](const fs::path& trace) {
    return text_member(work.json({"time", "--trace", trace}, 2)["error"], "message");
  };
  CHECK_THAT(message(write_text(work / "job.log", "epoch 1\n")), ContainsSubstring("is not a TORCH_TRACE log"));
  CHECK_THAT(message(work / "absent"), ContainsSubstring("there is no trace at"));
  CHECK_THAT(message(work / "home"), ContainsSubstring("there is no TORCH_TRACE log in"));
}

TEST_CASE("check fails on a miss, over a budget, and when nothing was observed") {
  const Workspace work("gpu-2.11");
  const auto causes = [&](Strings rules, int status) {
    rules.insert(rules.begin(), {"check", "--trace", work / "trace", "--junit", work / "gate.xml"});
    return each(work.json(rules, status)["findings"], "cause");
  };
  CHECK(causes({"--expect-warm"}, 1).contains("cache-miss"));
  CHECK(causes({"--max-compile-seconds", "0.5"}, 1) == std::multiset<std::string>{"over-budget"});
  CHECK_THAT(must(read_file(work / "gate.xml")), ContainsSubstring("failures=\"1\""));
  CHECK(causes({"--max-compile-seconds", "9000", "--max-recompiles", "0"}, 0).empty());
  CHECK(work.json({"check", "--max-recompiles", "9"}, 1)["findings"][0]["cause"] == "nothing-observed");
}

TEST_CASE("the commands that why and check suggest can be pasted") {
  const Workspace work("cpu-2.14");
  for (const auto& [command, start] : {std::pair("why", "kcache export"), {"check", "kcache why"}}) {
    const std::string output = work.run({command, "--trace", work / "trace"}).out;
    REQUIRE(output.contains(start));
    Strings argv = split_words(split_lines(output.substr(output.find(start))).front());
    argv[0] = program();
    argv.insert(argv.begin(), {"env", "-C", work / "home"});
    CAPTURE(argv);
    CHECK(work.run_program(argv).ok());
  }
}

TEST_CASE("a guard reads the same as old and new PyTorch spell it") {
  using enum FailedGuard::Sort;
  for (const char* text : {"tensor 'L['batch']['ids']' size mismatch at index 1. expected 64, actual 96",
                           "0/1: tensor 'batch['ids']' size mismatch at index 1. expected 64, actual 96"}) {
    const FailedGuard guard = FailedGuard::parse(text);
    CHECK(std::tie(guard.sort, guard.dimension, guard.before, guard.after) == std::tuple(size, 1, "64", "96"));
    CHECK(source_in_user_code(guard.source) == "batch['ids']");
  }
  CHECK(FailedGuard::parse("0/0: GLOBAL_STATE changed: grad_mode ").source == "grad_mode");
  CHECK(FailedGuard::parse("0/0: len(items) == 2  # for item in items:").sort == length);
  CHECK(FailedGuard::parse("2/1: ___as_tensor(self.groups[0]['lr']).item() == 0.004  # (unknown)").sort == floating);
  CHECK(FailedGuard::parse("0/0: self._modules['d'].training == True").sort == training);
  CHECK(FailedGuard::parse("0/0: mask is None").sort == type);
  CHECK(
      FailedGuard::parse("0/0: tensor 'dict.__getitem__(a, b)' size mismatch at index 0. expected 4, actual 1").sort ==
      size);
  CHECK(FailedGuard::parse("0/0: a guard of a later release").sort == other);
  CHECK(source_in_user_code("L['self']._modules['layers']._modules['0'].eps") == "self.layers[0].eps");
}

}  // namespace kcache::test
