// The thread that draws reads no file, and nobody waits for a Python that they do not need.
#include <fstream>
#include <future>

#include "build/command_finder.hpp"
#include "tui/terminal.hpp"

namespace kcache::test {
namespace {

// The C library reads a few bytes of the kernel's settings on whichever thread first needs them.
constexpr size_t negligible_bytes = 1024;

uint64_t bytes_read_by_this_thread() {
  std::ifstream counts("/proc/thread-self/io");
  uint64_t count = 0;
  for (std::string name; name != "rchar:" && counts >> name >> count;) {
  }
  return count;
}

}  // namespace

TEST_CASE("the drawing thread reads no model file, cache or trace") {
  const Workspace work("demo");
  Terminal terminal({.cache_dir = work.root(), .source_root = work / "project"}, 200, 50);
  write_text(work / "project/caller.py", "first = 1\nthe_second_line = 2" + std::string(2 * negligible_bytes, '\n'));
  const uint64_t before = bytes_read_by_this_thread();
  if (bytes_read_by_this_thread() == before) SKIP("this kernel does not count a thread's reads");

  terminal.session().follow({app::Link::To::model_line, "/elsewhere/caller.py", 2});
  terminal.settle();
  CHECK_THAT(terminal.text(), ContainsSubstring("the_second_line"));
  terminal.session().open(work / "trace" / names_in(work / "trace", 1).at(0));
  CHECK(terminal.session().run_choice().trace.empty());  // Only a look at the file tells that it is a trace.
  terminal.settle();
  CHECK(terminal.session().analysis()->run);
  terminal.type("123456u");
  CHECK(bytes_read_by_this_thread() - before < negligible_bytes);
}

TEST_CASE("a typed path can be opened at once, and its completions follow") {
  const Workspace work("demo");
  app::Session session({.cache_dir = work.root()}, [] {});
  session.places.list(work / "tra");
  REQUIRE(session.places.items().size() == 1);
  CHECK(session.places.items().front().label == work / "tra");
  wait_for_tasks(session);
  REQUIRE(session.places.items().size() == 1);
  CHECK(session.places.items().front().label == work / "trace");
  CHECK(session.places.items().front().is_folder);
}

TEST_CASE("a command that the cache proves is found while Python starts for another") {
  const Workspace work("cpu-2.14");
  const SnapshotPtr cache = work.scan();
  const Entry kernel = work.entry(Kind::cpp, "softmax");
  Entry changed = kernel;
  changed.key = "c" + std::string(51, 'a');
  const fs::path started = work / "started";
  const fs::path released = work / "released";
  const fs::path python = write_script(
      work / "python",
      fmt::format("touch '{}'; until [ -e '{}' ]; do sleep 0.01; done; exit 1", started.native(), released.native()));
  CommandFinder finder{Python(python)};

  const auto guessing = std::async(std::launch::async, [&] { return finder.commands(*cache, changed); });
  const auto is_guessing = [&] { return guessing.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready; };
  while (!is_file(started) && is_guessing()) {
  }
  CHECK(finder.commands(*cache, kernel).at(0).basis == Basis::proven);
  CHECK(is_guessing());
  write_text(released, "");
}

}  // namespace kcache::test
