#include "diagnose/detail.hpp"

#include <re2/re2.h>

#include "diagnose/complete.hpp"
#include "formats/elf.hpp"
#include "sys/json.hpp"
#include "upkeep/verify.hpp"

namespace kcache {
namespace {

PackageFacts read_package(const Snapshot& cache, const Entry& build) {
  static const RE2 kernel(R"(\b((?:triton_(?:poi|per|red|tem|for|spl|mix|unk)|cpp|cutlass)_fused\w*?_\d+)\b)",
                          RE2::Latin1);
  PackageFacts facts;
  std::set<std::string> kernels;
  for (const File& file : build.files) {
    const bool is_metadata = file.path.ends_with("_metadata.json");
    const std::string text = is_metadata || file.path.ends_with(".cpp") ? cache.text_of(file) : "";
    absl::string_view rest(text);
    for (std::string name; RE2::FindAndConsume(&rest, kernel, &name);) kernels.insert(name);
    if (!is_metadata) continue;
    const Json metadata = parse_json(text).value_or(Json());
    const std::string capability = text_member(metadata, "AOTI_COMPUTE_CAPABILITY");
    Strings target{text_member(metadata, "AOTI_DEVICE_KEY"), capability.empty() ? "" : "sm_" + capability,
                   text_member(metadata, "AOTI_MACHINE"),
                   replace_all(text_member(metadata, "AOTI_CPU_ISA"), "INVALID_VEC_ISA", "scalar")};
    std::erase(target, "");
    facts.target = join(target, ", ");
  }
  facts.kernels.assign_range(kernels);
  return facts;
}

}  // namespace

BuildFacts read_build(const Snapshot& cache, const Entry& build) {
  BuildFacts facts;
  for (const File& file : build.files) {
    const TritonFile role = triton_file_role(file.name());
    if (role == TritonFile::metadata)
      facts.metadata = cache.root.read(file.path).and_then(TritonMetadata::read).value_or(TritonMetadata());
    if (role == TritonFile::binary)
      facts.registers =
          cache.root.open_file(file.path).and_then(Elf::read).transform(&Elf::gpu_registers).value_or(std::nullopt);
  }
  return facts;
}

Detail describe(const Snapshot& cache, const Entry& entry, CommandFinder& finder) {
  Detail detail{.entry = &entry, .provenance = where(cache, entry), .findings = entry.findings};
  std::erase_if(detail.findings, is_damage);
  detail.findings.append_range(verify_entry(cache, entry));
  complete_findings(detail.findings, cache.root.path());
  if (entry.kind == Kind::triton_build) detail.build = read_build(cache, entry);
  if (entry.kind == Kind::aoti) detail.package = read_package(cache, entry);
  detail.compiles = latest_compiles(cache, entry);
  for (const CompileRecord& record : detail.compiles) {
    const bool is_new = !std::ranges::contains(detail.commands, record.argv, &Command::argv);
    if (!record.role.empty() && is_new) detail.commands.push_back({record.argv, Basis::recorded});
  }
  if (detail.commands.empty()) detail.commands = finder.commands(cache, entry);

  if (entry.state == State::failed && !entry.findings.empty()) detail.failure_output = entry.findings.front().log;
  detail.errors = parse_errors(detail.failure_output);
  std::erase_if(detail.errors, [&](const Diagnostic& error) { return !file_name(error.file).starts_with(entry.key); });
  return detail;
}

}  // namespace kcache
