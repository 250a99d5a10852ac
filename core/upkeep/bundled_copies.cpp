#include "upkeep/bundled_copies.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "cache/inspect.hpp"
#include "formats/elf.hpp"
#include "formats/triton_build.hpp"
#include "sys/parallel.hpp"
#include "upkeep/verify.hpp"

namespace kcache {
namespace {

bool is_binary(std::string_view name) { return triton_file_role(name) == TritonFile::binary; }

// A second build of a kernel has the same code, but its table of lines states another path or time for the source.
bool is_same_build(const std::string& binary, const std::string& copy) {
  if (binary == copy) return true;
  const Result<Elf> ours = Elf::read(InputFile::holding(binary));
  const Result<Elf> theirs = Elf::read(InputFile::holding(copy));
  if (!ours || !theirs) return false;
  const bool has_same_code = ours->code().value_or("") == theirs->code().value_or("");
  return has_same_code && ours->section(".debug_line") != theirs->section(".debug_line");
}

class BundleComparer {
 public:
  BundleComparer(const Snapshot& cache, std::span<const EntryIndex> builds) : cache_(cache), builds_(builds) {}

  void compare_with(const Entry& graph) {
    std::vector<EntryIndex> wanted;
    std::ranges::copy_if(graph.uses, std::back_inserter(wanted), [&](EntryIndex used) {
      return std::ranges::binary_search(builds_, used) && !is_confirmed(cache_[used]);
    });
    if (wanted.empty()) return;
    for (const File& file : graph.files) {
      const Result<GraphFile> stored = cache_.read_graph(file);
      if (!stored) continue;
      for (const EntryIndex build : wanted)
        compare(cache_[build], stored->bundled_files(cache_[build].key, is_binary), graph);
    }
  }

  // A binary is sound if it is like any copy, and only a sound graph's copy speaks against it.
  [[nodiscard]] std::vector<Finding> findings() const {
    const auto is_sound = [&](const Entry* graph) {
      return !graph->is_unreadable && verify_entry(cache_, *graph).empty();
    };
    std::vector<Finding> findings;
    for (const auto& [binary, difference] : differences_) {
      if (confirmed_.contains(binary) || std::ranges::none_of(difference.graphs, is_sound)) continue;
      Finding& finding = findings.emplace_back(damage_finding(*binary, "it differs from the copy in its graph"));
      finding.entry = difference.build->id;
    }
    return findings;
  }

 private:
  struct Difference {
    const Entry* build = nullptr;
    std::vector<const Entry*> graphs;
  };

  // Many graphs bundle the same build.
  bool is_confirmed(const Entry& build) {
    auto binaries = build.files | std::views::filter([](const File& file) { return is_binary(file.name()); });
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(binaries, [&](const File& file) { return confirmed_.contains(&file); });
  }

  void compare(const Entry& build, const Values& copies, const Entry& graph) {
    for (const File& file : build.files) {
      const auto copy = copies.find(file.name());
      if (copy == copies.end() || copy->second.empty()) continue;
      const Result<std::string> binary = cache_.root.read(file.path);
      if (!binary) continue;
      const bool is_same = is_same_build(*binary, copy->second);
      const std::scoped_lock lock(mutex_);
      if (is_same) {
        confirmed_.insert(&file);
        continue;
      }
      differences_[&file].build = &build;
      differences_[&file].graphs.push_back(&graph);
    }
  }

  const Snapshot& cache_;
  std::span<const EntryIndex> builds_;
  std::mutex mutex_;
  std::set<const File*> confirmed_;
  std::map<const File*, Difference> differences_;
};

}  // namespace

std::vector<Finding> binaries_unlike_their_copies(const Snapshot& cache, std::span<const EntryIndex> builds,
                                                  const Monitor& monitor) {
  BundleComparer comparer(cache, builds);
  parallel_for(cache.entries.size(), cache.root.reader_threads(), {.stop = monitor.stop}, [&](size_t i) {
    if (cache.entries[i].kind == Kind::graph) comparer.compare_with(cache.entries[i]);
  });
  monitor.throw_if_stopped();
  return comparer.findings();
}

}  // namespace kcache
