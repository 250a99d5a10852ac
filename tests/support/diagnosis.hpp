#pragma once

#include "support/pytorch.hpp"

namespace kcache::test {

// The one finding whose message starts with these words.
inline Json finding_about(const Json& findings, std::string_view words) {
  std::vector<Json> found;
  for (const Json& finding : findings) {
    const std::string message = text_member(finding, "message");
    if (message.starts_with(words) && !is_identifier_char(message[words.size()])) found.push_back(finding);
  }
  INFO(words << " in " << each(findings, "message").size() << " findings: " << findings.dump().substr(0, 3000));
  REQUIRE(found.size() == 1);
  return found.front();
}

inline Json finding_of_cause(const Json& findings, std::string_view cause) {
  const auto found = std::ranges::find(findings, cause, [](const Json& it) { return text_member(it, "cause"); });
  INFO(cause << " in " << findings.dump().substr(0, 3000));
  REQUIRE(found != findings.end());
  return *found;
}

// The text of a finding's line in a job's source.
inline std::string line_of(const Json& finding, const fs::path& job) {
  REQUIRE(fs::path(text_member(finding, "model_file")).filename() == job.filename());
  const std::string text = must(read_file(job));
  return std::string(trim(split_lines(text).at(finding["model_line"].get<size_t>() - 1)));
}

// A copy of a job of tests/support in the workspace's project. The test is skipped without PyTorch.
inline fs::path job_in_project(const Workspace& work, const std::string& name) {
  if (!is_file(TorchWorkspace::python())) SKIP("PyTorch is not installed; ./dev test installs it");
  return write_text(work / "project" / name, must(read_file(source_folder() / "tests/support" / name)));
}

inline void apply_patch(const Workspace& work, const std::string& patch) {
  const fs::path file = write_text(work / "fix.diff", patch);
  const ProcessResult applied = work.run_program({"git", "-C", work / "project", "apply", file});
  INFO(patch << applied.err);
  REQUIRE(applied.ok());
}

}  // namespace kcache::test
