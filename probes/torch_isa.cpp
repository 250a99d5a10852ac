#include "formats/diagnostics.hpp"
#include "host/cpu.hpp"
#include "probes/check.hpp"

namespace kcache {

CheckResult check_torch_isa(const CheckContext& context) {
  const auto install = context.pytorch();
  if (!install) return skipped(install.error());
  if (const auto compiler = find_cxx(); !compiler) return skipped(compiler.error());

  const ScriptResult result = context.python.run("torch_isa", {}, context.options);
  if (!result.answer) return failed(script_finding(result));
  if (const std::string isa = text_member(*result.answer, "isa"); !isa.empty()) {
    return passed(
        fmt::format("PyTorch picks {}, with {} bits", isa, integer_member(*result.answer, "bits").value_or(0)));
  }

  Finding finding{.cause = "scalar-fallback", .form = "silent", .log = text_member(*result.answer, "error")};
  finding.arguments["sleef"] = install->libdir + "/libsleef.so";
  for (const auto& [name, value] : {std::pair{"ATEN_CPU_CAPABILITY", "default"}, {"TORCHINDUCTOR_VEC_ISA_OK", "0"}}) {
    if (environment_variable(name) != value) continue;
    finding.form = "by-variable";
    finding.arguments["variable"] = name;
    finding.arguments["value"] = value;
    finding.log.clear();
  }
  if (const Cpu cpu = Cpu::of_this_machine(); cpu.isa().empty()) {
    finding.form = "plain-cpu";
    finding.arguments["cpu"] = cpu.model;
  }
  if (!finding.log.empty()) {
    const auto errors = parse_errors(finding.log);
    const std::string_view load_error = text_after(finding.log, ".so: ");
    finding.evidence = {errors.empty() ? std::string(load_error.empty() ? trim(finding.log) : load_error)
                                       : errors.front().text};
  }
  return warned(std::move(finding));
}

}  // namespace kcache
