#include "host/cutlass.hpp"

#include "probes/check.hpp"

namespace kcache {

CheckResult check_cutlass(const CheckContext& context) {
  const auto cutlass = find_cutlass(context.python);
  if (!cutlass) return (environment_variable("TORCHINDUCTOR_CUTLASS_DIR") ? failed : skipped)(cutlass.error());

  const ScriptResult result = context.python.run("cutlass_operations", {cutlass->generator}, context.options);
  if (result.process.ending == ProcessResult::Ending::not_started)
    return skipped({.cause = "python-missing", .form = "error", .arguments = {{"error", result.error()}}});
  if (!result.answer)
    return failed({.cause = "cutlass-missing", .form = "generator-fails", .arguments = {{"error", result.error()}}});

  const auto header = read_file(cutlass->headers / "include/cutlass/version.h");
  if (!header)
    return warned({.cause = "cutlass-missing", .form = "no-headers", .arguments = {{"folder", cutlass->headers}}});
  const auto number = [&](std::string_view part) {
    return trim(text_between(*header, fmt::format("#define CUTLASS_{} ", part), "\n"));
  };
  return passed(
      fmt::format("CUTLASS {}.{} in {} imports", number("MAJOR"), number("MINOR"), cutlass->headers.native()));
}

}  // namespace kcache
