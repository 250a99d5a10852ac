#include "host/cpu.hpp"

#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>

#include "sys/assets.hpp"
#include "sys/platform.hpp"
#include "sys/toml.hpp"

namespace kcache {

const std::vector<IsaClass>& isa_classes() {
  static const std::vector<IsaClass> classes = [] {
    std::vector<IsaClass> rows;
    for (const Json table = parse_toml(asset("isa.toml")); const Json& row : table.at("class")) {
      rows.push_back({row.at("name"), row.at("machine"), row.at("bits"), row.at("needs"), row.at("macros"),
                      row.at("flags"), texts_of(member(row, "spellings")), row.at("test")});
    }
    return rows;
  }();
  return classes;
}

Cpu Cpu::of_this_machine() {
  utsname system{};
  uname(&system);
  return parse(system.machine, cpu_description());
}

Cpu Cpu::parse(std::string machine, std::string_view cpuinfo) {
  Cpu cpu{.machine = std::move(machine)};
  for (const std::string_view line : split_lines(cpuinfo)) {
    const std::string_view name = trim(line.substr(0, line.find(':')));
    const std::string_view value = trim(text_after(line, ":"));
    if (cpu.model.empty() && is_one_of(name, {"model name", "cpu", "CPU part", "vendor_id"}) &&
        (name != "vendor_id" || cpu.machine == "s390x"))
      cpu.model = value;
    if (cpu.features.empty() && is_one_of(name, {"flags", "Features", "features"})) {
      for (const std::string_view feature : split(value, ' ')) cpu.features.emplace(feature);
    }
  }
  return cpu;
}

std::vector<const IsaClass*> Cpu::isa() const {
  std::vector<const IsaClass*> found;
  for (const IsaClass& isa : isa_classes()) {
    const auto has = [&](const std::string& feature) { return features.contains(feature); };
    if (isa.machine == machine && std::ranges::all_of(isa.needs, has)) found.push_back(&isa);
  }
  return found;
}

std::string Cpu::identity() const { return fmt::format("{} {} {}", machine, model, fmt::join(features, " ")); }

}  // namespace kcache
