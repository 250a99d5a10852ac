#include "host/cpu.hpp"
#include "probes/check.hpp"
#include "sys/assets.hpp"
#include "sys/shell_words.hpp"
#include "sys/toml.hpp"

namespace kcache {
namespace {

Found<void> build_and_run(const CheckContext& context, const IsaClass& isa) {
  static const std::string preamble = parse_toml(asset("isa.toml")).at("preamble");
  const std::string code = fmt::format("{}extern \"C\" int test() {{\n{}\n}}\n", preamble, isa.test);
  const auto returned = context.compile(isa.name, code, split_words(isa.flags)).and_then([&](const fs::path& library) {
    return context.call(library);
  });
  if (!returned) return std::unexpected(returned.error());
  if (*returned != 1)
    return std::unexpected(Finding{.cause = "cpu-isa-mismatch", .form = "withheld", .arguments = {{"isa", isa.name}}});
  return {};
}

}  // namespace

CheckResult check_isa(const CheckContext& context) {
  if (const auto compiler = find_cxx(); !compiler) return skipped(compiler.error());
  const Cpu cpu = Cpu::of_this_machine();
  const auto classes = cpu.isa();
  if (classes.empty())
    return warned({.cause = "scalar-fallback", .form = "plain-cpu", .arguments = {{"cpu", cpu.model}}});

  // As in PyTorch, the best class that builds and runs wins.
  std::optional<Finding> first_fault;
  for (const IsaClass* isa : classes) {
    const Found<void> outcome = build_and_run(context, *isa);
    if (!outcome) {
      if (!first_fault) first_fault = outcome.error();
      continue;
    }
    const std::string detail =
        fmt::format("{} builds and runs: {} float or {} bfloat16 lanes, with {}", isa->name, isa->bits / 32,
                    isa->bits / 16, isa->flags.empty() ? "no flags" : isa->flags);
    if (!first_fault) return passed(detail);
    // A sandbox that withholds AMX is nothing that its user can mend.
    if (first_fault->form == "withheld")
      return passed(fmt::format("{}. The CPU has {} too, but the system does not let programs use it", detail,
                                classes.front()->name));
    first_fault->arguments.insert({{"best_isa", classes.front()->name}, {"working_isa", isa->name}});
    first_fault->remarks.emplace_back("lesser-isa-works");
    return warned(*std::move(first_fault));
  }
  Finding finding = first_fault.value_or(Finding());
  finding.arguments["best_isa"] = classes.front()->name;
  finding.remarks.emplace_back("no-isa-works");
  return warned(std::move(finding));
}

}  // namespace kcache
