// A job runs under `record` as it does without, and its recording says what it can and what it cannot.
#include <csignal>

#include "formats/harmless.hpp"
#include "runs/run.hpp"
#include "support/mount.hpp"
#include "support/pytorch.hpp"
#include "sys/line_reader.hpp"
#include "sys/shell_words.hpp"

namespace kcache::test {
namespace {

std::string any_python() {
  if (is_file(TorchWorkspace::python())) return TorchWorkspace::python();
  if (!find_program("python3")) SKIP("there is no Python");
  return "python3";
}

ProcessResult record_job(const Workspace& work, const Strings& command) {
  Strings words{"record", "--"};
  words.append_range(command);
  return work.run(words);
}

ProcessResult record_shell(const Workspace& work, const std::string& text) {
  return record_job(work, {"bash", "-c", text});
}

Run last_run(const fs::path& root) { return *load_run(*scan({root}), {.id = "last"}); }
Journal last_journal(const Workspace& work) { return last_run(work.root()).journal.value_or(Journal()); }

std::vector<RunGap::Sort> gaps_of(const Run& run) {
  return {std::from_range, run.gaps | std::views::transform(&RunGap::sort)};
}

// Puts a real trace where PyTorch would.
std::string copy_trace(const Workspace& work) {
  return fmt::format("cp {} \"$TORCH_TRACE\"", quote_word(find_logs(work / "trace").front().native()));
}

// A script that calls a compiler from where PyTorch does.
fs::path kernel_builder(const Workspace& work) {
  return write_text(work / "torch/_inductor/cpp_builder.py",
                    "import subprocess\nsubprocess.run(['true', '-o', 'k.so'])");
}

// A job that has PyTorch's own logging write its trace, and compiles nothing but an empty graph.
Strings tracing_job(const Workspace& work, std::string_view before = "", std::string_view after = "") {
  if (!is_file(TorchWorkspace::python())) SKIP("PyTorch is not installed; ./dev test installs it");
  constexpr std::string_view compile = "torch.compile(lambda x: x + 1, backend='eager')(torch.ones(2))";
  const std::string text = fmt::format("import os\n{}\nimport torch\n{}\n{}\n", before, compile, after);
  return {TorchWorkspace::python(), write_text(work / "project/job.py", text)};
}

std::string all_kept_text(const fs::path& root) {
  std::string text;
  for (const auto& [path, status] : files_under(root / "kcache"))
    must(read_lines(root / "kcache" / path, [&](std::string_view line) { text += line; }, max_text_bytes));
  return text;
}

}  // namespace

TEST_CASE("each signal reaches a recorded job once, and the job dies with its recorder") {
  const Workspace work;
  Strings driver{any_python(), source_folder() / "tests/support/signals.py"};
  driver.append_range(work.argv({"record", "--"}));
  const ProcessResult result = work.run_program(driver);
  INFO(result.output());
  const Json counts = must(parse_json(result.out));
  CHECK(counts.size() == 12);
  CHECK(std::ranges::all_of(counts, [](const Json& count) { return count == 1; }));

  const Json run = work.json({"runs"})["runs"].at(0);
  CHECK(run["running"] == false);
  CHECK(run["exit_status"].is_null());
}

TEST_CASE("a recorder stops and goes on with its job") {
  const Workspace work;
  const std::string recorder = join_words(work.argv({"record", "--", "sh", "-c", "kill -TSTP 0; exit 5"}));
  const std::string text = fmt::format("set -m; {}; echo $?; fg >&2; echo $?", recorder);
  CHECK(work.run_program({"bash", "-c", text}).out == fmt::format("{}\n5\n", 128 + SIGTSTP));
}

TEST_CASE("a recorder ends as its job did") {
  const Workspace work;
  const ProcessResult killed = record_shell(work, "kill -USR1 $$");
  CHECK(killed.ending == ProcessResult::Ending::signalled);
  CHECK(killed.code == SIGUSR1);
  CHECK(work.json({"runs"})["runs"].at(0)["signal"] == SIGUSR1);

  const std::string recorder = join_words(work.argv({"record", "--", "sh", "-c", "exit 3"}));
  CHECK(work.run_program({"bash", "-c", "exec 2> >(true); wait $!; exec " + recorder}).code == 3);
  CHECK(work.run_program({"bash", "-c", "ulimit -f 0; exec " + recorder}).code == 3);
}

TEST_CASE("a recorded job has the signal dispositions and the descriptors of a plain one") {
  const Workspace work;
  const std::string recorder = join_words(work.argv({"record", "--"}));
  for (const char* job : {"grep -E 'Sig(Blk|Ign)' /proc/self/status", "ls /proc/self/fd"}) {
    const auto output = [&](const std::string& front) {
      return work.run_program({"bash", "-c", fmt::format("trap '' HUP CHLD; exec {} {}", front, job)}).out;
    };
    CHECK(output(recorder) == output(""));
  }
}

TEST_CASE("a job runs and is summed up where its recording cannot be kept") {
  const Workspace work("cpu-2.14");
  write_text(work.root() / "kcache", "in the way");
  const ProcessResult result = record_shell(work, copy_trace(work) + "; exit 4");
  CHECK(result.code == 4);
  CHECK_THAT(result.err, ContainsSubstring("miss") && ContainsSubstring("The recording was not kept"));
  CHECK(fs::is_empty(work / "tmp"));
}

TEST_CASE("a job may empty or remove its cache") {
  const Workspace work("cpu-2.14");
  const std::string python = join_words(Strings{any_python(), kernel_builder(work)});
  const std::string empty = "rm -r $TORCHINDUCTOR_CACHE_DIR/*";
  CHECK(
      record_shell(work, fmt::format("{0}; {1}; {0}; mkdir $TORCH_TRACE; {2}", python, empty, copy_trace(work))).ok());
  CHECK(last_journal(work).compiles.size() == 2);
  CHECK(last_journal(work).end);
  CHECK(last_run(work.root()).traces.size() == 1);

  CHECK(record_shell(work, "rm -r $TORCHINDUCTOR_CACHE_DIR; exit 6").code == 6);
  CHECK_FALSE(fs::exists(work.root()));
}

TEST_CASE("a recording is its owner's alone, in a folder that is as open as its cache") {
  const Workspace work("cpu-2.14");
  fs::permissions(work.root(), fs::perms::all | fs::perms::sticky_bit);
  REQUIRE(record_shell(work, copy_trace(work)).ok());
  CHECK(fs::status(work.root() / "kcache").permissions() == fs::status(work.root()).permissions());
  CHECK(files_under(work.root() / "kcache").size() == 2);
  for (const auto& item : fs::recursive_directory_iterator(work.root() / "kcache"))
    CHECK((item.status().permissions() & ~fs::perms::owner_all) == fs::perms::none);
  CHECK(last_run(work.root()).gaps.empty());
}

TEST_CASE("jobs that share a TORCH_TRACE keep their own traces, and the user finds them there") {
  Workspace work("cpu-2.14");
  work.environment["TORCH_TRACE"] = work / "shared";
  const std::string busy = join_words(work.on(work / "busy").argv({"record", "--", "sh", "-c", copy_trace(work)}));
  REQUIRE(record_shell(work, fmt::format("TORCH_TRACE={} {}", quote_word((work / "shared").native()), busy)).ok());
  CHECK(last_run(work.root()).traces.empty());
  CHECK(last_run(work / "busy").traces.size() == 1);
  CHECK(names_in(work / "shared", 9) == Strings{find_logs(work / "trace").front().filename()});
}

TEST_CASE("a job's own PYTHONPATH keeps the recorder") {
  const Workspace work;
  const std::string python = any_python();
  const std::string builder = kernel_builder(work);
  const std::string prelude = "import os, subprocess, sys; job = [sys.executable, sys.argv[1]]; ";
  for (const Strings& command :
       std::vector<Strings>{{"env", "A=1", "PYTHONPATH=/lib", python, builder},
                            {"sh", "-c", "cd /; export PYTHONPATH='/l b'; exec \"$@\"", "sh", python, builder},
                            {python, "-c", prelude + "subprocess.run(job, env={'PYTHONPATH': '/lib'})", builder},
                            {python, "-c", prelude + "os.environ['PYTHONPATH'] = '/lib'; subprocess.run(job)", builder},
                            {python, "-c", prelude + "os.execve(job[0], job, {})", builder}}) {
    CAPTURE(command);
    REQUIRE(record_job(work, command).ok());
    CHECK(last_journal(work).compiles.size() == 1);
    CHECK(gaps_of(last_run(work.root())) == std::vector{RunGap::Sort::missing_trace});
  }
  CHECK(record_shell(work, "echo PYTHONPATH=a 'b; PYTHONPATH=c'").out == "PYTHONPATH=a b; PYTHONPATH=c\n");
}

TEST_CASE("a job imports and prints what it does without record") {
  Workspace work;
  write_text(work / "agent/sitecustomize.py", R"(
import importlib.machinery, importlib.util, os, sys
print("agent")
others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
if spec := importlib.machinery.PathFinder.find_spec("sitecustomize", others):
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
)");
  write_text(work / "home/near.py", "print('near')");
  write_text(work / "project/job.py", "import near, subprocess\nsubprocess.run(['/no/program'])");
  const std::string text = fmt::format("cd ~; PYTHONPATH={} {} ../project/job.py 2>&1",
                                       GENERATE("$PYTHONPATH:../agent", "../agent:$PYTHONPATH"), any_python());
  const Strings job{write_script(work / "job.sh", text)};
  work.environment["PYTHONPATH"] = "";
  const std::string plain = work.run_program(job).out;
  CHECK(plain.starts_with("agent\nnear\nTraceback"));
  CHECK(record_job(work, job).out == plain);
}

TEST_CASE("a recording keeps the exceptions of processes and threads, without the secrets that they quote") {
  Workspace work;
  work.environment["SERVICE"] = "Invented1";
  work.environment["PWD"] = "/dev/null";
  const fs::path script = write_text(work / "project/job.py", R"(
import multiprocessing, os, sys, threading

def fail(where):
    try:
        {}[where]
    except KeyError as error:
        raise RuntimeError(f"{where} {os.environ['SERVICE']} {sys.argv[1]} {os.environ['PWD']} redis://:Inv" "ented3@host") from error

if __name__ == "__main__":
    sys.excepthook = lambda *_: None
    for start in (multiprocessing.Process, threading.Thread):
        other = start(target=fail, args=[start.__name__])
        other.start()
        other.join()
    fail("main")
)");
  CHECK(record_job(work, {any_python(), script, "Invented2"}).code == 1);
  const Journal journal = last_journal(work);
  REQUIRE(journal.exceptions.size() == 3);
  CHECK_THAT(journal.exceptions[0].text, ContainsSubstring("KeyError: 'Process'") && ContainsSubstring("direct cause"));
  CHECK(journal.exceptions[1].text.starts_with("Exception in thread"));
  CHECK(journal.exceptions[2].text.ends_with("RuntimeError: main *** *** /dev/null redis://***@host\n"));
  CHECK_FALSE(all_kept_text(work.root()).contains("Invented"));
}

TEST_CASE("a recorded command keeps only what is harmless") {
  const auto kept = [](std::string_view command) { return join(harmless_command(split_words(command)), " "); };
  for (const char* command : {"python -u -m pkg.train --lr 3e-4 --tokens 9 --amp=true --out /tmp steps=10 -j8",
                              "env TORCH_LOGS=+dynamo torchrun --nproc-per-node 8 far/away.py --use-auth-token --fast"})
    CHECK(kept(command) == command);
  CHECK(kept("env A=Inv1 x.py --b Inv2 c.d=Inv3 --e=Inv4 -pInvented Inv6== redis://:Inv7@h --password 1234 -m Inv8") ==
        "env A=*** x.py --b *** c.d=*** --e=*** *** *** *** --password *** -m ***");
  CHECK(kept("python -c 'login(\"Inv\")'") == "python -c ***");
  CHECK(harmless_command({"bash", "-ec", "A='I n' true --key \\\n Inv && echo \"$HOME\" Inv;Inv>/dev/null"}).back() ==
        "A=*** true --key \\\n *** && echo \"$HOME\" ***;***>/dev/null");

  const std::string old_record = R"({"format":1,"type":"run","action":"record","command":["python","a.py","Inv"]})";
  CHECK(Journal::read(old_record).command == Strings{"python", "a.py", "***"});
  CHECK_THAT(with_harmless_command(old_record), ContainsSubstring(R"(["python","a.py","***"])"));
}

TEST_CASE("a recording follows a job into its own trace folder and cache") {
  Workspace work;
  work.environment["TORCHINDUCTOR_REDIS_URL"] = "redis://:Invented1@localhost";
  work.environment["TORCHINDUCTOR_REMOTE_LOGIN"] = "Invented2";
  work.environment["RANK"] = "3";
  fs::create_directory(work / "own");
  const std::string before = fmt::format("os.environ.update(TORCH_TRACE='{}', TORCHINDUCTOR_CACHE_DIR='{}')",
                                         (work / "logs").native(), (work / "own").native());
  const ProcessResult result = record_job(work, tracing_job(work, before, R"(
import logging, subprocess
torch._logging.trace_structured("script", payload_fn=torch._dynamo.debug_utils.generate_env_vars_string)
@torch.compile(backend="eager")
def add(x, word):
    logging.getLogger("torch.test").warning("once more")
    subprocess.run(["true"])
    return x + len(word)
for length in range(1, 11):
    add(torch.ones(2), "a" * length)
)"));
  INFO(result.err);
  REQUIRE(result.ok());
  CHECK_THAT(result.err, ContainsSubstring("kcache why --cache-dir " + (work / "own").native()));
  CHECK(find_logs(work / "logs").size() == 1);
  fs::remove_all(work / "logs");

  for (const fs::path& root : {work.root(), work / "own"}) {
    const Run run = last_run(root);
    const Journal journal = run.journal.value_or(Journal());
    CHECK(run.gaps.empty());
    CHECK(run.compiles().size() > 8);
    CHECK_THAT(all_kept_text(root), !ContainsSubstring("recorder.py"));  // Dynamo neither compiled nor traced it.
    REQUIRE(journal.processes.size() == 1);
    CHECK(journal.processes[0].rank == 3);
    CHECK(journal.processes[0].pytorch_version == run.traces.at(0).pytorch_version);
    CHECK(journal.processes[0].variables.at("TORCHINDUCTOR_CACHE_DIR") == work / "own");
    CHECK(std::ranges::count_if(journal.warnings, [](const auto& item) { return item.text.contains("once more"); }) ==
          1);
    CHECK(
        std::ranges::any_of(journal.warnings, [](const auto& item) { return item.text.contains("recompile_limit"); }));
    CHECK_THAT(all_kept_text(root), ContainsSubstring("REMOTE_LOGIN'] = '***") && !ContainsSubstring("Invented"));
  }
}

TEST_CASE("a Python that shuts the recorder out leaves a gap") {
  const Workspace work;
  Strings job = tracing_job(work);
  job.insert(job.begin() + 1, "-I");
  REQUIRE(record_job(work, job).ok());
  CHECK(gaps_of(last_run(work.root())) == std::vector{RunGap::Sort::lost_hook});
}

TEST_CASE("a trace for which the disk has no room does not disturb the job") {
  const Workspace work;
  const Strings job = tracing_job(work);
  const Mount disk(work.root(), "16k");
  const ProcessResult result = record_job(work, job);
  CHECK(result.ok());
  CHECK_THAT(result.err, !ContainsSubstring("Traceback"));
  CHECK(std::ranges::contains(gaps_of(last_run(work.root())), RunGap::Sort::unreadable_trace));
}

}  // namespace kcache::test
