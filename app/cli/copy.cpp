#include "cli/copy.hpp"

#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "diagnose/complete.hpp"
#include "report/plan_pages.hpp"
#include "runs/run_copy.hpp"
#include "stores/stores.hpp"
#include "sys/shell_words.hpp"

namespace kcache::cli {

Exit copy_command(Context& context, const CopyArguments& arguments) {
  if (arguments.target.empty()) throw Error("the target is empty");
  context.must_read("");
  const Snapshot& cache = context.cache();
  CopyRequest request{.target = arguments.target, .final_place = arguments.final_place};
  if (!arguments.selectors.empty()) {
    request.chosen = context.select(arguments.selectors);
  } else if (!context.run_choice().empty()) {
    context.skip_rehearsals();
    const RunPtr run = context.run();
    request.chosen = entries_to_ship(cache, *run);
    request.absent = absent_from(cache, *run);
  }

  const Interrupt interrupt;
  CopyResult result = copy_entries(cache, request, context.progress("Copied", interrupt.token()));
  context.end_progress();
  complete_findings(result.findings, cache.root.path());
  const std::string target = without_password(absolute_location(arguments.target));
  context.answer({{"target", target},
                  {"copied", ids_json(cache, result.copied)},
                  {"present", ids_json(cache, result.present)},
                  {"left_out", ids_json(cache, result.left_out)},
                  {"bytes", result.bytes},
                  {"whole", result.is_whole},
                  {"findings", findings_json(result.findings)}},
                 app::copy_page(cache, result, target));
  if (!result.is_whole) return Exit::at_fault;
  context.hint(fmt::format("Next, on the machine that will use it: kcache --cache-dir {} verify --here",
                           quote_word(arguments.final_place.empty() ? target : arguments.final_place.native())));
  return Exit::done;
}

}  // namespace kcache::cli
