#include "cli/doctor.hpp"

#include <algorithm>

#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "cli/junit.hpp"
#include "cli/terminal.hpp"
#include "diagnose/complete.hpp"
#include "diagnose/explain.hpp"
#include "diagnose/generated_place.hpp"
#include "findings/wording.hpp"
#include "host/cuda.hpp"
#include "report/doctor_pages.hpp"
#include "sys/writable_folder.hpp"

namespace kcache::cli {
namespace {

bool fails_the_gate(const CheckResult& check, const ProbeArguments& arguments) {
  return check.status == Status::fail || (check.status == Status::warn && arguments.is_strict) ||
         (check.status != Status::pass && std::ranges::contains(arguments.required, check.id));
}

TestCase as_test_case(const CheckResult& check, const ProbeArguments& arguments) {
  using enum TestCase::Outcome;
  Strings body;
  if (check.finding) {
    body = check.finding->evidence;
    body.push_back(remedy_of(*check.finding));
  }
  return {.name = check.id,
          .outcome = fails_the_gate(check, arguments) ? failed
                     : check.status == Status::skip   ? skipped
                                                      : passed,
          .message = check.detail,
          .body = join(body, "\n"),
          .time = check.time};
}

Json probe_check_json(const CheckResult& check) {
  const std::optional<Finding>& finding = check.finding;
  return {{"id", check.id},
          {"status", name_of(check.status)},
          {"detail", check.detail},
          {"cause", finding ? Json(finding->cause) : Json()},
          {"remedy", finding ? Json(remedy_of(*finding)) : Json()},
          {"evidence", finding ? finding->evidence : Strings()},
          {"seconds", check.time.count()}};
}

}  // namespace

Exit probe_command(Context& context, const ProbeArguments& arguments) {
  if (arguments.wants_markdown && context.wants_json()) throw Error("--markdown and --json exclude each other");
  ProbeRequest request{.cache = context.root(), .python = context.python(), .only = arguments.only};
  if (!request.only.empty()) request.only.append_range(arguments.required);
  request.time_limit = arguments.time_limit.value_or(request.time_limit);
  for (const Strings* ids : {&arguments.only, &arguments.required}) {
    for (const std::string& id : *ids) {
      if (!std::ranges::contains(check_ids(), id))
        throw Error::format("there is no check '{}'; there are {}", id, join(check_ids(), ", "));
    }
  }

  const Interrupt interrupt;
  const std::vector<CheckResult> checks = probe(request, context.progress("Checked", interrupt.token()));
  context.end_progress();

  Json list = Json::array();
  std::vector<TestCase> cases;
  for (const CheckResult& check : checks) {
    cases.push_back(as_test_case(check, arguments));
    list.push_back(probe_check_json(check));
  }
  if (!arguments.junit.empty()) must(write_file(arguments.junit, junit_report("kcache probe", cases)));
  if (arguments.wants_markdown)
    write(app::probe_markdown(checks, Python(context.python())));
  else
    context.answer({{"checks", std::move(list)}}, app::probe_page(checks, arguments.required));
  return std::ranges::contains(cases, TestCase::Outcome::failed, &TestCase::outcome) ? Exit::at_fault : Exit::done;
}

Exit explain_command(Context& context, const Strings& logs) {
  std::vector<Finding> findings = must(find_causes_in_files(std::vector<fs::path>(logs.begin(), logs.end())));
  place_generated_code(findings, context.is_default_root() ? fs::path() : context.location());
  context.answer({{"findings", findings_json(findings)}}, app::explanation_page(findings));
  return Exit::done;
}

Exit cutlass_command(Context& context, const CutlassArguments& arguments) {
  CutlassFit fit = fit_cutlass({must(cuda_architecture(arguments.architecture)), arguments.dtype, arguments.shape},
                               Python(context.python()));
  const std::span<Finding> findings = fit.finding ? std::span(&*fit.finding, 1) : std::span<Finding>();
  complete_findings(findings);
  context.answer({{"arch", std::to_string(fit.architecture)},
                  {"accumulator", fit.accumulator},
                  {"alignment", fit.alignment},
                  {"operations", or_null(fit.operations)},
                  {"findings", findings_json(findings)}},
                 app::cutlass_page(fit));
  return Exit::done;
}

}  // namespace kcache::cli
