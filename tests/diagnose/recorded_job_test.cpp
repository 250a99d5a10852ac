// Jobs that were recorded on a GPU, and traces that are edited to show what no small job can.
#include <re2/re2.h>

#include "formats/graph_break.hpp"
#include "runs/run.hpp"
#include "support/diagnosis.hpp"

namespace kcache::test {
namespace {

Json why_of_job(const Workspace& work, const std::string& job, Strings arguments = {}) {
  arguments.insert(arguments.begin(), "why");
  return work.on(work / job).json(arguments)["findings"];
}

std::string first_patch(const Json& finding) { return text_member(finding["fixes"].at(0), "patch"); }

std::string trace_of(const Workspace& work) { return must(read_file(find_logs(work / "trace").front())); }

Json why_of_trace(const Workspace& work, std::string_view trace) {
  return work.json({"why", "--trace", write_text(work / "edited.log", trace)})["findings"];
}

// The fixture's one recompile, for another reason.
Json recompile_for(const Workspace& work, const std::string& guard) {
  std::string trace = trace_of(work);
  REQUIRE(RE2::Replace(&trace, "tensor 'logits' size mismatch at index 0. expected 4, actual 12", guard));
  const Json findings = why_of_trace(work, trace);
  const auto is_it = [](const Json& finding) { return text_member(finding, "message").contains("1 recompile"); };
  const auto found = std::ranges::find_if(findings, is_it);
  REQUIRE(found != findings.end());
  return *found;
}

// The fixture's first compile, with its lookups changed.
Json findings_with(const Workspace& work, const std::vector<std::pair<std::string, std::string>>& replacements) {
  std::string trace = trace_of(work);
  for (const auto& [pattern, replacement] : replacements) REQUIRE(RE2::GlobalReplace(&trace, pattern, replacement) > 0);
  return why_of_trace(work, trace);
}

void make_last_run_warm(const fs::path& cache) {
  const fs::path log = find_logs(cache / "kcache").back();
  write_text(log, replace_all(must(read_file(log)), R"("cache_state": "miss")", R"("cache_state": "hit")"));
}

}  // namespace

TEST_CASE("a size that changes is named with its argument and the caller's line, in each PyTorch") {
  const Workspace work(GENERATE("cpu-2.6", "cpu-2.8", "cpu-2.14", "demo"));
  const Json finding = finding_of_cause(work.json({"why", "--trace", work / "trace"})["findings"], "shape-changed");
  CAPTURE(finding);
  CHECK_THAT(text_member(finding, "message"),
             ContainsSubstring("token_odds: dimension 0 of `logits` went from 4 to 12"));
  CHECK(line_of(finding, work / "project/steps.py") == "odds(noise(12, 500), 0.7)");
  CHECK(finding["seconds"] > 0);
  // It is the first call that has to be marked.
  CHECK_THAT(first_patch(finding), ContainsSubstring("+    logits = noise(4, 500)\n"
                                                     "+    torch._dynamo.maybe_mark_dynamic(logits, 0)\n"
                                                     "+    odds(logits, 0.7)\n"));
}

TEST_CASE("a patch applies to a source as people save it") {
  const Workspace work("cpu-2.14");
  const fs::path source = work / "project/steps.py";
  const std::string clean = must(read_file(source));
  const std::string saved = GENERATE_COPY(replace_all(clean, "\n", "\r\n"), "\uFEFF" + clean,
                                          replace_all(clean, "    ", "\t"), "# Größe\n\n" + std::string(trim(clean)));
  write_text(source, saved);
  CHECK(work.run({"why", "--trace", work / "trace", "--patch", work / "first.diff"}).ok());
  const Json findings = work.json({"why", "--trace", work / "trace"})["findings"];
  apply_patch(work, first_patch(finding_of_cause(findings, "shape-changed")));
  CHECK_THAT(must(read_file(source)), ContainsSubstring("maybe_mark_dynamic(logits, 0)"));
  CHECK(work.run_program({"python3", "-m", "py_compile", source}).ok());
}

TEST_CASE("without the source or a Python, no fix names a variable, and none a setting that PyTorch lacks") {
  const auto [fixture, has_setting] = GENERATE(std::pair("cpu-2.6", false), std::pair("cpu-2.14", true));
  const Workspace work(fixture);
  const Strings why{"why", "--trace", work / "trace"};
  Strings without_python = why;
  without_python.append_range(Strings{"--python", "/no/python"});
  const Json first = finding_of_cause(work.json(without_python)["findings"], "shape-changed");
  fs::remove(work / "project/steps.py");
  for (const Json& finding : {first, finding_of_cause(work.json(why)["findings"], "shape-changed")}) {
    CHECK_FALSE(finding.dump().contains("maybe_mark_dynamic"));
    CHECK(finding.dump().contains("dynamic_sources") == has_setting);
  }
}

TEST_CASE("each sort of failed guard has its cause") {
  const auto [guard, cause] =
      GENERATE(std::pair("tensor 'logits' dispatch key set mismatch. expected A, actual B", "device-changed"),
               std::pair("logits.size()[0] == bias.size()[1]", "size-out-of-range"),
               std::pair("GLOBAL_STATE changed: autocast", "global-state-changed"),
               std::pair("Duplicate tensors found: [a, b]", "input-changed"),
               std::pair("___check_of_a_later_release(logits)", "guard-failed"));
  const Json finding = recompile_for(Workspace("cpu-2.14"), guard);
  CHECK(finding["cause"] == cause);
  CHECK(finding["severity"] == "warning");
}

TEST_CASE("text from a trace never becomes the code of a fix") {
  const Json finding =
      recompile_for(Workspace("cpu-2.14"), "tensor 'x\");print(\"' size mismatch at index 0. expected 4, actual 12");
  CHECK_FALSE(finding["fixes"].dump().contains("print"));
}

TEST_CASE("a miss for its guards, a bundled hit and an entry that cannot be stored are told apart") {
  const Workspace work("cpu-2.14");
  CHECK(each(findings_with(work, {{"full_miss", "guard_miss"}}), "cause").contains("cached-guards-failed"));

  const auto causes = each(findings_with(work, {{"fx_graph_cache_miss", "fx_graph_bundled_cache_hit"}}), "cause");
  CHECK_FALSE(causes.contains("cache-disabled"));
  CHECK_FALSE(causes.contains("first-compile"));

  const Json unstored = findings_with(work, {{"aotautograd_cache_miss", "aotautograd_cache_pickle_failure"}});
  CHECK_THAT(text_member(finding_of_cause(unstored, "cache-bypassed"), "message"), ContainsSubstring("serialize"));
}

TEST_CASE("a trace that ends within a compile says so, and blames no cache") {
  const Workspace work("cpu-2.14");
  const std::string trace = trace_of(work);
  const Json findings = why_of_trace(work, trace.substr(0, trace.find("\"compilation_metrics\"")));
  CHECK(each(findings, "cause").count("cache-disabled") == 0);
  CHECK(findings.at(0)["cause"] == "job-killed");
  CHECK_THAT(text_member(findings.at(0), "message"), ContainsSubstring("It was compiling Layer.forward"));
  work.json({"check", "--trace", work / "edited.log", "--max-recompiles", "9"}, 1);
}

TEST_CASE("a back end's failure that Dynamo takes for a graph break is one finding") {
  const GraphBreak traceback = GraphBreak::read(
      "WON'T CONVERT forward /w/net.py line 3\nTraceback (most recent call last):\n"
      "  File \"/w/ops.py\", line 9, in backward\n    ends = offsets.tolist()\n"
      "  File \"/e/site-packages/torch/_ops.py\", line 1, in call\n    return op()\n");
  CHECK(traceback.is_only_traceback);
  CHECK(traceback.stack.at(0).short_place() == "ops.py:9");
  const GraphBreak reason = GraphBreak::read(
      "Graph break in user code at /w/net.py:3\nGraph Break Reason: Backend compiler exception\n"
      "  Developer debug context: Backend: inductor\n    Exception:aten.item.default\n");
  CHECK(reason.context == "aten.item.default");
}

TEST_CASE("repeated blocks and an unrolled loop are found cold, and what is left of them warm") {
  const Workspace work("jobs-2.11");
  const fs::path job = work / "project/deep.py";
  const Json cold = why_of_job(work, "deep", {"--run", "cold"});
  CHECK_THAT(text_member(cold.at(0), "message"), ContainsSubstring("Sequential.forward holds Mix ×20"));
  CHECK_THAT(line_of(cold[0], job), ContainsSubstring("torch.compile(nn.Sequential("));
  CHECK_THAT(first_patch(cold[0]), ContainsSubstring("+model = compile_blocks(nn.Sequential("));
  CHECK_THAT(first_patch(cold[0]), ContainsSubstring("+    return torch.compiler.disable(model)"));  // For checkpoints.
  CHECK_THAT(text_member(cold.at(1), "message"), ContainsSubstring("unrolled ×60"));
  CHECK_THAT(line_of(cold[1], job), ContainsSubstring("torch.tanh(state"));
  CHECK(cold[0]["seconds"] > cold[1]["seconds"]);
  CHECK_FALSE(cold.dump().contains("export TORCHINDUCTOR_CACHE_DIR"));

  // The job never runs the loop's backward pass.
  const Json bypass = finding_of_cause(why_of_job(work, "deep"), "cache-bypassed");
  CHECK_THAT(text_member(bypass, "message"), ContainsSubstring("settle is compiled for training"));
  make_last_run_warm(work / "deep");
  const Json warm = why_of_job(work, "deep", {"--run", "warm"});
  CHECK(each(warm, "cause") == std::multiset<std::string>{"warm-tracing"});
}

TEST_CASE("a CUDA graph that is skipped, and one that is recorded for each size") {
  const Workspace work("jobs-2.11");
  const Json findings = why_of_job(work, "graphs");
  const Json skipped = finding_of_cause(findings, "cudagraph-skipped");
  CHECK(line_of(skipped, work / "project/graphs.py") == "memory.add_(x @ weight)");
  CHECK_THAT(first_patch(skipped), ContainsSubstring("+    torch._dynamo.mark_static_address(state)"));
  CHECK_THAT(text_member(finding_of_cause(findings, "cudagraph-rerecorded"), "message"),
             ContainsSubstring("project: a CUDA graph was recorded 12 times"));
}

TEST_CASE("an error in running compiled code leads to the model's line") {
  const Workspace work("jobs-2.11");
  const auto [job, cause, line] = GENERATE(std::tuple("faulty", "custom-op-meta", "z = flip(y)"),
                                           std::tuple("lookup", "kernel-assert", "vectors = table(shifted)"));
  const Json first = why_of_job(work, job).at(0);
  CHECK(first["cause"] == cause);
  CHECK(line_of(first, work / "project" / fmt::format("{}.py", job)) == line);
}

TEST_CASE("autotuning and a pass with no identity are each given their cost") {
  const Workspace work("jobs-2.11");
  const Json findings = why_of_job(work, "passes");
  CHECK(findings.at(0)["cause"] == "slow-autotuning");
  CHECK_THAT(first_patch(findings[0]), ContainsSubstring("mode=\"default\""));
  CHECK_THAT(text_member(finding_of_cause(findings, "cache-bypassed"), "remedy"), ContainsSubstring("uuid()"));
}

TEST_CASE("what only one rank suffers names that rank") {
  const Json findings = why_of_job(Workspace("jobs-2.11"), "ranks");
  CHECK(findings.at(0)["cause"] == "shape-changed");
  CHECK(findings[0]["ranks"] == Json{1});
  CHECK(each(findings, "severity").count("warning") == 1);
}

TEST_CASE("the rank whose collectives come in another order is named") {
  const Workspace work("cpu-2.14");
  const std::string trace = trace_of(work);
  const size_t metrics = trace.rfind('\n', trace.find("\"compilation_metrics\"")) + 1;
  for (const int rank : {0, 1, 2}) {
    const auto [first, second] =
        rank == 1 ? std::pair("all_gather", "all_reduce") : std::pair("all_reduce", "all_gather");
    const std::string schedule = fmt::format(
        "V0101 00:00:00.0 1 torch/_inductor/debug.py:1] {{\"artifact\": {{\"name\": "
        "\"inductor_collective_schedule\"}}, "
        "\"frame_id\": 0, \"frame_compile_id\": 0}}\n\t[\"torch.ops.c10d.{}.default\", "
        "\"torch.ops.c10d.{}.default\"]\n",
        first, second);
    const std::string edited = trace.substr(0, metrics) + schedule + trace.substr(metrics);
    write_text(work / fmt::format("ranks/{}rank_{}_a.log", trace_log_prefix, rank),
               replace_all(edited, "\"frame_id\":", fmt::format("\"rank\": {}, \"frame_id\":", rank)));
  }
  const Json finding = finding_of_cause(work.json({"why", "--trace", work / "ranks"})["findings"], "rank-divergence");
  CHECK(finding["ranks"] == Json{1});
  CHECK_THAT(text_member(finding, "message"), ContainsSubstring("`all_gather`, where rank 0 has `all_reduce`"));
}

TEST_CASE("a run gives the same diagnosis from a copy") {
  const Workspace work("jobs-2.11");
  const auto messages = [&](const std::string& cache) { return each(why_of_job(work, cache), "message"); };
  CHECK(work.on(work / "faulty").run({"copy", work / "elsewhere", "--run", "last"}).code <= 1);
  CHECK(messages("elsewhere") == messages("faulty"));
}

TEST_CASE("another job's failure is not the run's") {
  const Workspace work("demo");
  CHECK(each(work.json({"why"})["findings"], "severity").contains("error"));
  fs::copy(build_folder() / "tests/fixtures/jobs-2.11/graphs/kcache", work.root() / "kcache",
           fs::copy_options::recursive);
  CHECK_FALSE(each(work.json({"why"})["findings"], "severity").contains("error"));
}

TEST_CASE("check passes only on a run that it saw end well, and that is the last") {
  const Workspace work("jobs-2.11");
  make_last_run_warm(work / "deep");
  const Kcache kcache = work.on(work / "deep");
  const Json passed = kcache.json({"check"});
  CHECK(passed["run_started"] > 0);
  CHECK_THAT(kcache.run({"check"}).out, ContainsSubstring(text_member(passed, "run")) && ContainsSubstring("UTC"));
  const auto cause = [&] { return text_member(kcache.json({"check"}, 1)["findings"].at(0), "cause"); };

  const fs::path journal = work / "deep/kcache" / (text_member(passed, "run") + ".jsonl");
  const std::string text = must(read_file(journal));
  SECTION("a crash") {
    write_text(journal, replace_all(text, "\"exit_status\":0,\"format\"", "\"exit_status\":139,\"format\""));
    CHECK(cause() == "job-crashed");
  }
  SECTION("no end") {
    write_text(journal, replace_all(text, "\"type\":\"end\"", "\"type\":\"later\""));
    CHECK(cause() == "job-killed");
  }
  SECTION("a cut journal") {
    write_text(journal, text + "{\"format\":1,\"type\":\"comp");
    CHECK(cause() == "recording-incomplete");
  }
  SECTION("a trace that is none") {
    write_text(find_logs(journal.parent_path() / journal.stem()).front(), "no trace\n");
    CHECK(cause() == "trace-unreadable");
  }
  SECTION("a graph that came later") {
    fs::copy(work / "faulty/fxgraph", work / "deep/fxgraph", fs::copy_options::recursive);
    // The recording's own time may lie ahead of this machine's clock.
    for (const auto& item : fs::recursive_directory_iterator(work / "deep/fxgraph"))
      fs::last_write_time(item, fs::file_time_type::clock::now() + std::chrono::years(20));
    CHECK(cause() == "run-outdated");
    kcache.json({"check", "--run", "warm"});
  }
}

TEST_CASE("the ISA probes are to be skipped only where they all passed") {
  const Workspace work("cpu-2.14");
  const Json time = work.json({"time", "--trace", work / "trace"});
  CHECK(each(time["findings"], "cause").contains("slow-isa-probes"));
  CHECK_FALSE(time.dump().contains("VEC_ISA_OK"));
}

}  // namespace kcache::test
