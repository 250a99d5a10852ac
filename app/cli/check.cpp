#include "cli/check.hpp"

#include "cli/github.hpp"
#include "cli/json.hpp"
#include "cli/junit.hpp"
#include "findings/wording.hpp"
#include "report/diagnosis_pages.hpp"
#include "report/run_pages.hpp"
#include "sys/writable_folder.hpp"

namespace kcache::cli {
namespace {

TestCase test_case_of(const GateCheck& check, std::span<const Finding> causes) {
  if (check.findings.empty()) return {std::string(check.name), TestCase::Outcome::passed, check.detail};
  TestCase test{std::string(check.name), TestCase::Outcome::failed, check.detail};
  for (const std::span<const Finding> findings : {std::span(check.findings), causes}) {
    for (const Finding& finding : findings) {
      const Frame& place = finding.place;
      if (!place.file.empty()) test.body += fmt::format("{}:{}: ", place.file, place.line);
      test.body +=
          fmt::format("{}\n{}\n{}\n", message_of(finding), join(finding.evidence, "\n"), remedy_with_fixes(finding));
    }
  }
  return test;
}

// A run that failed, or was not seen whole, would make a baseline that lacks something.
Baseline save_baseline(const Evidence& evidence, const GateRules& rules, const fs::path& file) {
  const Verdict verdict = check_run(evidence, rules);
  if (const auto& faults = verdict.checks.front().findings; !faults.empty())
    throw Error::format("no baseline was saved. {}", message_of(faults.front()));
  if (fs::is_regular_file(file) && !read_baseline(file))
    throw Error::format("{} is there already, and is no baseline. Name another file, or remove it", file.native());
  must(write_file(file, baseline_text(verdict.baseline)));
  return verdict.baseline;
}

}  // namespace

Exit check_command(Context& context, const CheckArguments& arguments) {
  KeyPartPool pool;
  context.ask_about_one_run();
  context.skip_rehearsals();
  const RunPtr run = context.run(&pool);
  GateRules rules = arguments.rules;
  rules.is_run_named = !context.run_choice().empty();
  if (!arguments.baseline.empty()) rules.baseline = must(read_baseline(arguments.baseline));
  const Evidence evidence = context.evidence(run.get(), pool);
  if (!arguments.new_baseline.empty()) rules.baseline = save_baseline(evidence, rules, arguments.new_baseline);
  const Verdict verdict = check_run(evidence, rules);
  tell_github(verdict, *evidence.cache.sources);

  std::vector<Finding> findings;
  std::vector<TestCase> cases;
  for (const GateCheck& check : verdict.checks) {
    findings.append_range(check.findings);
    cases.push_back(test_case_of(check, verdict.causes));
  }
  if (!arguments.junit.empty()) must(write_file(arguments.junit, junit_report("kcache check", cases)));
  const auto check_json = [](const GateCheck& check) -> Json {
    return {{"id", check.name}, {"status", check.findings.empty() ? "pass" : "fail"}, {"detail", check.detail}};
  };
  std::optional<PausedWorkflowCommands> pause;
  if (!context.wants_json()) pause.emplace();
  context.answer({{"checks", array_of(verdict.checks, check_json)},
                  {"findings", findings_json(findings)},
                  {"causes", findings_json(verdict.causes)}},
                 run ? app::gate_page(verdict) : app::runs_page({}));
  return verdict.has_passed() ? Exit::done : Exit::at_fault;
}

}  // namespace kcache::cli
