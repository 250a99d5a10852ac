#include "report/cure_pages.hpp"

#include <ranges>

#include "findings/wording.hpp"
#include "report/cells.hpp"
#include "report/diagnosis_pages.hpp"
#include "sys/shell_words.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_findings_left = 5;

Span kept_cell(const Trial& trial) {
  return trial.is_kept ? Span("✓ kept", Tone::good) : Span("✗ dropped", Tone::warn);
}

std::string whole_seconds(Seconds time) {
  return format_duration(std::max(round<std::chrono::seconds>(time), std::chrono::seconds(1)));
}

Line measurement_cells(const std::optional<Measurement>& measurement) {
  if (!measurement) return {"", "", ""};
  const std::optional<Seconds> call = measurement->call_time;
  return {format_duration(measurement->compile_time), std::to_string(measurement->compiles),
          call ? format_milliseconds(call->count() * 1000) : ""};
}

Table trials_table(const Measurement& baseline, std::span<const Trial> trials) {
  constexpr auto right = Column::Fit::right;
  Table table{
      .columns = {
          {"#", right}, {"Cause"}, {"Fix"}, {"Compiling", right}, {"Compiles", right}, {"A call", right}, {"Verdict"}}};
  const auto add_row = [&](Line row, const std::optional<Measurement>& measurement, Span verdict) {
    row.append_range(measurement_cells(measurement));
    row.push_back(std::move(verdict));
    table.rows.push_back(std::move(row));
  };
  add_row({"", {"as it is", Tone::dim}, ""}, baseline, {});
  for (const auto [index, trial] : std::views::enumerate(trials))
    add_row({{std::to_string(index + 1), Tone::dim}, trial.cause, trial.fix}, trial.after, kept_cell(trial));
  return table;
}

void add_trials(Page& page, const Measurement& baseline, std::span<const Trial> trials) {
  if (trials.empty()) return;
  page.table(trials_table(baseline, trials));
  page.gap();
  for (const auto [index, trial] : std::views::enumerate(trials)) {
    page.paragraph({{fmt::format("{}.", index + 1), Tone::dim},
                    {first_line_of(trial.code), Tone::code},
                    {"— " + reason_of(trial), trial.is_kept ? Tone::plain : Tone::dim}});
  }
}

void add_gain(Page& page, const Cure& cure) {
  const Measurement& before = cure.baseline;
  const Measurement& after = cure.result;
  const std::string gain = fmt::format("With the patch, compiling takes {} instead of {}",
                                       format_duration(after.compile_time), format_duration(before.compile_time));
  const std::string compiles =
      fmt::format(", in {} instead of {}", format_count(after.compiles, "compile"), before.compiles);
  Line line{{gain + (after.compiles == before.compiles ? "" : compiles) + ".", Tone::good}};
  if (cure.slowdown) {
    const std::string id = *cure.slowdown > 1 ? "trades-steps" : "speeds-steps";
    line.emplace_back(verdict_text(id, {{"slowdown", fmt::format("{:.2f}", *cure.slowdown)}}),
                      *cure.slowdown > 1 ? Tone::warn : Tone::good);
  }
  const auto draws_other = [](const Trial& trial) { return trial.is_kept && trial.draws_other_numbers; };
  if (std::ranges::any_of(cure.trials, draws_other))
    line.emplace_back(verdict_text("other-random-numbers", {}), Tone::warn);
  else
    line.emplace_back("The results are the same.");
  for (const Trial& trial : cure.trials) {
    if (const std::string effect = side_effect_of(trial); !effect.empty()) line.emplace_back(effect, Tone::warn);
  }
  page.paragraph(std::move(line));
}

std::vector<Finding> without_notes(std::vector<Finding> findings) {
  std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::note; });
  return findings;
}

Span why_no_patch(const CureOutcome& outcome, bool has_findings) {
  if (!outcome.cure.trials.empty())
    return {"No fix that was tried is worth keeping, so there is no patch.", Tone::warn};
  if (outcome.ending != CureOutcome::Ending::complete) return {"No trial has ended, so there is no patch.", Tone::warn};
  if (has_findings) return {"kcache knows no small edit for what it found, so there is no patch.", Tone::warn};
  const Measurement& baseline = outcome.cure.baseline;
  return {fmt::format("There is nothing to cure: {} took {}, and none was in vain.",
                      format_count(baseline.compiles, "compile"), format_duration(baseline.compile_time)),
          Tone::good};
}

void add_findings_left(Page& page, std::span<const Finding> findings) {
  for (const Finding& finding : findings | std::views::take(max_findings_left)) add_diagnosed(page, finding);
  page.note_rest(findings.size(), max_findings_left, ", which --json lists");
}

void add_method(Page& page, const CureOutcome& outcome) {
  page.gap();
  const std::string calls = format_count(outcome.calls, "call");
  page.note(fmt::format(
      "Each run started from an empty cache, and {} of compiled code. The times leave out PyTorch's start-up.",
      outcome.was_stopped ? "was stopped after " + calls : "ended by itself after " + calls));
  if (!outcome.why_not_kept.empty()) page.note("The trials were not kept for `kcache why`: " + outcome.why_not_kept);
}

}  // namespace

Page rehearsal_notice(const Job& job, std::string_view how_often) {
  Page page;
  page.paragraph({fmt::format("kcache will run this {}, in {}:", how_often, job.folder.native())});
  page.verbatim(join_words(job.command), Tone::accent);
  const std::string end =
      job.calls ? "after " + format_count(*job.calls, "call") + " of compiled code" : "once its compiles have settled";
  page.paragraph(
      {fmt::format("The job gets a scratch cache, and is stopped {}. Your source is not changed.", end),
       {"Whatever else the program does, such as writing checkpoints or logging to a service, it does in each run.",
        Tone::warn}});
  return page;
}

std::string first_line_of(std::string_view code) {
  const std::vector<std::string_view> lines = split_lines(trim(code));
  return lines.empty() ? "" : fmt::format("{}{}", trim(lines.front()), lines.size() > 1 ? " …" : "");
}

std::string progress_text(const CureProgress& progress) {
  const std::optional<Trial>& trial = progress.running;
  const std::string what = trial
                               ? fmt::format("Trial {}, {} for {}", progress.ended.size() + 1, trial->fix, trial->cause)
                               : "Running the job as it is";
  const std::string left = progress.left ? fmt::format(", about {} left", whole_seconds(*progress.left)) : "";
  return fmt::format("{}: {} so far{}", what, whole_seconds(progress.elapsed), left);
}

Line trial_line(const Trial& trial) { return {kept_cell(trial), {trial.fix + ":", Tone::strong}, reason_of(trial)}; }

Page progress_page(const CureProgress& progress) {
  Page page;
  page.paragraph({{progress_text(progress), Tone::accent}});
  page.gap();
  if (!progress.ended.empty()) add_trials(page, progress.ended.front().before, progress.ended);
  return page;
}

Page cure_page(const CureOutcome& outcome) {
  using enum CureOutcome::Ending;
  Page page;
  const std::vector<Finding> left = without_notes(outcome.findings);
  if (outcome.ending == job_failed || outcome.ending == nothing_observed) {
    page.paragraph({{outcome.ending == job_failed
                         ? "The job fails as it is, so no fix can be measured."
                         : "The job called nothing that torch.compile had compiled, so there is nothing to measure.",
                     Tone::bad}});
    add_findings_left(page, left);
    return page;
  }

  const Cure& cure = outcome.cure;
  if (outcome.ending != complete)
    page.paragraph({{outcome.ending == interrupted ? "Interrupted: this is the best so far."
                                                   : "The budget is spent: this is the best so far.",
                     Tone::warn}});
  if (cure.patch.empty())
    page.paragraph({why_no_patch(outcome, !left.empty())});
  else
    add_gain(page, cure);
  if (!cure.patch.empty() && outcome.was_stopped) {
    page.paragraph({fmt::format("That holds for the first {}: what the job does later has not run with the patch.",
                                format_count(outcome.calls, "call"))});
  }
  page.gap();
  add_trials(page, cure.baseline, cure.trials);
  page.gap();
  if (!cure.patch.empty()) page.diff(cure.patch);
  if (!left.empty()) page.heading("What is left");
  add_findings_left(page, left);
  add_method(page, outcome);
  return page;
}

Page trials_of_run_page(const Cure& cure) {
  Page page;
  if (cure.trials.empty()) return page;
  page.paragraph({});
  page.heading("What `kcache fix` tried");
  if (!cure.patch.empty()) add_gain(page, cure);
  page.gap();
  page.table(trials_table(cure.baseline, cure.trials));
  page.gap();
  if (std::ranges::count(cure.trials, true, &Trial::is_kept) > 1) page.diff(cure.patch);
  return page;
}

}  // namespace kcache::app
