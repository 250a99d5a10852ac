// `kcache fix` on jobs that real PyTorch runs.
#include "cure/pace.hpp"
#include "cure/results.hpp"
#include "support/diagnosis.hpp"

namespace kcache::test {
namespace {

Json fix_curable(const Workspace& work, const Strings& launcher, const std::string& job, int status = 0) {
  Strings arguments{"fix", "--yes", "--calls", "6", "--patch", work / "fix.patch", "--"};
  arguments.append_range(launcher);
  arguments.append_range(Strings{job_in_project(work, "curable.py"), job});
  return work.json(arguments, status);
}

Json fix_curable(const Workspace& work, const std::string& job, int status = 0) {
  return fix_curable(work, {TorchWorkspace::python()}, job, status);
}

ObservedCalls calls_taking(const std::vector<double>& seconds) {
  ObservedCalls calls;
  for (const double time : seconds) calls["job"].push_back({.function = "step", .time = Seconds(time)});
  return calls;
}

ObservedCalls call_giving(const std::string& type, double sum) {
  const Fingerprints outputs{{"output", {.type = type, .norm = 100, .sums = {sum, 0}}}};
  return {{"job", {{.outputs = outputs}}}};
}

}  // namespace

TEST_CASE("fix cures one cause after another, and why shows the trials afterwards") {
  const Workspace work;
  const Json report = fix_curable(work, "two_causes");
  const fs::path job = work / "project/curable.py";
  CHECK(must(read_file(job)) == must(read_file(source_folder() / "tests/support/curable.py")));
  std::set<std::string> cured;
  for (const Json& trial : report["trials"]) {
    if (trial["kept"] == true && trial["same_results"] == true) cured.insert(trial["cause"]);
  }
  CHECK(cured == std::set<std::string>{"graph-break", "shape-changed"});
  CHECK(report["result"]["compiles"] == 1);
  CHECK(report["baseline"]["compiles"] > 4);
  CHECK(text_member(report, "patch") == must(read_file(work / "fix.patch")));
  for (const std::string& name : files_under(work.root()) | std::views::keys)
    CHECK_THAT(name, ContainsSubstring("kcache/"));

  const Json why = work.json({"why", "--python", TorchWorkspace::python()});
  CHECK(why["cure"]["trials"] == report["trials"]);
  CHECK(why["findings"][0]["fixes"][0]["measured"]["kept"] == true);
  apply_patch(work, report["patch"]);
  CHECK(work.run_program({TorchWorkspace::python(), job, "two_causes"}).ok());
}

TEST_CASE("a number that a patch keeps in a tensor stays a number for the code that saves it") {
  const Workspace work;
  const fs::path job = write_text(work / "project/anneal.py", R"(import json
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.heat = 1.0

    def forward(self, x):
        return x / self.heat

net = Net()
fast = torch.compile(net, backend="eager")
for _ in range(12):
    fast(torch.ones(3))
    net.heat *= 0.5
print(json.dumps({"heat": net.heat}))
)");
  const ProcessResult before = work.run_program({TorchWorkspace::python(), job});
  const Json report = work.json({"fix", "--yes", "--", TorchWorkspace::python(), job});
  CHECK_THAT(text_member(report, "patch"), ContainsSubstring("torch.as_tensor(1.0"));
  apply_patch(work, report["patch"]);
  const ProcessResult after = work.run_program({TorchWorkspace::python(), job});
  CHECK(after.ok());
  CHECK(after.out == before.out);
}

TEST_CASE("fix makes no edit that could break a part of the job that no trial reaches") {
  const Workspace work;
  write_text(work / "project/saving.py", "import json\ndef save(net):\n    print(json.dumps(net.heat))\n");
  const fs::path job = write_text(work / "project/late.py", R"(import torch
import saving

class Net(torch.nn.Module):
    heat = 1.0

    def forward(self, x):
        return x / self.heat

def mean_loss(losses, mask):
    share = 1 / mask.sum()
    if mask.sum() > 0:
        losses = losses * share
    return losses

net = Net()
fast, fast_loss = torch.compile(net, backend="eager", dynamic=False), torch.compile(mean_loss, backend="eager")
for step in range(12):
    net.heat = 1.5 + step
    fast_loss(fast(torch.ones(3, requires_grad=True)), torch.ones(3) * (step < 11))
saving.save(net)
)");
  const Json report = work.json({"fix", "--yes", "--calls", "10", "--", TorchWorkspace::python(), job});
  CHECK(each(report["findings"], "cause").contains("graph-break"));
  CHECK(each(report["findings"], "cause").contains("float-changed"));
  CHECK(report["patch"].is_null());
}

TEST_CASE("fix drops a cure that changes the results, or whose results cannot be checked") {
  const auto [job, verdict] = GENERATE(
      table<std::string, std::string>({{"other_results", "results-differ"}, {"unrepeatable", "not-repeatable"}}));
  const Workspace work;
  const Json report = fix_curable(work, job);
  CHECK(each(report["trials"], "verdict") == std::multiset{verdict});
  CHECK_THAT(report["trials"][0]["reason"], ContainsSubstring("`output` of call 1"));
  CHECK(report["patch"].is_null());
  CHECK_FALSE(fs::exists(work / "fix.patch"));
}

TEST_CASE("fix stops an endless healthy job, and leaves no earlier patch standing") {
  const Workspace work;
  write_text(work / "fix.patch", "from yesterday");
  const Json report = fix_curable(work, "healthy");
  CHECK(report["calls"] == 6);
  CHECK(report["trials"].empty());
  CHECK(must(read_file(work / "fix.patch")).empty());
}

TEST_CASE("fix gives a failing job its diagnosis") {
  const Workspace work;
  const Json report = fix_curable(work, "failing", 1);
  CHECK(report["ending"] == "job-failed");
  CHECK_THAT(line_of(report["findings"][0], work / "project/curable.py"), ContainsSubstring("randn(2, 5)"));
}

TEST_CASE("fix shows the error of a job that fails before it imports PyTorch") {
  const Workspace work;
  const Json report = work.json({"fix", "--yes", "--", TorchWorkspace::python(), "-c", "import no_such_module"}, 1);
  CHECK_THAT(report["findings"].dump(), ContainsSubstring("no_such_module"));
}

TEST_CASE("fix works under torchrun") {
  const Workspace work;
  const Strings launcher{TorchWorkspace::python(), "-m",        "torch.distributed.run", "--standalone",
                         "--local-addr",           "127.0.0.1", "--nproc-per-node",      "2"};
  const Json report = fix_curable(work, launcher, "ranks");
  CHECK(report["calls"] == 6);
  CHECK_THAT(report["patch"].dump(), ContainsSubstring("capture_scalar_outputs"));
}

TEST_CASE("a job is not run unasked, nor for a patch that cannot be written") {
  const Workspace work;
  const std::string command = GENERATE("fix", "bisect", "profile");
  CHECK_THAT(work.on(work.root()).error({command, "--", "touch", work / "ran"}), ContainsSubstring("--yes"));
  CHECK_THAT(work.on(work.root()).error({"fix", "--yes", "--patch", work / "no/folder", "--", "touch", work / "ran"}),
             ContainsSubstring("cannot write"));
  CHECK_FALSE(fs::exists(work / "ran"));
}

TEST_CASE("an interrupted fix leaves no process and no file") {
  Workspace work;
  const fs::path job = job_in_project(work, "curable.py");
  fs::create_directory(work / "scratch");
  work.environment["TMPDIR"] = work / "scratch";
  const std::string script =
      R"(cd "$0"; "$@" & until [ -s pid ]; do sleep 0.1; done; kill $!; wait $!; sleep 0.5; kill -0 `cat pid`)";
  Strings argv{"sh", "-c", script, work / "project"};
  argv.append_range(work.argv({"fix", "--yes", "--", TorchWorkspace::python(), job, "waiting"}));
  const ProcessResult result = work.run_program(argv);
  CHECK_THAT(result.err, ContainsSubstring("cancelled") && ContainsSubstring("No such process"));
  CHECK(fs::is_empty(work / "scratch"));
}

TEST_CASE("a steady call counts as slower only beyond the noise") {
  const ObservedCalls before = calls_taking({1, 1, 1, 1, 1});
  CHECK_FALSE(slowdown_between(before, calls_taking({1, 1.02, 9, 0.99, 1.03})));
  CHECK(slowdown_between(before, calls_taking({1.5, 1.5, 1, 1.5, 9})) == 1.5);
  CHECK_FALSE(slowdown_between(before, calls_taking({0.5, 0.5, 0.5, 0.5, 0.5})));
  CHECK(slowdown_between(calls_taking(std::vector(20, 1.0)), calls_taking(std::vector(20, 0.5))) == 0.5);
}

TEST_CASE("a gradient of zeros may go missing, and no other") {
  const auto call_with = [](Fingerprints gradients) {
    return ObservedCalls{{"job", {{.outputs = Fingerprints(), .gradients = std::move(gradients)}}}};
  };
  CHECK_FALSE(first_difference(call_with({{"self.pooler.bias.grad", {.norm = 0}}}), call_with({}), 1e-4));
  CHECK(first_difference(call_with({{"self.head.bias.grad", {.norm = 1e-9}}}), call_with({}), 1e-4));
}

TEST_CASE("results may differ by their type's rounding, and integers not at all") {
  CHECK_FALSE(first_difference(call_giving("float32", 1), call_giving("float32", 1.001), 1e-4));
  CHECK(first_difference(call_giving("float32", 1), call_giving("float32", 2), 1e-4));
  CHECK_FALSE(first_difference(call_giving("bfloat16", 1), call_giving("bfloat16", 2), 1e-4));
  CHECK(first_difference(call_giving("int64", 1), call_giving("int64", 1.001), 1e-4));
  CHECK(first_difference(call_giving("float32", 1), call_giving("float64", 1), 1e-4));
}

}  // namespace kcache::test
