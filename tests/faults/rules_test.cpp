// The rules of docs/promises.md, each against every command that it touches.
#include "formats/key.hpp"
#include "runs/run.hpp"
#include "support/commands.hpp"
#include "sys/file_lock.hpp"
#include "tui/terminal.hpp"

namespace kcache::test {
namespace {

// Replaces a text in every file of a folder. A pickle stays readable if the length stays.
void replace_everywhere(const fs::path& folder, std::string_view old, std::string_view replacement) {
  size_t count = 0;
  for (const std::string& path : files_under(folder) | std::views::keys) {
    const std::string text = must(read_file(folder / path));
    count += static_cast<size_t>(text.contains(old));
    if (text.contains(old)) write_text(folder / path, replace_all(text, old, replacement));
  }
  REQUIRE(count > 0);
}

std::string all_views(const Workspace& work) {
  Terminal terminal({.cache_dir = work.root(), .source_root = work / "project", .trace = work / "trace"}, 160, 60);
  std::string text;
  for (const char* keys : {"1", "2", "3", "4", "5", "6"}) {
    terminal.type(keys);
    text += terminal.text();
  }
  return text;
}

}  // namespace

TEST_CASE("rule 1: no command that looks, and no view, changes a file or an access time") {
  const Workspace work("demo");
  const auto before = files_under(work.root());
  std::vector<Strings> commands = looking_commands(work);
  commands.push_back({"export", work.entry(Kind::cpp, "softmax").id, work / "home/report"});
  commands.push_back({"copy", work / "home/folder"});
  for (const Strings& command : commands) {
    CAPTURE(command);
    CHECK(work.run(command).code <= 1);
    CHECK(files_under(work.root()) == before);
  }
  all_views(work);
  CHECK(files_under(work.root()) == before);
}

TEST_CASE("rule 2: looking runs no pickle, module or stored command of a cache") {
  const Workspace work("demo");
  const std::vector<Strings> commands = looking_commands(work);
  const std::string mark = work / "home/ran";
  const std::string pickle = fmt::format(
      "\x80\x02"
      "cos\nsystem\nX{}{}touch {}\x85R.",
      static_cast<char>(mark.size() + 6), std::string(3, '\0'), mark);
  write_text(work.root() / "fxgraph/aa" / ("f" + std::string(51, 'a')) / "entry", pickle);
  for (const char* name : {"sitecustomize.py", "json.py", "torch.py"})
    write_text(work.root() / name, fmt::format("open('{}', 'w')", mark));
  write_script(work.root() / "g++", "touch " + mark);
  const Entry failed = work.entry(Kind::cuda, "", State::failed);
  write_text(work.file(failed, ".error"), Json{{(work.root() / "g++").native(), "-o", "a.so"}, "error"}.dump());

  for (Strings command : commands) {
    command = work.argv(command);
    command.insert(command.begin(), {"env", "-C", work.root()});
    CHECK(work.run_program(command).code <= 1);
  }
  work.json({"show", failed.id});
  work.json({"rebuild", failed.id}, 1);
  all_views(work);
  CHECK_FALSE(fs::exists(mark));
}

TEST_CASE("rule 3: no command touches, copies or blames an entry whose lock is held") {
  const Workspace work("cpu-2.14");
  const Entry kernel = work.entry(Kind::cpp, "softmax");
  const FileLock lock = must(FileLock::acquire(must(FolderStore::open(work.root())), key_lock(kernel.key), Seconds(1)));
  fs::resize_file(work.file(kernel, ".so"), 100);
  CHECK(work.json({"verify", "--repair", "--yes"})["findings"].empty());
  CHECK(work.json({"copy", work / "to"}, 1)["findings"].at(0)["cause"] == "copy-too-early");
  CHECK_FALSE(work.on(work / "to").ids("cpp").contains(kernel.id));
  CHECK(work.json({"evict", kernel.id, "--yes"})["skipped"].at(0)["reason"] == "locked");
  work.json({"rebuild", kernel.id, "--timeout", "0.1s"}, 1);
  work.json({"prune", "--max-size", "0", "--min-age", "0s", "--yes"});
  CHECK(fs::file_size(work.file(kernel, ".so")) == 100);
}

TEST_CASE("rule 4: no command writes or removes through a link") {
  const Workspace work("cpu-2.14");
  const fs::path source = write_text(work / "project/one.cpp", "extern \"C\" int one() { return 1; }\n");
  const char* name = GENERATE("kcache", "locks", "fxgraph");
  const Workspace twin("cpu-2.14");  // Has no link, and shows that these commands would change that folder.
  fs::create_directories(twin.root() / name);
  const auto twin_before = files_under(twin.root() / name);
  fs::create_directories(work.root() / name);
  fs::rename(work.root() / name, work / "outside");
  fs::create_directory_symlink(work / "outside", work.root() / name);
  const auto before = files_under(work / "outside");
  for (const Strings& command : {Strings{"run", source},
                                 {"tune", source, "--call", "one", "--define", "A=1"},
                                 {"record", "--", "true"},
                                 {"rebuild", "--missing"},
                                 {"verify", "--repair", "--yes"},
                                 {"prune", "--max-size", "0", "--min-age", "0s", "--yes"}}) {
    CAPTURE(command);
    const ProcessResult usual = twin.run(command);
    REQUIRE(usual.code <= 1);
    const ProcessResult result = work.run(command);
    CHECK(result.ending == ProcessResult::Ending::exited);
    if (result.code != usual.code) CHECK_THAT(result.output(), ContainsSubstring(work.root() / name));
    CHECK(files_under(work / "outside") == before);
  }
  CHECK(files_under(twin.root() / name) != twin_before);
}

TEST_CASE("rule 5: no escape sequence of a cache, a trace or a model reaches the terminal") {
  const Workspace work("demo");
  const std::vector<Strings> commands = looking_commands(work);
  for (const char* folder : {"cache", "project"}) replace_everywhere(work / folder, "token_odds", "to\x1b[2Jodds");
  replace_everywhere(work / "trace", "token_odds", "to\\u001b[2Jodds");
  replace_everywhere(work.root() / "cache", "H200", "\\u001b]0;x");
  write_text(work.root() / "kcache/20260101-000000-abcdef.jsonl",
             R"({"format":1,"type":"run","action":"record","command":["\u001b[2J"]})");
  std::string shown = all_views(work) + work.run({"autotune", "--csv"}).out + work.run({"show", "\x1b[2J"}).err +
                      work.run({"runs"}).out;
  for (Strings command : commands) {
    shown += work.run(command).output();
    command.emplace_back("--json");
    shown += work.run(command).output();
  }
  CHECK(shown.contains("to\uFFFD[2Jodds"));
  CHECK_FALSE(shown.contains('\x1b'));
}

TEST_CASE("rule 6: with every other file cut, each command still answers, and verify names the files") {
  const Workspace work("demo");
  const std::vector<Strings> commands = looking_commands(work);
  const std::string spared = commands[3][1];
  for (bool cuts = false; const auto& [path, status] : files_under(work.root())) {
    cuts = !cuts;
    if (cuts && !path.contains(spared)) fs::resize_file(work.root() / path, status.bytes / 2);
  }
  for (const Strings& command : commands) {
    const ProcessResult result = work.run(command);
    CAPTURE(command, result.err);
    CHECK(result.ending == ProcessResult::Ending::exited);
    CHECK(result.code <= 1);
  }
  const Json findings = work.json({"verify"}, 1)["findings"];
  CHECK(findings.size() > 20);
  for (const Json& finding : findings)
    CHECK((is_file(work.root() / text_member(finding, "file")) && !text_member(finding, "remedy").empty()));
  CHECK_THAT(all_views(work), ContainsSubstring("cache-corrupt"));
}

TEST_CASE("rule 7: what is proven, stored, guessed or unknown says so") {
  const Workspace work("cpu-2.14");
  const std::string kernel = work.entry(Kind::cpp, "softmax").id;
  CHECK_THAT(work.run({"show", kernel}).out, ContainsSubstring("Command proven") && ContainsSubstring("guessed"));
  CHECK_THAT(work.run({"time"}).out, ContainsSubstring("At least") && ContainsSubstring("kcache record"));
  CHECK_THAT(work.run({"why"}).out, ContainsSubstring("does not show guards"));
  CHECK_THAT(work.run({"where", work.entry(Kind::cpp, "relu", State::failed).id}).out,
             ContainsSubstring("none was saved"));
  const Workspace gpu("gpu-2.11");
  CHECK_THAT(gpu.run({"show", gpu.entry(Kind::aoti).id}).out, ContainsSubstring("Command stored"));
}

TEST_CASE("rule 8: a PyTorch with another version number, and events that are new, reads the same") {
  const Workspace work("cpu-2.14");
  const auto answers = [&] {
    const Json listing = work.json({"ls"})["entries"];
    return Json{each(listing, "name"), each(listing, "uses"), work.json({"why", "--trace", work / "trace"})["findings"],
                work.json({"time", "--trace", work / "trace"})["phases"]};
  };
  const Json before = answers();
  for (const char* folder : {"cache/fxgraph", "trace"}) replace_everywhere(work / folder, "2.14.", "9.99.");
  const fs::path log = find_logs(work / "trace").front();
  write_text(log, must(read_file(log)) +
                      "V0101 00:00:00.0 1 torch/new.py:1] {\"new_event\": {}, \"frame_id\": 0}\n\tnew payload\n");
  CHECK(answers() == before);
}

}  // namespace kcache::test
