// The recorder's Python half, assets/python/recorder.py, in a folder that goes on a job's PYTHONPATH.
#pragma once

#include "sys/json.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache {

class Hook {
 public:
  // With settings for it, assets/python/guest runs too. Throws when there is nowhere to write.
  Hook(const fs::path& journal, const fs::path& trace_folder, const Json& guest_settings);

  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }
  [[nodiscard]] Values environment() const;

  // The same command, but a PYTHONPATH that it sets through `env` or in a shell's text still has this folder.
  [[nodiscard]] Strings keep_in(Strings command) const;

 private:
  ScratchFolder folder_;
  fs::path trace_folder_;
};

}  // namespace kcache
