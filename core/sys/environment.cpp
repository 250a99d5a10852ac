#include "sys/environment.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace kcache {
namespace {

std::optional<std::string> account_field(char* passwd::* field) {
  passwd record{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  getpwuid_r(getuid(), &record, buffer.data(), buffer.size(), &found);
  return found ? std::optional<std::string>(record.*field) : std::nullopt;
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value && *value ? std::optional<std::string>(value) : std::nullopt;
}

fs::path home_folder() {
  return environment_variable("HOME").or_else([] { return account_field(&passwd::pw_dir); }).value_or("/");
}

std::string expand_home(std::string typed) {
  if (typed == "~" || typed.starts_with("~/")) typed.replace(0, 1, home_folder());
  return typed;
}

fs::path user_cache_folder() { return environment_variable("XDG_CACHE_HOME").value_or(home_folder() / ".cache"); }

fs::path temporary_folder() {
  const auto variable = [](const char* name) { return environment_variable(name).value_or(""); };
  for (const fs::path folder : std::array<std::string, 6>{variable("TMPDIR"), variable("TEMP"), variable("TMP"), "/tmp",
                                                          "/var/tmp", "/usr/tmp"}) {
    if (is_folder(folder) && access(folder.c_str(), W_OK | X_OK) == 0) return fs::absolute(folder);
  }
  return fs::current_path();
}

std::optional<std::string> user_name() {
  for (const char* name : {"LOGNAME", "USER", "LNAME", "USERNAME"}) {
    if (auto value = environment_variable(name)) return value;
  }
  return account_field(&passwd::pw_name);
}

}  // namespace kcache
