// The files into which PyTorch writes what formats/secrets.hpp blanks.
#pragma once

#include "sys/file.hpp"

namespace kcache {

// A pickle, a mega-cache or a stand-alone artifact, however they nest, or a graph's script. Only texts that PyTorch
// keeps for debugging change. Lengths stay, and checksums are made anew. Any other file comes back as it is.
struct BlankedFile {
  InputFile content;
  bool has_changed = false;
};
[[nodiscard]] Result<BlankedFile> blank_file(InputFile file);

// Writes a TORCH_TRACE log anew, gzipped if `to` ends in .gz, for its owner alone. `to` must not be there yet.
[[nodiscard]] Result<> write_blanked_trace(const fs::path& from, const fs::path& to);

}  // namespace kcache
