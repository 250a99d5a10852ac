#include "host/compiler.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "sys/environment.hpp"
#include "sys/process.hpp"

namespace kcache {

std::string cxx_name() { return environment_variable("CXX").value_or("g++"); }

Found<fs::path> find_cxx(const std::string& name) {
  if (auto path = find_program(name)) return *std::move(path);
  const bool is_from_variable = environment_variable("CXX") == name;
  return std::unexpected(Finding{.cause = "cxx-compiler-missing",
                                 .form = is_from_variable ? "bad-variable" : "not-on-path",
                                 .arguments = {{"program", name}}});
}

std::string program_identity(const fs::path& program) {
  std::error_code ignored;
  return fmt::format("{} {} {}", fs::canonical(program, ignored).native(), fs::file_size(program, ignored),
                     fs::last_write_time(program, ignored).time_since_epoch().count());
}

Result<std::string> program_version(const fs::path& program, const Monitor& monitor) {
  const ProcessResult result = run_process(
      {program, "--version"}, {.environment = {{"LC_ALL", "C"}}, .time_limit = Seconds(20), .monitor = monitor});
  const std::string output = result.output();
  if (!result.ok())
    return fail("`{} --version` {}. {}", program.native(), result.describe_ending(), trim(output).substr(0, 300));
  const auto lines = split_lines(output);
  const auto numbered =
      std::ranges::find_if(lines, [](std::string_view line) { return !version_numbers(line).empty(); });
  return std::string(numbered == lines.end() ? trim(output) : *numbered);
}

std::vector<int> version_numbers(std::string_view text) {
  static const RE2 pattern(R"((\d{1,6}(?:\.\d{1,6})+))");
  std::string_view version;
  std::vector<int> numbers;
  if (RE2::PartialMatch(text, pattern, &version)) {
    for (const std::string_view part : split(version, '.')) numbers.push_back(parse_number<int>(part).value_or(0));
  }
  return numbers;
}

}  // namespace kcache
