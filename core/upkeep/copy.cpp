#include "upkeep/copy.hpp"

#include "cache/areas.hpp"
#include "cache/locate.hpp"
#include "cache/triton_folder.hpp"
#include "upkeep/copy_items.hpp"
#include "upkeep/verify.hpp"

namespace kcache {
namespace {

// PyTorch looks for these before any graph, so nothing links to them.
bool is_needed_at_start(const Entry& entry) {
  return entry.kind == Kind::probe || (entry.kind == Kind::triton_build && entry.variant == host_module_variant);
}

bool has_paths_of_folder(const Store& store) { return store.is_folder() || store.sort() == Store::Sort::packed_folder; }

// A precompiled header is looked for in one folder only, whatever the cache is. What kcache does not know may be
// another compiler's cache; outside a folder it has no name that a job would look for.
bool is_worth_carrying(const Snapshot& cache, const Entry& entry) {
  if (entry.kind == Kind::other) return has_paths_of_folder(cache.root);
  return entry.kind != Kind::scratch && !is_precompiled_header(entry);
}

std::vector<EntryIndex> entries_to_carry(const Snapshot& cache, const CopyRequest& request) {
  const auto& chosen = request.chosen;
  const std::vector<EntryIndex> reached = chosen ? cache.reached_from(*chosen) : std::vector<EntryIndex>();
  std::set<std::string_view> scopes;
  for (const EntryIndex index : reached) scopes.insert(link_scope(cache[index].area));

  // The target may lie inside the cache.
  std::error_code ignored;
  const std::string target = fs::weakly_canonical(fs::absolute(request.target), ignored)
                                 .lexically_relative(fs::weakly_canonical(cache.root.path(), ignored));
  const auto is_in_target = [&](const File& file) {
    return file.path == target || file.path.starts_with(target + "/");
  };
  if (target == ".") throw Error("the target is the cache itself");

  std::vector<EntryIndex> entries;
  for (const Entry& entry : cache.entries) {
    const bool is_wanted = !chosen || std::ranges::binary_search(reached, cache.index_of(entry)) ||
                           (is_needed_at_start(entry) && scopes.contains(link_scope(entry.area)));
    if (is_wanted && is_worth_carrying(cache, entry) && !is_in_target(entry.files.front()))
      entries.push_back(cache.index_of(entry));
  }
  return entries;
}

bool is_pytorchs_place(std::string_view path) {
  const std::string_view top = path.substr(0, path.find('/'));
  return top.size() == 2 || is_one_of(top, {"triton", "fxgraph", "aotautograd"});
}

// A scan follows no link, so it says nothing of what lies behind one.
std::vector<Finding> links_among(const Snapshot& cache, std::span<const EntryIndex> entries) {
  if (!cache.root.is_folder()) return {};
  std::set<std::string_view> folders{""};
  std::set<std::string_view> files;
  for (const EntryIndex index : entries) {
    if (lies_outside(cache[index])) continue;
    for (const File& file : cache[index].files) {
      files.insert(file.path);
      for (std::string_view folder = parent_path(file.path); folders.insert(folder).second;)
        folder = parent_path(folder);
    }
  }
  std::vector<Finding> findings;
  std::error_code ignored;
  for (const std::string_view folder : folders) {
    for (const std::string& name : names_in(cache.root.path() / folder, SIZE_MAX)) {
      const std::string path = fs::path(folder) / name;
      if (files.contains(path) || !fs::is_symlink(cache.root.path() / path, ignored)) continue;
      const bool is_carried = fs::equivalent(cache.root.path() / path, triton_cache_folder(), ignored);
      if (!is_carried) findings.push_back({.cause = "link-not-copied", .file = path});
    }
  }
  return findings;
}

// A zip or a tar is most often unpacked where its cache was.
fs::path final_place_of(const Snapshot& cache, const CopyRequest& request) {
  if (!request.final_place.empty()) return request.final_place;
  if (!is_packed_target(request.target)) return request.target;
  return cache.root.is_folder() ? cache.root.path() : pytorch_cache_folder();
}

class Copier {
 public:
  Copier(const Snapshot& cache, const CopyRequest& request)
      : cache_(cache),
        request_(request),
        target_(open_destination(request.target)),
        final_place_(fs::absolute(final_place_of(cache, request)).lexically_normal()) {}

  CopyResult run(std::vector<EntryIndex> entries, const Monitor& monitor) && {
    result_.findings = request_.absent;
    for (Finding& finding : verify(cache_, entries, {.stop = monitor.stop})) report(std::move(finding));
    for (Finding& link : links_among(cache_, entries)) {
      if (!request_.chosen || is_pytorchs_place(link.file)) report(std::move(link));
    }

    std::ranges::stable_sort(entries, std::greater(), [&](EntryIndex index) { return level_of(cache_[index].kind); });
    for (const EntryIndex index : entries) {
      monitor.throw_if_stopped();
      if (!pack(cache_[index])) result_.left_out.push_back(index);
    }
    result_.is_whole = result_.findings.empty();
    send(monitor);

    for (const Entry& entry : cache_.entries) {
      if (entry.kind == Kind::other && !has_paths_of_folder(cache_.root)) ++losses_["dynamo-files"];
    }
    const std::string_view target = target_->sort() == Store::Sort::server ? "server" : "mega-cache";
    for (const auto& [form, count] : losses_)
      result_.findings.push_back({.cause = "not-carried",
                                  .form = form,
                                  .arguments = {{"entries", count}, {"target", target}, {"folder", cache_.root.path()}},
                                  .severity = Severity::warning});

    return std::move(result_);
  }

 private:
  void report(Finding finding) {
    if (finding.entry.empty() || at_fault_.insert(finding.entry).second) result_.findings.push_back(std::move(finding));
  }

  // What an entry uses has been packed or left out before it.
  bool pack(const Entry& entry) {
    if (entry.state == State::building && (!entry.used_by.empty() || request_.chosen))
      report({.cause = "copy-too-early", .entry = entry.id});
    const bool is_fit = is_sound(entry.state) && !at_fault_.contains(entry.id);
    const bool lacks_part = lacks_irreplaceable_part(entry);
    if (is_fit && !lacks_part) {
      const std::vector<const File*> files = files_to_carry(entry);
      note_loss(entry, files);
      if (!files.empty() && add_parcels(entry, files)) return true;
      if (files.empty() && !is_loaded_binary(entry)) return false;
    }
    if (is_fit && lacks_part && entry.kind == Kind::graph) ++losses_["graph-without-binary"];
    if (lacks_part || is_loaded_binary(entry) || (entry.unit && is_pickled(entry.kind)))
      irreplaceable_.insert(cache_.index_of(entry));
    return false;
  }

  // vLLM does not start when its index names a graph that is not there, nor a C++ wrapper without its GPU binary.
  [[nodiscard]] bool lacks_irreplaceable_part(const Entry& entry) const {
    const auto is_lost = [&](EntryIndex index) { return irreplaceable_.contains(index); };
    if (entry.kind == Kind::autotune || entry.kind == Kind::aoti) return false;
    return std::ranges::any_of(entry.uses, is_lost);
  }

  bool add_parcels(const Entry& entry, std::span<const File* const> files) {
    for (const std::string& folder : folders_there(entry)) {
      Parcel parcel{.is_one_directory = is_one_directory(entry.kind)};
      uint64_t bytes = 0;
      for (const File* file : files) {
        const std::string path = folder.empty() ? path_there(entry, *file) : folder + std::string(file->name());
        Result<Parcel::Item> item = item_to_copy(cache_, entry, *file, path, final_place_);
        if (!item) {
          const char* cause = item.error().code() == ENOENT ? "copy-too-early" : "cache-not-readable";
          report(
              {.cause = cause, .arguments = {{"error", item.error().what()}}, .entry = entry.id, .file = file->path});
          return false;
        }
        parcel.items.push_back(*std::move(item));
        bytes += file->status.bytes;
      }
      // A build that lies both in the cache and outside goes once.
      const bool is_twin = parcel.is_one_directory && !builds_.emplace(parent_path(parcel.items.front().path)).second;
      if (is_twin) continue;
      parcels_.push_back(std::move(parcel));
      packed_.emplace_back(cache_.index_of(entry), bytes);
    }
    return true;
  }

  // A build from outside goes where a job looks without TRITON_CACHE_DIR: into a folder for each GPU. Any other entry
  // keeps its paths, for which an empty folder stands.
  [[nodiscard]] Strings folders_there(const Entry& entry) {
    if (!lies_outside(entry)) return {""};
    const std::vector<const Entry*> kernels = cache_.users(entry, Kind::triton);
    if (!kernels.empty()) return folders_of_build(entry, places_of(kernels));
    if (all_places_.empty()) {
      const auto address = [](const Entry& each) { return &each; };
      all_places_ = places_of({std::from_range, cache_.entries | std::views::transform(address)});
    }
    return folders_of_build(entry, all_places_);
  }

  [[nodiscard]] std::set<std::string> places_of(const std::vector<const Entry*>& kernels) const {
    std::set<std::string> places;
    for (const Entry* kernel : kernels) {
      const File* module = kernel->kind == Kind::triton ? kernel->file_ending(".py") : nullptr;
      if (!module) continue;
      const bool is_sglangs = kernel->area == "inductor/";
      places.insert(is_sglangs ? "triton" : fmt::format("triton/{}", device_of_kernel(cache_.text_of(*module))));
    }
    if (places.empty()) places.insert("triton/0");
    return places;
  }

  [[nodiscard]] static Strings folders_of_build(const Entry& build, const std::set<std::string>& places) {
    Strings folders;
    for (const std::string& place : places) folders.push_back(fmt::format("{}/{}/", place, build.key));
    return folders;
  }

  void send(const Monitor& monitor) {
    const std::vector<bool> is_new = target_->receive(parcels_, monitor);
    for (size_t i = 0; i < packed_.size(); ++i) {
      const auto [index, bytes] = packed_[i];
      (is_new[i] ? result_.copied : result_.present).push_back(index);
      if (is_new[i]) result_.bytes += bytes;
    }
    for (auto* list : {&result_.copied, &result_.present, &result_.left_out}) put_in_order(*list);
    std::erase_if(result_.present, [&](EntryIndex index) { return std::ranges::binary_search(result_.copied, index); });
  }

  [[nodiscard]] bool is_to_folder() const { return target_->sort() == Store::Sort::folder; }

  // The source first, and last what says that the entry is complete. Of a graph's variants, the newest is last.
  [[nodiscard]] std::vector<const File*> files_to_carry(const Entry& entry) const {
    // Only a server knows under which key a tuning result of a server belongs.
    const bool is_servers_own = cache_.root.sort() == Store::Sort::server && entry.kind == Kind::autotune;
    std::vector<const File*> files;
    if ((entry.kind == Kind::other || is_self_contained(entry.kind)) && !is_to_folder()) return files;
    for (const File& file : entry.files) {
      const bool is_by_product = is_lock(file) || file.path.ends_with(".pyc") || file.path.contains("_CxxBuild/");
      const bool fits =
          is_servers_own ? target_->sort() == Store::Sort::server : target_->can_hold(path_there(entry, file));
      if (!is_by_product && fits) files.push_back(&file);
    }
    std::ranges::sort(files, {}, [&](const File* file) {
      return std::tuple(is_marker(*file), file != entry.source_file(), file->status.modified);
    });
    return files;
  }

  [[nodiscard]] std::string path_there(const Entry& entry, const File& file) const {
    return is_to_folder() ? file.path : file.path.substr(entry.area.size());
  }

  // Wrappers and Triton's modules are no loss, since a graph holds their text.
  void note_loss(const Entry& entry, std::span<const File* const> carried) {
    const auto note = [&](std::string_view loss) { ++losses_[std::string(loss)]; };
    const bool is_to_server = target_->sort() == Store::Sort::server;
    if (is_to_folder()) {
      if (entry.kind == Kind::header && !entry.used_by.empty() && final_place_ != cache_.root.path())
        note("keyed-by-path");
      if (is_loaded_binary(entry) && !entry.used_by.empty() && final_place_ != cache_.root.path())
        note("loaded-by-path");
      const bool names_own_folder =
          entry.kind == Kind::flashinfer || (entry.kind == Kind::extension && entry.file_ending("/main.o"));
      if (names_own_folder && final_place_ != cache_.root.path()) note("built-by-path");
      if (entry.kind == Kind::autotune && carried.empty()) note("unnamed-tuning");
      return;
    }

    if (is_native(entry.kind) && entry.output_file()) note("libraries");
    if (entry.kind == Kind::triton_build && cache_.users(entry, Kind::graph).empty()) note("triton-builds");
    if (entry.kind == Kind::aoti || entry.kind == Kind::serving) note("whole-builds");
    if (is_self_contained(entry.kind)) note("other-caches");
    if (entry.kind == Kind::other) note("unknown-files");
    if (carried.empty() && entry.file_ending(".best_config")) note("tuning");
    if (is_to_server && carried.size() > 1) note("variants");
  }

  const Snapshot& cache_;
  const CopyRequest& request_;
  std::unique_ptr<Destination> target_;
  fs::path final_place_;

  std::set<std::string> at_fault_;      // By id.
  std::set<EntryIndex> irreplaceable_;  // Left out, and PyTorch would not make them again.
  std::set<std::string> all_places_;    // Of the builds of any kernel.
  std::set<std::string> builds_;        // The folders that parcels go to.
  std::vector<Parcel> parcels_;
  std::vector<std::pair<EntryIndex, uint64_t>> packed_;  // The entry and the size of each parcel.
  std::map<std::string, size_t> losses_;                 // By the form of "not-carried".
  CopyResult result_;
};

}  // namespace

CopyResult copy_entries(const Snapshot& cache, const CopyRequest& request, const Monitor& monitor) {
  if (cache.root.sort() == Store::Sort::package)
    throw Error("a package has all that it needs: ship the .pt2 file as it is");
  const std::vector<EntryIndex> entries = entries_to_carry(cache, request);
  const bool is_cache = std::ranges::any_of(
      cache.entries, [](const Entry& entry) { return is_keyed(entry.kind) || entry.kind == Kind::journal; });
  const bool has_cause = !request.absent.empty() || !cache.findings.empty();
  if ((entries.empty() || !is_cache) && !has_cause)
    throw Error::format("there is nothing to copy in {}", cache.root.path().native());
  return Copier(cache, request).run(entries, monitor);
}

}  // namespace kcache
