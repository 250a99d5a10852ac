#include "cli/github.hpp"

#include <fstream>

#include "cli/terminal.hpp"
#include "findings/wording.hpp"
#include "mapping/source_map.hpp"
#include "report/diagnosis_pages.hpp"
#include "report/page_markup.hpp"
#include "sys/environment.hpp"
#include "sys/unicode.hpp"

namespace kcache::cli {
namespace {

bool is_on_github() { return environment_variable("GITHUB_ACTIONS") == "true"; }

std::string command_data(std::string_view text) {
  return replace_all(replace_all(printable(text), "%", "%25"), "\n", "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

// Empty unless the line is in the repository.
std::string place_properties(const Frame& place, const SourceFiles& sources) {
  if (place.file.empty()) return "";
  const auto source = sources.find(place.file);
  const fs::path workspace = environment_variable("GITHUB_WORKSPACE").value_or(".");
  std::error_code ignored;
  const fs::path file = fs::relative(source ? source->path : fs::path(place.file), workspace, ignored);
  if (file.empty() || *file.begin() == "..") return "";
  const int line = check_line(sources, place).line_now.value_or(place.line);
  return fmt::format("file={},line={},", command_property(file.native()), line);
}

void annotate(const Finding& finding, const SourceFiles& sources) {
  const std::string text = fmt::format("{}\n{}", message_of(finding), remedy_with_fixes(finding));
  write(fmt::format("::error {}title={}::{}\n", place_properties(finding.place, sources),
                    command_property("kcache: " + finding.cause), command_data(text)),
        stderr);
}

}  // namespace

void tell_github(const Verdict& verdict, const SourceFiles& sources) {
  if (!is_on_github()) return;
  for (const Finding& finding : verdict.causes) annotate(finding, sources);
  for (const GateCheck& check : verdict.checks) {
    for (const Finding& finding : check.findings) {
      if (verdict.causes.empty() || check.name == "observed") annotate(finding, sources);
    }
  }
  if (const auto summary = environment_variable("GITHUB_STEP_SUMMARY"))
    std::ofstream(*summary, std::ios::app) << "## kcache check\n\n" << app::page_markdown(app::gate_page(verdict));
}

PausedWorkflowCommands::PausedWorkflowCommands() : token_(is_on_github() ? "kcache-" + new_run_id() : "") {
  if (!token_.empty()) write(fmt::format("::stop-commands::{}\n", token_));
}

PausedWorkflowCommands::~PausedWorkflowCommands() {
  if (!token_.empty()) write(fmt::format("::{}::\n", token_));
  std::fflush(stdout);
}

}  // namespace kcache::cli
