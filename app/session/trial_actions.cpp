#include "session/trial_actions.hpp"

#include "report/cure_pages.hpp"
#include "session/session.hpp"
#include "sys/shell_words.hpp"

namespace kcache::app {
namespace {

const Journal* open_journal(const Session& session) {
  const Run* run = session.analysis() ? session.analysis()->run.get() : nullptr;
  return run && run->journal && !run->journal->command.empty() ? &*run->journal : nullptr;
}

void start_trials(Session& session, const CureRequest& request) {
  session.start_activity("Measuring the fixes", [&session, request](const Monitor& monitor) {
    const auto show = [&](const CureProgress& progress) {
      session.tasks.deliver(monitor, [&session, page = progress_page(progress)] { session.activity.report = page; });
    };
    return cure_page(cure_job(request, monitor, show));
  });
}

}  // namespace

std::string_view why_no_trials(Session& session) {
  return open_journal(session) ? session.why_busy() : "Record a run first, so that its command is known.";
}

void offer_trials(Session& session) {
  const Journal* journal = open_journal(session);
  if (!journal) return;
  const std::string folder = journal->folder.empty() ? "." : journal->folder;
  // The hint has the command too: an input shows only a part of a long one, and a cache may hold any.
  const std::string command = join_words(journal->command);
  const std::string hint = fmt::format(
      "kcache will run `{}` in {}: {}, on a scratch cache. Your source is not changed, but whatever else the program "
      "does, it does each time.",
      command, folder, as_often_as_fix);
  session.prompt = {"Try the fixes", hint, command, [folder](Session& it, const std::string& text) {
                      const Job job{split_words(text), folder};
                      if (!job.command.empty())
                        start_trials(it, {job, std::nullopt, it.folder_to_write(), it.source_root(), it.python});
                    }};
}

}  // namespace kcache::app
