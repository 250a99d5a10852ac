#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <map>
#include <set>

#include "cache/scan.hpp"
#include "sys/json.hpp"
#include "sys/process.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache::app {
class Session;
}

namespace kcache::test {

using Catch::Matchers::ContainsSubstring;

inline fs::path source_folder() { return KCACHE_SOURCE_DIR; }
inline fs::path build_folder() { return KCACHE_BUILD_DIR; }
inline std::string program(const char* name = "kcache") { return build_folder() / "bin" / name; }

// Every cache in tests/fixtures, and the demo.
inline auto every_fixture() {
  return Catch::Generators::values<std::string>({"cpu-2.1", "cpu-2.6", "cpu-2.8", "cpu-2.14", "gpu-2.11", "demo"});
}

fs::path write_text(const fs::path& path, std::string_view text);
fs::path write_script(const fs::path& path, std::string_view shell_text);

// Size, and times of last change and access, of each regular file.
std::map<std::string, FileStatus> files_under(const fs::path& folder);

// The real `kcache`, pointed at one store.
struct Kcache {
  Strings common;
  Values environment;

  [[nodiscard]] Strings argv(const Strings& arguments) const;
  [[nodiscard]] ProcessResult run(const Strings& arguments) const;
  // Runs with --json, and requires the exit status.
  Json json(Strings arguments, int status = 0) const;  // NOLINT(*-nodiscard): the status is often all that matters.
  // Of a call that must exit 2.
  [[nodiscard]] std::string error(const Strings& arguments) const { return json(arguments, 2)["error"]["message"]; }
  [[nodiscard]] std::multiset<std::string> ids(const std::string& kind) const;
};

// A private folder with a cache in it, and `kcache` pointed at that cache.
class Workspace {
 public:
  // Empty, or a day-old copy of a fixture.
  explicit Workspace(const std::string& fixture = "");

  [[nodiscard]] fs::path operator/(const fs::path& name) const { return folder_ / name; }
  [[nodiscard]] fs::path root() const { return folder_ / "cache"; }
  [[nodiscard]] SnapshotPtr scan() const { return kcache::scan({root(), folder_ / "project"}); }

  [[nodiscard]] Kcache on(const std::string& store) const;
  [[nodiscard]] Strings argv(const Strings& arguments) const { return on(root()).argv(arguments); }
  [[nodiscard]] ProcessResult run(const Strings& arguments) const { return on(root()).run(arguments); }
  // NOLINTNEXTLINE(*-nodiscard)
  Json json(const Strings& arguments, int status = 0) const { return on(root()).json(arguments, status); }
  [[nodiscard]] ProcessResult run_program(const Strings& argv) const;

  // The first entry of a kind whose name has this text.
  [[nodiscard]] Entry entry(Kind kind, std::string_view name = "", State state = State::ok) const;
  [[nodiscard]] fs::path file(const Entry& entry, std::string_view ending) const;

  void age(std::chrono::hours age) const;

  Values environment;

 private:
  ScratchFolder folder_;
};

void wait_for_tasks(app::Session& session);

// The members `name` of an array of objects.
std::multiset<std::string> each(const Json& array, const char* name);

}  // namespace kcache::test
