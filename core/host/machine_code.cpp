#include "host/machine_code.hpp"

#include <elf.h>

#include "formats/elf.hpp"
#include "formats/x86.hpp"

namespace kcache {

Result<CodeFit> fit_of_library(InputFile library, const Cpu& cpu) {
  if (is_foreign_binary(library).value_or(false)) return CodeFit{.is_for_other_system = true};
  const Result<Elf> elf = Elf::read(std::move(library));
  if (!elf) return std::unexpected(elf.error());
  if (elf->machine() != EM_X86_64) return CodeFit{.is_for_other_system = true};

  CodeFit fit;
  for (const std::string& extension : x86_extensions(elf->section(".text"))) {
    if (!cpu.features.contains(extension)) fit.lacking.push_back(extension);
  }
  return fit;
}

}  // namespace kcache
