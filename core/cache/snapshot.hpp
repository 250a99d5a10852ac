#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "cache/entry.hpp"
#include "cache/source_files.hpp"
#include "formats/graph.hpp"

namespace kcache {

// A function of the user's model that was compiled.
struct ModelFunction {
  std::string file;  // As PyTorch recorded it.
  std::string function;
  std::string label;  // "models.py: Block.forward"
};

// A cache at one moment. It never changes, so any thread may read it.
struct Snapshot {
  std::shared_ptr<const Store> store;
  std::shared_ptr<const SourceFiles> sources;
  bool is_partial = false;  // A preview. Its links are incomplete, so nothing may be planned from it.
  const Store& root = *store;
  std::vector<Entry> entries;  // By id.
  std::vector<ModelFunction> functions;
  std::vector<Finding> findings;  // Those that belong to no entry.

  [[nodiscard]] const Entry& operator[](EntryIndex index) const { return entries[index]; }
  [[nodiscard]] EntryIndex index_of(const Entry& entry) const {
    return static_cast<EntryIndex>(&entry - entries.data());
  }
  [[nodiscard]] const Entry* find(std::string_view id) const;

  [[nodiscard]] std::vector<const Entry*> users(const Entry& entry, Kind kind) const;
  [[nodiscard]] std::vector<const Entry*> used(const Entry& entry, Kind kind) const;

  // These entries and all that they use, directly or not, in order of id.
  [[nodiscard]] std::vector<EntryIndex> reached_from(std::span<const EntryIndex> start) const;

  // Every entry, users before what they use.
  [[nodiscard]] std::vector<EntryIndex> top_down() const;

  [[nodiscard]] fs::path path_of(const File& file) const { return root.files_path() / file.path; }
  // Empty when it has gone or cannot be read, which is for `verify` to report.
  [[nodiscard]] std::string text_of(const File& file) const { return root.read(file.path).value_or(""); }
  [[nodiscard]] Result<GraphFile> read_graph(const File& file) const {
    return root.open_file(file.path).and_then(GraphFile::read);
  }
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

}  // namespace kcache
