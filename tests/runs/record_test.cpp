// Recording real PyTorch, and applying the fixes that `why` gives.
#include "runs/record.hpp"

#include <future>

#include "formats/key.hpp"
#include "support/pytorch.hpp"
#include "sys/file_lock.hpp"

namespace kcache::test {
namespace {

ProcessResult record_program(const Workspace& work, Strings command, const Strings& arguments = {}) {
  command.insert(command.begin(), {"record", "--"});
  command.append_range(arguments);
  ProcessResult result = work.run(command);
  INFO(result.err);
  REQUIRE(result.ok());
  return result;
}

}  // namespace

TEST_CASE("record leaves a program's output and status alone") {
  const Workspace work;
  const ProcessResult result = work.run({"record", "--", "sh", "-c", "echo out; echo err >&2; exit 7"});
  CHECK(result.code == 7);
  CHECK(result.out == "out\n");
  CHECK(result.err.starts_with("err\n"));
  CHECK(work.json({"runs"})["runs"].at(0)["exit_status"] == 7);
  CHECK(work.json({"check"}, 1)["findings"][0]["cause"] == "job-failed");

  CHECK_THAT(work.run({"record", "--", "/no/program"}).err, ContainsSubstring("cannot start /no/program"));
  CHECK(work.json({"runs"})["runs"].size() == 1);
}

TEST_CASE("a saved recording still opens") {
  const Workspace work;
  write_text(work.root() / "kcache/20261226-084500-0a1b2c.jsonl",
             must(read_file(source_folder() / "tests/fixtures/journal-1-record.jsonl")));
  const Json run = work.json({"runs"})["runs"].at(0);
  CHECK(run["command"] == "python job.py");
  CHECK(run["exit_status"] == 0);
  const Json time = work.json({"time"});
  CHECK(time["basis"] == "journal");
  CHECK(each(time["phases"], "name").contains("Start-up: ISA probes"));
  CHECK(time["kernels"].size() == 1);
}

TEST_CASE("a recorded run hits where a plain one compiled, and the gate sees a compiler that runs on a hit") {
  const TorchWorkspace work;
  const ProcessResult warm = record_program(work, TorchWorkspace::job());
  CHECK(warm.out == "right\n");
  CHECK_THAT(warm.err, ContainsSubstring("1 hit"));
  work.json({"check", "--expect-warm"});
  const Entry kernel = work.entry(Kind::cpp, "cpp_fused");
  CHECK(each(work.json({"ls", "--run", "last"})["entries"], "id").contains(kernel.id));

  fs::remove(work.file(kernel, ".so"));
  record_program(work, {"sh", "-c", "\"$@\"; true", "a child process"}, TorchWorkspace::job());
  CHECK(each(work.json({"check"}, 1)["findings"], "cause") == std::multiset<std::string>{"kernels-rebuilt"});
  CHECK(work.json({"show", kernel.id})["commands"].at(0)["basis"] == "recorded");
  const Json runs = work.json({"runs"})["runs"];
  work.json({"check", "--run", runs.at(0)["id"]});
}

TEST_CASE("watch names a lock's holder, and the job that waits for it") {
  const TorchWorkspace work;
  CHECK(work.json({"watch"})["locks"].empty());
  const Entry kernel = work.entry(Kind::cpp, "cpp_fused");
  fs::remove(work.file(kernel, ".so"));
  std::future<ProcessResult> job;
  {
    const FileLock lock =
        must(FileLock::acquire(must(FolderStore::open(work.root())), key_lock(kernel.key), Seconds(1)));
    job = std::async(std::launch::async, [&] { return work.run_program(TorchWorkspace::job()); });
    Json held;
    for (const Moment deadline = now() + std::chrono::minutes(3); held["likely_waiters"].empty() && now() < deadline;) {
      for (const Json& item : work.json({"watch"})["locks"]) held = item["entry"] == kernel.key ? item : held;
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
    }
    CHECK(held["holder"]["pid"] == getpid());
    CHECK_THAT(held["likely_waiters"].dump(), ContainsSubstring("job.py"));
  }
  CHECK(job.get().out == "right\n");
}

}  // namespace kcache::test
