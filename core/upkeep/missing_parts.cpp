#include "upkeep/missing_parts.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "cache/areas.hpp"
#include "cache/unknown.hpp"
#include "formats/key.hpp"
#include "formats/serving.hpp"
#include "formats/wrapper.hpp"
#include "upkeep/verify.hpp"

namespace kcache {
namespace {

Finding missing_part(const File& file, std::string form, Arguments arguments = {}) {
  return {
      .cause = "cache-entry-missing", .form = std::move(form), .arguments = std::move(arguments), .file = file.path};
}

bool is_surely_absent(const Snapshot& cache, const std::string& path) {
  std::error_code ignored;
  return fs::symlink_status(cache.root.path() / path, ignored).type() == fs::file_type::not_found;
}

bool has_damage(const Snapshot& cache, const Entry& entry) {
  return std::ranges::any_of(verify_entry(cache, entry), is_damage);
}

// A graph hit writes the prefix header again only together with the wrapper.
std::vector<Finding> lost_header(const Snapshot& cache, const Entry& wrapper) {
  const File* module = wrapper.used_by.empty() ? nullptr : wrapper.source_file();
  const auto headers = cache.used(wrapper, Kind::header);
  if (!module || (headers.empty() && !cache.used(wrapper, Kind::triton).empty())) return {};
  if (!headers.empty() && !has_damage(cache, *headers.front())) return {};

  const std::string code = cache.text_of(*module);
  if (without_header_paths(code) == code) return {};
  const auto kernels = cache.used(wrapper, Kind::cpp);
  const bool needs_no_compile = std::ranges::all_of(kernels, &Entry::output_file) &&
                                kernels.size() >= read_wrapper(code).value_or(Wrapper()).kernels.size();
  if (headers.empty() && (needs_no_compile || !unreadable_paths(cache).empty())) return {};
  return {missing_part(*module, "header")};
}

Strings binaries_loaded_by(const Snapshot& cache, const Entry& entry, const File& file) {
  if (entry.kind == Kind::graph)
    return cache.read_graph(file).transform(&GraphFile::loaded_binaries).value_or(Strings());
  return cache.root.open_file(file.path).and_then(AutogradFile::read).value_or(AutogradFile()).loaded_binaries;
}

std::vector<Finding> lost_binaries(const Snapshot& cache, const Entry& loader) {
  const auto is_lost = [&](const std::string& binary) {
    const auto is_damaged = [&](const Entry* used) { return binary.contains(used->key) && has_damage(cache, *used); };
    return is_surely_absent(cache, loader.area + binary) ||
           std::ranges::any_of(cache.used(loader, Kind::triton), is_damaged);
  };
  std::vector<Finding> findings;
  for (const File& file : loader.files) {
    const Strings binaries = binaries_loaded_by(cache, loader, file);
    if (const auto lost = std::ranges::find_if(binaries, is_lost); lost != binaries.end()) {
      findings.push_back(missing_part(file, "loaded-binary", {{"binary", *lost}}));
    }
  }
  return findings;
}

// An index states absolute paths, but its artifacts lie beside it wherever the cache is now.
std::optional<std::string> lost_artifact(const Snapshot& cache, const File& index, std::string_view text) {
  for (const std::string& path : indexed_artifacts(text)) {
    const std::string_view name = file_name(path);
    if (is_serving_artifact(name) && is_surely_absent(cache, fmt::format("{}/{}", parent_path(index.path), name)))
      return std::string(name);
  }
  return std::nullopt;
}

// A rank with no Inductor cache of its own keeps its graphs elsewhere.
std::optional<std::string> lost_graph(const Snapshot& cache, const Entry& serving, const File& index,
                                      std::string_view text) {
  const auto is_of_rank = [&](EntryIndex member) {
    const std::string& area = cache[member].area;
    return area.ends_with("inductor_cache/") && index.path.starts_with(link_scope(area));
  };
  const auto member = std::ranges::find_if(serving.uses, is_of_rank);
  if (member == serving.uses.end() || serving.is_unreadable) return std::nullopt;
  for (const std::string& key : indexed_graphs(text)) {
    const auto has_key = [&](EntryIndex other) { return cache[other].key == key && is_of_rank(other); };
    if (std::ranges::none_of(serving.uses, has_key)) return key;
  }
  return std::nullopt;
}

std::vector<Finding> lost_from_indexes(const Snapshot& cache, const Entry& serving) {
  std::vector<Finding> findings;
  for (const File& index : serving.files) {
    if (!is_serving_index(index.name()) || !index.path.ends_with(".py")) continue;
    const std::string text = cache.text_of(index);
    if (const auto artifact = lost_artifact(cache, index, text))
      findings.push_back(missing_part(index, "indexed-artifact", {{"name", *artifact}}));
    else if (const auto graph = lost_graph(cache, serving, index, text))
      findings.push_back(missing_part(index, "indexed-graph", {{"name", *graph}}));
  }
  return findings;
}

}  // namespace

std::vector<Finding> missing_parts(const Snapshot& cache, const Entry& entry) {
  if (entry.kind == Kind::wrapper) return lost_header(cache, entry);
  if (!cache.root.is_folder()) return {};
  if (entry.kind == Kind::serving) return lost_from_indexes(cache, entry);
  return entry.loads_binaries ? lost_binaries(cache, entry) : std::vector<Finding>();
}

std::string without_header_paths(std::string code) {
  static const RE2 include(R"re(#include "[^"\n]*/(c[a-z2-7]{51}\.h)")re", RE2::Latin1);
  RE2::GlobalReplace(&code, include, R"(#include "\1")");
  return code;
}

}  // namespace kcache
