#include "host/npu.hpp"

#include "probes/check.hpp"

namespace kcache {

CheckResult check_npu(const CheckContext& context) {
  const PythonInstall python = context.python.install().value_or(PythonInstall());
  const std::string chip = find_npu_chip();
  const auto cann = find_cann();
  if (!cann) {
    const bool is_wanted =
        environment_variable("ASCEND_HOME_PATH") || !chip.empty() || !python.package("torch_npu").empty();
    return is_wanted ? failed(cann.error()) : skipped({.cause = "cann-env-missing", .form = "no-chip"});
  }
  const std::string target = chip.empty() ? "Ascend910B" : chip;
  const auto family = chip_family(target);
  if (!family)
    return failed({.cause = "bisheng-mismatch", .form = "error", .arguments = {{"error", family.error().what()}}});

  const auto object = context.build({.source = "#include <acl/acl.h>\nextern \"C\" int test() { return 1; }\n",
                                     .source_name = "probe.cpp",
                                     .backend = Backend::npu,
                                     .emit = Emit::object,
                                     .architecture = target,
                                     .python = context.python.program()});
  if (!object) return failed(object.error());
  const std::string detail = fmt::format("CANN {}'s bisheng builds for the {} family{}", cann->version, (*family)->name,
                                         chip.empty() ? "; there is no chip" : " of " + chip);
  if (!is_folder(find_catlass(python) / "include/catlass"))
    return warned({.cause = "catlass-missing",
                   .form = "probed",
                   .arguments = {{"cann_version", cann->version}, {"family", (*family)->name}}});
  return passed(detail);
}

}  // namespace kcache
