// The kinds of entry. Each has a row here, and a reader in cache/kinds/. Other code asks for a trait or a level, and
// never for a place in the enum.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace kcache {

enum class Kind : uint8_t {
  serving,
  autograd,
  graph,
  aoti,
  autotune,
  wrapper,
  cpp,
  cuda,
  npu,
  triton,
  triton_build,
  pgo,
  precompile,
  cutedsl,
  aoti_eager,
  helion,
  extension,
  flashinfer,
  deep_gemm,
  tilelang,
  header,
  probe,
  journal,
  scratch,
  other
};

namespace trait {
enum : uint16_t {
  none = 0,
  keyed = 1U << 0U,        // A compiler looks it up by its key. So it can be linked to, locked and verified.
  per_model = 1U << 1U,    // Made for one model, unlike what serves every compile.
  pickled = 1U << 2U,      // A graph as PyTorch pickles it.
  model_lines = 1U << 3U,  // It may be traced to lines of the model.
  kernel = 1U << 4U,
  native = 1U << 5U,        // Compiled by a C++ compiler, nvcc or bisheng, under a lock.
  machine_code = 1U << 6U,  // It holds code that must fit the CPU or GPU that runs the model.

  self_contained = 1U << 7U,  // Of a cache beside Inductor's: it links to nothing, and goes or stays whole.
  one_directory = 1U << 8U,   // Its program takes the directory for the whole, so that comes and goes by a rename.
  ninja_build = 1U << 9U,     // It is built again unless its files keep their times.
  standalone = keyed | self_contained,
  generated = keyed | per_model | model_lines,
  any_kernel = generated | kernel | machine_code
};
}  // namespace trait

class EntryReader;
using PathParts = std::span<const std::string_view>;  // Of a folder, from the top of its cache.

class Store;
struct Listing;

struct Directory {
  const Store& store;
  const Listing& listing;
  PathParts parts;  // Of its path from the root.

  [[nodiscard]] bool has(std::string_view file) const;
  [[nodiscard]] std::string_view path_before(size_t part) const;  // With a closing slash.
};

// The entry that a file belongs to. A file with no key is not the kind's own.
struct Holding {
  std::string_view area;
  std::string_view key;
};

struct KindReader {
  // For a kind with folders of its own; cache/layout.cpp divides those that kinds share.
  bool (*owns)(PathParts folder) = nullptr;
  // The key of the entry that a file in such a folder belongs to. Empty for a file that it does not know.
  std::string_view (*key_of)(PathParts folder, std::string_view file) = nullptr;

  // Reads as little of an entry's files as gives its name, state and clues.
  void (*read)(EntryReader& reader) = nullptr;

  // In place of the first two, for a self-contained kind. Its cache may be a root of any name, so its files tell.
  bool (*recognises)(const Directory& directory) = nullptr;
  Holding (*holding_of)(const Directory& directory, std::string_view file) = nullptr;
};

extern const KindReader serving_reader, autograd_reader, graph_reader, aoti_reader, autotune_reader, code_reader,
    triton_build_reader, pgo_reader, precompile_reader, cutedsl_reader, aoti_eager_reader, helion_reader,
    extension_reader, flashinfer_reader, deep_gemm_reader, tilelang_reader, journal_reader, loose_file_reader;

struct KindTraits {
  Kind kind;
  std::string_view name;
  int level;  // An entry uses only those of a greater level, so no file can make a cycle.
  unsigned traits;
  const KindReader* reader;
  std::string_view heading;  // Of those that belong to no function of the model.
};

// clang-format off
inline constexpr auto kind_table = [] {
  using namespace trait;
  return std::to_array<KindTraits>({
      {Kind::serving,      "serving",       10, keyed | per_model,        &serving_reader,      "Hash directories"},
      {Kind::autograd,     "autograd",      20, generated | pickled,      &autograd_reader,     "Graphs with no model line"},
      {Kind::graph,        "graph",         30, generated | pickled,      &graph_reader,        "Graphs with no model line"},
      {Kind::aoti,         "aoti",          40, generated | machine_code, &aoti_reader,         "Ahead-of-time builds"},
      {Kind::autotune,     "autotune",      50, keyed | per_model,        &autotune_reader,     "Autotuning"},
      {Kind::wrapper,      "wrapper",       60, generated,                &code_reader,         "Graphs with no model line"},
      {Kind::cpp,          "cpp",           70, any_kernel | native,      &code_reader,         "Kernels with no wrapper"},
      {Kind::cuda,         "cuda",          71, any_kernel | native,      &code_reader,         "Kernels with no wrapper"},
      {Kind::npu,          "npu",           72, any_kernel | native,      &code_reader,         "Kernels with no wrapper"},
      {Kind::triton,       "triton",        73, any_kernel,               &code_reader,         "Kernels with no wrapper"},
      {Kind::triton_build, "triton-build",  80, generated | machine_code | one_directory, &triton_build_reader, "Other Triton builds"},
      {Kind::pgo,          "pgo",           81, standalone,                 &pgo_reader,        "Dynamo's profiles of shapes"},
      {Kind::precompile,   "precompile",    82, standalone | one_directory, &precompile_reader, "Precompiled functions"},
      {Kind::cutedsl,      "cutedsl",       83, standalone,                 &cutedsl_reader,    "CuTe DSL kernels"},
      {Kind::aoti_eager,   "aoti-eager",    84, standalone,                 &aoti_eager_reader, "Operators built for eager mode"},
      {Kind::helion,       "helion",        85, standalone,                 &helion_reader,     "Helion's tuning results"},
      {Kind::extension,    "extension",     86, standalone | ninja_build,   &extension_reader,  "C++ extensions"},
      {Kind::flashinfer,   "flashinfer",    87, standalone | ninja_build,   &flashinfer_reader, "FlashInfer's modules"},
      {Kind::deep_gemm,    "deep-gemm",     88, standalone | one_directory, &deep_gemm_reader,  "DeepGEMM's kernels"},
      {Kind::tilelang,     "tilelang",      89, standalone | one_directory, &tilelang_reader,   "TileLang's kernels"},
      {Kind::header,       "header",        90, keyed,                    &code_reader,         "Headers and ISA checks"},
      {Kind::probe,        "probe",        100, keyed | native,           &code_reader,         "Headers and ISA checks"},
      {Kind::journal,      "journal",      110, none,                     &journal_reader,      "Journals"},
      {Kind::scratch,      "scratch",      120, none,                     &loose_file_reader,   "Other files"},
      {Kind::other,        "other",        130, none,                     &loose_file_reader,   "Other files"},
  });
}();
// clang-format on

[[nodiscard]] constexpr const KindTraits& traits_of(Kind kind) { return kind_table.at(std::to_underlying(kind)); }
static_assert(std::ranges::all_of(kind_table, [](const KindTraits& row) { return &traits_of(row.kind) == &row; }),
              "the rows must be in the order of the enum");

inline constexpr auto kind_names = [] {
  std::array<std::string_view, kind_table.size()> names;
  std::ranges::transform(kind_table, names.begin(), &KindTraits::name);
  return names;
}();

[[nodiscard]] constexpr std::string_view name_of(Kind kind) { return traits_of(kind).name; }
[[nodiscard]] constexpr int level_of(Kind kind) { return traits_of(kind).level; }
[[nodiscard]] constexpr bool is_above(Kind user, Kind used) { return level_of(user) < level_of(used); }

[[nodiscard]] constexpr bool has_trait(Kind kind, unsigned trait) { return (traits_of(kind).traits & trait) != 0; }
[[nodiscard]] constexpr bool is_keyed(Kind kind) { return has_trait(kind, trait::keyed); }
[[nodiscard]] constexpr bool is_per_model(Kind kind) { return has_trait(kind, trait::per_model); }
[[nodiscard]] constexpr bool is_pickled(Kind kind) { return has_trait(kind, trait::pickled); }
[[nodiscard]] constexpr bool has_model_lines(Kind kind) { return has_trait(kind, trait::model_lines); }
[[nodiscard]] constexpr bool is_kernel(Kind kind) { return has_trait(kind, trait::kernel); }
[[nodiscard]] constexpr bool is_native(Kind kind) { return has_trait(kind, trait::native); }
[[nodiscard]] constexpr bool is_self_contained(Kind kind) { return has_trait(kind, trait::self_contained); }
[[nodiscard]] constexpr bool is_one_directory(Kind kind) { return has_trait(kind, trait::one_directory); }
[[nodiscard]] constexpr bool has_machine_code(Kind kind) { return has_trait(kind, trait::machine_code); }

}  // namespace kcache
