#include "cli/terminal.hpp"
#include "report/browse_pages.hpp"
#include "support/support.hpp"
#include "sys/unicode.hpp"

namespace kcache::test {

TEST_CASE("looking changes nothing, not even an access time") {
  const Workspace work(GENERATE(every_fixture()));
  const auto before = files_under(work.root());
  work.json({"stats"});
  work.json({"ls", "--source", "model.py"});
  for (const Kind kind : {Kind::wrapper, Kind::cpp}) work.json({"show", work.entry(kind).id});
  CHECK(files_under(work.root()) == before);
}

TEST_CASE("the folder above a cache is said to be none, and the cache is named") {
  const Workspace work("cpu-2.14");
  CHECK_THAT(work.on(work / "").run({"verify"}).err, ContainsSubstring(work.root().native() + " looks like one"));
}

TEST_CASE("stats add up") {
  const Workspace work("demo");
  const Json stats = work.json({"stats"});
  uint64_t bytes = 0;
  for (const FileStatus& file : files_under(work.root()) | std::views::values) bytes += file.bytes;
  CHECK(stats["bytes"] == bytes);
  for (const Json& kind : stats["kinds"]) bytes -= kind["bytes"].get<uint64_t>();
  CHECK(bytes == 0);
  CHECK(each(stats["sources"], "function").contains("token_odds"));

  write_text(work / "home/.triton/cache/x", "12345");
  CHECK(work.json({"stats"})["other_caches"].at(0)["bytes"] == 5);
}

TEST_CASE("the cache is found where PyTorch would keep it") {
  Workspace work("cpu-2.8");
  const auto found_root = [&] { return Json::parse(work.run_program({program(), "stats", "--json"}).out); };
  work.environment["USER"] = "corp\\ann";
  const std::string usual = work / "tmp/torchinductor_corp_ann";
  CHECK_THAT(found_root()["error"]["message"], ContainsSubstring("no cache at " + usual));
  fs::create_directory(usual);
  CHECK(found_root()["root"] == usual);
  work.environment["TORCHINDUCTOR_CACHE_DIR"] = work.root();
  CHECK(found_root()["root"] == work.root().native());
}

TEST_CASE("an entry is selected by a prefix, a kernel's name or a path") {
  const Workspace work("demo");
  const Entry kernel = work.entry(Kind::triton, "triton_per_fused_add_mean");
  for (const std::string& selector :
       {kernel.short_id(), kernel.name, kernel.files[0].path, work.file(kernel, ".py").native()}) {
    CHECK(work.json({"show", selector})["id"] == kernel.id);
  }
  CHECK_THAT(work.json({"show", "triton_mm"}, 2)["error"]["message"], ContainsSubstring("give the id of one"));
}

TEST_CASE("a Triton build shows its registers and shared memory") {
  const Workspace work("demo");
  const Json build = work.json({"show", work.entry(Kind::triton_build, "triton_mm").id});
  CHECK(build["registers"] >= 16);
  CHECK(build["shared_bytes"] > 0);
  CHECK(build["arch"] == "sm_90");
}

TEST_CASE("a wrong call exits 2 and names the cause") {
  const Workspace work;
  CHECK_THAT(work.json({"ls", "--kind", "kernel"}, 2)["error"]["message"], ContainsSubstring("triton-build"));
  CHECK_THAT(work.json({"ls", "--colour"}, 2)["error"]["message"], ContainsSubstring("--colour"));
  CHECK_THAT(work.json({"show"}, 2)["error"]["message"], ContainsSubstring("ID"));
  CHECK(work.json({"ls"})["entries"].empty());
  fs::remove(work.root());
  CHECK_THAT(work.json({"ls"}, 2)["error"]["message"], ContainsSubstring("No such file"));
}

TEST_CASE("a file's name stays text") {
  const Workspace work;
  write_text(work.root() / "red\x1b[31m\xe9\n.txt", "x");
  CHECK(work.json({"ls"})["entries"].at(0)["id"] == "red\x1b[31m\uFFFD\n.txt");
  const std::string listing = work.run({"ls"}).out;
  CHECK_FALSE(listing.contains('\x1b'));
  CHECK(split_lines(listing).size() == 2);
}

TEST_CASE("a table fits its terminal, and is whole and plain in a pipe") {
  const Workspace work("demo");
  const SnapshotPtr cache = work.scan();
  const app::Page page = app::listing_page(*cache, cache->top_down());
  const std::string narrow = cli::render(page, {.width = 100});
  for (const std::string_view line : split_lines(narrow)) CHECK(display_width(line) <= 100);
  CHECK(cli::render(page, {.width = 100, .has_colour = true}).contains("\x1b["));
  CHECK_FALSE(cli::render(page, {}).contains("…"));
}

TEST_CASE("the demo opens from anywhere, and leaves nothing behind") {
  const Workspace work;
  CHECK_THAT(work.run_program({program(), "--demo", "stats"}).out, ContainsSubstring("model.py: Layer.forward"));
  const ProcessResult why = work.run_program({program(), "--demo", "why"});
  for (const char* line : {"job.py:10 if kept.numel()", "job.py:24 odds = token_odds(", "model.py:47 if loss.item()"})
    CHECK_THAT(why.out, ContainsSubstring(line));
  CHECK(fs::is_empty(work / "tmp"));
}

}  // namespace kcache::test
