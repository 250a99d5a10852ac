#include "upkeep/repair.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cache/triton_folder.hpp"
#include "formats/graph.hpp"
#include "formats/key.hpp"
#include "formats/triton_build.hpp"
#include "formats/wrapper.hpp"
#include "upkeep/verify.hpp"

namespace kcache {
namespace {

// A graph holds its wrapper's text, and a wrapper that of its Triton kernels. The key says whether a copy is sound.
std::optional<std::string> copy_of_module(const Snapshot& cache, const Entry& module) {
  Strings copies;
  for (const EntryIndex index : module.used_by) {
    const Entry& user = cache[index];
    for (const File& file : user.files) {
      if (user.kind == Kind::graph)
        copies.push_back(cache.read_graph(file).transform(&GraphFile::wrapper_source).value_or(""));
      if (user.kind != Kind::wrapper) continue;
      for (KernelDefinition& kernel : read_wrapper(cache.text_of(file)).value_or(Wrapper()).kernels)
        copies.push_back(std::move(kernel.source));
    }
    const auto sound =
        std::ranges::find_if(copies, [&](const std::string& text) { return key_matches_text(module.key, text); });
    if (sound != copies.end()) return *sound;
    copies.clear();
  }
  return std::nullopt;
}

// A graph's bundle has each build's binary.
std::optional<Restoration> copy_of_binary(const Snapshot& cache, const Entry& build) {
  for (const Entry* graph : cache.users(build, Kind::graph)) {
    const auto file = cache.read_graph(graph->files.front());
    if (!file || !verify_entry(cache, *graph).empty()) continue;
    for (auto& [name, content] : file->bundled_files(build.key)) {
      if (triton_file_role(name) == TritonFile::binary && !name.contains('/') && content.starts_with("\177ELF")) {
        return Restoration{fmt::format("{}/{}", parent_path(build.files.front().path), name), std::move(content)};
      }
    }
  }
  return std::nullopt;
}

Step repair_of(const Snapshot& cache, const Entry& entry, std::span<const Finding* const> damage) {
  Step step{.entry = cache.index_of(entry)};
  const auto is_damaged = [&](const File& file) { return std::ranges::contains(damage, file.path, &Finding::file); };
  const auto remove_where = [&](auto goes) {
    for (const File& file : entry.files) {
      if (!always_stays(entry, file) && goes(file)) step.removals.push_back(&file);
    }
    step.is_whole =
        std::cmp_equal(step.removals.size(), std::ssize(entry.files) - std::ranges::count_if(entry.files, is_lock));
  };
  const File* source = entry.source_file();

  if (is_self_contained(entry.kind)) {
    const auto is_lock_fault = [](const Finding* finding) { return finding->cause == "stale-lock"; };
    if (!std::ranges::all_of(damage, is_lock_fault)) remove_where([](const File&) { return true; });
    if (std::ranges::any_of(damage, is_lock_fault)) step.removals.push_back(entry.lock_file());
  } else if (entry.kind == Kind::triton_build) {
    const bool only_binary = damage.size() == 1 && (damage[0]->cause == "cache-entry-missing" ||
                                                    triton_file_role(damage[0]->file) == TritonFile::binary);
    if (auto binary = only_binary ? copy_of_binary(cache, entry) : std::nullopt)
      step.restorations.push_back(*std::move(binary));
    else
      remove_where([](const File&) { return true; });
  } else if (source && is_damaged(*source) && source->path.ends_with(".py")) {
    auto text = damage[0]->cause == "cache-corrupt" ? copy_of_module(cache, entry) : std::nullopt;
    if (text) step.restorations.push_back({source->path, *std::move(text)});
    remove_where([&](const File& file) { return is_damaged(file) && (&file != source || step.restorations.empty()); });
  } else if (entry.kind == Kind::aoti || entry.kind == Kind::serving || (source && is_damaged(*source))) {
    remove_where([](const File&) { return true; });
  } else {
    // PyTorch would link an old object into the new library, and trust an old note that the library loads.
    const bool has_bad_output = std::ranges::any_of(
        damage, [](const Finding* finding) { return finding->file.ends_with(".so") || finding->file.ends_with(".o"); });
    remove_where([&](const File& file) {
      return is_damaged(file) || (has_bad_output && (file.path.ends_with(".o") || file.path.ends_with(".load_ok")));
    });
  }
  return step;
}

}  // namespace

bool is_repairable(const Finding& finding) { return is_damage(finding) && !finding.file.starts_with('/'); }

Plan plan_repair(const Snapshot& cache, std::span<const Finding> findings) {
  std::map<std::pair<int, const Entry*>, std::vector<const Finding*>> top_down;
  for (const Finding& finding : findings | std::views::filter(is_damage)) {
    const Entry* entry = cache.find(finding.entry);
    if (!entry) continue;
    top_down[{level_of(entry->kind), entry}].push_back(&finding);
    // vLLM's index must not name a graph that is gone. Without it, vLLM compiles again, and hits in what is left.
    if (entry->unit && is_pickled(entry->kind)) top_down.try_emplace({level_of(Kind::serving), &cache[*entry->unit]});
  }
  std::set<std::string_view> unreadable;
  for (const Finding& finding : findings | std::views::filter(is_unreadable)) unreadable.insert(finding.file);

  Plan plan{.purpose = Plan::Purpose::repair};
  for (const auto& [place, damage] : top_down) {
    const Entry& entry = *place.second;
    Step step = repair_of(cache, entry, damage);
    const auto is_unknown = [&](const File* file) { return unreadable.contains(file->path); };
    if (lies_outside(entry) || std::ranges::any_of(step.removals, is_unknown))
      plan.skipped.push_back({step.entry, SkipReason::unknown});
    else
      plan.steps.push_back(std::move(step));
  }
  return plan;
}

}  // namespace kcache
