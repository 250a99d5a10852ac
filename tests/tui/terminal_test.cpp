#include "tui/terminal.hpp"

#include <random>

#include "runs/run.hpp"

namespace kcache::test {

TEST_CASE("in the terminal, the slowest kernel leads to its line of the model") {
  const Workspace work("demo");
  Terminal terminal({.cache_dir = work.root(), .source_root = work / "project", .trace = work / "trace"}, 160, 50);
  const std::string slowest = work.json({"time", "--trace", work / "trace"})["kernels"].at(0)["name"];
  terminal.click(slowest.substr(0, 20));
  CHECK(terminal.session().focus()->name == slowest);
  terminal.type("s");
  const std::string line = work.json({"where", terminal.session().focus()->id})["lines"].at(0)["line"].dump();
  CHECK_THAT(terminal.text(), ContainsSubstring("▶" + line));
  terminal.type("[[");
  CHECK_THAT(terminal.text(), ContainsSubstring("What happened"));
}

TEST_CASE("in the terminal, a failure shows its remedy and recompiles") {
  const Workspace work;
  const fs::path source = write_text(work / "project/late.cpp", "#include \"n.h\"\n\nint value = N;\n");
  write_text(work / "project/n.h", "");
  const Json failure = work.json({"run", source}, 1)["findings"].at(0);
  Terminal terminal(work);
  CHECK_THAT(terminal.text(), ContainsSubstring(text_member(failure, "remedy").substr(0, 24)));
  write_text(work / "project/n.h", "#define N 1\n");
  terminal.click("› its kernel");
  terminal.type("r");
  CHECK_THAT(terminal.text(), ContainsSubstring("Built 1 kernel"));
  CHECK(terminal.session().focus()->state == State::ok);
}

TEST_CASE("in the terminal, evicting shows its plan first") {
  const Workspace work("demo");
  const Entry kernel = work.entry(Kind::triton, "per_fused_add_mean");
  Terminal terminal(work);
  terminal.type("/" + kernel.short_id());
  terminal.press("enter");
  terminal.type("d");
  CHECK_THAT(terminal.text(), ContainsSubstring("This would remove 1 entry"));
  terminal.press("escape");
  CHECK(is_file(work.file(kernel, ".py")));
  terminal.type("dy");
  CHECK_FALSE(is_file(work.file(kernel, ".py")));
}

TEST_CASE("in the terminal, a timing table sorts by key") {
  const Workspace work("demo");
  Terminal terminal(work, 160, 40);
  terminal.type("6");
  const auto first_time = [&] { return terminal.session().autotune.rows().rows.front()[1].text; };
  const std::string fastest = first_time();
  terminal.type("O");
  CHECK(first_time() != fastest);
  CHECK(terminal.session().autotune.rows().rows.back()[1].text == fastest);
  terminal.type("S");
  CHECK_THAT(terminal.text(), ContainsSubstring("K▴"));
}

TEST_CASE("in the terminal, the palette runs the probes, and says why an action cannot be done") {
  const Workspace work;
  Terminal terminal({.cache_dir = work.root(), .python = "/no/python"}, 100, 40);
  terminal.type(":recompile");
  CHECK_THAT(terminal.text(), ContainsSubstring("Select an entry first."));
  terminal.press("clear");
  terminal.type("run the probes");
  terminal.press("enter");
  CHECK_THAT(terminal.text(), ContainsSubstring("✓ pass  openmp"));
  terminal.type("M");
  CHECK_THAT(terminal.session().clipboard, ContainsSubstring("openmp"));
}

TEST_CASE("each view says why it is empty, and the demo fills them all") {
  const Workspace work;
  Terminal empty(work);
  Terminal demo({.demo = true});
  for (const auto& [key, reason] : {std::pair("1", "This cache is empty"),
                                    {"3", "This cache is empty"},
                                    {"5", "No run was recorded"},
                                    {"6", "no timing table"}}) {
    empty.type(key);
    demo.type(key);
    CHECK_THAT(empty.text(), ContainsSubstring(reason));
    CHECK_FALSE(app::why_empty(demo.session(), demo.session().view).has_value());
  }
}

TEST_CASE("the views follow a job's writes, and keep the selection") {
  const Workspace work("demo");
  const std::string kernel = work.entry(Kind::triton, "per_fused_add_mean").id;
  Terminal terminal({.cache_dir = work.root(), .select = kernel});
  const size_t before = terminal.session().cache()->entries.size();
  write_text(work.root() / "notes.txt", "new");
  for (const Moment deadline = now() + std::chrono::minutes(2);
       terminal.session().cache()->entries.size() == before && now() < deadline; terminal.settle()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  CHECK(terminal.session().cache()->entries.size() == before + 1);
  CHECK(terminal.session().focus()->id == kernel);
}

TEST_CASE("no run of keys breaks the terminal UI or changes the cache, at any size") {
  const Workspace work("demo");
  const auto before = files_under(work.root());
  const auto [width, height] = GENERATE(std::pair(80, 24), std::pair(200, 60), std::pair(9, 3));
  Terminal terminal({.cache_dir = work.root(), .source_root = work / "project", .trace = work / "trace"}, width,
                    height);
  const auto keys = split(
      "1|2|3|4|5|6|j|j|j|k|h|l|G|g| |s|t|w|m|a|S|O|T|K|E|n|+|-|z|0|<|>|[|]|?|W|tab|backtab|enter|escape|pagedown", '|');
  std::mt19937 random(width);
  std::set<app::View> seen;
  for (int step = 0; step < 400; ++step) {
    terminal.press(std::string(keys[random() % keys.size()]));
    seen.insert(terminal.session().view);
  }
  CHECK(seen.size() == 6);
  CHECK(files_under(work.root()) == before);
}

}  // namespace kcache::test
