// A copy is whole, or it fails.
#include "formats/key.hpp"
#include "support/support.hpp"

namespace kcache::test {
namespace {

// As if the jobs had run with TRITON_CACHE_DIR.
void move_builds(Workspace& work, const fs::path& folder) {
  fs::rename(work.root() / "triton/0", folder);
  work.environment["TRITON_CACHE_DIR"] = folder;
}

void check_groups_point_at(const fs::path& copy, const std::string& place) {
  size_t groups = 0;
  for (const std::string& path : files_under(copy) | std::views::keys) {
    if (!path.contains("__grp__")) continue;
    ++groups;
    CHECK_THAT(must(read_file(copy / path)), ContainsSubstring(fmt::format("\"{}/{}/", place, parent_path(path))));
  }
  CHECK(groups > 0);
}

}  // namespace

TEST_CASE("builds under TRITON_CACHE_DIR are listed, verified and copied") {
  Workspace work("gpu-2.11");
  const Json before = work.json({"ls"})["entries"];
  const auto builds = work.on(work.root()).ids("triton-build");
  const std::string build = work.entry(Kind::triton_build, "triton_per").id;
  const bool is_inside = GENERATE(false, true);
  const fs::path folder = is_inside ? work.root() / "my_builds" : work / "my_builds";
  move_builds(work, folder);
  CHECK(each(work.json({"ls"})["entries"], "state") == each(before, "state"));
  CHECK(each(work.json({"ls"})["entries"], "uses") == each(before, "uses"));

  work.json({"copy", work / "to", "--used-at", "/opt/warm"});
  const fs::path there = work / "to" / (is_inside ? "my_builds" : "triton/0");
  CHECK(Workspace().on(there).ids("triton-build") == builds);
  check_groups_point_at(work / "to", "/opt/warm");

  for (const auto& item : fs::directory_iterator(folder / build)) {
    if (item.path().extension() == ".cubin") fs::resize_file(item.path(), 100);
  }
  CHECK(each(work.json({"verify"}, 1)["findings"], "entry").contains(build));
}

TEST_CASE("builds outside the cache are never changed, and do not count against its limits") {
  Workspace work("gpu-2.11");
  const Entry build = work.entry(Kind::triton_build, "triton_per");
  fs::resize_file(work.file(build, ".cubin"), 100);
  move_builds(work, work / "builds");
  const auto outside = files_under(work / "builds");
  uint64_t own_bytes = 0;
  for (const FileStatus& status : files_under(work.root()) | std::views::values) own_bytes += status.bytes;

  CHECK(work.json({"prune", "--max-size", std::to_string(own_bytes), "--min-age", "0s", "--yes"})["removed"].empty());
  CHECK(work.json({"stats"})["bytes"] == own_bytes);
  CHECK_THAT(work.json({"verify"}, 1)["findings"].at(0)["remedy"], ContainsSubstring((work / "builds").native()));
  work.json({"verify", "--repair", "--yes"}, 1);
  std::ignore = work.run({"prune", "--max-size", "0", "--strip-ir", "--min-age", "0s", "--yes"});
  CHECK(files_under(work / "builds") == outside);
}

TEST_CASE("a copy that is repeated with --used-at rewrites the paths") {
  const Workspace work("gpu-2.11");
  work.json({"copy", work / "to"});
  work.json({"copy", work / "to", "--used-at", "/opt/warm"});
  check_groups_point_at(work / "to", "/opt/warm");
  CHECK(work.json({"copy", work / "to", "--used-at", "/opt/warm"})["copied"].empty());
}

TEST_CASE("a copy carries folders that kcache does not know, but not its own target, and fails on a link") {
  const Workspace work("cpu-2.14");
  write_script(work.root() / "other_compiler/deep/tool", "true");
  for (int round = 0; round < 2; ++round) work.json({"copy", work.root() / "to"});
  CHECK(work.run_program({work.root() / "to/other_compiler/deep/tool"}).ok());
  CHECK_FALSE(fs::exists(work.root() / "to/to"));

  fs::create_directory_symlink(work / "home", work.root() / "triton");
  CHECK(each(work.json({"copy", work / "to"}, 1)["findings"], "file") == std::multiset<std::string>{"triton"});
}

TEST_CASE("a copy replaces what is damaged in the target, and keeps the target's own tuning results") {
  const Workspace work("gpu-2.11");
  work.json({"copy", work / "to"});
  std::map<fs::path, std::string> sound;
  fs::path tuned;
  for (const auto& [path, status] : files_under(work / "to")) {
    const fs::path file = work / "to" / path;
    if (tuned.empty() && path.ends_with(".best_config")) {
      tuned = write_text(file, R"({"XBLOCK": 1})");
    } else if (status.bytes > 0) {
      sound[file] = must(read_file(file));
      const std::string cut = sound[file].substr(0, status.bytes / 2);
      write_text(file, sound.size() % 2 == 0 ? cut : cut + std::string(status.bytes - cut.size(), '\0'));
    }
  }
  work.json({"copy", work / "to"});
  for (const auto& [file, content] : sound) {
    CAPTURE(file);
    CHECK((must(read_file(file)) == content));
  }
  CHECK(must(read_file(tuned)) == R"({"XBLOCK": 1})");
}

TEST_CASE("a copy of a run fails when one of its graphs is not in the cache") {
  const Workspace work("cpu-2.14");
  const Strings copy{"--trace", work / "trace", "copy", work / "to"};
  CHECK(work.json(copy)["whole"] == true);
  const Entry graph = work.entry(Kind::graph);
  for (const File& file : graph.files) fs::remove(work.root() / file.path);
  const Json finding = work.json(copy, 1)["findings"].at(0);
  CHECK(finding["cause"] == "run-not-in-cache");
  CHECK_THAT(finding["message"], ContainsSubstring(graph.short_id()));
  CHECK(work.on(work / "home").json(copy, 1)["whole"] == false);
}

TEST_CASE("a graph whose wrapper loads a GPU binary is copied with it or not at all") {
  const Workspace work("gpu-2.11");
  // No fixture has a C++ wrapper for a GPU, so a real wrapper is made to name a real binary.
  const SnapshotPtr cache = work.scan();
  const Entry graph = work.entry(Kind::graph);
  const fs::path wrapper = work.file(*cache->used(graph, Kind::wrapper).at(0), ".py");
  const auto aoti = std::ranges::find_if(
      cache->entries, [](const Entry& entry) { return entry.kind == Kind::aoti && entry.file_ending(".cubin"); });
  REQUIRE(aoti != cache->entries.end());
  const fs::path original = work.file(*aoti, ".cubin");
  const fs::path binary = fs::path(key_folder(original.stem().native())) / original.filename();
  write_text(work.root() / binary, must(read_file(original)));

  const std::string code =
      must(read_file(wrapper)) + fmt::format("\n# loadKernel(\"{}\")", (work.root() / binary).native());
  const std::string key = code_hash(trim(code));
  write_text(work.root() / key_folder(key) / (key + ".py"), code);
  const fs::path pickle = work.root() / graph.files.at(0).path;
  const std::string content = replace_all(must(read_file(pickle)), wrapper.stem().native(), key);
  fs::remove(pickle);
  write_text(pickle.parent_path() / pickle_name(InputFile::holding(content)), content);

  work.json({"copy", work / "whole", graph.id});
  CHECK(is_file(work / "whole" / binary));
  work.json({"copy", work / "to.bin"});
  CHECK_FALSE(work.on(work / "to.bin").ids("graph").contains(graph.id));
  fs::resize_file(work.root() / binary, 100);
  work.json({"copy", work / "cut", graph.id}, 1);
  CHECK(work.on(work / "cut").ids("graph").empty());
}

}  // namespace kcache::test
