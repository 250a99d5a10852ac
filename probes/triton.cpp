#include "host/cuda.hpp"
#include "probes/check.hpp"

namespace kcache {
namespace {

// Triton's interface changes with its minor version.
bool is_same_release(std::string_view version, std::string_view requirement) {
  return std::ranges::equal(version_numbers(version) | std::views::take(2),
                            version_numbers(requirement) | std::views::take(2));
}

}  // namespace

CheckResult check_triton(const CheckContext& context) {
  const auto install = context.pytorch();
  if (!install) return skipped(install.error());
  if (install->package("triton").empty()) {
    const bool is_needed = !install->torch_cuda.empty() && !find_gpus().empty();
    if (is_needed) return failed({.cause = "triton-missing", .form = "needed"});
    return skipped({.cause = "triton-missing", .form = "not-needed"});
  }

  const ScriptResult result = context.python.run("triton_check", {}, context.options);
  if (!result.answer) return failed(script_finding(result));
  const std::string version = text_member(*result.answer, "version");
  const std::string requirement = text_member(*result.answer, "requirement");
  const std::string gpu = text_member(*result.answer, "gpu");
  const Strings distributions = texts_of(member(*result.answer, "distributions"));

  Finding mismatch{
      .cause = "triton-version-mismatch",
      .arguments = {
          {"packages", distributions}, {"pytorch_version", install->torch_version}, {"triton_version", version}}};
  if (!requirement.empty()) mismatch.arguments["requirement"] = requirement;
  if (distributions.size() > 1) mismatch.form = "two-packages";
  if (requirement.contains("==") && !is_same_release(version, requirement)) {
    mismatch.form = "other-release";
    if (gpu.empty()) return failed(std::move(mismatch));
  }
  if (!mismatch.form.empty()) return warned(std::move(mismatch));
  return passed(gpu.empty() ? fmt::format("Triton {} imports; there is no GPU to run a kernel on", version)
                            : fmt::format("Triton {} compiled a kernel that ran on {}", version, gpu));
}

}  // namespace kcache
