// What goes wrong on servers: disks, users, signals, and other processes.
#include <unistd.h>

#include <csignal>
#include <random>

#include "runs/run.hpp"
#include "support/commands.hpp"
#include "support/faces.hpp"
#include "support/fatal_writes.hpp"
#include "support/mount.hpp"

namespace kcache::test {
namespace {

constexpr const char* one_source = "extern \"C\" int one() { return 1; }\n";

Kcache behind(Kcache kcache, const Strings& launcher) {
  kcache.common.insert_range(kcache.common.begin(), launcher);
  return kcache;
}

// The folder is emptied by a process that outlives the one that was killed.
bool becomes_empty(const fs::path& folder) {
  // A kill in the instant between making a folder and starting that process leaves it, with nothing in it.
  const auto is_clear = [&] {
    std::error_code ignored;
    return std::ranges::all_of(names_in(folder, 1000),
                               [&](const std::string& name) { return fs::is_empty(folder / name, ignored); });
  };
  for (const Moment deadline = now() + std::chrono::minutes(1); !is_clear() && now() < deadline;)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return is_clear();
}

}  // namespace

TEST_CASE("a full disk is named, leaves nothing half written, and can be pruned") {
  const Workspace work("demo");
  const Mount small(work / "small", "1m");
  const Kcache there = work.on(work / "small/cache");
  const auto no_space = ContainsSubstring("No space left");
  CHECK_THAT(work.on(work.root()).error({"copy", work / "small/all.bin"}), no_space);
  CHECK(fs::is_empty(work / "small"));
  CHECK_THAT(work.on(work.root()).error({"copy", work / "small/cache"}), no_space);
  there.json({"verify"});
  CHECK(there.ids("scratch").empty());

  write_text(work / "small/filler", std::string(1 << 20, 'x'));
  CHECK(there.json({"run", write_text(work / "project/one.cpp", one_source)}, 1)["findings"].at(0)["cause"] ==
        "disk-full");
  CHECK_THAT(there.run({"record", "--", "touch", work / "home/started"}).err, no_space);
  CHECK(fs::exists(work / "home/started"));
  CHECK_THAT(work.on(work.root()).error({"export", work.entry(Kind::cpp, "softmax").id, work / "small/report"}),
             no_space);
  CHECK_THAT(behind(there, {"sh", "-c", "\"$@\" >/dev/full", "sh"}).run({"stats"}).err, no_space);
  CHECK(there.json({"prune", "--max-size", "0", "--min-age", "0s", "--yes"})["freed_bytes"] > 500'000);

  write_text(work / "small/more filler", std::string(1 << 20, 'x'));
  in_each_face(
      {.cache_dir = work.root()},
      [&](app::Session& session) { app::run_command(session, "copy " + (work / "small/again").native()); },
      "No space left");
}

TEST_CASE("a read-only cache can be looked at, and a change to it names the cause") {
  const Workspace work("demo");
  const Mount read_only(work.root(), Mount::ReadOnly());
  for (const Strings& command : looking_commands(work)) {
    CAPTURE(command);
    CHECK(work.run(command).code <= 1);
  }
  const auto refusal = ContainsSubstring("Read-only file system");
  CHECK_THAT(work.on(work.root()).error({"prune", "--max-size", "0", "--yes"}), refusal);
  CHECK_THAT(work.run({"record", "--", "true"}).err, refusal);
  CHECK_THAT(work.run({"run", write_text(work / "project/one.cpp", one_source)}).out, refusal);
  CHECK(each(work.json({"verify", "--here", "--python", "/no/python"}, 1)["findings"], "cause")
            .contains("cache-not-writable"));
  in_each_face(
      {.cache_dir = work.root(), .select = work.entry(Kind::graph).id},
      [](app::Session& session) {
        session.upkeep.propose_evict();
        wait_for_tasks(session);
        session.upkeep.confirm();
      },
      "Read-only file system");
}

TEST_CASE("a user with no name and no home looks at another user's cache, and removes nothing from it") {
  Workspace work("demo");
  if (geteuid() != 0 || !find_program("setpriv")) SKIP("only root can become another user, with setpriv");
  fs::permissions(work / "", fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
  for (const char* folder : {"tmp", "home"}) fs::permissions(work / folder, fs::perms::all);
  work.environment["HOME"] = work.environment["USER"] = "";
  const Strings become{"setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"};
  const Kcache stranger = behind(work.on(work.root()), become);
  if (!stranger.run({"--version"}).ok()) SKIP("another user cannot read this checkout");

  const std::vector<Strings> commands = looking_commands(work);
  for (const fs::path& log : find_logs(work / "trace")) fs::permissions(log, fs::perms::all);
  fs::permissions(work.root() / "aotautograd", fs::perms::owner_all);
  fs::permissions(work.file(work.entry(Kind::triton), ".py"), fs::perms::owner_all);
  for (const Strings& command : commands) {
    const ProcessResult result = stranger.run(command);
    CAPTURE(command, result.err);
    CHECK(result.code <= 1);
  }
  CHECK(each(stranger.json({"verify"}, 1)["findings"], "cause") ==
        std::multiset<std::string>{"cache-not-readable", "cache-not-readable"});
  const size_t files = files_under(work.root()).size();
  CHECK_THAT(stranger.error({"prune", "--max-size", "0", "--min-age", "0s", "--yes"}),
             ContainsSubstring("Permission denied"));
  CHECK(files_under(work.root()).size() == files);
  CHECK_THAT(behind({{program()}, work.environment}, become).error({"ls"}),
             ContainsSubstring("torchinductor_uid_54321"));
}

TEST_CASE("files that vanish or shrink during and after a scan harm nothing") {
  const Workspace work("demo");
  const Strings paths(std::from_range, files_under(work.root()) | std::views::keys);
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  std::mutex mutex;
  const auto vandalise = [&](size_t = 0, size_t = 0) {
    const std::scoped_lock lock(mutex);
    std::error_code ignored;
    const fs::path path = work.root() / paths[random() % paths.size()];
    if (random() % 2 == 0)
      fs::resize_file(path, random() % 600, ignored);
    else
      fs::remove_all(random() % 8 == 0 ? path.parent_path() : path, ignored);
  };
  const SnapshotPtr cache = scan({work.root()}, {.progress = [&](size_t done, size_t) {
                                   if (done % 4 == 0) vandalise();
                                 }});
  CHECK(cache->entries.size() > 20);

  // The faces still hold a snapshot of files that are no longer what it says.
  in_each_face(
      {.cache_dir = work.root(), .view = app::View::entries},
      [&](app::Session& session) {
        for (int i = 0; i < 30; ++i) vandalise();
        for (const Entry& entry : session.cache()->entries) {
          session.select(entry);
          while (session.tasks.running("inspect")) session.tasks.poll();
        }
        CHECK(session.status.text.empty());
      },
      "entries");
}

TEST_CASE("a closed pipe ends a command quietly") {
  const Workspace work;
  const ProcessResult result = work.run_program({"bash", "-c", "\"$0\" --demo ls --json | true", program()});
  CHECK(result.err.empty());
  CHECK(becomes_empty(work / "tmp"));
}

TEST_CASE("Ctrl-C or a kill at any moment leaves sound caches, and no temporary folder") {
  const Workspace work("demo");
  const FatalWrites writes(work, GENERATE(SIGINT, SIGKILL));
  const fs::path source = write_text(work / "project/one.cpp", one_source);
  for (const Strings& command : {Strings{"copy", work / "to"},
                                 {"copy", work / "to.bin"},
                                 {"run", source},
                                 {"record", "--", "true"},
                                 {"prune", "--max-size", "4M", "--min-age", "0s", "--yes"}}) {
    CAPTURE(command);
    int change = 1;
    for (; writes.is_signalled_at(change, work.argv(command)); change *= 3) {
      for (const char* store : {"cache", "to", "to.bin"}) {
        if (fs::exists(work / store)) work.on(work / store).json({"verify"});
      }
    }
    CHECK(change > 1);
  }
  work.json({"copy", work / "to"});
  CHECK(std::ranges::includes(work.on(work / "to").ids("graph"), work.on(work.root()).ids("graph")));

  CHECK(writes.is_signalled_at(1, {program(), "--demo", "copy", work / "from-demo"}));
  CHECK(becomes_empty(work / "tmp"));
}

TEST_CASE("paths with spaces, quotes and accents work throughout") {
  Workspace work("demo");
  const fs::path folder = work / "l'été de Zoë";
  fs::create_directories(folder / "tmp");
  work.environment["TMPDIR"] = folder / "tmp";
  work.json({"copy", folder / "mon cache"});
  const Kcache there = work.on(folder / "mon cache");
  write_text(folder / "en-tête.h", "#define N 7\n");
  const fs::path source =
      write_text(folder / "numéro un.cpp", "#include \"en-tête.h\"\nextern \"C\" int seven() { return N; }\n");
  CHECK(there.json({"run", source, "--call", "seven"})["returned"] == 7);
  const Json hit = there.json({"run", source});
  CHECK(hit["hit"] == true);
  there.json({"rebuild", hit["id"]});
  there.json({"export", hit["id"], folder / "rapport d'erreur"});
  CHECK(work.run_program({folder / "rapport d'erreur/run.sh"}).ok());
  CHECK(there.run({"record", "--", "true"}).ok());
  there.json({"copy", folder / "tout ça.bin"});
  CHECK(work.on(folder / "tout ça.bin").ids("graph") == there.ids("graph"));
  in_each_face({.cache_dir = folder / "mon cache", .select = hit["id"]}, [](app::Session&) {}, "numéro un.cpp");
}

TEST_CASE("a recording whose journal is cut anywhere still answers") {
  const Workspace work;
  const std::string whole = must(read_file(source_folder() / "tests/fixtures/journal-1-record.jsonl"));
  const fs::path journal = work.root() / "kcache/20261226-084500-0a1b2c.jsonl";
  for (size_t length = 0; length < whole.size(); length += 7) {
    write_text(journal, whole.substr(0, length));
    const SnapshotPtr cache = work.scan();
    REQUIRE(list_runs(*cache, {}).size() == (length >= whole.find('\n') ? 1 : 0));
    if (length % 700 != 0) continue;
    for (const char* command : {"runs", "time", "why", "check", "ls"}) CHECK(work.run({command}).code <= 1);
    in_each_face({.cache_dir = work.root()}, [](app::Session&) {}, "What happened");
  }
}

}  // namespace kcache::test
