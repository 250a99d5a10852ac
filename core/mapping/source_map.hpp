#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cache/select.hpp"
#include "mapping/wrapper_map.hpp"

// From generated code to the user's model, and back.

namespace kcache {

struct Provenance {
  Stack frames;                  // Of the first launch.
  std::vector<FusedLine> lines;  // All that was fused.
  std::string why_unknown;       // When both are empty: the reason, and what would reveal them.
};

// `line` matters for a wrapper. Nothing maps one line of a kernel to one line of the model.
[[nodiscard]] Provenance where(const Snapshot& cache, const Entry& entry, std::optional<int> line = {});

// The map of a wrapper by the first of its graphs.
[[nodiscard]] WrapperMap map_wrapper(const Snapshot& cache, const Entry& wrapper);

// What each line of the model made.
class ModelIndex {
 public:
  struct Line {
    Frame frame;
    std::vector<EntryIndex> entries;  // Those whose `lines` have it.
    std::vector<EntryIndex> callees;  // Kernels that were launched from further down the stack.
    std::set<std::string> fallbacks;  // Its operators that Inductor made no code for.
  };
  using FileLines = std::map<int, Line>;

  explicit ModelIndex(const Snapshot& cache, const Monitor& monitor = {});

  [[nodiscard]] const std::map<std::string, FileLines>& files() const { return files_; }

  // `place.name` matches the end of a path, at a slash.
  [[nodiscard]] std::vector<const Line*> lines_at(const Place& place) const;

 private:
  Line& line_of(const Frame& frame);
  void add(const Snapshot& cache, const Entry& graph, const Entry& wrapper, const WrapperMap& map);

  std::map<std::string, FileLines> files_;
};

// File names and line numbers are not in a graph's key, so a cached stack can outlive the text that it points at.
struct LineStatus {
  enum class Match : uint8_t { same, changed, file_missing };
  Match match = Match::file_missing;
  std::optional<int> line_now;  // Where the recorded text stands today.
};
[[nodiscard]] LineStatus check_line(const SourceFiles& sources, const Frame& frame);

// Whether a frame is folded away: PyTorch's own always, and other packages' between the first and the last.
[[nodiscard]] bool is_folded(const Stack& stack, size_t index);

}  // namespace kcache
