#include "formats/diagnostics.hpp"

#include <re2/re2.h>

#include "sys/text.hpp"
#include "sys/units.hpp"

namespace kcache {

std::vector<Diagnostic> parse_errors(std::string_view output) {
  static const RE2 placed(R"(^\s*(.+?)[:(](\d+)(?:[:,]\d+)?\)?: (?:fatal |catastrophic )?error(?: [\w#-]+)?: (.*))",
                          RE2::Latin1);
  static const RE2 unplaced(
      R"((?:\S: (?:fatal |internal compiler )?error: |^(?:nvcc|ptxas|nvlink).* (?:fatal|error) +: |\bld(?:\.\w+)?: ))"
      R"((.+))",
      RE2::Latin1);
  static const RE2 python_frame(R"re(^\s*File "(.+)", line (\d+))re", RE2::Latin1);
  static const RE2 syntax_error_place(R"(\((\S+\.py), line (\d+)\)$)", RE2::Latin1);
  static const RE2 python_error(R"(^[\w.]+(?:Error|Exception): )", RE2::Latin1);
  std::vector<Diagnostic> errors;
  Diagnostic frame;
  std::string_view previous_line;
  for (const std::string_view line : split_lines(output)) {
    if (line.contains(": warning: ") || line.contains(": note: "))
      continue;  // The linker marks only these, and no error.
    if (RE2::PartialMatch(line, python_frame, &frame.file, &frame.line)) continue;
    if (RE2::PartialMatch(line, python_error)) {
      // An exception that quotes another, as PyTorch's "Failed to import" does, yields to it.
      if (frame.file.empty() && !errors.empty() && errors.back().text == previous_line) errors.pop_back();
      RE2::PartialMatch(line, syntax_error_place, &frame.file, &frame.line);
      frame.message = frame.text = previous_line = trim(line);
      if (!frame.file.empty()) errors.push_back(std::exchange(frame, {}));
      continue;
    }
    Diagnostic error;
    if (!RE2::PartialMatch(line, placed, &error.file, &error.line, &error.message)) {
      error = {};
      if (!RE2::PartialMatch(line, unplaced, &error.message) || error.message.starts_with("NOTE:")) continue;
    }
    error.text = trim(line);
    errors.push_back(std::move(error));
  }
  return errors;
}

Finding compile_finding(std::string_view output, std::string_view ending) {
  Finding finding{.cause = "compile-error", .log = fmt::format("{}\n{}\n", output, ending)};
  const std::vector<Diagnostic> errors = parse_errors(output);
  if (errors.empty()) {
    finding.form = "silent";
    finding.arguments["ending"] = ending;
    const auto lines = split_lines(trim(output));
    if (!lines.empty()) finding.evidence.emplace_back(lines.back().substr(0, 1000));
    return finding;
  }
  finding.form = "error";
  finding.arguments["error"] = errors.front().message;
  if (errors.size() > 1) finding.arguments["more_errors"] = errors.size() - 1;
  finding.evidence = {errors.front().text};
  return finding;
}

}  // namespace kcache
