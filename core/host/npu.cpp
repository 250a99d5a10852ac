#include "host/npu.hpp"

#include <re2/re2.h>

#include "formats/key.hpp"
#include "sys/environment.hpp"
#include "sys/platform.hpp"

namespace kcache {
namespace {

constexpr auto families = std::to_array<ChipFamily>(
    {{"910B", "dav-c220", "CATLASS_ARCH_A2_ENABLED", "2201"}, {"910D", "dav-c310", "CATLASS_ARCH_A5_ENABLED", "3510"}});

// CANN's releases have kept it in different files: "Version=8.2.RC1", or
// "toolkit_running_version=[8.2.0.0.201:8.2.RC1]".
std::string read_cann_version(const fs::path& home) {
  static const RE2 pattern(R"((?im)^(?:toolkit_running_version=\[.*:|version=)([\w.]+))");
  std::string version;
  for (const std::string& name : Strings{"version.cfg", platform_name() + "/ascend_toolkit_install.info",
                                         "toolkit/version.info", "compiler/version.info", "version.info"}) {
    if (RE2::PartialMatch(read_file(home / name).value_or(""), pattern, &version)) break;
  }
  return version;
}

}  // namespace

std::span<const ChipFamily> chip_families() { return families; }

Result<const ChipFamily*> chip_family(std::string_view chip) {
  const std::string name = chip.empty() ? find_npu_chip() : std::string(chip);
  if (name.empty())
    return fail("there is no Ascend chip to take the architecture from; give --arch, such as --arch Ascend910B3");
  if (name.contains("910B") || name.starts_with("Ascend910_93")) return &families.front();
  if (name.starts_with("Ascend910_95") || name.starts_with("Ascend950")) return &families.back();
  return fail("CATLASS does not support the chip '{}'; it needs an Ascend910B, Ascend910_93, Ascend910_95 or Ascend950",
              name);
}

std::string find_npu_chip() {
  if (!find_program("npu-smi")) return {};
  static const RE2 pattern(R"(\|\s*\d+\s+(?:Ascend\s*)?(\d{3}\w*)\s)");  // | 0     910B3    | OK ...
  std::string model;
  return RE2::PartialMatch(run_process({"npu-smi", "info"}, {.time_limit = Seconds(20)}).out, pattern, &model)
             ? "Ascend" + model
             : "";
}

std::string Cann::system_hash(std::string_view chip) const {
  return kcache::system_hash(
      dump_json({{"device", {{"name", chip}}}, {"version", {{"cann", version}, {"triton", nullptr}}}}));
}

Found<Cann> find_cann() {
  const auto home = environment_variable("ASCEND_HOME_PATH");
  if (!home) return std::unexpected(Finding{.cause = "cann-env-missing", .form = "unset"});
  const auto compiler = find_program(is_folder(*home) ? *home + "/tools/ccec_compiler/bin/bisheng" : "bisheng");
  if (!compiler)
    return std::unexpected(
        Finding{.cause = "cann-env-missing", .form = "no-compiler", .arguments = {{"folder", *home}}});
  return Cann{*home, fs::canonical(*compiler), read_cann_version(*home)};
}

fs::path find_catlass(const PythonInstall& python) {
  if (const fs::path package = python.package("catlass_cppgen"); !package.empty()) return package / "source";
  if (const auto chosen = environment_variable("TORCHINDUCTOR_NPU_CATLASS_DIR")) return *chosen;
  const fs::path torch = python.package("torch");
  return torch.empty() ? torch : torch.parent_path() / "third_party/catlass";
}

}  // namespace kcache
