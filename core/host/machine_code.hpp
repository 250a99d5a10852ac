// Whether a library can run here. This is the one place that takes this machine for x86-64 with ELF.
#pragma once

#include "host/cpu.hpp"
#include "sys/file.hpp"

namespace kcache {

struct CodeFit {
  bool is_for_other_system = false;  // Or for another sort of processor.
  Strings lacking;                   // The extensions that it uses, and the CPU has not.
};

[[nodiscard]] Result<CodeFit> fit_of_library(InputFile library, const Cpu& cpu);

}  // namespace kcache
