#include "cure/bisect.hpp"

#include <ranges>

#include "cure/attempt.hpp"
#include "formats/logged_stack.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

constexpr auto bisect_stages = std::to_array<std::string_view>(
    {"dynamo", "reuse", "aot-autograd", "backend", "decomposition", "pass", "lowering", "inductor", "cuda-graphs"});
constexpr auto workaround_ids = std::to_array<std::string_view>(
    {"eager-operator", "pass-off", "eager-function", "plain-backend", "no-replay", "compile-again"});

size_t count_member(const Json& json, std::string_view name) {
  return static_cast<size_t>(std::max<int64_t>(integer_member(json, name).value_or(0), 0));
}

// All that the first process with a fault noted of it, as one object. Null when none had one.
Json take_notes(const Rehearsal& rehearsal, Bisection& bisection) {
  Json fault;
  for (const std::vector<Json>& notes : rehearsal.notes | std::views::values) {
    Json own;
    size_t calls = 0;
    size_t unjudged = 0;
    size_t compiles = 1;
    for (const Json& note : notes) {
      const std::string type = text_member(note, "type");
      if (type == "fault") own.update(note);
      compiles += type == "compile" ? 1 : 0;
      calls += type == "call" ? 1 : 0;
      unjudged += member(note, "is_judged") == false ? 1 : 0;
    }
    bisection.calls = std::max({bisection.calls, calls, count_member(own, "call")});
    bisection.unjudged_calls = std::max(bisection.unjudged_calls, unjudged);
    if (own.is_null() || !fault.is_null()) continue;
    fault = std::move(own);
    bisection.compiles = compiles;
  }
  return fault;
}

std::string percentage(std::optional<double> share) {
  if (!share || *share <= 0) return "";
  return *share < 0.995 ? fmt::format("{:.2g}%", 100 * *share) : fmt::format("{:.0f}%", 100 * *share);
}

// "aten.relu" of "aten.relu.default".
std::string short_operator(const std::string& name) {
  return name.ends_with(".default") ? name.substr(0, name.rfind('.')) : name;
}

Finding finding_of_fault(const Json& fault, const Bisection& bisection) {
  const std::string error = text_member(fault, "error");
  Finding finding{.cause = error.empty() ? "wrong-result" : "narrowed-failure"};
  const Stack callers = model_frames(parse_stack(text_member(fault, "callers")));
  finding.stack = model_frames(parse_stack(text_member(fault, "stack")));
  finding.place = place_in(finding.stack);
  const Frame line = finding.stack.empty() ? Frame() : finding.stack.front();
  for (const Frame& caller : callers) {
    if (!std::ranges::contains(finding.stack, caller)) finding.stack.push_back(caller);
  }
  if (finding.place.file.empty() || owner_of(finding.place.file) != Owner::user)
    finding.place = place_in(finding.stack);

  const std::vector<std::string_view> error_lines = split_lines(error);
  finding.evidence.assign_range(error_lines | std::views::drop(1) | std::views::take(4) |
                                std::views::transform([](auto it) { return std::string(it); }));
  std::erase(finding.evidence, "");
  if (!line.code.empty()) finding.evidence.push_back(line.code);
  finding.arguments = {{"function", text_member(fault, "function")},
                       {"call", count_member(fault, "call")},
                       {"error", error_lines.empty() ? "" : error_lines.front()},
                       {"result", text_member(fault, "result")},
                       {"off_by", percentage(number_member(fault, "off_by"))},
                       {"rounding", percentage(number_member(fault, "rounding"))},
                       {"operator", short_operator(bisection.operation)},
                       {"pass", bisection.pass},
                       {"line", line}};
  if (error.empty() && !number_member(fault, "off_by")) finding.form = "unlike";
  finding.remarks = {bisection.stage.empty() ? "not-narrowed" : bisection.stage};
  if (member(fault, "is_backward") == true) finding.remarks.emplace_back("in-backward");
  if (member(fault, "is_of_job") == true) finding.remarks.emplace_back("of-job");

  const std::string workaround = text_member(fault, "workaround");
  if (std::ranges::contains(workaround_ids, workaround))
    finding.fixes.push_back({workaround, text_member(fault, "code")});
  return finding;
}

fs::path hand_over_reproducer(const fs::path& made, const fs::path& wanted) {
  must(make_folder(wanted));
  for (const char* name : {"inputs.pt", "repro.py"}) fs::copy_file(made / name, wanted / name);
  return wanted / "repro.py";
}

void take_fault(Bisection& bisection, const Json& fault, const BisectRequest& request) {
  bisection.verdict = fault.contains("error") ? Bisection::Verdict::fails : Bisection::Verdict::differs;
  if (const std::string stage = text_member(fault, "stage"); std::ranges::contains(bisect_stages, stage))
    bisection.stage = stage;
  bisection.operation = text_member(fault, "operator");
  if (bisection.stage == "pass") bisection.pass = text_member(fault, "name");
  bisection.needs_job = member(fault, "needs_job") != false;
  if (const fs::path made = text_member(fault, "reproducer"); !made.empty())
    bisection.reproducer = hand_over_reproducer(made, request.reproducer);
  bisection.findings = {finding_of_fault(fault, bisection)};
}

}  // namespace

Bisection bisect_job(const BisectRequest& request, const Monitor& monitor,
                     const std::function<void(const BisectProgress&)>& on_progress) {
  const Moment start = now();
  Stage stage(request.job, monitor.stop, [&](const Json& status) {
    on_progress({count_member(status, "calls"), count_member(status, "compiles"), now() - start});
  });
  const Direction direction{.observer = "bisection", .settings = {{"wants_reproducer", !request.reproducer.empty()}}};
  Attempt attempt = measure(stage.rehearse(direction), {});

  Bisection bisection{.was_stopped = attempt.rehearsal.ending != Rehearsal::Ending::finished};
  if (const Json fault = take_notes(attempt.rehearsal, bisection); !fault.is_null()) {
    take_fault(bisection, fault, request);
  } else if (!attempt.got_through()) {
    bisection.verdict = Bisection::Verdict::fails;
    bisection.needs_job = true;
    bisection.findings = why_it_failed(attempt, stage, request.source_root, request.python);
  } else if (bisection.calls == 0 || attempt.losses.operations == 0) {
    throw Error("the job called nothing that torch.compile had compiled, so there is nothing to compare");
  } else if (bisection.unjudged_calls == bisection.calls) {
    throw Error("no call could be compared: eager code fails in each, or gives other numbers each time");
  }
  return bisection;
}

}  // namespace kcache
