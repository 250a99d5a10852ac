#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cache/kinds.hpp"
#include "findings/finding.hpp"
#include "sys/folder_store.hpp"

namespace kcache {

enum class State : uint8_t { ok, unbuilt, failed, building, broken };
inline constexpr auto state_names = std::to_array<std::string_view>({"ok", "unbuilt", "failed", "building", "broken"});

[[nodiscard]] inline std::string_view name_of(State state) { return state_names.at(std::to_underlying(state)); }

// Whole, and as PyTorch would leave it.
[[nodiscard]] inline bool is_sound(State state) { return state == State::ok || state == State::unbuilt; }

using EntryIndex = uint32_t;

// Sorts them, and drops repeats.
void put_in_order(std::vector<EntryIndex>& entries);

// Of a template kernel's second file, which is never compiled.
inline constexpr std::string_view spare_copy_variant = "spare copy";
// Of the folders among Triton's builds that hold no kernel.
inline constexpr std::string_view timings_variant = "timings";
inline constexpr std::string_view host_module_variant = "host module";

// One thing that PyTorch looks up, with its files. Texts and pickles stay on disk until they are asked for.
struct Entry {
  std::string id;
  std::string key;   // The id without the suffix that tells namesakes apart.
  std::string area;  // The nested cache or hash directory that it lies in, with a closing slash; empty for the root.
  Kind kind = Kind::other;
  State state = State::ok;
  bool is_read = false;         // Not so for all of a large server's: see ScanRequest.
  bool is_unreadable = false;   // A file of it could not be read, so its state and its links are unknown.
  bool hides_kernels = false;   // It is or may be a wrapper, and its text does not tell which kernels it launches.
  bool loads_binaries = false;  // Of a graph or an autograd record: it is of no use without the GPU binaries it uses.
  std::string name;
  std::string variant;  // What tells it from others of that name: an input, a tile, a heuristic.
  std::string alias;    // Of a C++ candidate: what a timing table calls it.
  std::vector<File> files;
  std::vector<EntryIndex> uses;
  std::vector<EntryIndex> used_by;
  std::optional<uint32_t> function;   // In Snapshot::functions.
  std::optional<EntryIndex> journal;  // The latest with a compile of it.
  std::optional<EntryIndex> unit;     // The `serving` entry of its hash directory, which is not among `used_by`.
  uint64_t bytes = 0;
  std::optional<Seconds> compile_time;
  Moment last_used;
  std::vector<Finding> findings;

  [[nodiscard]] const File* file_ending(std::string_view ending) const;
  [[nodiscard]] const File* lock_file() const;
  [[nodiscard]] const File* source_file() const;  // The text that best shows what it is.
  [[nodiscard]] const File* output_file() const;  // Of a native entry: its library, program or object.

  // Enough of the id to select the entry.
  [[nodiscard]] std::string short_id() const;
};

// A journal of `kcache record`, whose compiles were PyTorch's own.
[[nodiscard]] inline bool is_recording(const Entry& entry) {
  return entry.kind == Kind::journal && entry.name == "kcache record";
}

[[nodiscard]] inline bool is_precompiled_header(const Entry& entry) {
  return entry.kind == Kind::header && entry.files.front().path.contains("precompiled_headers/");
}

// A cubin that a C++ wrapper loads by its path.
[[nodiscard]] bool is_loaded_binary(const Entry& entry);

// An ISA check that fails is how PyTorch learns what the CPU lacks.
[[nodiscard]] inline bool has_fault(const Entry& entry) {
  return !entry.findings.empty() && (entry.kind != Kind::probe || entry.state == State::broken);
}

// It says that its entry is complete, so it is written last and removed first.
[[nodiscard]] bool is_marker(const File& file);

[[nodiscard]] bool is_lock(const File& file);

// No command removes a lock, or the one line that a precompiled header is made from. A job writes that line once and
// names it in each later compile, whichever cache it has.
[[nodiscard]] bool always_stays(const Entry& entry, const File& file);

}  // namespace kcache
