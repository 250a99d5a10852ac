// Jobs that real PyTorch runs under `record`, and the patches that `why` gives for them.
#include "formats/guard_dump.hpp"
#include "support/diagnosis.hpp"

namespace kcache::test {
namespace {

struct Trouble {
  std::string function;
  std::string cause;
  std::string line;       // Part of the finding's.
  std::string patch_has;  // Empty where no fix can be pasted without harm.
};

const std::vector<Trouble>& troubles() {
  static const std::vector<Trouble> all{
      {"longer", "shape-changed", "fast_longer(", "maybe_mark_dynamic(sample[\"tokens\"], 1)"},
      {"Net.forward", "shape-changed", "net(**batch)", "maybe_mark_dynamic(batch[\"pixels\"], 0)"},
      {"warmed", "shape-changed", "rand(11, 2)", "features_ = torch.rand(10, 2)"},
      {"unrolled", "size-specialised", "range(rows.size(0))", ""},
      {"single", "size-zero-or-one", "single(torch", ""},
      {"ranged", "size-out-of-range", "ranged(items)", ""},
      {"retyped", "dtype-changed", "fast(value)", ""},
      {"transposed", "layout-changed", "fast_transposed(", "matrix.contiguous()"},
      {"overwritten", "layout-changed", "fast(value)", ""},
      {"unsqueezed", "rank-changed", "fast(value)", ""},
      {"tracked", "requires-grad-changed", "fast(value)", ""},
      {"optional", "input-changed", "fast(value)", ""},
      {"listed", "length-changed", "fast(value)", ""},
      {"called", "object-changed", "fast(value)", ""},
      {"named", "guard-failed", "fast(value)", ""},
      {"counted", "integer-changed", "counted(ones", "L['step']"},
      {"Clock.forward", "integer-changed", "fast_clock(", "L['self'].ticks"},
      {"scaled", "float-changed", "scaled(ones", "torch.tensor(fraction, dtype=torch.float64)"},
      {"Adam.step", "float-changed", "lr=0.01", "lr=torch.tensor(0.01, dtype=torch.float64)"},
      {"averaged", "float-changed", "averaged(ones", ""},
      {"pooled", "float-changed", "pooled(ones", ""},
      {"fixed", "shape-changed", "fixed(ones", "dynamic"},
      {"Stage.forward", "instance-changed", "compile(stage", ""},
      {"Sequential.forward", "global-state-changed", "regularised.eval()", ""},
      {"branches", "graph-break", "if x.sum() > 0", ""},
      {"loops", "graph-break", "if x.sum() > 100", ""},
      {"reads", "graph-break", ".item()", "capture_scalar_outputs = True"},
      {"selects", "graph-break", ".nonzero()", ""},
      {"prints", "graph-break", "print(", "reorderable_logging_functions.add(print)"},
      {"logs", "graph-break", "log.debug(", "logging.Logger.debug"},
      {"copies", "graph-break", "deepcopy", ""},
      {"waits", "graph-break", "time.sleep", ""},
      {"tracks", "graph-break", "requires_grad_()", ""},
  };
  return all;
}

Json why_of_project(const Workspace& work) {
  return work.json({"why", "--python", TorchWorkspace::python()})["findings"];
}

ProcessResult record_python(const Workspace& work, const Strings& arguments) {
  Strings command{"record", "--", TorchWorkspace::python()};
  command.append_range(arguments);
  return work.run(command);
}

std::string patch_of(const Json& finding) {
  for (const Json& fix : finding["fixes"]) {
    if (fix["patch"].is_string()) return fix["patch"];
  }
  return "";
}

}  // namespace

TEST_CASE("each trouble of a job is one finding at its line, and each patch cures it with the same results") {
  const Workspace work;
  const fs::path job = job_in_project(work, "troubles.py");
  const ProcessResult before = record_python(work, {job});
  INFO(before.err.substr(before.err.size() - std::min<size_t>(before.err.size(), 600)));
  REQUIRE(before.ok());

  const Json findings = why_of_project(work);
  std::set<std::string> remedies_of_breaks;
  for (const Trouble& trouble : troubles()) {
    const Json finding = finding_about(findings, trouble.function);
    CAPTURE(finding);
    CHECK(finding["cause"] == trouble.cause);
    CHECK_THAT(line_of(finding, job), ContainsSubstring(trouble.line));
    CHECK_THAT(patch_of(finding), ContainsSubstring(trouble.patch_has));
    CHECK(finding["fix"].is_null() == trouble.patch_has.empty());
    CHECK_FALSE(text_member(finding, "message").contains('{'));
    if (trouble.cause == "graph-break") remedies_of_breaks.insert(finding["remedy"]);
  }
  CHECK(remedies_of_breaks.size() == 8);  // Both branches have the same.
  CHECK(finding_about(findings, "Sequential.forward")["severity"] == "note");
  CHECK(finding_about(findings, "retyped")["fixes"].at(0)["changes_results"] == true);
  CHECK_THAT(text_member(finding_about(findings, "loops"), "message"), ContainsSubstring("runs uncompiled"));

  // Running uncompiled outweighs any compile time, and the limit belongs to the story of its cause.
  const Json& limit = findings.at(0);
  CHECK(limit["cause"] == "instance-changed");
  CHECK(limit["count"] == 6);
  CHECK(finding_of_cause(findings, "requires-grad-changed")["count"] == 1);
  CHECK_THAT(text_member(limit, "message"), ContainsSubstring("Layer.forward") && ContainsSubstring("limit of 8"));
  CHECK(findings.size() == troubles().size() + 3);  // Those two, and the optimizer's own graph break.

  // Each patch is made for the source as the one before has left it.
  apply_patch(work, patch_of(limit));
  for (const Trouble& trouble : troubles()) {
    if (!trouble.patch_has.empty()) apply_patch(work, patch_of(finding_about(why_of_project(work), trouble.function)));
  }
  const ProcessResult after = record_python(work, {job});
  CHECK(after.ok());
  CHECK(after.out == before.out);
  CHECK(work.run({"check", "--save-baseline", work / "baseline.txt"}).ok());
  CHECK_THAT(must(read_file(work / "baseline.txt")), ContainsSubstring("(its function runs uncompiled)"));
  const Json left = why_of_project(work);
  const auto is_left = [&](const std::string& function) {
    return std::ranges::any_of(each(left, "message"),
                               [&](const auto& text) { return text.starts_with(function + ":"); });
  };
  for (const Trouble& trouble : troubles()) {
    CAPTURE(trouble.function);
    if (!trouble.patch_has.empty()) CHECK_FALSE(is_left(trouble.function));
  }
  CHECK_FALSE(left.dump().contains("hit its limit"));
}

TEST_CASE("a killed job is told first, with its function and phase, and then what it had suppressed") {
  const Workspace work;
  const fs::path job = job_in_project(work, "endings.py");
  CHECK_THAT(record_python(work, {job, "killed"}).err, ContainsSubstring("kcache: The job was ended by SIGKILL"));
  const Json findings = why_of_project(work);
  REQUIRE(findings.size() == 2);
  CHECK(findings[0]["cause"] == "job-killed");
  CHECK_THAT(text_member(findings[0], "message"), ContainsSubstring("compiling decode, in the phase"));
  CHECK_THAT(line_of(findings[0], job), ContainsSubstring("killing_backend"));
  CHECK_THAT(text_member(findings[1], "message"),
             ContainsSubstring("no kernel for this graph") && ContainsSubstring("outer_part ran uncompiled"));
  CHECK(findings[1]["count"] == 2);
  CHECK(work.json({"check", "--max-recompiles", "9"}, 1)["findings"][0]["cause"] == "job-killed");
}

TEST_CASE("the exception that ended a job is its one error, at the model's line") {
  const auto [ending, cause, says, line] =
      GENERATE(std::tuple("fullgraph", "data-dependent", "Router.forward", "if x.sum() > 0:"),
               std::tuple("export", "shape-constraint", "`batch`", "rows = x.reshape(4, 2, 3)"),
               std::tuple("typo", "job-failed", "KeyError: 'loss'", "print({}[\"loss\"])"));
  const Workspace work;
  const fs::path job = job_in_project(work, "endings.py");
  CHECK(record_python(work, {job, ending}).code == 1);
  const Json findings = why_of_project(work);
  CAPTURE(findings);
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["cause"] == cause);
  CHECK(findings[0]["severity"] == "error");
  CHECK_THAT(text_member(findings[0], "message"), ContainsSubstring(says));
  CHECK(line_of(findings[0], job) == line);
}

TEST_CASE("a secret in a guard is not shown, and a job that has worked before is led to what changed") {
  const Workspace work;
  const std::string source = R"(import torch

@torch.compile(backend="eager", fullgraph=True)
def signed(x, api_key):
    return x.sum() + len(api_key.strip())

for number in range(3):
    signed(torch.ones(3), "sk-" + str(number) * 12)
)";
  const fs::path job = write_text(work / "project/sign.py", source);
  REQUIRE(record_python(work, {job}).ok());
  const std::string good_run = work.json({"runs"})["runs"].back()["id"];
  const std::string shown = why_of_project(work).dump() + work.json({"compiles", "0/1"}).dump();
  CHECK(shown.contains("api_key"));
  CHECK_FALSE((shown.contains("sk-0") || shown.contains("sk-1")));

  write_text(job, replace_all(source, "x.sum()", "(x if x.sum() > 0 else -x)"));
  CHECK_FALSE(record_python(work, {job}).ok());
  CHECK_THAT(text_member(why_of_project(work).at(0), "message"), ContainsSubstring("kcache diff " + good_run));
}

TEST_CASE("state that compiled code changes is blamed on that line, and no mark leaves out the size that changed") {
  const Workspace work;
  const fs::path job = write_text(work / "project/state.py", R"(import torch

class Average(torch.nn.Module):
    updates = 0

    @torch.compile(backend="eager")
    @torch.no_grad()
    def update(self, x):
        self.updates += 1
        return x / self.updates

@torch.compile(backend="eager")
def score(inputs, labels=None):
    return inputs if labels is None else labels * 2 + inputs

def run(**batch):
    return score(**batch)

average = Average()
average.updates = 1
for size in range(2, 7):
    average.update(torch.ones(3))
    run(inputs=torch.ones(size), labels=torch.ones(size))
run(inputs=torch.ones(4))
)");
  REQUIRE(record_python(work, {job}).ok());
  const Json findings = why_of_project(work);
  const Json counter = finding_of_cause(findings, "integer-changed");
  CHECK(line_of(counter, job) == "self.updates += 1");
  CHECK_THAT(text_member(counter, "message"), ContainsSubstring("update: the Python integer `self.updates`"));
  apply_patch(work, patch_of(finding_of_cause(findings, "shape-changed")));
  REQUIRE(record_python(work, {job}).ok());
  CHECK_FALSE(each(why_of_project(work), "cause").contains("shape-changed"));
}

TEST_CASE("what changes after a graph break is blamed on the call, unless the break's line made it") {
  const Workspace work;
  const fs::path job = write_text(work / "project/parts.py", R"(import torch

@torch.compile(backend="eager", dynamic=False)
def recall(x, memory):
    x = x.sin()
    print("first")
    x = x.cos()
    print("second")
    return x.sum() + memory.sum()

@torch.compile(backend="eager", dynamic=False)
def select(x):
    kept = x.nonzero()
    return kept.sum() * 2

for size in range(2, 7):
    recall(torch.ones(3), torch.ones(size))
for size in range(2, 7):
    select(torch.arange(9) < size)
)");
  REQUIRE(record_python(work, {job}).ok());
  Strings lines;
  for (const Json& finding : why_of_project(work)) {
    if (finding["cause"] == "shape-changed") lines.push_back(line_of(finding, job));
  }
  std::ranges::sort(lines);
  CHECK(lines == Strings{"kept = x.nonzero()", "recall(torch.ones(3), torch.ones(size))"});
}

TEST_CASE("blocks that are plain Sequentials are known by their list") {
  const auto tensor_of = [](int block, int layer) {
    return fmt::format(
        "| +- TENSOR_MATCH: check_tensor(L['self']._modules['body']._modules['{}']._modules['{}']"
        "._parameters['weight'], Parameter, size=[8, 8])\n",
        block, layer);
  };
  std::string dump;
  for (int block = 0; block < 6; ++block) {
    dump += fmt::format(
        "| +- GuardManager: source=L['self']._modules['body']._modules['{}'], "
        "type=<class 'torch.nn.modules.container.Sequential'>\n",
        block);
    for (int layer = 0; layer < 3; ++layer) dump += tensor_of(block, layer);
  }
  const RepeatedBlocks blocks = find_repeated_blocks(dump);
  CHECK(blocks.is_container());
  CHECK(blocks.count == 6);
  CHECK(blocks.list == "L['self']._modules['body']");
}

TEST_CASE("of two lookups in one kernel, the bound that failed tells the line") {
  const TorchWorkspace work;
  const fs::path job = write_text(work / "project/positions.py", R"(import torch

@torch.compile
def embed(ids, words, places):
    meaning = words[ids]
    position = places[ids + 1]
    return meaning + position

embed(torch.full((8,), 50), torch.rand(100, 4), torch.rand(10, 4))
)");
  CHECK_FALSE(record_python(work, {job}).ok());
  CHECK(line_of(finding_of_cause(why_of_project(work), "kernel-assert"), job) == "position = places[ids + 1]");
}

TEST_CASE("the fix for a changed option or thread count brings the hit back") {
  const TorchWorkspace work;
  const auto [change, cause] =
      GENERATE(std::pair("torch._inductor.config.epilogue_fusion = False", "option-changed"),
               std::pair("torch.set_num_threads(torch.get_num_threads() + 3)", "setting-changed"),
               std::pair("torch._inductor.config.fx_graph_cache = False", "cache-disabled"));
  const std::string job = TorchWorkspace::job().back();
  REQUIRE(record_python(work, {job, change}).ok());
  const Json finding = finding_of_cause(work.json({"why"})["findings"], cause);
  REQUIRE(record_python(work, {job, change, finding["fix"]}).ok());
  CHECK(work.json({"time"})["fx_graph_cache"] == Json{{"hit", 1}, {"miss", 0}, {"bypass", 0}});
  CHECK_THAT(work.run({"why"}).out, ContainsSubstring("Everything hit."));
}

TEST_CASE("a graph that an earlier run used is lost, whatever else is near it") {
  const TorchWorkspace work;
  const std::string job = TorchWorkspace::job().back();
  const Entry graph = work.entry(Kind::graph);
  REQUIRE(record_python(work, {job}).ok());
  REQUIRE(record_python(work, {job, "torch._inductor.config.epilogue_fusion = False"}).ok());
  for (const File& file : graph.files) fs::remove(work.root() / file.path);
  fs::remove_all(work.root() / "aotautograd");
  REQUIRE(record_python(work, {job}).ok());
  const Json findings = work.json({"why"})["findings"];
  CHECK(each(findings, "cause").contains("entry-lost"));
  CHECK_FALSE(findings.dump().contains("epilogue_fusion"));
}

}  // namespace kcache::test
