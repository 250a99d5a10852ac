#include "diagnose/explain.hpp"
#include "findings/wording.hpp"
#include "formats/traceback.hpp"
#include "mapping/source_map.hpp"
#include "support/pytorch.hpp"

namespace kcache::test {
namespace {

struct Provoked {
  std::string name;
  std::string cause;
  Strings says;
};

// Each line of two ranks in turn, the second a few lines behind.
std::string on_two_ranks(std::string_view log) {
  constexpr size_t lag = 3;
  const std::vector<std::string_view> lines = split_lines(log);
  std::string mixed;
  for (size_t i = 0; i < lines.size() + lag; ++i) {
    if (i < lines.size()) mixed += fmt::format("[rank1]: {}\n", lines[i]);
    if (i >= lag) mixed += fmt::format("[rank4]: {}\n", lines[i - lag]);
  }
  return mixed;
}

std::string wrapped_at(size_t width, std::string_view log) {
  std::string wrapped;
  for (const std::string_view line : split_lines(log)) {
    for (const auto piece : line | std::views::chunk(width)) wrapped.append(std::string_view(piece)) += '\n';
  }
  return wrapped;
}

std::string summary_of_first(std::string_view log) {
  const std::vector<Finding> findings = find_causes(log);
  return findings.empty() ? "none" : fmt::format("{} at {}", findings[0].cause, findings[0].place.short_place());
}

}  // namespace

TEST_CASE("each failure of a model is named at its line, however the log is dressed") {
  if (!is_file(TorchWorkspace::python())) SKIP("PyTorch is not installed; ./dev test installs it");
  Workspace work;
  work.environment["TORCHINDUCTOR_CACHE_DIR"] = work.root();
  const fs::path script = source_folder() / "tests/support/failures.py";
  REQUIRE(work.run_program({TorchWorkspace::python(), script, work / ""}).ok());
  const std::string source = must(read_file(script));
  const std::vector<std::string_view> source_lines = split_lines(source);

  for (const auto& [name, cause, says] : std::vector<Provoked>{
           {"branch", "data-dependent"},
           {"unbacked", "data-dependent", {"Eq(u0, 0)"}},
           {"printing", "unsupported-code", {"print"}},
           {"shapes", "model-error", {"matmul", "[3, 4] and [5, 6]", "reduction dim"}},
           {"constant_batch", "shape-constraint", {"`batch`", "to 4"}},
           {"no_fake", "custom-op-meta", {"demo::twice"}},
           {"data_pointer", "fake-tensor-leak"},
           {"double_backward", "autograd-limit"},
           {"traced_twice", "nested-tracing"},
           {"wrong_mode", "api-misuse", {"mode=fastest"}},
           {"checkpoint_keys", "orig-mod-keys"},
           {"own_backend", "compiler-exception", {"failing_backend", "LookupError: no kernel for this graph"}},
           {"lowering", "inductor-bug", {"aten.cos", "TypeError: divmod"}},
           {"suppressed", "ran-eagerly", {"did not return callable"}},
           {"limit", "recompile-limit", {"limit of 2", "name == 'b'"}},
           {"logged_break", "graph-break", {"data-dependent branching"}}}) {
    const std::string log = must(read_file(work / (name + ".log")));
    CAPTURE(name);
    const std::vector<Finding> findings = find_causes(log);
    REQUIRE(findings.size() == 1);
    CHECK(findings[0].cause == cause);
    REQUIRE(findings[0].place.file == script);
    CHECK(source_lines.at(findings[0].place.line - 1).ends_with("# " + name));
    for (const std::string& words : says) CHECK_THAT(message_of(findings[0]), ContainsSubstring(words));

    const std::string summary = summary_of_first(log);
    CHECK(summary_of_first(on_two_ranks(log)) == summary);
    CHECK(find_causes(on_two_ranks(log)).at(0).ranks == std::vector{1, 4});
    CHECK(summary_of_first(wrapped_at(80, log)) == summary);
    CHECK(summary_of_first(dump_json({{"level", "ERROR"}, {"exc_info", log}})) == summary);
  }

  const std::string lowering = must(read_file(work / "lowering.log"));
  CHECK_THAT(summary_of_first(lowering.substr(0, lowering.find("torch._inductor.exc"))),
             ContainsSubstring("inductor-bug at failures.py"));

  // Wherever a long log is cut into passages, an error stays with the warning that suppressed it.
  const std::string suppressed = must(read_file(work / "suppressed.log"));
  std::string long_log;
  while (long_log.size() < 5 << 20) long_log += suppressed;
  CHECK(find_causes(long_log).size() == 1);

  const std::string eager = must(read_file(work / "eager_error.log"));
  CHECK(summary_of_first(eager) == "none");
  CHECK(root_exception(eager).value_or(Exception()).type == "FileNotFoundError");
}

TEST_CASE("a traceback is read as notebooks, rich and pytest print it") {
  const std::string_view log = GENERATE(
      R"(Unsupported                               Traceback (most recent call last)
Cell In[4], line 2
----> 2 step(x)
File /w/net.py:12, in step(x)
     11 def step(x):
---> 12     return fast(x)
File /v/site-packages/torch/_dynamo/exc.py:90, in unimplemented(msg)
     89     # Could not guard on data-dependent expression
---> 90     raise Unsupported(msg)
Unsupported: call_method Queue put)",
      R"(Unsupported                               Traceback (most recent call last)
<ipython-input-4-1f2e> in <cell line: 2>()
----> 2 step(x)
2 frames
/w/net.py in step(x)
---> 12     return fast(x)
/v/dist-packages/torch/_dynamo/exc.py in unimplemented(msg)
---> 90     raise Unsupported(msg)
Unsupported: call_method Queue put)",
      R"(╭──────── Traceback (most recent call last) ────────╮
│ /w/net.py:12 in step                              │
│                                                   │
│   11 def step(x):                                 │
│ ❱ 12 │   return fast(x)                           │
│ /v/a/long/way/down/to/the/site-packages/torch/_dy │
│ namo/exc.py:90 in unimplemented                   │
│ ❱ 90 │   raise Unsupported(msg)                   │
╰───────────────────────────────────────────────────╯
Unsupported: call_method Queue put)",
      R"(__________ test_step __________
    def step(x):
        """Raises when it cannot access data pointer of Tensor."""
>       return fast(x)
net.py:12:
_ _ _ _ _ _ _ _ _ _ _ _
>       raise Unsupported(msg)
E       torch._dynamo.exc.Unsupported: call_method Queue put
../v/site-packages/torch/_dynamo/exc.py:90: Unsupported)",
      R"(trainer/7 | Traceback (most recent call last):
trainer/7 |   File "/w/net.py", line 12, in step
trainer/7 |   File "C:\py\Lib\site-packages\torch\_dynamo\exc.py", line 90, in unimplemented
trainer/7 | torch._dynamo.exc.Unsupported: call_method Queue put)");
  CAPTURE(log);
  CHECK(summary_of_first(log) == "unsupported-code at net.py:12");
  CHECK(headline_of(root_exception(log).value_or(Exception())) == "Unsupported: call_method Queue put");
}

TEST_CASE("the root of a chain is what went wrong first, unless that was only a failed look-up") {
  const auto root_of = [](std::string_view first, std::string_view tie) {
    const std::string log = fmt::format(
        "Traceback (most recent call last):\n  File \"/w/a.py\", line 1, in f\n{}\n\n{}\n\n"
        "Traceback (most recent call last):\n  File \"/w/b.py\", line 2, in g\nValueError: second\n",
        first, tie);
    const Exception root = root_exception(log).value_or(Exception());
    return fmt::format("{} at {}", root.type, place_in(root.stack).short_place());
  };
  const std::string_view handling = "During handling of the above exception, another exception occurred:";
  CHECK(root_of("OSError: first", handling) == "OSError at a.py:1");
  CHECK(root_of("KeyError: 1", handling) == "ValueError at b.py:2");
  CHECK(root_of("KeyError: 1", "The above exception was the direct cause of the following exception:") ==
        "KeyError at a.py:1");
  CHECK(root_of("RuntimeError: An exception occurred in a subprocess:", "") == "ValueError at b.py:2");
}

TEST_CASE("what ended the job comes before a suppressed error, and that before a warning") {
  const std::string warning = "W0101 10:00:00.000000 7 torch/_dynamo/convert_frame.py:9] ";
  const std::vector<Finding> findings =
      find_causes(fmt::format("{0}WON'T CONVERT f /w/a.py line 3\n{0}due to:\n{0}Traceback (most recent call last):\n"
                              "{0}RuntimeError: Failed to find C compiler.\n"
                              "torch._dynamo.exc.InternalTorchDynamoError: KeyError: 4\n",
                              warning));
  REQUIRE(findings.size() == 3);
  CHECK(findings[0].cause == "dynamo-bug");
  CHECK_THAT(message_of(findings[1]), ContainsSubstring("no C compiler") && ContainsSubstring("uncompiled"));
  CHECK(findings[2].cause == "ran-eagerly");
}

TEST_CASE("a kernel that autotuning rejects is no failure, even with its traceback") {
  const std::string prefix = GENERATE("", "E0101 10:00:00.000000 7 torch/_inductor/select_algorithm.py:9] [0/0] ");
  const std::string error = "No valid triton configs. out of resource: triton_mm Required: 4096 Hardware limit:2048";
  std::string traceback = prefix + "Traceback (most recent call last):\n";
  for (int line = 1; line < 9; ++line)
    traceback += fmt::format("{}  File \"/v/torch/_inductor/select_algorithm.py\", line {}, in f\n", prefix, line);
  traceback += fmt::format("{}RuntimeError: {}\n", prefix, error);
  CHECK(summary_of_first(fmt::format("{}Exception {} for benchmark choice mm_1\n{}", prefix, error, traceback)) ==
        "none");
  CHECK_THAT(message_of(find_causes("RuntimeError: " + error).at(0)), ContainsSubstring("needs 4.0 KiB"));
}

TEST_CASE("a kernel that a log names leads to the model's line, when the cache is at hand") {
  const Workspace work("gpu-2.11");
  const SnapshotPtr cache = work.scan();
  const auto is_mapped = [&](const Entry& entry) {
    return entry.kind == Kind::triton && !where(*cache, entry).frames.empty();
  };
  const auto found = std::ranges::find_if(cache->entries, is_mapped);
  REQUIRE(found != cache->entries.end());
  const Entry& kernel = *found;
  const fs::path log = write_text(
      work / "job.log", fmt::format("/elsewhere/ab/{}.py:30: unknown: block: [0,0,0], thread: [1,0,0] Assertion `index "
                                    "out of bounds: 0 <= tmp4 < 10` failed.\n",
                                    kernel.key));
  const Json finding = work.json({"explain", log})["findings"].at(0);
  CHECK(finding["cause"] == "kernel-assert");
  CHECK(finding["entry"] == kernel.id);
  CHECK(finding["model_line"] == where(*cache, kernel).frames.front().line);
  CHECK(find_causes(must(read_file(log))).at(0).place.file.empty());
}

}  // namespace kcache::test
