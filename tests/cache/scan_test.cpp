#include <catch2/matchers/catch_matchers.hpp>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "findings/wording.hpp"
#include "formats/key.hpp"
#include "support/support.hpp"
#include "upkeep/plan.hpp"

namespace kcache::test {
namespace {

void require_each_file_once(const Workspace& work) {
  std::multiset<std::string> listed;
  const SnapshotPtr cache = work.scan();
  for (const Entry& entry : cache->entries) {
    for (const File& file : entry.files) listed.insert(file.path);
  }
  REQUIRE(std::ranges::equal(listed, files_under(work.root()) | std::views::keys));
}

}  // namespace

TEST_CASE("each file of a real cache is in one entry, which is recognised and has a name") {
  const std::string fixture = GENERATE(every_fixture());
  CAPTURE(fixture);
  const Workspace work(fixture);
  require_each_file_once(work);
  const SnapshotPtr cache = work.scan();
  for (const Entry& entry : cache->entries) {
    CAPTURE(entry.id, entry.name);
    CHECK(is_keyed(entry.kind));
    CHECK(entry.state != State::broken);
    CHECK_FALSE((entry.name.empty() || entry.name.contains(entry.key)));
    if (entry.kind == Kind::autograd) CHECK_FALSE(cache->used(entry, Kind::graph).empty());
    if (entry.kind == Kind::graph) CHECK(cache->used(entry, Kind::wrapper).size() == 1);
    if (entry.kind == Kind::wrapper)
      CHECK(std::ranges::any_of(entry.uses, [&](EntryIndex used) { return is_kernel((*cache)[used].kind); }));
    if (entry.kind == Kind::cpp) CHECK_FALSE(entry.used_by.empty());
  }
}

TEST_CASE("entries are named for the model's functions") {
  const Workspace work("demo");
  const auto names = each(work.json({"ls", "--kind", "graph"})["entries"], "name");
  CHECK(names.contains("model.py: Layer.forward"));
  CHECK(names.contains("model.py: Layer.forward (backward)"));
  CHECK(names.contains("model.py: clipped_loss (after line 47)"));

  fs::remove(work / "project/model.py");
  CHECK(each(work.json({"ls", "--kind", "graph"})["entries"], "name").contains("model.py: forward (backward)"));
}

TEST_CASE("GPU entries link down to builds, tuning results and candidates") {
  const Workspace work("demo");
  const SnapshotPtr cache = work.scan();
  const Entry table = work.entry(Kind::autotune, "timing table: mm");
  CHECK(cache->used(table, Kind::triton).size() == 8);
  for (const Entry& entry : cache->entries) {
    if (entry.kind == Kind::triton_build && entry.file_ending(".cubin"))
      CHECK_FALSE(cache->users(entry, Kind::triton).empty());
    if (entry.file_ending(".best_config")) CHECK(entry.kind == Kind::triton);
  }
}

TEST_CASE("Triton's own cache opens, and a hand-written kernel is filed under its source") {
  const Workspace work("gpu-2.11");
  const SnapshotPtr cache = scan({work.root() / "triton/0", {}});
  CHECK(std::ranges::all_of(cache->entries, [](const Entry& entry) { return entry.kind == Kind::triton_build; }));
  REQUIRE(cache->functions.size() == 1);
  CHECK(cache->functions[0].label == "handwritten_kernel.py: double_kernel");
}

TEST_CASE("failed compiles of each back end are found") {
  const Workspace work("demo");
  CHECK(each(work.json({"ls", "--state", "failed"})["entries"], "kind") ==
        std::multiset<std::string>{"cpp", "cuda", "triton"});
  CHECK_THAT(message_of(work.entry(Kind::cuda, "", State::failed).findings.at(0)), ContainsSubstring("offset"));
}

TEST_CASE("an entry is building while its lock is held") {
  const Workspace work("cpu-2.14");
  const Entry kernel = work.entry(Kind::cpp);
  const Fd lock(open(work.file(kernel, ".lock").c_str(), O_RDWR | O_CLOEXEC));
  REQUIRE(flock(lock.get(), LOCK_EX) == 0);
  CHECK(work.entry(Kind::cpp, "", State::building).id == kernel.id);
}

TEST_CASE("an entry was used when one of its users was") {
  const Workspace work("cpu-2.8");
  const Entry record = work.entry(Kind::autograd, "Layer.forward");
  fs::last_write_time(work.file(record, ""), fs::file_time_type::clock::now());
  const SnapshotPtr cache = work.scan();
  const auto reached = cache->reached_from(std::array{cache->index_of(*cache->find(record.id))});
  CHECK(reached.size() > 6);
  for (const Entry& entry : cache->entries) {
    CHECK((entry.last_used > now() - std::chrono::hours(1)) == std::ranges::contains(reached, cache->index_of(entry)));
  }
}

TEST_CASE("one key on two devices, or in a nested cache, gets two ids") {
  const Workspace work("demo");
  const Entry build = work.entry(Kind::triton_build, "triton_mm");
  fs::copy(work.root() / "triton/0", work.root() / "triton/1", fs::copy_options::recursive);
  fs::copy(Workspace("cpu-2.8").root(), work.root() / "tmpab_12xyz", fs::copy_options::recursive);
  require_each_file_once(work);
  const SnapshotPtr cache = work.scan();
  REQUIRE(cache->find(build.id + "@triton/1"));
  CHECK_FALSE(cache->find(build.id + "@triton/1")->used_by.empty());
  CHECK(std::ranges::none_of(cache->entries, [](const Entry& entry) { return entry.kind == Kind::other; }));
}

TEST_CASE("a cache with every file cut still opens, and the cuts are findings") {
  const Workspace work(GENERATE(every_fixture()));
  for (const uint64_t divisor : {2, 10, 1'000'000'000}) {
    for (const auto& [path, status] : files_under(work.root()))
      fs::resize_file(work.root() / path, status.bytes / divisor);
    require_each_file_once(work);
    const SnapshotPtr cache = work.scan();
    for (const Entry& entry : cache->entries) {
      if (entry.kind == Kind::graph || entry.file_ending(".main.so"))
        CHECK((entry.state == State::broken && !entry.findings.empty()));
    }
  }
}

TEST_CASE("foreign files, links and pipes are harmless") {
  const Workspace work("cpu-2.8");
  const std::string key = code_hash("foreign");
  const std::multiset<std::string> foreign{"notes.txt", "ab/train.py", key_folder(key) + "/" + key + ".py.bak",
                                           std::string(32, 'a') + "/data.json"};
  for (const std::string& path : foreign) write_text(work.root() / path, "mine");
  write_text(work.root() / "ab/.123.456.tmp", "half");
  fs::create_directory_symlink(work.root(), work.root() / "loop");
  REQUIRE(mkfifo((work.root() / key_folder(key) / (key + ".py")).c_str(), 0600) == 0);

  require_each_file_once(work);
  CHECK(each(work.json({"ls", "--kind", "other"})["entries"], "id") == foreign);
  CHECK(work.entry(Kind::scratch).id == "ab/.123.456.tmp");
}

TEST_CASE("a slow scan shows what it has read so far, plans nothing from that, and can be cancelled") {
  const Workspace work("demo");
  std::vector<SnapshotPtr> previews;
  const ScanRequest request{.root = work.root(),
                            .preview = [&](SnapshotPtr part) { previews.push_back(std::move(part)); }};
  const Monitor slow{.progress = [](size_t, size_t) { std::this_thread::sleep_for(std::chrono::milliseconds(3)); }};
  const SnapshotPtr whole = scan(request, slow);
  REQUIRE(!previews.empty());
  CHECK(previews[0]->entries.size() < whole->entries.size());
  for (const Entry& entry : previews[0]->entries) CHECK(whole->find(entry.id)->kind == entry.kind);
  CHECK_THROWS_WITH(require_cache(*previews[0]), ContainsSubstring("only a part"));

  const std::stop_source stop;
  CHECK_THROWS_WITH(
      scan({work.root()}, {.stop = stop.get_token(), .progress = [&](size_t, size_t) { stop.request_stop(); }}),
      "cancelled");
}

}  // namespace kcache::test
