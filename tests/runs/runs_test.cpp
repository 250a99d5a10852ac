// Telling runs apart, reading nodes as one run, comparing two runs, and watching one.
#include <re2/re2.h>

#include "runs/run.hpp"
#include "support/pytorch.hpp"
#include "sys/shell_words.hpp"

namespace kcache::test {
namespace {

std::string first_log_text(const Workspace& work) { return must(read_file(find_logs(work / "trace").front())); }

// Records a job that writes this trace, and then runs `last_line`.
ProcessResult record_log(const Workspace& work, const std::string& text, Strings options = {},
                         const std::string& last_line = "") {
  write_text(work / "next.log", text);
  const std::string script = fmt::format("cp {} \"$TORCH_TRACE/{}x.log\"\n{}", quote_word((work / "next.log").native()),
                                         trace_log_prefix, last_line);
  options.insert(options.begin(), "record");
  options.append_range(Strings{"--", write_script(work / "job.sh", script)});
  return work.run(options);
}

// A copy of the saved recording, as another node or day would have written it.
void add_node(const Workspace& work, int number, double started, const Json& changes, int exit_status = 0) {
  const std::string saved = must(read_file(source_folder() / "tests/fixtures/journal-1-processes.jsonl"));
  std::string text;
  for (const std::string_view line : split_lines(saved)) {
    Json record = must(parse_json(line));
    if (record["type"] == "run") {
      record.update(Json{{"started", started}, {"host", fmt::format("node{}", number)}, {"name", {}}});
      record.update(changes);
    }
    if (record["type"] == "process") record["rank"] = number;
    if (record["type"] == "end") record.update(Json{{"seconds", 100}, {"exit_status", exit_status}});
    text += dump_json(record) + "\n";
  }
  write_text(work.root() / fmt::format("kcache/20261229-120000-00000{}.jsonl", number), text);
}

}  // namespace

TEST_CASE("a saved recording with processes still opens") {
  const Journal journal = Journal::read(must(read_file(source_folder() / "tests/fixtures/journal-1-processes.jsonl")));
  CHECK(journal.unread_records == 0);
  CHECK(journal.name == "nightly");
  CHECK(journal.processes.at(0).pytorch_version.starts_with("2.14"));
  CHECK(journal.variables.at("TORCHINDUCTOR_REDIS_URL") == "***");
  CHECK_THAT(journal.warnings.at(0).text, ContainsSubstring("recompile_limit"));
  CHECK_THAT(journal.exceptions.at(0).text, ContainsSubstring("Traceback"));
  CHECK(journal.traces.at(0).pid == journal.processes.at(0).pid);
  CHECK(journal.end.value_or(Journal::End()).exit_status == 1);
}

TEST_CASE("a run is listed with its name, commit and version, and found by its name") {
  Workspace work("cpu-2.14");
  if (!find_program("git")) SKIP("there is no git");
  work.environment["GIT_DIR"] = work / "git";
  work.environment["SLURM_JOB_ID"] = "4412";
  const std::string commit = "git init -q; git -c user.name=a -c user.email=a@b commit-tree -m a $(git mktree)";
  const std::string id = work.run_program({"sh", "-c", commit}).out;
  write_text(work / "git/HEAD", id);

  REQUIRE(record_log(work, first_log_text(work), {"--name", "nightly"}).ok());
  REQUIRE(work.run({"record", "--", "false"}).code == 1);
  const Json runs = work.json({"runs"})["runs"];
  REQUIRE(runs.size() == 2);
  CHECK(runs[0]["commit"] == trim(id));
  CHECK(runs[0]["scheduler_job"] == "4412");
  CHECK(work.json({"time", "--run", "nightly"})["run"] == runs[0]["id"]);
  CHECK_THAT(work.run({"runs"}).out, ContainsSubstring("nightly") && ContainsSubstring("2.14") &&
                                         ContainsSubstring(id.substr(0, 7)) && ContainsSubstring("exit 1"));
}

TEST_CASE("recordings of one job that overlap in time are one run") {
  const Workspace work;
  const Json job = GENERATE(Json{{"name", "big"}}, Json{{"scheduler_job", "7"}});
  add_node(work, 1, 1000, job);
  add_node(work, 2, 1010, job, 3);
  add_node(work, 3, 1020, {{"name", "other"}, {"scheduler_job", "7"}});
  add_node(work, 4, 1030, Json::object());
  add_node(work, 5, 1200, job);

  const Json runs = work.json({"runs"})["runs"];
  REQUIRE(runs.size() == 4);
  CHECK(runs[0]["hosts"] == Json{"node1", "node2"});
  CHECK(runs[0]["exit_status"] == 3);
  CHECK(runs[3]["hosts"] == Json{"node5"});

  const SnapshotPtr cache = work.scan();
  const RunPtr run = load_run(*cache, {.id = "20261229-120000-000002"});
  const Journal journal = run->journal.value_or(Journal());
  REQUIRE(journal.processes.size() == 2);
  CHECK(journal.processes[0].pid != journal.processes[1].pid);
  CHECK(journal.exceptions.at(1).pid == journal.processes[1].pid);
  CHECK(touched_entries(*cache, *run).size() == 2);
}

TEST_CASE("the keys of earlier runs are known, those of an old recording from its traces") {
  const Workspace work("cpu-2.14");
  REQUIRE(record_log(work, first_log_text(work)).ok());
  const RunPtr first = load_run(*work.scan(), {});
  REQUIRE_FALSE(compiled_keys(*first).empty());
  CHECK(earlier_keys(*work.scan(), *first).empty());

  if (GENERATE(false, true))
    write_text(work.root() / "kcache" / (first->id + ".jsonl"), run_record_line("record", first->started));
  else
    fs::remove_all(work.root() / "kcache" / first->id);
  REQUIRE(work.run({"record", "--", "true"}).ok());
  const SnapshotPtr cache = work.scan();
  CHECK(earlier_keys(*cache, *load_run(*cache, {})) == compiled_keys(*first));
}

TEST_CASE("a job that compiled into another cache says so where its graphs are not") {
  const Workspace work("cpu-2.14");
  REQUIRE(record_log(work, first_log_text(work), {},
                     R"(echo '{"format":1,"type":"cache","folder":"/far"}' >> $TORCH_TRACE.jsonl)")
              .ok());
  CHECK(load_run(*work.scan(), {})->gaps.empty());
  fs::create_directory(work / "bare");
  fs::rename(work.root() / "kcache", work / "bare/kcache");
  const RunPtr run = load_run(*scan({work / "bare"}), {});
  CHECK(run->gaps.at(0).sort == RunGap::Sort::other_cache);
  CHECK(run->gaps.at(0).detail == "/far");
}

TEST_CASE("diff names the edited line, and the options, variables and versions that changed") {
  if (!is_file(TorchWorkspace::python())) SKIP("PyTorch is not installed; ./dev test installs it");
  Workspace work;
  const std::string source = R"(import torch
@torch.compile(backend="eager")
def step(x):
    x = x + 1
    x = torch.sin(x)
    return x * 2
step(torch.ones(2))
)";
  const auto record_source = [&](const std::string& text) {
    REQUIRE(work.run({"record", "--", TorchWorkspace::python(), write_text(work / "project/model.py", text)}).ok());
  };
  record_source(source);
  CHECK_THAT(work.on(work.root()).error({"diff"}), ContainsSubstring("no run before"));
  REQUIRE(work.run({"record", "--", "true"}).ok());
  work.environment["TORCHINDUCTOR_ANYTHING"] = "1";
  record_source(replace_all(replace_all(source, "sin", "tanh"), "torch\n@",
                            "torch\ntorch._dynamo.config.recompile_limit = 3\n@"));

  const Json changes = work.json({"diff"})["changes"];
  INFO(changes.dump());
  REQUIRE(changes.size() == 3);
  CHECK(changes[0]["before"] == "x = torch.sin(x)");
  CHECK(changes[0]["after"] == "x = torch.tanh(x)");
  CHECK(changes[0]["model_line"] == 6);
  CHECK(changes[1]["name"] == "torch._dynamo.config.recompile_limit");
  CHECK(changes[2]["name"] == "TORCHINDUCTOR_ANYTHING");
  CHECK(changes[2]["before"].is_null());
  CHECK(work.json({"diff", "last", "last"})["changes"].empty());
}

TEST_CASE("diff sees a value that came from outside the compiled lines") {
  if (!is_file(TorchWorkspace::python())) SKIP("PyTorch is not installed; ./dev test installs it");
  const Workspace work;
  const std::string source =
      "import torch\nEPS = 0.25\nstep = torch.compile(lambda x: x + EPS, backend='eager')\nstep(torch.ones(2))\n";
  for (const std::string& text : {source, replace_all(source, "0.25", "0.75")})
    REQUIRE(work.run({"record", "--", TorchWorkspace::python(), write_text(work / "project/model.py", text)}).ok());
  const Json changes = work.json({"diff"})["changes"];
  REQUIRE(changes.size() == 1);
  CHECK_THAT(text_member(changes[0], "after"), ContainsSubstring("+ 0.75"));
  CHECK(changes[0]["model_line"] == 3);
}

TEST_CASE("diff sees a mode in the keys, and takes no moved checkout or early death for an edit") {
  const Workspace work("cpu-2.14");
  const std::string log = first_log_text(work);
  REQUIRE(record_log(work, log, {"--name", "good"}).ok());
  REQUIRE(record_log(work, log.substr(0, log.size() / 2), {}, "exit 1").code == 1);
  CHECK(work.json({"diff"})["changes"] == Json::array());

  std::string mode = log;
  RE2::GlobalReplace(&mode, R"(\w{3}(\] inductor_config\[max_autotune\]: )False)", R"(aaa\1True)");
  REQUIRE(record_log(work, replace_all(mode, "/model.py", "/moved/model.py")).ok());
  const Json changes = work.json({"diff", "good"})["changes"];
  CHECK(each(changes, "name") == std::multiset<std::string>{"torch._inductor.config.max_autotune"});
}

TEST_CASE("watch shows the function that a job of this cache is compiling, with its line and phase") {
  const Workspace work("cpu-2.14");
  const std::string log = first_log_text(work);
  const std::string so_far = log.substr(0, log.find("\nV", log.find("\"name\": \"code_gen\"")) + 1);
  const std::string look = fmt::format("{} > ~/here; {} > ~/there", join_words(work.argv({"watch", "--json"})),
                                       join_words(work.on(work / "tmp").argv({"watch", "--json"})));
  REQUIRE(record_log(work, so_far, {}, look).ok());

  const Json functions = must(parse_json(must(read_file(work / "home/here"))))["functions"];
  REQUIRE(functions.size() == 1);
  CHECK(text_member(functions[0], "model_file").ends_with("model.py"));
  CHECK(functions[0]["model_line"] > 0);
  CHECK(functions[0]["phase"] == "Lowering and code generation");
  CHECK(must(parse_json(must(read_file(work / "home/there"))))["functions"].empty());
  CHECK(work.json({"watch"})["functions"].empty());
}

}  // namespace kcache::test
