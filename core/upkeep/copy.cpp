#include "upkeep/copy.hpp"

#include "cache/areas.hpp"
#include "formats/key.hpp"
#include "formats/serving.hpp"
#include "formats/triton_build.hpp"
#include "stores/stores.hpp"
#include "sys/json.hpp"
#include "upkeep/verify.hpp"

namespace kcache {
namespace {

// PyTorch looks for these before any graph, so nothing links to them.
bool is_needed_at_start(const Entry& entry) {
  return entry.kind == Kind::probe || (entry.kind == Kind::triton_build && entry.variant == host_module_variant);
}

// A precompiled header is looked for in one folder only, whatever the cache is.
bool is_worth_carrying(const Entry& entry) { return entry.kind < Kind::scratch && !is_precompiled_header(entry); }

std::vector<EntryIndex> entries_to_carry(const Snapshot& cache, const std::optional<std::vector<EntryIndex>>& chosen) {
  const std::vector<EntryIndex> reached = chosen ? cache.reached_from(*chosen) : std::vector<EntryIndex>();
  std::set<std::string_view> scopes;
  for (const EntryIndex index : reached) scopes.insert(link_scope(cache[index].area));
  std::vector<EntryIndex> entries;
  for (const Entry& entry : cache.entries) {
    const bool is_wanted = !chosen || std::ranges::binary_search(reached, cache.index_of(entry)) ||
                           (is_needed_at_start(entry) && scopes.contains(link_scope(entry.area)));
    if (is_wanted && is_worth_carrying(entry)) entries.push_back(cache.index_of(entry));
  }
  return entries;
}

// Triton takes a build for absent unless every path in its group is there.
std::string moved_group(const std::string& text, const fs::path& folder) {
  Json group = parse_json(text).value_or(Json());
  if (!member(group, "child_paths").is_object()) return text;
  for (const auto& [name, path] : group["child_paths"].items()) path = folder / file_name(name);
  return dump_json(group);
}

class Copier {
 public:
  Copier(const Snapshot& cache, const CopyRequest& request)
      : cache_(cache),
        target_(open_destination(request.target)),
        final_place_(
            fs::absolute(request.final_place.empty() ? request.target : request.final_place).lexically_normal()) {}

  CopyResult run(std::vector<EntryIndex> entries, const Monitor& monitor) && {
    std::set<std::string> damaged;
    for (const Finding& finding : verify(cache_, entries, {.stop = monitor.stop})) {
      if (damaged.insert(finding.entry).second) result_.findings.push_back(finding);
    }
    std::ranges::stable_sort(entries, std::greater(), [&](EntryIndex index) { return cache_[index].kind; });

    std::vector<Parcel> parcels;
    std::vector<std::pair<EntryIndex, uint64_t>> packed;
    for (const EntryIndex index : entries) {
      const Entry& entry = cache_[index];
      const bool is_sound = entry.state <= State::unbuilt && !damaged.contains(entry.id);
      const std::vector<const File*> files = is_sound ? files_to_carry(entry) : std::vector<const File*>();
      if (is_sound) note_loss(entry, files);
      // vLLM does not start when its index names a graph that is not there. The unit comes after its members.
      if (!is_sound && entry.unit && entry.kind <= Kind::graph) damaged.insert(cache_[*entry.unit].id);
      if (files.empty()) {
        result_.left_out.push_back(index);
        continue;
      }
      Parcel& parcel = parcels.emplace_back(Parcel{.is_one_directory = entry.kind == Kind::triton_build});
      packed.emplace_back(index, 0);
      for (const File* file : files) {
        parcel.items.push_back({final_path(entry, *file), [this, &entry, file] { return content(entry, *file); }});
        packed.back().second += file->status.bytes;
      }
    }

    for (const Entry& entry : cache_.entries) {
      if (entry.kind == Kind::other && !cache_.root.is_folder()) ++losses_["dynamo-files"];
    }

    const std::vector<bool> is_new = target_->receive(parcels, monitor);
    for (size_t i = 0; i < packed.size(); ++i) {
      (is_new[i] ? result_.copied : result_.present).push_back(packed[i].first);
      result_.bytes += is_new[i] ? packed[i].second : 0;
    }
    for (auto* list : {&result_.copied, &result_.present, &result_.left_out}) std::ranges::sort(*list);
    const std::string_view target = target_->sort() == Store::Sort::server ? "server" : "mega-cache";
    for (const auto& [form, count] : losses_)
      result_.findings.push_back({.cause = "not-carried",
                                  .form = form,
                                  .arguments = {{"entries", count}, {"target", target}},
                                  .severity = Severity::warning});

    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_to_folder() const { return target_->sort() == Store::Sort::folder; }

  // The source first, and last what says that the entry is complete. Of a graph's variants, the newest is last.
  [[nodiscard]] std::vector<const File*> files_to_carry(const Entry& entry) const {
    // Only a server knows under which key a tuning result of a server belongs.
    const bool is_servers_own = cache_.root.sort() == Store::Sort::server && entry.kind == Kind::autotune;
    std::vector<const File*> files;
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

  // In a folder a pickle is named for its content, which a server's listing does not tell.
  [[nodiscard]] std::string final_path(const Entry& entry, const File& file) const {
    if (!is_to_folder() || cache_.root.sort() != Store::Sort::server) return path_there(entry, file);
    return fmt::format("{}/{}", parent_path(file.path), pickle_name(must(cache_.root.open_file(file.path))));
  }

  // Other absolute paths stay: those in a wrapper or a pickle are part of its key, and PyTorch does not follow them.
  [[nodiscard]] Result<InputFile> content(const Entry& entry, const File& file) const {
    const auto rewritten = [&](auto rewrite) {
      return cache_.root.read(file.path).transform(rewrite).transform(InputFile::holding);
    };
    if (entry.kind == Kind::triton_build && triton_file_role(file.name()) == TritonFile::group)
      return rewritten(
          [&](const std::string& text) { return moved_group(text, final_place_ / parent_path(file.path)); });
    if (entry.kind == Kind::serving && file.name() == serving_factors_file)
      return rewritten([](const std::string& text) { return factors_without_secrets(text).value_or("{}"); });
    if (entry.kind == Kind::serving && is_serving_index(file.name()) && file.path.ends_with(".py"))
      return rewritten([&](const std::string& text) {
        return moved_index(text, (final_place_ / entry.area / "").parent_path().native());
      });
    return cache_.root.open_file(file.path);
  }

  // Wrappers and Triton's modules are no loss, since a graph holds their text.
  void note_loss(const Entry& entry, std::span<const File* const> carried) {
    const auto note = [&](std::string_view loss) { ++losses_[std::string(loss)]; };
    const bool is_to_server = target_->sort() == Store::Sort::server;
    if (is_to_folder()) {
      if (entry.kind == Kind::header && !entry.used_by.empty() && final_place_ != cache_.root.path())
        note("keyed-by-path");
      if (entry.kind == Kind::autotune && carried.empty()) note("unnamed-tuning");
      return;
    }

    if (is_native(entry.kind) && entry.output_file()) note("libraries");
    if (entry.kind == Kind::triton_build && cache_.users(entry, Kind::graph).empty()) note("triton-builds");
    if (entry.kind == Kind::aoti || entry.kind == Kind::serving) note("whole-builds");
    if (carried.empty() && entry.file_ending(".best_config")) note("tuning");
    if (is_to_server && carried.size() > 1) note("variants");
  }

  const Snapshot& cache_;
  std::unique_ptr<Destination> target_;
  fs::path final_place_;
  std::map<std::string, size_t> losses_;
  CopyResult result_;
};

}  // namespace

CopyResult copy_entries(const Snapshot& cache, const CopyRequest& request, const Monitor& monitor) {
  if (cache.root.sort() == Store::Sort::package)
    throw Error("a package has all that it needs: ship the .pt2 file as it is");
  const std::vector<EntryIndex> entries = entries_to_carry(cache, request.chosen);
  if (entries.empty()) throw Error::format("there is nothing to copy in {}", cache.root.path().native());
  return Copier(cache, request).run(entries, monitor);
}

}  // namespace kcache
