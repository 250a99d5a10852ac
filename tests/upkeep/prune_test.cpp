#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <future>
#include <random>

#include "formats/journal.hpp"
#include "formats/key.hpp"
#include "support/failing_reads.hpp"
#include "support/pytorch.hpp"
#include "sys/file_lock.hpp"
#include "upkeep/apply.hpp"

namespace kcache::test {
namespace {

void set_age(const fs::path& path, std::chrono::seconds age) {
  const timespec then{.tv_sec = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() - age)};
  utimensat(AT_FDCWD, path.c_str(), std::array{then, then}.data(), 0);
}

// A random part of the real caches, mixed in one folder, with random ages and a few foreign files.
void generate_cache(const Workspace& work, std::mt19937& random) {
  for (const char* fixture : {"demo", "cpu-2.6", "gpu-2.11"}) {
    const SnapshotPtr original = scan({build_folder() / "tests/fixtures" / fixture / "cache", {}});
    const unsigned keeps_in_ten = random() % 11;
    for (const Entry& entry : original->entries) {
      if (random() % 10 >= keeps_in_ten) continue;
      const std::chrono::seconds age =
          random() % 12 == 0 ? std::chrono::minutes(1) : std::chrono::hours(1 + random() % 1000);
      for (const File& file : entry.files)
        set_age(write_text(work.root() / file.path, must(original->root.read(file.path))), age);
      if (random() % 20 == 0)
        set_age(write_text((work.root() / entry.files[0].path).replace_filename("notes.md"), "mine"),
                std::chrono::hours(9000));
    }
  }
}

std::set<std::string> paths_under(const fs::path& root) {
  return {std::from_range, files_under(root) | std::views::keys};
}

uint64_t inodes_under(const fs::path& root) {
  return 1 + std::ranges::distance(fs::recursive_directory_iterator(root));
}

size_t count_ending(const fs::path& root, std::string_view ending) {
  return std::ranges::count_if(paths_under(root), [&](const std::string& path) { return path.ends_with(ending); });
}

// A recording whose traces are those of the workspace's fixture.
std::string record_fixtures_trace(const Workspace& work, const std::string& script_name = "job") {
  const auto earlier = work.on(work.root()).ids("journal");
  const fs::path script =
      write_script(work / script_name, fmt::format("cp '{}'/* \"$TORCH_TRACE\"", (work / "trace").native()));
  REQUIRE(work.run({"record", "--", script}).ok());
  auto ids = work.on(work.root()).ids("journal");
  std::erase_if(ids, [&](const std::string& id) { return earlier.contains(id); });
  REQUIRE(ids.size() == 1);
  return *ids.begin();
}

}  // namespace

TEST_CASE("a prune takes nothing that a kept entry needs, meets its limit when it can, and does as planned") {
  const unsigned seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const Workspace work;
  generate_cache(work, random);
  const SnapshotPtr cache = work.scan();
  const auto before = files_under(work.root());
  uint64_t total_bytes = 0;
  for (const Entry& entry : cache->entries) total_bytes += entry.bytes;

  PrunePolicy policy{.unused = random() % 3 == 0, .strip_ir = random() % 3 == 0};
  if (random() % 3 != 0) policy.max_bytes = random() % (total_bytes + 1);
  if (random() % 3 == 0) policy.max_files = random() % (before.size() + 1);
  if (random() % 3 == 0) policy.older_than = std::chrono::hours(random() % 1000);
  const Plan plan = plan_prune(*cache, policy, {});

  std::set<EntryIndex> gone;
  std::set<std::string> expected = paths_under(work.root());
  for (const Step& step : plan.steps) {
    if (step.is_whole) gone.insert(step.entry);
    for (const File* file : step.removals) REQUIRE(expected.erase(file->path) == 1);
  }

  // What no prune may take: locks, foreign files, and what was used a moment ago with all that it uses.
  uint64_t floor_bytes = 0;
  for (const Entry& entry : cache->entries) {
    const bool is_spared = entry.kind == Kind::other || entry.last_used > now() - std::chrono::minutes(10);
    for (const File& file : entry.files) {
      if (!is_spared && !always_stays(entry, file)) continue;
      REQUIRE(expected.contains(file.path));
      floor_bytes += file.status.bytes;
    }
    // A table has its candidates' times, and a graph its own copy of its builds.
    for (const EntryIndex used : gone.contains(cache->index_of(entry)) ? std::vector<EntryIndex>() : entry.uses) {
      const bool is_needed =
          entry.kind != Kind::autotune && !(entry.kind == Kind::graph && (*cache)[used].kind == Kind::triton_build);
      if (is_needed || !policy.unused) REQUIRE_FALSE(gone.contains(used));
    }
  }
  const uint64_t bytes_left = total_bytes - plan.freed_bytes();
  CHECK(bytes_left <= floor_bytes + policy.max_bytes.value_or(bytes_left));

  const Outcome outcome = apply(*cache, plan);
  CHECK_FALSE(outcome.error);
  CHECK(outcome.done.freed_bytes() == plan.freed_bytes());
  CHECK(paths_under(work.root()) == expected);
  const uint64_t inodes = inodes_under(work.root());
  CHECK(plan.meets_limits ==
        (bytes_left <= policy.max_bytes.value_or(bytes_left) && inodes <= policy.max_files.value_or(inodes)));
}

TEST_CASE("the least recently used goes first, with what only it uses") {
  const Workspace work("cpu-2.14");
  const Entry old = work.entry(Kind::autograd, "Layer.forward");
  const SnapshotPtr first = work.scan();
  const auto reached = first->reached_from(std::array{first->index_of(*first->find(old.id))});
  for (const EntryIndex index : reached) {
    for (const File& file : (*first)[index].files) set_age(first->path_of(file), std::chrono::days(3));
  }
  const uint64_t bytes = work.json({"stats"})["bytes"];
  const Json plan = work.json({"prune", "--max-size", std::to_string(bytes - 1), "--dry-run"});
  CHECK(plan["removed"].size() == reached.size());
  CHECK(plan["compile_seconds"] > 1);
}

TEST_CASE("an eviction keeps what others use, and its users") {
  const Workspace work("cpu-2.6");
  const Entry header = work.entry(Kind::header);
  const Entry graph = work.entry(Kind::graph, "(backward)");
  CHECK(work.json({"evict", graph.id, "--yes"})["removed"].size() == 4);
  CHECK(work.json({"evict", header.id, "--yes"})["skipped"].at(0)["reason"] == "in-use");

  const Entry kernel = work.entry(Kind::cpp, "cpp_fused");
  CHECK(work.json({"evict", kernel.id, "--yes"})["removed"] == Json{kernel.id});
  CHECK(is_file(work.file(kernel, ".lock")));
  CHECK(is_file(work.file(header, ".h")));
}

TEST_CASE("an entry that is locked, open or used after the scan is skipped, with what it uses") {
  const Workspace work("cpu-2.14");
  const SnapshotPtr cache = work.scan();
  const Entry kernel = work.entry(Kind::cpp, "softmax");
  const Entry& wrapper = (*cache)[kernel.used_by.at(0)];
  const Plan plan = plan_prune(*cache, {.max_bytes = 0}, {});
  const auto reason_for_kernel = [&] {
    const Outcome outcome = apply(*cache, plan);
    CHECK(is_file(work.file(kernel, ".so")));
    const auto skip = std::ranges::find(outcome.done.skipped, wrapper.uses.at(0), &Skip::entry);
    return skip == outcome.done.skipped.end() ? "not skipped" : name_of(skip->reason);
  };

  SECTION("locked") {
    const FileLock lock = must(FileLock::acquire(cache->root.folder(), key_lock(kernel.key), Seconds(0)));
    CHECK(reason_for_kernel() == "locked");
  }
  SECTION("loaded again") {
    set_age(work.file(kernel, ".lock"), std::chrono::seconds(0));
    CHECK(reason_for_kernel() == "changed");
  }
  SECTION("its wrapper was read") {
    utimensat(AT_FDCWD, work.file(wrapper, ".py").c_str(),
              std::array{timespec{.tv_nsec = UTIME_NOW}, timespec{.tv_nsec = UTIME_OMIT}}.data(), 0);
    CHECK(reason_for_kernel() == "in-use");
  }
  SECTION("open in another process") {
    const Fd library(open(work.file(kernel, ".so").c_str(), O_RDONLY | O_CLOEXEC));
    CHECK(work.json({"evict", kernel.id, "--yes"})["skipped"].at(0)["reason"] == "in-use");
  }
}

TEST_CASE("beside a running job, a source that was used today stays") {
  const Workspace work("cpu-2.6");
  const Usage job{.has_running_job = true};
  for (const auto& [hours, stays] : {std::pair{2, true}, {48, false}}) {
    work.age(std::chrono::hours(hours));
    const SnapshotPtr cache = work.scan();
    CHECK_FALSE(apply(*cache, plan_prune(*cache, {.max_bytes = 0}, job)).error);
    const auto paths = paths_under(work.root());
    CHECK(std::ranges::none_of(paths, [](const std::string& path) { return path.ends_with(".so"); }));
    CHECK((count_ending(work.root(), ".cpp") > 0) == stays);
    CHECK(count_ending(work.root(), ".h") == 1);
  }
}

TEST_CASE("where a job could not be seen, the sources and libraries that were used today stay") {
  const Workspace work("cpu-2.14");
  const Strings hide{"unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc"};
  const auto prune_from_container = [&] {
    Strings argv = hide;
    argv.append_range(work.argv({"prune", "--max-size", "0", "--yes"}));
    return work.run_program(argv).ok();
  };
  struct statfs file_system{};
  if (statfs(work.root().c_str(), &file_system) != 0 || file_system.f_type == OVERLAYFS_SUPER_MAGIC)
    SKIP("a container's own layer is shared with no other");
  const size_t sources = count_ending(work.root(), ".cpp");
  const size_t libraries = count_ending(work.root(), ".so");
  if (!find_program("unshare") || !prune_from_container()) SKIP("this user cannot make a PID namespace");
  CHECK(count_ending(work.root(), ".cpp") == sources);
  CHECK(count_ending(work.root(), ".so") == libraries);
  CHECK(work.on(work.root()).ids("graph").empty());

  work.age(std::chrono::days(2));
  REQUIRE(prune_from_container());
  CHECK(count_ending(work.root(), ".cpp") == 0);
}

TEST_CASE("what cannot be read stays, with all that it may use, and is named") {
  Workspace work("cpu-2.14");
  const Entry wrapper = work.entry(Kind::wrapper, "Layer");
  const std::string path = GENERATE_COPY(wrapper.files.front().path, "/fxgraph/", "/aotautograd/");
  const auto failure = GENERATE(Failure::read, Failure::listing);
  CAPTURE(path, failure);
  const auto kernels = work.on(work.root()).ids("cpp");
  const bool is_folder_of_file = failure == Failure::listing && path.ends_with(".py");
  make_unreadable(work, is_folder_of_file ? "/cache/" + path.substr(0, 3) : path, failure);

  const Strings command{"prune", "--unused", "--older-than", "1h", "--max-size", "0", "--yes"};
  CHECK_THAT(work.run(command).out, ContainsSubstring("Cannot be read"));
  CHECK(is_file(work.file(wrapper, ".py")));
  work.environment.erase("LD_PRELOAD");
  CHECK(work.on(work.root()).ids("cpp") == kernels);
}

TEST_CASE("the kernels of a wrapper that is cut are not unused") {
  const Workspace work("cpu-2.14");
  const auto kernels = work.on(work.root()).ids("cpp");
  fs::resize_file(work.file(work.entry(Kind::wrapper, "Layer"), ".py"), GENERATE(0, 40, 2500));
  work.json({"prune", "--unused", "--min-age", "0s", "--yes"});
  CHECK(work.on(work.root()).ids("cpp") == kernels);
}

TEST_CASE("what a recorded run used counts as used, even if only its trace tells") {
  const Workspace work("cpu-2.14");
  work.age(std::chrono::days(40));
  const auto graphs = work.on(work.root()).ids("graph");
  const std::string run = record_fixtures_trace(work);
  if (GENERATE(false, true)) {
    const fs::path journal = work.root() / "kcache" / (run + ".jsonl");
    write_text(journal, recording_record_line({.started = now(), .command = {"job"}}) + end_record_line({}));
  }
  work.json({"prune", "--older-than", "30d", "--yes"});
  CHECK(work.on(work.root()).ids("graph") == graphs);

  work.age(std::chrono::days(40));
  work.json({"prune", "--older-than", "30d", "--yes"});
  CHECK(work.on(work.root()).ids("graph").empty());
}

TEST_CASE("a size limit takes old recordings first, but for the newest of each command and one that goes on") {
  const Workspace work("cpu-2.14");
  const std::string live = record_fixtures_trace(work);
  const std::string old = record_fixtures_trace(work);
  record_fixtures_trace(work);
  record_fixtures_trace(work, "other-job");
  for (const std::string& path : paths_under(work.root() / "kcache")) {
    const bool is_earlier = path.starts_with(live) || path.starts_with(old);
    set_age(work.root() / "kcache" / path, std::chrono::days(is_earlier ? 301 : 300));
  }
  const Fd journal(open((work.root() / "kcache" / (live + ".jsonl")).c_str(), O_RDONLY | O_CLOEXEC));
  REQUIRE(flock(journal.get(), LOCK_EX) == 0);

  const uint64_t bytes = work.json({"stats"})["bytes"];
  CHECK(work.json({"prune", "--max-size", std::to_string(bytes - 1), "--yes"})["removed"] == Json{old});
  CHECK_FALSE(fs::exists(work.root() / "kcache" / old));
  work.json({"prune", "--max-size", "0", "--yes"});
  CHECK(work.on(work.root()).ids("journal").size() == 3);
}

TEST_CASE("a size limit does not empty the cache for a file that must stay, and names it") {
  const Workspace work("cpu-2.14");
  const uint64_t bytes = work.json({"stats"})["bytes"];
  const uint64_t limit = 2 * bytes;
  fs::resize_file(write_text(work.root() / "core.1234", ""), GENERATE_COPY(limit - 10, limit + 10));
  const Strings prune{"prune", "--max-size", std::to_string(limit), "--yes"};
  const Json result = work.json(prune);
  CHECK(result["removed"].empty());
  CHECK(result["meets_limits"] == false);
  CHECK(result["obstacles"].at(0)["file"] == "core.1234");
  CHECK_THAT(work.run(prune).out, ContainsSubstring("core.1234"));

  fs::resize_file(work.root() / "core.1234", limit - bytes / 2);
  CHECK(work.json(prune)["meets_limits"] == true);
}

TEST_CASE("the file limit counts folders, and takes empty ones unless a job may be writing into them") {
  const Workspace work("demo");
  fs::create_directories(work.root() / "mine/empty");
  const uint64_t limit = inodes_under(work.root()) / 2;
  CHECK(plan_prune(*work.scan(), {.max_files = limit}, {.has_running_job = true}).folders.empty());
  CHECK(work.json({"prune", "--max-files", std::to_string(limit), "--yes"})["meets_limits"] == true);
  CHECK(inodes_under(work.root()) <= limit);
  CHECK(is_folder(work.root() / "mine/empty"));

  work.json({"prune", "--older-than", "1h", "--yes"});
  CHECK(work.json({"prune", "--max-files", "1", "--yes"})["removed_folders"] > 0);
  CHECK(fs::is_empty(work.root() / "fxgraph"));
}

TEST_CASE("a graph and the GPU binary that its C++ wrapper loads go together") {
  const Workspace work("gpu-2.11");
  const Entry binary = work.entry(Kind::triton, "GPU binary");
  const SnapshotPtr cache = work.scan();
  const Entry& graph = *cache->users(binary, Kind::graph).at(0);
  work.json({"evict", cache->users(binary, Kind::wrapper).at(0)->id, "--yes"});
  work.json({"prune", "--unused", "--yes"});
  CHECK(is_file(work.file(binary, ".cubin")));

  work.json({"copy", work / "to", graph.id});
  CHECK(is_file(work / "to" / binary.files.front().path));

  const Json removed = work.json({"evict", GENERATE(false, true) ? graph.id : binary.id, "--yes"})["removed"];
  CHECK(std::ranges::contains(removed, Json(graph.id)));
  CHECK(std::ranges::contains(removed, Json(binary.id)));
}

TEST_CASE("unused kernels go, and hand-written ones stay") {
  const Workspace demo("demo");
  demo.json({"prune", "--unused", "--yes"});
  CHECK(demo.json({"ls", "--grep", "triton_mm"})["entries"].empty());
  CHECK(demo.json({"ls", "--state", "unbuilt"})["entries"].empty());

  const Workspace own("gpu-2.11");
  own.json({"prune", "--unused", "--strip-ir", "--yes"});
  const SnapshotPtr cache = own.scan();
  CHECK(std::ranges::count_if(cache->entries, [](const Entry& e) {
          return e.name == "double_kernel" && e.file_ending(".cubin") && e.function && !e.file_ending(".ptx");
        }) == 2);
}

TEST_CASE("a stripped build's group lists only what is there, and the change is no use") {
  const Workspace work("demo");
  const Entry build = work.entry(Kind::triton_build, "per_fused_add_mean");
  const fs::path group = work.root() / std::ranges::find_if(build.files, is_marker)->path;
  const auto listed = [&] {
    const Json children = must(parse_json(must(read_file(group))))["child_paths"];
    Strings names;
    for (const auto& [name, value] : children.items())
      names.push_back(children.is_object() ? name : value.get<std::string>());
    return names;
  };
  if (GENERATE(false, true)) write_text(group, Json{{"child_paths", listed()}}.dump());
  work.age(std::chrono::days(3));

  CHECK(std::ranges::contains(work.json({"prune", "--strip-ir", "--yes"})["trimmed"], Json(build.id)));
  CHECK(listed().size() == 3);
  for (const std::string& name : listed()) CHECK(is_file(group.parent_path() / name));
  CHECK(work.scan()->find(build.id)->last_used < now() - std::chrono::days(2));
}

TEST_CASE("no command removes the line that a precompiled header is made from") {
  const Workspace work("cpu-2.14");
  const std::string key = code_hash("h");
  const fs::path line = write_text(work.root() / "precompiled_headers" / (key + ".h"),
                                   GENERATE("#include <torch/csrc/inductor/cpp_prefix.h>\n", ""));
  for (Strings command : {Strings{"evict", key},
                          {"verify", "--repair"},
                          {"prune", "--headers"},
                          {"prune", "--older-than", "1h"},
                          {"prune", "--max-size", "0"}}) {
    CAPTURE(command);
    const fs::path compiled = write_text(line.native() + ".gch", "gpch0123");
    work.age(std::chrono::days(99));
    command.emplace_back("--yes");
    work.json(command);
    CHECK_FALSE(is_file(compiled));
    CHECK(is_file(line));
  }
}

TEST_CASE("precompiled headers outside the cache show in stats, and go only with --headers") {
  const Workspace work("cpu-2.14");
  const fs::path header =
      write_text(work / "tmp/torchinductor_ann/precompiled_headers" / (code_hash("h") + ".h.gch"), "gpch0123");
  const fs::path neighbour =
      write_text(work / "tmp/torchinductor_ann" / key_folder(code_hash("k")) / (code_hash("k") + ".cpp"), "{}");
  CHECK(each(work.json({"stats"})["other_caches"], "path").contains(header.parent_path()));
  CHECK(work.json({"verify", "--headers"}, 1)["findings"].at(0)["entry"] == code_hash("h"));
  work.json({"prune", "--max-size", "0", "--min-age", "0s", "--yes"});
  CHECK(is_file(header));
  work.json({"prune", "--headers", "--max-size", "0", "--min-age", "0s", "--yes"});
  CHECK_FALSE(is_file(header));
  CHECK(is_file(neighbour));
}

TEST_CASE("nothing goes unasked, and a folder that is not a cache loses nothing") {
  const Workspace work("cpu-2.8");
  const auto whole = paths_under(work.root());
  CHECK_THAT(work.json({"prune", "--max-size", "0"}, 2)["error"]["message"], ContainsSubstring("--yes"));
  work.json({"prune", "--yes"}, 2);
  work.json({"prune", "--max-size", "0", "--yes", "--dry-run"});
  CHECK(paths_under(work.root()) == whole);

  // A home folder, with things that merely resemble a cache's, and a real cache further down.
  const Workspace home;
  for (const std::string& path :
       {"cache/" + std::string(64, 'a'), std::string("ab/.1.2.tmp"), std::string(32, 'b') + "/x.json"})
    write_text(home.root() / path, "mine");
  fs::copy(work.root(), home.root() / "tmp12345678", fs::copy_options::recursive);
  home.age(std::chrono::days(99));
  const auto before = paths_under(home.root());
  CHECK_THAT(home.json({"prune", "--max-size", "0", "--unused", "--yes"}, 2)["error"]["message"],
             ContainsSubstring("does not look like a cache"));
  home.json({"verify", "--repair", "--yes"}, 2);
  CHECK(paths_under(home.root()) == before);
}

TEST_CASE("a folder that is swapped for a link after the scan is not followed") {
  const Workspace work("cpu-2.8");
  const SnapshotPtr cache = work.scan();
  const Plan plan = plan_prune(*cache, {.max_bytes = 0}, {});
  fs::rename(work.root() / "fxgraph", work / "home/fxgraph");
  fs::create_directory_symlink(work / "home/fxgraph", work.root() / "fxgraph");
  const auto outside = paths_under(work / "home");
  CHECK_FALSE(apply(*cache, plan).done.skipped.empty());
  CHECK(paths_under(work / "home") == outside);
}

TEST_CASE("a prune that is stopped at any step leaves a sound cache") {
  const size_t steps = GENERATE(1, 9, 20, 33, 47, 70);
  const Workspace work("demo");
  const SnapshotPtr cache = work.scan();
  std::stop_source stop;
  const Monitor monitor{.stop = stop.get_token(),
                        .progress = [&](size_t done, size_t) { std::ignore = done == steps && stop.request_stop(); }};
  CHECK(apply(*cache, plan_prune(*cache, {.max_bytes = 0}, {}), monitor).done.steps.size() == steps + 1);
  CHECK(work.json({"verify"})["findings"].empty());
}

TEST_CASE("PyTorch carries on after each kind of eviction, and is seen while it runs") {
  const TorchWorkspace work;
  auto job = std::async(std::launch::async, [&] { return work.run_program(TorchWorkspace::job()); });
  bool was_seen = false;
  while (job.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready)
    was_seen |= Usage::of(must(FolderStore::open(work.root()))).has_running_job;
  CHECK(was_seen);

  for (const Kind kind : {Kind::cpp, Kind::autograd}) {
    CHECK_FALSE(work.json({"evict", work.entry(kind).id, "--yes"})["removed"].empty());
    work.run_job();
  }
}

}  // namespace kcache::test
