// The only file that includes CLI11, which is slow to compile.

#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include "cli/browse.hpp"
#include "cli/build.hpp"
#include "cli/check.hpp"
#include "cli/compiles.hpp"
#include "cli/copy.hpp"
#include "cli/doctor.hpp"
#include "cli/fix.hpp"
#include "cli/history.hpp"
#include "cli/numbers.hpp"
#include "cli/runs.hpp"
#include "cli/tuning.hpp"
#include "cli/typed_words.hpp"
#include "cli/upkeep.hpp"
#include "sys/environment.hpp"
#include "tui/terminal_ui.hpp"

namespace kcache::cli {
namespace {

using Names = std::span<const std::string_view>;

std::string listed(Names names) { return join(Strings(names.begin(), names.end()), ", "); }

template <class Enum>
Enum choose(std::string_view flag, Names names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) throw Error::format("{} cannot be '{}'; it is one of {}", flag, word, listed(names));
  return static_cast<Enum>(found - names.begin());
}

// One command's part of the grammar. Every value arrives as text, and is checked by the code that takes it.
class Grammar {
 public:
  using Take = std::function<void(const std::string&)>;

  explicit Grammar(CLI::App& app) : app_(app) {}

  CLI::Option* option(const std::string& name, const std::string& value_name, const std::string& help,
                      const Take& take) {
    CLI::Option* option = app_.add_option_function<std::string>(name, take, help)->type_name(value_name);
    // A shell leaves the ~ of --cache-dir=~/x as it is.
    return value_name == "TEXT" ? option : option->transform(expand_home);
  }

  template <class Text>
  CLI::Option* text(const std::string& name, const std::string& value_name, const std::string& help, Text& target) {
    return option(name, value_name, help, [&target](const std::string& word) { target = word; });
  }

  CLI::Option* flag(const std::string& name, const std::string& help, bool& target) {
    return app_.add_flag(name, target, help);
  }

  template <class Enum, class Target>
  void choice(const std::string& name, Names names, const std::string& help, Target& target) {
    option(name, "NAME", fmt::format("{}: {}", help, listed(names)),
           [=, &target](const std::string& word) { target = choose<Enum>(name, names, word); });
  }

  template <class Enum>
  void choices(const std::string& name, Names names, const std::string& help, std::vector<Enum>& target) {
    const auto take = [=, &target](const std::string& words) {
      for (const std::string_view word : split(words, ',')) target.push_back(choose<Enum>(name, names, word));
    };
    option(name, "NAMES", fmt::format("{}: {}", help, listed(names)), take)->join(',');
  }

  template <class Number>
  void number(const std::string& name, const std::string& help, std::optional<Number>& target, Number least,
              Number most) {
    option(name, "N", help, [=, &target](const std::string& word) {
      target = parse_number<Number>(word);
      if (!(target >= least && target <= most))
        throw Error::format("{} cannot be '{}'; it is a number from {} to {}", name, word, least, most);
    });
  }

  template <class Target>
  void duration(const std::string& name, const std::string& help, Target& target) {
    option(name, "TIME", help, [&target](const std::string& word) { target = must(parse_duration(word)); });
  }

  void list(const std::string& name, const std::string& help, Strings& target) {
    app_.add_option(name, target, help)->delimiter(',')->type_name("IDS");
  }

  // Given once for each value.
  CLI::Option* repeated(const std::string& name, const std::string& value_name, const std::string& help,
                        Strings& target) {
    return app_.add_option(name, target, help)->allow_extra_args(false)->type_name(value_name);
  }

  CLI::Option* words(const std::string& name, const std::string& help, Strings& target) {
    return app_.add_option(name, target, help)->type_name("");
  }

 private:
  CLI::App& app_;
};

class Parser {
 public:
  explicit Parser(Program program)
      : app_("The inspector and doctor for PyTorch's torch.compile cache.",
             program == Program::window ? "kcache-ui" : "kcache") {
    app_.fallthrough()->require_subcommand(0, 1);
    app_.get_formatter()->enable_footer_formatting(false);
    app_.set_version_flag("--version", "kcache " KCACHE_VERSION);
    app_.footer(examples({"stats", "ls --kind graph --sort time", "where model.py:42", "--demo ls", "ls --help"}));
    add_common_options();
    if (program == Program::window) add_window_options();
    app_.add_subcommand("tui", "Open the terminal UI, as no command does")->group(group_)->callback([this] {
      result_.wants_terminal_ui = true;
    });
    add_browsing_commands();
    add_history_commands();
    add_trial_commands();
    add_tuning_commands();
    add_building_commands();
    add_doctor_commands();
    add_upkeep_commands();
  }

  Invocation parse(Strings words) {
    std::ranges::replace(words.begin(), std::ranges::find(words, "--"), "--probe", "probe");
    *has_command_ = std::ranges::contains(words, "--");
    words = with_traces_joined(words);
    std::ranges::reverse(words);
    try {
      app_.parse(words);
    } catch (const CLI::CallForHelp&) {
      result_.help = help();
    } catch (const CLI::CallForVersion& version) {
      result_.help = fmt::format("{}\n", version.what());
    } catch (const CLI::ParseError& error) {
      throw Error::format("{}\n{}See {} --help.", error.what(), suggestion(), app_.get_name());
    }
    if (result_.launch.demo && !result_.launch.cache_dir.empty())
      throw Error("--demo and --cache-dir exclude each other");
    for (const CLI::App* command : app_.get_subcommands()) {
      if (!result_.launch.run.empty() && !app::takes_run(command->get_name()))
        throw Error::format("{} does not look at one run, and takes no --run", command->get_name());
    }
    const bool has_nothing_to_do = !result_.command && !result_.wants_terminal_ui && result_.help.empty();
    if (has_nothing_to_do && app_.get_name() == "kcache" && !tui::has_terminal()) result_.help = app_.help();
    return std::move(result_);
  }

 private:
  // That of a command has its own flags and examples, and then only the names of the common ones.
  std::string help() {
    if (app_.get_subcommands().empty()) return app_.help();
    CLI::App* command = app_.get_subcommands().front();
    const std::string_view run = app::takes_run(command->get_name()) ? " --run --trace" : "";
    command->fallthrough(false);
    return fmt::format("{}\nSee {} --help for: --cache-dir --demo --json --python --source-root{}\n", app_.help(),
                       app_.get_name(), run);
  }

  // For the first word that was not understood.
  [[nodiscard]] std::string suggestion() const {
    const Strings unknown = app_.remaining(true);
    if (unknown.empty()) return "";
    const std::string typed = unknown.front().substr(0, unknown.front().find('='));
    std::vector<const CLI::App*> levels{&app_};
    levels.append_range(app_.get_subcommands());
    Strings names;
    for (const CLI::App* level : levels) {
      for (const CLI::Option* option : level->get_options()) {
        for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
      }
    }
    if (levels.size() == 1) {
      for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    }
    const std::optional<std::string> meant = closest_name(typed, names);
    return meant ? fmt::format("Did you mean '{}'? ", *meant) : "";
  }

  static std::string examples(const Strings& calls) { return "Examples:\n  kcache " + join(calls, "\n  kcache "); }

  // Adds a command whose arguments are an `Arguments`, and gives both back to be tied together.
  template <class Arguments>
  std::pair<Grammar, Arguments&> command(const std::string& name, const std::string& help, const Strings& calls,
                                         Exit (*run)(Context&, const Arguments&)) {
    auto arguments = std::make_shared<Arguments>();
    return {command(name, help, calls, [arguments, run](Context& context) { return run(context, *arguments); }),
            *arguments};
  }

  Grammar command(const std::string& name, const std::string& help, const Strings& calls,
                  const std::function<Exit(Context&)>& run) {
    CLI::App* app = app_.add_subcommand(name, help)->group(group_);
    app->footer(examples(calls));
    app->callback([this, run] { result_.command = run; });
    return Grammar(*app);
  }

  void add_common_options() {
    app::Launch& launch = result_.launch;
    Grammar common(app_);
    common.option("--cache-dir", "STORE", "A folder, archive or redis:// URL (default: where PyTorch would look)",
                  [&](const std::string& word) {
                    if (word.empty()) throw Error("--cache-dir is empty");
                    launch.cache_dir = word;
                  });
    common.flag("--demo", "Use a scratch copy of the demo cache", launch.demo);
    app_.add_flag("--json", "Print one JSON object");
    common.text("--source-root", "DIR", "Where the model's source is now", launch.source_root)
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
    common.text("--python", "PATH", "The Python that has PyTorch (default: python3)", launch.python);
    common.text("--trace", "PATH", "A TORCH_TRACE log, several, or a folder of them", launch.trace);
    common.text("--run", "ID", "A run's id or name, or last, for the commands that look at one", launch.run);
    common.choice<app::View>("--view", app::view_names(), "The view to open", launch.view);
    common.text("--select", "ID", "The entry to select in it", launch.select);
  }

  void add_window_options() {
    app::WindowOptions& window = result_.window;
    app_.option_defaults()->group("Window");
    Grammar grammar(app_);

    grammar.choice<bool>("--theme", theme_names, "The colours", window.is_light);
    grammar.number("--scale", "The size of everything (default: the monitor's scale)", window.scale, 0.5F, 4.0F);
    grammar.option("--size", "WxH", "The window's size, before scaling", [&](const std::string& word) {
      window.width = parse_number<int>(word.substr(0, word.find('x'))).value_or(0);
      window.height = parse_number<int>(text_after(word, "x")).value_or(0);
      if (std::min(window.width, window.height) < 400 || std::max(window.width, window.height) > 8000) {
        throw Error::format("--size cannot be '{}'; write it like 1280x720, with sides from 400 to 8000", word);
      }
    });
    grammar.text("--screenshot", "FILE.png", "Draw the window into a file, and exit", window.screenshot);
    app_.option_defaults()->group("OPTIONS");
  }

  void add_browsing_commands() {
    auto [ls, listing] =
        command("ls", "List the entries",
                {"ls --kind graph --sort time", "ls --state failed,broken", "ls --kind triton --source model.py:42"},
                list_command);
    ls.choices("--kind", kind_names, "Only these kinds", listing.filter.kinds);
    ls.choices("--state", state_names, "Only these states", listing.filter.states);
    ls.text("--grep", "TEXT", "Only entries with this in their name, function, id or path", listing.filter.text);
    ls.option("--source", "FILE[:LINE]", "Only what this part of the model made",
              [&](const std::string& word) { listing.filter.source = Place::parse(word); });
    ls.choice<SortKey>("--sort", sort_key_names, "The order, with the largest, slowest or oldest first", listing.sort);

    auto [stats, everywhere] = command("stats", "Add up the cache by model function and by kind",
                                       {"stats", "stats --all", "stats --cache-dir ~/.triton/cache"}, stats_command);
    stats.flag("--all", "List every compile cache of this machine", everywhere);

    auto [show, shown] = command("show", "Show one entry in full",
                                 {"show caducb4i", "show triton_per_fused_mul_sum_view_1"}, show_command);
    show.text("ID", "", "An id or a prefix of one, a kernel's name, or a file's path", shown)->required();

    auto [where, place] =
        command("where", "Go from generated code to the model's lines, or back",
                {"where triton_per_fused_mul_sum_view_1", "where caducb4i:232", "where model.py:42"}, where_command);
    where.text("PLACE", "", "ID[:LINE] of generated code, or FILE[:LINE] of the model", place)->required();
  }

  void add_history_commands() {
    group_ = "Why it was slow";
    auto [record, program] = command(
        "record", "Run a program, and keep what it compiled",
        {"record -- python train.py", "record --name nightly -- torchrun --nproc-per-node 8 train.py"}, record_command);
    record.words("COMMAND", "The program and its arguments, after --", program.command)->required();
    record.text("--name", "NAME", "For --run to find it by. Nodes that record under one name make one run",
                program.name);
    record.flag("--cold", "Give it an empty scratch cache, to measure a cold start", program.is_cold);
    record.flag("--attach", "For the Python package", program.is_attached)->group("");

    command("runs", "List the recorded runs", {"runs", "runs --trace logs"}, runs_command);

    auto [diff, compared] = command("diff", "Show what differs between two runs",
                                    {"diff", "diff nightly", "diff 20261226-0854 20261227-0901"}, diff_command);
    diff.words("RUN", "The earlier run and the later (default: the last, and the one before it of its command)",
               compared)
        ->expected(0, 2);

    auto [watch, once] = command("watch", "Follow what is being compiled, and who waits for it",
                                 {"watch", "watch --json"}, watch_command);
    watch.flag("--once", "Look once, as --json does", once);

    auto [time, chrome] = command("time", "Show where compile time went",
                                  {"time", "time --trace logs --chrome compile.json"}, time_command);
    time.text("--chrome", "FILE", "Also write a trace for Perfetto", chrome);

    auto [why, asking] =
        command("why", "Name the cause of a failed or slow job, at your own line",
                {"why", "why --trace logs --log job.out", "why f6rs6niz", "why --against /mnt/ci-cache"}, why_command);
    why.text("ID", "", "A graph, to compare its key with the nearest other", asking.selector);
    why.text("OTHER", "", "The graph to compare it with", asking.other);
    why.text("--against", "STORE", "Look for the other graphs in this cache", asking.against);
    why.repeated("--log", "FILE", "The job's output, for what its recording or trace lacks", asking.logs);
    why.text("--patch", "FILE", "Write the first patch there, for git apply", asking.patch);

    auto [compiles, opening] = command(
        "compiles", "List a run's compiles, or open one: its graphs, guards and code",
        {"compiles", "compiles 0/1", "compiles 0/1 --stage dynamo", "compiles 0/0 0/1", "compiles --against nightly"},
        compiles_command);
    compiles.words("ID", "A compile to open, or two to compare", opening.ids)->expected(0, 2);
    compiles.text("--stage", "NAME", "Print one text: dynamo, forward, backward, post-grad, code, guards and more",
                  opening.stage);
    compiles.text("--against", "RUN", "Compare with an earlier run, or a trace", opening.against);

    auto [report, report_file] = command("report", "Write the diagnosis into a file, to send to someone",
                                         {"report run.html", "report issue.md", "report bug.zip"}, report_command);
    report
        .text("FILE", "", "A page (.html), a text for an issue (.md), or a bug report for PyTorch (.zip)", report_file)
        ->required();

    auto [check, checking] = command(
        "check", "Fail unless a run was warm, or within its budget",
        {"check --expect-warm", "check --max-compile-seconds 60 --max-recompiles 2 --junit gate.xml"}, check_command);
    check.flag("--expect-warm", "Allow no miss, bypass or compiler call (the default)", checking.rules.expects_warm);
    check.option("--max-compile-seconds", "S", "Allow this much compile time", [&](const std::string& word) {
      const auto seconds = parse_number<double>(word);
      if (!(seconds >= 0.0))
        throw Error::format("--max-compile-seconds cannot be '{}'; it is a number of seconds", word);
      checking.rules.max_compile_time = Seconds(seconds.value_or(0));
    });
    check.number("--max-recompiles", "Allow this many recompiles", checking.rules.max_recompiles, 0UZ, 1'000'000'000UZ);
    check.number("--max-graph-breaks", "Allow graph breaks at this many lines", checking.rules.max_graph_breaks, 0UZ,
                 1'000'000'000UZ);
    CLI::Option* baseline = check.text(
        "--baseline", "FILE", "Fail only for graph breaks and recompiles that are not in it", checking.baseline);
    check.text("--save-baseline", "FILE", "Accept those of this run, and write them there", checking.new_baseline)
        ->excludes(baseline);
    check.text("--junit", "FILE", "Also write a JUnit report", checking.junit);
  }

  static CLI::Option* add_job(Grammar& grammar, JobArguments& arguments) {
    grammar.number("--calls", "Stop the program after this many calls of compiled code", arguments.job.calls, 1UZ,
                   1'000'000'000UZ);
    grammar.flag("-y,--yes", "Run the program without asking", arguments.is_agreed);
    return grammar.words("COMMAND", "The program and its arguments, after --", arguments.job.command);
  }

  void add_trial_commands() {
    group_ = "Trying it out";
    auto [fix, fixing] = command("fix", "Try the cures of a slow job, and hand over those that worked",
                                 {"fix --patch faster.diff -- python train.py",
                                  "fix --budget 20m --yes -- torchrun --nproc-per-node 2 train.py"},
                                 fix_command);
    fix.text("--patch", "FILE", "Write the patch there, for git apply", fixing.patch);
    fix.duration("--budget", "Stop after this long, with the best so far", fixing.budget);
    add_job(fix, fixing)->required();

    auto [bisect, bisecting] = command(
        "bisect", "Trace other numbers, or a failing compile, to an operator and a line",
        {"bisect -- python train.py", "bisect --repro bug-report --calls 200 -- python train.py"}, bisect_command);
    bisect.text("--repro", "DIR", "Write a small program there that shows the fault", bisecting.reproducer);
    add_job(bisect, bisecting)->required();

    auto [profile, profiling] = command(
        "profile", "Show where run time goes, and whether compiling pays",
        {"profile -- python train.py", "profile trace.json", "profile rank0.json.gz rank1.json.gz"}, profile_command);
    add_job(profile, profiling)->required()->description("A program after --, or else the files of a PyTorch profile");
    has_command_ = &profiling.has_command;
  }

  void add_tuning_commands() {
    group_ = "Tuning";
    auto [autotune, tables] =
        command("autotune", "Show the timing tables",
                {"autotune", "autotune --csv", "autotune --against /mnt/h200-cache"}, autotune_command);
    autotune.flag("--all", "List every choice, and not the first five", tables.wants_all);
    autotune.flag("--csv", "Print a row for each choice", tables.wants_csv);
    autotune.text("--against", "STORE", "Show the winners that differ in this cache", tables.against);

    auto [tune, tuning] =
        command("tune", "Build and time the variants of a source",
                {"tune gemm.cpp --call run --define TILE=16,32,64 --define UNROLL=1,4"}, tune_command);
    tune.text("SOURCE", "", "A C++, CUDA or Ascend source", tuning.run.source)->required();
    tune.words("FLAGS", "For the compiler, after --", tuning.run.flags);
    tune.text("--call", "SYMBOL", "The `int f(void)` to time", tuning.run.symbol)->required();
    tune.repeated("--define", "NAME=A,B", "A macro and its values", tuning.defines)->required();
    tune.text("--arch", "ARCH", "The GPU architecture or NPU chip (default: this machine's)", tuning.run.architecture);
    tune.number("-j,--jobs", "Compiles at once (default: the number of cores)", tuning.jobs, 1U, 1024U);
    tune.duration("--timeout", timeout_help, tuning.run.time_limit);

    auto [replay, replaying] = command(
        "replay", "Compile a cached graph afresh, and time it",
        {"replay f6rs6niz --mode max-autotune", "replay f6rs6niz --option epilogue_fusion=False --package graph.pt2"},
        replay_command);
    replay.text("ID", "", "A graph", replaying.selector)->required();
    replay.text("--mode", "MODE", "A mode of torch.compile to compare with", replaying.request.mode);
    replay.repeated("--option", "NAME=VALUE", "An Inductor option to compare with", replaying.request.options);
    replay.text("--package", "FILE.pt2", "Also build it ahead of time, and load that back", replaying.request.package);

    auto [options, mode] =
        command("options", "List Inductor's options", {"options", "options --mode max-autotune"}, options_command);
    options.text("--mode", "MODE", "Only those that this mode sets", mode);
  }

  void add_building_commands() {
    group_ = "Compiling";
    auto [run, running] =
        command("run", "Compile a source through the cache, and load it",
                {"run kernel.cpp --call answer", "run kernel.cpp -- -DTILE=64", "run gemm.cu --arch 90 --emit o",
                 "run gemm.cpp --backend npu --arch Ascend910B3 --dry-run"},
                run_command);
    run.text("SOURCE", "", "A C++, CUDA or Ascend source", running.source)->required();
    run.words("FLAGS", "For the compiler, after --", running.flags);
    run.choice<Backend>("--backend", backend_names, "The back end (default: by the source)", running.backend);
    run.text("--arch", "ARCH", "The GPU architecture or NPU chip (default: this machine's)", running.architecture);
    run.text("--isa", "CLASS", "A vector ISA such as avx2, or scalar (default: all that this CPU has)", running.isa);
    run.flag("--mixed", "An NPU kernel that uses the vector units too", running.is_mixed);
    run.choice<Emit>("--emit", emit_names, "The output", running.emit);
    run.text("--call", "SYMBOL", "An `int f(void)` to call; main runs a program", running.symbol);
    run.flag("--no-load", "Stop once it is built", running.skips_load);
    run.flag("--dry-run", "Print the command, and write nothing", running.is_dry_run);
    run.duration("--timeout", timeout_help, running.time_limit);

    auto [rebuild, rebuilding] = command("rebuild", "Compile entries again, in place",
                                         {"rebuild cpp_fused_relu_sub_0", "rebuild --missing -j8"}, rebuild_command);
    rebuild.words("ID", "Kernels, or the graphs and wrappers that launch them", rebuilding.selectors);
    rebuild.flag("--missing", "Each kernel that is unbuilt, failed or broken", rebuilding.missing);
    rebuild.flag("--all", "Each kernel", rebuilding.all);
    rebuild.number("-j,--jobs", "Compiles at once (default: the number of cores)", rebuilding.jobs, 1U, 1024U);
    rebuild.duration("--timeout", timeout_help, rebuilding.time_limit);

    auto [exporter, exporting] = command("export", "Write a folder that reproduces a kernel's compile",
                                         {"export cpp_fused_relu_sub_0 bug-report"}, export_command);
    exporter.text("ID", "", "A kernel", exporting.selector)->required();
    exporter.text("DIR", "", "A new or empty folder", exporting.folder)->required();
  }

  void add_doctor_commands() {
    group_ = "Why it failed";
    auto [probe, probing] = command(
        "probe", "Test whether compiles will work on this machine; also spelled --probe",
        {"probe", "probe --python .venv/bin/python --require cuda,triton --junit probe.xml", "probe --markdown"},
        probe_command);
    probe.list("--require", "Checks that must pass, and not merely be skipped", probing.required);
    probe.list("--only", "Run just these checks", probing.only);
    probe.flag("--strict", "Count a warning as a failure", probing.is_strict);
    probe.text("--junit", "FILE", "Also write a JUnit report", probing.junit);
    probe.flag("--markdown", "Print a report to paste into a bug report", probing.wants_markdown);
    probe.duration("--timeout", "How long a check may take (default: 3m)", probing.time_limit);

    auto [explain, logs] = command(
        "explain", "Name the cause in a job's log",
        {"explain slurm-4412.out", "explain logs.zip", "explain run.ipynb", "explain - < job.log"}, explain_command);
    explain.words("LOG", "Logs from any system, packed or not, or folders of them; - is standard input", logs)
        ->required();

    auto [cutlass, problem] = command("cutlass", "List the CUTLASS operations that fit a matrix product",
                                      {"cutlass --arch 90 --dtype float16 --shape 512x512x512"}, cutlass_command);
    cutlass.text("--arch", "ARCH", "The GPU architecture (default: this machine's)", problem.architecture);
    cutlass.text("--dtype", "TYPE", "The inputs' torch type, or A's and B's with a comma between", problem.dtype)
        ->required();
    cutlass.text("--shape", "MxNxK", "The sizes, which bound the alignment", problem.shape);
  }

  static void add_consent(Grammar& grammar, Consent& consent) {
    grammar.flag("-y,--yes", "Carry out the plan without asking", consent.is_given);
    grammar.flag("--dry-run", "Stop at the plan", consent.is_dry_run);
  }

  void add_upkeep_commands() {
    group_ = "Upkeep";
    auto [verify, verifying] =
        command("verify", "Find damage, and repair it",
                {"verify", "verify --repair", "verify --here --python .venv/bin/python"}, verify_command);
    verify.flag("--repair", "Restore or remove what is damaged", verifying.repairs);
    verify.flag("--here", "Also find what cannot be used on this machine; this loads the cache's libraries",
                verifying.here);
    verify.flag("--headers", "Also check the precompiled headers outside the cache", verifying.headers);
    add_consent(verify, verifying.consent);

    auto [evict, evicting] =
        command("evict", "Remove entries, and what only they use",
                {"evict cpp_fused_relu_sub_0", "evict --source model.py --dry-run", "evict --run last"}, evict_command);
    evict.words("ID", "The entries; or with --run, what that run compiled", evicting.selectors);
    evict.option("--source", "FILE[:LINE]", "What this part of the model made",
                 [&](const std::string& word) { evicting.source = Place::parse(word); });
    add_consent(evict, evicting.consent);

    auto [prune, pruning] = command(
        "prune", "Remove what was used least recently, or is not needed",
        {"prune --max-size 10G --dry-run", "prune --older-than 30d --yes", "prune --unused --strip-ir --headers"},
        prune_command);
    PrunePolicy& policy = pruning.policy;
    prune.option("--max-size", "SIZE", "Keep at most this much, such as 10G",
                 [&](const std::string& word) { policy.max_bytes = must(parse_bytes(word)); });
    prune.flag("--all", "In every compile cache of this machine, with one --max-size for them all", pruning.wants_all);
    prune.number("--max-files", "Keep at most this many files and folders", policy.max_files, uint64_t{0},
                 uint64_t{1} << 40U);
    prune.duration("--older-than", "Remove what was not used for this long, such as 30d", policy.older_than);
    prune.flag("--unused", "Remove kernels that no wrapper reaches, and temporary files", policy.unused);
    prune.flag("--strip-ir", "Remove Triton's intermediate code, but for the .ttir", policy.strip_ir);
    prune.flag("--headers", "Remove precompiled headers, those outside the cache too", policy.precompiled_headers);
    prune.duration("--min-age", "Spare what was used within this time (default: 10m)", policy.min_age);
    add_consent(prune, pruning.consent);

    auto [copy, copying] = command(
        "copy", "Carry entries, and all that they need, to another store",
        {"copy /mnt/shipped --run last", "copy warm.bin", "copy redis://cache.internal:6379 f6rs6niz"}, copy_command);
    copy.text("TO", "", "A folder, a .tar.gz or .zip, a mega-cache (NAME.bin), or a redis:// URL", copying.target)
        ->required();
    copy.words("ID", "The entries (default: those of --run, or all)", copying.selectors);
    copy.text("--used-at", "DIR", "Where the folder will be when it is used, as in an image", copying.final_place);
  }

  static constexpr const char* timeout_help = "How long a compiler, or the wait for a lock, may take (default: 10m)";
  static constexpr auto theme_names = std::to_array<std::string_view>({"dark", "light"});

  CLI::App app_;
  const char* group_ = "Looking";  // The heading in --help of the commands that are being added.
  bool* has_command_ = nullptr;    // Of `profile`. CLI11 does not tell whether words came after a `--`.
  Invocation result_;
};

}  // namespace

Invocation parse_arguments(Program program, Strings words) { return Parser(program).parse(std::move(words)); }

}  // namespace kcache::cli
