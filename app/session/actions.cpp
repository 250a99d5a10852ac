#include "session/actions.hpp"

#include <algorithm>

#include "cure/export.hpp"
#include "diagnose/complete.hpp"
#include "report/build_pages.hpp"
#include "report/plan_pages.hpp"
#include "session/command_actions.hpp"
#include "session/editor.hpp"
#include "session/session.hpp"
#include "session/trial_actions.hpp"
#include "sys/environment.hpp"
#include "sys/shell_words.hpp"
#include "sys/unicode.hpp"
#include "upkeep/apply.hpp"
#include "upkeep/verify.hpp"

namespace kcache::app {
namespace {

std::string_view needs_cache(Session& session) { return session.cache() ? "" : "No cache is open."; }

std::string_view needs_selection(Session& session) { return session.focus() ? "" : "Select an entry first."; }

std::string_view always(Session&) { return ""; }

void show_source(Session& session) { session.go_to(View::source); }

void copy_id(Session& session) { session.copy("the id", session.focus()->id); }

void copy_path(Session& session) {
  const File* source = session.focus()->source_file();
  session.copy("the path", session.cache()->path_of(source ? *source : session.focus()->files.front()));
}

std::string_view needs_idle(Session& session) { return session.cache() ? session.why_busy() : needs_cache(session); }

std::string_view needs_writable(Session& session) {
  return session.cache() && session.cache()->root.is_only_read() ? "This archive is only read." : needs_idle(session);
}

std::string_view needs_writable_selection(Session& session) {
  return session.focus() ? needs_writable(session) : needs_selection(session);
}

std::string_view needs_folder(Session& session) {
  return session.cache() && !session.cache()->root.is_folder() ? "Only a folder can be compiled into; copy this to one."
                                                               : needs_idle(session);
}

void offer_copy(Session& session, bool only_selection) {
  Strings words{"copy", "~/shipped"};
  if (only_selection) {
    for (const EntryIndex index : session.selection())
      words.push_back(quote_word((*session.cache())[index].short_id()));
  }
  offer_command(session, join(words, " "));
}

std::string_view needs_kernels(Session& session) {
  const auto has_kernels = [&](EntryIndex index) { return is_per_model((*session.cache())[index].kind); };
  if (!session.focus()) return needs_selection(session);
  return std::ranges::any_of(session.selection(), has_kernels)
             ? needs_folder(session)
             : "Only kernels, and the graphs that launch them, are compiled.";
}

std::string_view needs_one_kernel(Session& session) {
  return session.focus() && is_kernel(session.focus()->kind) ? needs_idle(session) : "Select a kernel first.";
}

std::string_view needs_command(Session& session) {
  return session.inspection() && !session.inspection()->detail.commands.empty() ? ""
                                                                                : "No command is known for this entry.";
}

void copy_command(Session& session) {
  Strings lines;
  for (const Command& command : session.inspection()->detail.commands)
    lines.push_back(printable_line(join_words(command.argv)));
  session.copy("the command", join(lines, "\n"));
}

// `choice` is some entries, or a Which.
void start_rebuild(Session& session, const auto& choice) {
  session.start_activity(
      "Recompile", [cache = session.cache(), choice, &finder = session.commands()](const Monitor& monitor) {
        RebuildResult result = rebuild(*cache, kernels_to_rebuild(*cache, choice), finder, {}, monitor);
        complete_findings(result.findings, cache->root.path());
        return rebuild_page(*cache, result);
      });
}

void recompile(Session& session) { start_rebuild(session, session.selection()); }

void recompile_missing(Session& session) { start_rebuild(session, Which::missing); }

void export_reproducer(Session& session) {
  session.start_activity(
      "Export", [cache = session.cache(), entry = session.focus(), &finder = session.commands()](const Monitor&) {
        const fs::path folder = home_folder() / ("kcache-" + entry->key.substr(0, 10));
        return export_page(*entry, folder, must(export_entry(*cache, *entry, finder, folder)));
      });
}

std::string_view needs_idle_selection(Session& session) {
  return session.focus() ? needs_idle(session) : needs_selection(session);
}

void verify_cache(Session& session) {
  session.start_activity("Verify", [cache = session.cache()](const Monitor& monitor) {
    std::vector<Finding> findings = verify(*cache, {}, monitor);
    complete_findings(findings, cache->root.path());
    return verify_page(*cache, findings);
  });
}

std::string_view needs_graph(Session& session) {
  return session.focus() && session.focus()->kind == Kind::graph ? needs_idle(session) : "Select a graph first.";
}
std::string_view needs_run(Session& session) {
  return session.analysis() && session.analysis()->run ? needs_idle(session) : "No run is open.";
}
std::string_view needs_timeline(Session& session) {
  return session.view == View::timeline && session.timeline.selected() ? "" : "This works in a timeline.";
}
std::string_view needs_open_compile(Session& session) {
  const bool has_stages = session.view == View::compiles && !session.compiles.why_no_stages();
  return has_stages ? "" : "This works on the stages of a compile.";
}

std::string_view needs_two(Session& session) {
  return session.view == View::compiles ? needs_open_compile(session) : needs_selection(session);
}

void compare(Session& session) {
  if (session.view == View::compiles)
    session.compare_compiles();
  else
    session.compare_selection();
}

std::string_view needs_table(Session& session) {
  return session.view == View::autotune && !session.autotune.tables().empty() ? "" : "This works on a timing table.";
}
std::string_view needs_list(Session& session) {
  return session.view == View::entries ? needs_cache(session) : "This works in the list of entries.";
}
std::string_view needs_rows(Session& session) {
  return needs_table(session).empty() || needs_list(session).empty() ? "" : "This works on entries and timing tables.";
}
std::string_view needs_stages(Session& session) {
  return session.inspection() && !session.inspection()->stages.empty()
             ? ""
             : "Select a Triton kernel that has its intermediate code.";
}
std::string_view needs_no_probes(Session& session) {
  return session.doctor.is_probing() ? "The probes are running." : "";
}
std::string_view needs_no_activity(Session& session) { return session.why_busy(); }

// In the source view the model's line, and elsewhere the generated code.
std::optional<std::pair<fs::path, int>> place_to_edit(Session& session) {
  const auto& file = session.source.file();
  if (session.view == View::source && file && !file->local_path.empty())
    return std::pair(file->local_path, std::max(session.source.model_highlight().target, 1));
  const Inspection* inspection = session.inspection();
  if (!inspection || !inspection->code_file.contains('.') || !inspection->cache->root.is_folder()) return std::nullopt;
  return std::pair(inspection->cache->root.path() / inspection->code_file, session.source.code_highlight().target);
}

std::string_view needs_editor(Session& session) {
  if (!session.inspection() && !session.source.file()) return needs_selection(session);
  return environment_variable("VISUAL") || environment_variable("EDITOR") ? "" : "Set $EDITOR first.";
}

void edit(Session& session) {
  if (const auto place = place_to_edit(session))
    session.editor_to_start = editor_command(place->first, place->second);
  else
    session.status = {"This entry has no file of code.", Tone::warn};
}

void change_list(Session& session, const std::function<void(EntryList::Settings&)>& change) {
  EntryList::Settings settings = session.list.settings();
  change(settings);
  session.arrange(std::move(settings));
}

void sort_by_next(Session& session) {
  if (session.view == View::autotune) return session.autotune.sort_by_next();
  change_list(session, [](EntryList::Settings& settings) {
    settings.sort = static_cast<SortKey>((std::to_underlying(settings.sort) + 1) % std::to_underlying(SortKey::id));
    settings.is_reversed = false;
  });
}

void reverse_order(Session& session) {
  if (session.view == View::autotune) return session.autotune.reverse();
  change_list(session, [](EntryList::Settings& settings) { settings.is_reversed = !settings.is_reversed; });
}

// Goes through "all", and then each value.
template <class Enum>
void choose_next(std::vector<Enum>& chosen, size_t count) {
  const size_t next = chosen.empty() ? 0 : std::to_underlying(chosen.front()) + 1;
  chosen.assign(next < count ? 1 : 0, static_cast<Enum>(next % count));
}

void next_kind(Session& session) {
  change_list(session, [](EntryList::Settings& settings) { choose_next(settings.filter.kinds, kind_names.size()); });
}
void next_state(Session& session) {
  change_list(session, [](EntryList::Settings& settings) { choose_next(settings.filter.states, state_names.size()); });
}
void toggle_tree(Session& session) {
  change_list(session, [](EntryList::Settings& settings) {
    settings.is_tree = !settings.is_tree || !settings.filter.empty();
    settings.filter = {};
  });
}

void toggle_run_filter(Session& session) {
  change_list(session, [](EntryList::Settings& settings) { settings.is_of_run = !settings.is_of_run; });
  session.go_to(View::entries);
}

void toggle_stages(Session& session) {
  session.source.shows_stages = session.view != View::source || !session.source.shows_stages;
  show_source(session);
}

void ask_for_log(Session& session) {
  session.prompt = {"Explain a log", "The path of a job's log, gzipped or not, or a line of it.", "",
                    [](Session& it, const std::string& log) {
                      it.doctor.explain(log);
                      it.go_to(View::problems);
                    }};
}

void ask_for_profile(Session& session) {
  session.prompt = {"Open a profile",
                    "A file that torch.profiler exported from a job with this cache, or a folder of them.", "",
                    [](Session& it, const std::string& path) { it.open_profile(path); }};
}

void run_probes(Session& session) {
  session.doctor.run_probes({.cache = session.folder_to_write(), .python = session.python});
  session.go_to(View::toolchain);
}

std::string_view needs_findings(Session& session) {
  return session.analysis() && !session.analysis()->all_answers.blocks().empty() ? needs_idle(session)
                                                                                 : "There are none.";
}

void show_findings(Session& session) {
  session.tasks.clear_output();
  session.activity = {"All findings", session.analysis()->all_answers};
}

void cancel_work(Session& session) {
  for (Tasks::Task& task : session.tasks.all()) {
    if (!task.title.empty()) task.cancel();
  }
}

constexpr auto table = std::to_array<Action>({
    {"Show source", 's', needs_selection, show_source, View::entries},
    {"Recompile", 'r', needs_kernels, recompile, View::entries},
    {"Recompile what is missing", 'R', needs_folder, recompile_missing, View::problems},
    {"Evict…", 'd', needs_writable_selection, [](Session& session) { session.upkeep.propose_evict(); }, View::entries},
    {"Prune…", 'p', needs_writable, [](Session& session) { session.upkeep.propose_prune(); }, View::entries},
    {"Repair…", 'f', needs_writable_selection,
     [](Session& session) { session.upkeep.propose_repair(Upkeep::Scope::selection); }},
    {"Verify every file", 'v', needs_idle, verify_cache, View::problems},
    {"Repair all…", 'F', needs_writable, [](Session& session) { session.upkeep.propose_repair(Upkeep::Scope::cache); },
     View::problems},
    {"Export to the home folder", 'x', needs_one_kernel, export_reproducer},
    {"Copy command", 'c', needs_command, copy_command},
    {"Copy id", 'i', needs_selection, copy_id},
    {"Copy path", 'y', needs_selection, copy_path},
    {"Open in the editor", 'e', needs_editor, edit, View::source},
    {"Triton's IR", 't', needs_stages, toggle_stages, View::source},
    {"Colour by time", 'b', needs_cache, [](Session& session) { session.source.show_next_heat(); }, View::source},
    {"Open a profile…", 'B', needs_idle, ask_for_profile, View::source},
    {"Compare", 'w', needs_two, compare, View::compiles},
    {"Previous stage", ',', needs_open_compile, [](Session& session) { session.compiles.step_stage(-1); }},
    {"Next stage", '.', needs_open_compile, [](Session& session) { session.compiles.step_stage(1); }},
    {"Compare with the run before", 'V', needs_run, [](Session& session) { session.compare_with_earlier_run(); }, View::compiles},
    {"Only this run's entries", 'U', needs_run, toggle_run_filter},
    {"Write a report…", 'H', needs_idle, [](Session& session) { offer_command(session, "report ~/kcache-report.html"); }, View::overview},
    {"Show its compile", 'm', needs_selection, [](Session& session) { session.follow({Link::To::compile, session.focus()->id}); }},
    {"Show its timing table", 'a', needs_selection, [](Session& session) { session.follow({Link::To::table, session.focus()->id}); }},

    {"Sort by the next column", 'S', needs_rows, sort_by_next, View::autotune},
    {"Reverse the order", 'O', needs_rows, reverse_order},
    {"Tree or flat list", 'T', needs_list, toggle_tree},
    {"Show the next kind", 'K', needs_list, next_kind},
    {"Show the next state", 'E', needs_list, next_state},
    {"Plot the next parameter", 'n', needs_table, [](Session& session) { session.autotune.plot_next(); }, View::autotune},

    {"Zoom in", '+', needs_timeline, [](Session& session) { session.timeline.zoom(2); }, View::timeline},
    {"Zoom out", '-', needs_timeline, [](Session& session) { session.timeline.zoom(0.5); }, View::timeline},
    {"Zoom to the bar", 'z', needs_timeline, [](Session& session) { session.timeline.zoom_to_selection(); }, View::timeline},
    {"Show all", '0', needs_timeline, [](Session& session) { session.timeline.fit(); }, View::timeline},
    {"Pan left", '<', needs_timeline, [](Session& session) { session.timeline.pan(session.timeline.window().length() / -4); }},
    {"Pan right", '>', needs_timeline, [](Session& session) { session.timeline.pan(session.timeline.window().length() / 4); }},

    {"Explain a log…", 'L', always, ask_for_log, View::problems},
    {"Run the probes", 'P', needs_no_probes, run_probes, View::toolchain},
    {"Copy as Markdown", 'M', [](Session& session) -> std::string_view { return session.doctor.toolchain ? "" : "Run the probes first."; },
     [](Session& session) { session.copy("the report", session.doctor.toolchain_markdown); }, View::toolchain},

    {"All findings", 'W', needs_findings, show_findings, View::overview},
    {"Try the fixes…", 'C', why_no_trials, offer_trials, View::overview},
    {"Record a run…", 'N', needs_no_activity, [](Session& session) { offer_command(session, "record -- python "); }, View::overview},
    {"Run a command…", '!', needs_no_activity, [](Session& session) { offer_command(session, ""); }},
    {"Compare a job with eager, and narrow down a difference…", 0, needs_no_activity, [](Session& session) { offer_command(session, "bisect --yes -- python "); }},
    {"Time a job against eager…", 0, needs_no_activity, [](Session& session) { offer_command(session, "profile --yes -- python "); }},
    {"Check the run as CI would…", 0, needs_run, [](Session& session) { offer_command(session, "check --expect-warm"); }},
    {"Write a trace for Perfetto…", 0, needs_run, [](Session& session) { offer_command(session, "time --chrome ~/compile.json"); }},
    {"Compare with another cache…", 0, needs_idle, [](Session& session) { offer_command(session, "why --against "); }},
    {"Copy the cache to a folder, archive or server…", 0, needs_idle, [](Session& session) { offer_copy(session, false); }},
    {"Copy the selection to a folder, archive or server…", 0, needs_idle_selection, [](Session& session) { offer_copy(session, true); }},
    {"Compare winners with another cache…", 0, needs_idle, [](Session& session) { offer_command(session, "autotune --against "); }},
    {"List the timings as CSV", 0, needs_idle, [](Session& session) { run_command(session, "autotune --csv"); }},
    {"Replay under another mode…", 0, needs_graph,
     [](Session& session) { offer_command(session, fmt::format("replay {} --mode max-autotune", quote_word(session.focus()->short_id()))); }},
    {"List Inductor's options…", 0, needs_no_activity, [](Session& session) { offer_command(session, "options --mode max-autotune"); }},
    {"Compile a file…", 0, needs_no_activity, [](Session& session) { offer_command(session, "run "); }},
    {"Tune a source…", 0, needs_no_activity, [](Session& session) { offer_command(session, "tune kernel.cpp --call run --define TILE=16,32"); }},
    {"List CUTLASS operations…", 0, needs_no_activity, [](Session& session) { offer_command(session, "cutlass --arch 90 --dtype float16"); }},
    {"Verify for this machine…", 0, needs_idle, [](Session& session) { offer_command(session, "verify --here"); }},
    {"Copy the output", 'Y', [](Session& session) -> std::string_view { return session.tasks.output().empty() ? "Nothing has printed any." : ""; },
     [](Session& session) { session.copy("the output", session.tasks.output()); }},
    {"Cancel the work", 'X', [](Session& session) -> std::string_view { return session.tasks.idle() ? "Nothing is running." : ""; }, cancel_work},

    {"Back", '[', [](Session& session) -> std::string_view { return session.can_go_back() ? "" : "This is where you started."; },
     [](Session& session) { session.go_back(); }},
    {"Forward", ']', [](Session& session) -> std::string_view { return session.can_go_forward() ? "" : "You have not gone back."; },
     [](Session& session) { session.go_forward(); }},
    {"Open a cache or trace…", 'o', always, [](Session& session) { session.is_opening = true; }},
    {"Open the demo", 'D', always, [](Session& session) { session.open_demo(); }},
    {"Rescan", 'u', needs_cache, [](Session& session) { session.rescan(); }},
    {"Help", '?', always, [](Session& session) { session.shows_help = true; }},
});

}  // namespace

std::span<const Action> actions() { return table; }

bool take_key(char key, Session& session) {
  const auto action = std::ranges::find(table, key, &Action::key);
  const auto tab = std::ranges::find(views(), key, &ViewTraits::key);
  const bool is_view = tab != views().end();
  if (!is_view && (key == 0 || action == table.end())) return false;
  session.status = {};
  if (is_view)
    session.go_to(tab->view);
  else
    perform(*action, session);
  return true;
}

void perform(const Action& action, Session& session) {
  const std::string_view obstacle = action.why_unavailable(session);
  if (obstacle.empty())
    action.run(session);
  else
    session.status = {obstacle, Tone::warn};
}

}  // namespace kcache::app
