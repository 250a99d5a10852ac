#include "cli/fix.hpp"

#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "report/cure_pages.hpp"
#include "sys/shell_words.hpp"
#include "sys/writable_folder.hpp"

namespace kcache::cli {
namespace {

Json outcome_json(const CureOutcome& outcome) {
  Json json = cure_json(outcome.cure);
  json.update({{"ending", cure_ending_names.at(std::to_underlying(outcome.ending))},
               {"calls", outcome.calls},
               {"findings", findings_json(outcome.findings)},
               {"run", or_null(outcome.run)}});
  return json;
}

CureOutcome search_with_progress(const Context& context, const CureRequest& request) {
  const Interrupt interrupt;
  size_t told = 0;
  const auto show = [&](const CureProgress& progress) {
    for (; told < progress.ended.size() && !context.wants_json(); ++told) {
      app::Page page;
      page.paragraph(app::trial_line(progress.ended[told]));
      context.end_progress();
      print(page, stderr);
    }
    context.show_status(app::progress_text(progress));
  };
  CureOutcome outcome = cure_job(request, {.stop = interrupt.token()}, show);
  context.end_progress();
  if (told > 0) write("\n", stderr);
  return outcome;
}

}  // namespace

Exit fix_command(Context& context, const FixArguments& arguments) {
  using enum CureOutcome::Ending;
  if (!arguments.patch.empty()) must(check_writable(arguments.patch));
  const CureRequest request{arguments.job, arguments.budget, context.root(), context.source_root(), context.python()};
  agree_to_run(arguments, app::as_often_as_fix, context.wants_json());

  const CureOutcome outcome = search_with_progress(context, request);
  context.answer(outcome_json(outcome), app::cure_page(outcome));
  if (outcome.ending != complete && outcome.ending != out_of_budget) return Exit::at_fault;

  // A patch from an earlier search must not pass for this one's.
  const std::string& patch = outcome.cure.patch;
  const bool is_written = !arguments.patch.empty() && (!patch.empty() || is_file(arguments.patch));
  if (is_written) must(write_file(arguments.patch, patch));
  if (is_written && patch.empty())
    context.hint(fmt::format("{} is now empty: there is nothing to apply.", arguments.patch.native()));
  if (patch.empty()) return Exit::done;
  if (!arguments.patch.empty())
    context.hint("To apply it: git apply " + quote_word(arguments.patch.native()));
  else if (!outcome.run.empty())
    context.hint(fmt::format("To apply it: {} && git apply fix.diff", context.command_line("why --patch fix.diff")));
  return Exit::done;
}

}  // namespace kcache::cli
