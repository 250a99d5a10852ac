#include "cache/unknown.hpp"

#include <algorithm>

#include "cache/areas.hpp"
#include "formats/key.hpp"

namespace kcache {
namespace {

Strings unreadable_among(std::span<const Finding> findings) {
  Strings paths;
  for (const Finding& finding : findings) {
    if (finding.cause == "cache-not-readable") paths.push_back(finding.file);
  }
  return paths;
}

}  // namespace

Strings unlisted_folders(const Snapshot& cache) { return unreadable_among(cache.findings); }

Strings unreadable_paths(const Snapshot& cache) {
  Strings paths = unlisted_folders(cache);
  for (const Entry& entry : cache.entries) {
    if (entry.is_unreadable) paths.append_range(unreadable_among(entry.findings));
  }
  return paths;
}

UnknownUsers::UnknownUsers(const Snapshot& cache) {
  for (const std::string& folder : unlisted_folders(cache)) add_folder(folder, cache.root.path().filename().native());
  for (const Entry& entry : cache.entries) {
    if (entry.hides_kernels) scopes_with_hidden_kernels_.emplace(link_scope(entry.area));
    if (!entry.is_unreadable) continue;
    if (entry.kind == Kind::autograd) add(entry.area, Kind::graph);
    if (entry.kind == Kind::graph) add(entry.area, Kind::wrapper);
    if (entry.hides_kernels) add(entry.area, Kind::cpp);
    if (entry.kind == Kind::aoti || is_native(entry.kind)) add(entry.area, Kind::header);
  }
}

void UnknownUsers::add(std::string_view area, Kind first_used) {
  Kind& known = first_used_.try_emplace(std::string(link_scope(area)), first_used).first->second;
  known = std::ranges::min(known, first_used, {}, level_of);
}

void UnknownUsers::add_folder(const std::string& folder, std::string_view root_name) {
  const std::vector<std::string_view> parts = split(folder, '/');
  const size_t depth = Whereabouts::of(parts, root_name).cache_depth;
  std::string area;
  for (const std::string_view part : std::span(parts).first(depth)) area.append(part) += '/';

  const std::string_view top = depth < parts.size() ? parts[depth] : "";
  const bool may_hold_wrappers = top.size() == 2 && is_base32(top);
  if (top.empty() || top == "aotautograd") add(area, Kind::graph);
  if (top == "fxgraph") add(area, Kind::wrapper);
  // A kernel's lock tells whether it is being built, and when it was last loaded.
  if (may_hold_wrappers || top == "locks") add(area, Kind::cpp);
  if (is_key(top)) add(area, Kind::header);
}

bool UnknownUsers::may_use(const Entry& entry) const {
  const auto first = first_used_.find(link_scope(entry.area));
  if (first == first_used_.end() || is_above(entry.kind, first->second)) return false;
  if (!is_per_model(entry.kind) && entry.kind != Kind::header) return false;
  return entry.kind != Kind::aoti && entry.kind != Kind::autotune && !is_precompiled_header(entry);
}

bool UnknownUsers::may_launch(const Entry& kernel) const {
  return is_kernel(kernel.kind) && scopes_with_hidden_kernels_.contains(link_scope(kernel.area));
}

}  // namespace kcache
