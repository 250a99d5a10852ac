#include "probes/check.hpp"

#include "build/load.hpp"
#include "build/pipeline.hpp"
#include "findings/wording.hpp"
#include "formats/diagnostics.hpp"

namespace kcache {
namespace {

CheckResult with_status(Status status, Severity severity, Finding finding) {
  finding.severity = severity;
  finding.arguments.emplace("own_source", "");  // What a check compiles is not Inductor's code.
  return {.status = status, .detail = message_of(finding), .finding = finding};
}

}  // namespace

Found<fs::path> CheckContext::compile(std::string_view name, std::string_view source, const Strings& flags) const {
  return find_cxx().and_then([&](const fs::path& compiler) -> Found<fs::path> {
    fs::path library = scratch_ / fmt::format("{}.so", name);
    const fs::path source_file = scratch_ / fmt::format("{}.cpp", name);
    must(write_file(source_file, source));
    Strings argv{compiler, source_file, "-shared", "-fPIC", "-o", library};
    argv.append_range(flags);
    const ProcessResult result =
        run_process(argv, {.environment = {{"TMPDIR", scratch_.path()}, {"LC_ALL", "C"}}, .monitor = options.monitor});
    if (!result.ok())
      return std::unexpected(
          compile_finding(result.output(), fmt::format("{} {}", cxx_name(), result.describe_ending())));
    return library;
  });
}

Found<int64_t> CheckContext::call(const fs::path& library, Runtime runtime) const {
  LoadResult result = load_library(library, "test", runtime, python, options);
  if (result.finding) return std::unexpected(*std::move(result.finding));
  return result.returned.value_or(0);
}

Found<fs::path> CheckContext::build(const BuildRequest& request) const {
  const BuildResult result = kcache::build(scratch_ / "cache", request, {}, options.monitor);
  if (result.is_built) return result.output;
  Finding finding = result.findings.at(0);
  finding.entry.clear();
  return std::unexpected(std::move(finding));
}

Found<PythonInstall> CheckContext::pytorch() const {
  return python.install().and_then([&](const PythonInstall& install) -> Found<PythonInstall> {
    if (!install.torch_version.empty()) return install;
    return std::unexpected(Finding{.cause = "python-missing",
                                   .form = "no-pytorch",
                                   .arguments = {{"program", python.program()}, {"python_version", install.version}}});
  });
}

CheckResult passed(std::string detail) { return {.detail = std::move(detail)}; }
CheckResult warned(Finding finding) { return with_status(Status::warn, Severity::warning, std::move(finding)); }
CheckResult failed(Finding finding) { return with_status(Status::fail, Severity::error, std::move(finding)); }
CheckResult skipped(Finding finding) { return with_status(Status::skip, Severity::note, std::move(finding)); }

Finding script_finding(const ScriptResult& result) {
  return {
      .cause = "check-failed", .form = "error", .arguments = {{"error", result.error()}}, .log = result.process.err};
}

}  // namespace kcache
