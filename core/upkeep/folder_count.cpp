#include "upkeep/folder_count.hpp"

#include <mutex>

#include "cache/areas.hpp"
#include "formats/journal.hpp"
#include "formats/key.hpp"
#include "formats/triton_build.hpp"

namespace kcache {

FolderCount::FolderCount(const Store& root, const Usage& usage) {
  const std::string root_name = root.path().filename();
  std::mutex mutex;
  root.walk({}, [&](const Listing& listing) {
    const Fate fate = listing.error.empty() ? fate_of(listing.path, root_name, usage) : Fate::stays;
    const std::scoped_lock lock(mutex);
    Node& node = folders_[listing.path];
    node.children += listing.files.size();
    node.fate = fate;
    if (!listing.path.empty()) ++folders_[std::string(parent_path(listing.path))].children;
  });
}

FolderCount::Fate FolderCount::fate_of(std::string_view folder, std::string_view root_name, const Usage& usage) {
  const std::vector<std::string_view> all_parts = split(folder, '/');
  const auto parts = std::span(all_parts).subspan(Whereabouts::of(all_parts, root_name).cache_depth);
  if (parts.empty()) return Fate::stays;
  const std::string_view top = parts.front();
  const std::string_view name = parts.back();
  if (top == "kcache" && is_run_id(name)) return Fate::goes_with_last_file;

  // PyTorch makes a folder and writes into it in two steps.
  const bool is_build = is_triton_build_name(name) && (top == "triton" || top.size() == key_length);
  if (usage.may_have_job()) return is_build ? Fate::goes_with_last_file : Fate::stays;

  const bool is_in_key_folder = top.size() == 2 && is_base32(top);
  const bool is_for_sources = is_in_key_folder && (parts.size() == 1 || (parts.size() == 2 && name == "__pycache__"));
  const bool is_for_pickles = is_one_of(top, {"fxgraph", "aotautograd"}) && parts.size() > 1;
  const bool is_temporary = top == "triton" && name.starts_with("tmp.");
  return is_build || is_for_sources || is_for_pickles || is_temporary || is_key(top) ? Fate::goes_when_empty
                                                                                     : Fate::stays;
}

void FolderCount::remove(const File& file) {
  if (!folders_.empty()) leave(parent_path(file.path));
}

void FolderCount::remove_empty_folders() {
  Strings empty;
  for (const auto& [folder, node] : folders_) {
    if (node.children == 0 && node.fate == Fate::goes_when_empty) empty.push_back(folder);
  }
  for (const std::string& folder : empty) drop(folder);
}

void FolderCount::leave(std::string_view folder) {
  const auto found = folders_.find(folder);
  if (found == folders_.end() || found->second.children == 0) return;
  Node& node = found->second;
  --node.children;
  if (node.children == 0 && node.fate != Fate::stays) drop(std::string(folder));
}

void FolderCount::drop(const std::string& folder) {
  if (folders_.at(folder).fate == Fate::goes_when_empty) emptied_.push_back(folder);
  folders_.erase(folder);
  leave(parent_path(folder));
}

}  // namespace kcache
