#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cache/entry.hpp"
#include "formats/journal.hpp"
#include "formats/stack.hpp"
#include "formats/wrapper.hpp"

namespace kcache {

// A kernel as its wrapper knows it: by key for Triton, and by the digest of its text for the others.
struct KernelClue {
  std::string name;
  std::string key;
  uint64_t digest = 0;
};

// An entry during a scan, with what its files say about other entries. Linking uses the clues up.
struct Draft {
  Entry entry;
  bool has_build_folder = false;  // The compiler's working directory, which a good compile removes.

  Strings used_keys;
  Strings used_headers;
  std::vector<KernelClue> kernels;
  std::string built_from;  // Of a Triton build: its kernel's key.

  uint64_t digest = 0;  // Of a kernel.
  bool is_tunable = false;
  std::string phase;
  std::vector<WrapperInput> inputs;    // Of a wrapper, or of a graph in a store that has no wrappers.
  std::vector<int64_t> weight_inputs;  // Of a graph.
  std::optional<Frame> origin;
  bool is_skimmed = false;              // See ScanRequest.
  std::vector<CompileRecord> compiles;  // Of a journal.
  Strings keys_of_run;                  // Of a journal: what its run used.
};

// A vector that grows would hold them all twice for a moment, and that moment is a scan's peak.
using Drafts = std::deque<Draft>;

// Drops those whose files went to another. It keeps no order, so that few have to move.
inline void drop_emptied(Drafts& drafts) {
  const auto emptied = std::ranges::partition(drafts, [](const Draft& draft) { return !draft.entry.files.empty(); });
  drafts.erase(emptied.begin(), emptied.end());
}

}  // namespace kcache
