#include "host/machine.hpp"

#include "host/cpu.hpp"
#include "host/cuda.hpp"
#include "host/npu.hpp"
#include "sys/platform.hpp"

namespace kcache {

std::vector<std::pair<std::string, std::string>> machine_facts(const Python& python) {
  const auto version_of = [](const Found<fs::path>& tool) {
    return tool ? program_version(*tool).value_or("does not run") : "";
  };
  const Cpu cpu = Cpu::of_this_machine();
  const auto isa = cpu.isa();
  const PythonInstall install = python.install().value_or(PythonInstall());
  const std::vector<Gpu> gpus = find_gpus();

  std::vector<std::pair<std::string, std::string>> facts{
      {"System", system_description()},
      {"CPU", fmt::format("{} ({}, {})", cpu.model, cpu.machine, isa.empty() ? "no vector ISA" : isa.front()->name)},
      {"GPU", gpus.empty() ? ""
                           : fmt::format("{} × {} (sm_{}), driver {}", gpus.size(), gpus[0].name, gpus[0].architecture,
                                         gpus[0].driver)},
      {"NPU", find_npu_chip()},
      {"C++ compiler", version_of(find_cxx())},
      {"nvcc", version_of(find_nvcc())},
      {"CANN", find_cann().value_or(Cann()).version},
      {"Python", install.version},
      {"PyTorch", install.torch_version}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

}  // namespace kcache
