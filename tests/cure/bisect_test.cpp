// `kcache bisect` on faults that are planted in real PyTorch.
#include "support/diagnosis.hpp"

namespace kcache::test {
namespace {

Json bisect_planted(const Workspace& work, const std::string& job, int status) {
  const fs::path source = job_in_project(work, "planted.py");
  return work.json({"bisect", "--yes", "--repro", work / "repro", "--", TorchWorkspace::python(), source, job}, status);
}

struct Planted {
  std::string job;
  std::string stage;
  std::string line;
  std::string message;
  std::string workaround;
};

void check_planted(const Planted& planted) {
  CAPTURE(planted.job);
  const ScalarWorkspace work;
  const Json report = bisect_planted(work, planted.job, 1);
  const Json& finding = report["findings"][0];
  CHECK(report["stage"] == planted.stage);
  CHECK(report["compiles"] <= 20);
  CHECK_THAT(line_of(finding, work / "project/planted.py"), ContainsSubstring(planted.line));
  CHECK_THAT(finding["message"], ContainsSubstring(planted.message));
  CHECK_THAT(finding["fix"].dump(), ContainsSubstring(planted.workaround));
  CHECK(report["needs_job"] == (planted.stage != "lowering"));
  CHECK(is_file(work / "repro/repro.py") == (planted.stage == "lowering"));
}

}  // namespace

TEST_CASE("bisect finds a wrong lowering, and writes a program that shows it") {
  check_planted({"lowering", "lowering", "torch.relu(", "`aten.relu`", "fallback_handler"});
}

TEST_CASE("bisect finds a wrong backward formula") {
  check_planted({"backward_formula", "decomposition", "tanh()", "in the backward pass", "tanh_backward"});
}

// These take half a minute each: `kcache-tests [planted]` runs them.
TEST_CASE("bisect finds a fault at every other stage", "[.planted]") {
  check_planted(GENERATE(values<Planted>({
      {"decomposition", "decomposition", "hardswish(", "`aten.hardswish`", "decompositions.pop"},
      {"graph_pass", "pass", "self.middle(", "`post_grad_custom_post_pass`", "post_grad_custom_post_pass = None"},
      {"undeclared_change", "aot-autograd", "planted.count(", "`argument 2`", "torch.compiler"},
      {"tracing", "dynamo", "x * scale", "Dynamo", "disable(Net.forward)"},
      {"unguarded", "reuse", "step(torch.zeros(4)", "no guard", "reset()"},
      {"wrong_strides", "inductor", "self.middle(", "planted.turn", "torch.compiler"},
      {"long_graph", "lowering", "torch.relu(", "`aten.relu`", "fallback_handler"},
  })));
}

TEST_CASE("bisect writes no program that only fails on the job's cache", "[.planted]") {
  const ScalarWorkspace work;
  CHECK(bisect_planted(work, "borrowed_lowering", 1)["needs_job"] == true);
  CHECK_FALSE(is_file(work / "repro/repro.py"));
}

TEST_CASE("bisect raises no alarm over half precision and dropout") {
  const ScalarWorkspace work;
  const Json report = bisect_planted(work, "sound_half", 0);
  CHECK(report["verdict"] == "same");
  CHECK(report["calls"] == 2);
  CHECK(report["unjudged_calls"] == 0);
}

TEST_CASE("bisect never calls a job right that compiled nothing") {
  const ScalarWorkspace work;
  CHECK_THAT(work.on(work.root()).error({"bisect", "--yes", "--", "true"}), ContainsSubstring("nothing to compare"));
}

}  // namespace kcache::test
