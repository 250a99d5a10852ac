#include "support/support.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>

#include "session/session.hpp"

namespace kcache::test {

fs::path write_text(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

fs::path write_script(const fs::path& path, std::string_view shell_text) {
  fs::permissions(write_text(path, fmt::format("#!/bin/bash\n{}\n", shell_text)), fs::perms::owner_all);
  return path;
}

std::map<std::string, FileStatus> files_under(const fs::path& folder) {
  std::map<std::string, FileStatus> files;
  for (const auto& item : fs::recursive_directory_iterator(folder)) {
    struct stat status{};
    if (lstat(item.path().c_str(), &status) == 0 && S_ISREG(status.st_mode))
      files[item.path().lexically_relative(folder)] = FileStatus::of(status);
  }
  return files;
}

Workspace::Workspace(const std::string& fixture) {
  if (!fixture.empty())
    fs::copy(build_folder() / "tests/fixtures" / fixture, folder_.path(), fs::copy_options::recursive);
  for (const char* name : {"cache", "project", "home", "tmp"}) fs::create_directories(folder_ / name);
  age(std::chrono::days(1));
  environment = {{"HOME", folder_ / "home"}, {"TMPDIR", folder_ / "tmp"}, {"USER", "ann"}};
  for (const char* name : {"LOGNAME", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "TRITON_HOME", "XDG_CACHE_HOME",
                           "CXX", "ASCEND_HOME_PATH", "DISPLAY", "WAYLAND_DISPLAY", "XDG_CONFIG_HOME", "TORCH_TRACE",
                           "EDITOR", "VISUAL", "NO_COLOR", "VLLM_CACHE_ROOT", "SGLANG_CACHE_DIR",
                           "TORCHINDUCTOR_REDIS_URL", "TORCHINDUCTOR_REDIS_HOST", "REDISCLI_AUTH"}) {
    environment[name] = "";
  }
}

Kcache Workspace::on(const std::string& store) const {
  return {{program(), "--cache-dir", store, "--source-root", folder_ / "project"}, environment};
}

Strings Kcache::argv(const Strings& arguments) const {
  Strings words = common;
  words.append_range(arguments);
  return words;
}

ProcessResult Kcache::run(const Strings& arguments) const {
  return run_process(argv(arguments), {.environment = environment, .time_limit = std::chrono::minutes(8)});
}

std::multiset<std::string> Kcache::ids(const std::string& kind) const {
  return each(json({"ls", "--kind", kind})["entries"], "id");
}

ProcessResult Workspace::run_program(const Strings& argv) const {
  return run_process(argv, {.environment = environment, .time_limit = std::chrono::minutes(8)});
}

Json Kcache::json(Strings arguments, int status) const {
  arguments.insert(arguments.begin(), "--json");
  const ProcessResult result = run(arguments);
  INFO("kcache " << join(arguments, " ") << " " << result.describe_ending() << "\n" << result.output().substr(0, 3000));
  REQUIRE(result.ending == ProcessResult::Ending::exited);
  REQUIRE(result.code == status);
  Json answer = Json::parse(result.out);
  REQUIRE(answer["schema"] == 1);
  return answer;
}

Entry Workspace::entry(Kind kind, std::string_view name, State state) const {
  const SnapshotPtr cache = scan();
  const auto found = std::ranges::find_if(
      cache->entries, [&](const Entry& e) { return e.kind == kind && e.name.contains(name) && e.state == state; });
  INFO("looking for the " << name_of(state) << " " << name_of(kind) << " '" << name << "'");
  REQUIRE(found != cache->entries.end());
  return *found;
}

fs::path Workspace::file(const Entry& entry, std::string_view ending) const {
  const File* found = entry.file_ending(ending);
  if (!found) throw Error::format("{} has no {} file", entry.id, ending);
  return root() / found->path;
}

void Workspace::age(std::chrono::hours age) const {
  const timespec then{.tv_sec = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() - age)};
  for (const auto& item : fs::recursive_directory_iterator(root()))
    utimensat(AT_FDCWD, item.path().c_str(), std::array{then, then}.data(), AT_SYMLINK_NOFOLLOW);
}

void wait_for_tasks(app::Session& session) {
  for (session.poll(); !session.tasks.idle(); session.poll()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

std::multiset<std::string> each(const Json& array, const char* name) {
  std::multiset<std::string> values;
  for (const Json& item : array)
    values.insert(item.at(name).is_string() ? item[name].get<std::string>() : item[name].dump());
  return values;
}

}  // namespace kcache::test
