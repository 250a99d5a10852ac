#include "upkeep/bundled_copies.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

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
  BundleComparer(const Snapshot& cache, const std::function<bool(EntryIndex)>& is_wanted)
      : cache_(cache), is_wanted_(is_wanted), is_alike_(cache.entries.size()), is_whole_(cache.entries.size()) {}

  // Many graphs bundle the same build, and a binary is sound if it is like any copy.
  void compare_with(const Entry& graph) {
    const auto is_open = [&](EntryIndex used) {
      return cache_[used].kind == Kind::triton_build && !is_alike_[used] && is_wanted_(used);
    };
    for (const File& file : graph.files) {
      if (std::ranges::none_of(graph.uses, is_open)) return;
      const Result<GraphFile> stored = cache_.read_graph(file);
      if (!stored) continue;
      for (const EntryIndex build : graph.uses | std::views::filter(is_open))
        compare(build, stored->bundled_files(cache_[build].key, is_binary), graph);
    }
  }

  // Only a sound graph's copy speaks against a binary.
  [[nodiscard]] BundleComparison result() const {
    const auto is_sound = [&](const Entry* graph) {
      return !graph->is_unreadable && verify_entry(cache_, *graph).empty();
    };
    BundleComparison comparison{.has_sound_binaries = {is_whole_.begin(), is_whole_.end()}};
    for (const auto& [binary, difference] : differences_) {
      if (is_alike_[difference.build] || std::ranges::none_of(difference.graphs, is_sound)) continue;
      Finding finding = damage_finding(*binary, "it differs from the copy in its graph");
      finding.entry = cache_[difference.build].id;
      comparison.findings.push_back(std::move(finding));
    }
    return comparison;
  }

 private:
  struct Difference {
    EntryIndex build = 0;
    std::vector<const Entry*> graphs;
  };

  void compare(EntryIndex build, const Values& copies, const Entry& graph) {
    bool are_alike = true;
    bool are_whole = true;
    for (const File& file : cache_[build].files) {
      if (!is_binary(file.name())) continue;
      const auto copy = copies.find(file.name());
      if (copy == copies.end() || copy->second.empty()) {
        are_alike = false;
        continue;
      }
      Result<std::string> binary = cache_.root.read(file.path);
      if (!binary) {
        are_alike = false;
      } else if (!is_same_build(*binary, copy->second)) {
        are_alike = false;
        note_difference(build, file, graph);
      } else if (!check_binary(InputFile::holding(*std::move(binary)), BinaryCheck::content)) {
        are_whole = false;
      }
    }
    if (are_alike) is_alike_[build] = true;
    if (are_alike && are_whole) is_whole_[build] = true;
  }

  void note_difference(EntryIndex build, const File& binary, const Entry& graph) {
    const std::scoped_lock lock(mutex_);
    differences_[&binary].build = build;
    differences_[&binary].graphs.push_back(&graph);
  }

  const Snapshot& cache_;
  const std::function<bool(EntryIndex)>& is_wanted_;
  std::vector<std::atomic<bool>> is_alike_;
  std::vector<std::atomic<bool>> is_whole_;
  std::mutex mutex_;
  std::map<const File*, Difference> differences_;
};

}  // namespace

BundleComparison compare_with_bundles(const Snapshot& cache, const std::function<bool(EntryIndex)>& is_wanted,
                                      const Monitor& monitor) {
  BundleComparer comparer(cache, is_wanted);
  parallel_for(cache.entries.size(), cache.root.reader_threads(), {.stop = monitor.stop}, [&](size_t i) {
    if (cache.entries[i].kind == Kind::graph) comparer.compare_with(cache.entries[i]);
  });
  monitor.throw_if_stopped();
  return comparer.result();
}

}  // namespace kcache
