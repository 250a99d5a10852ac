#include "cache/tuning_results.hpp"

#include <unordered_map>

#include "sys/hash.hpp"

namespace kcache {
namespace {

bool is_tuning_result(const Draft& draft) {
  return draft.entry.kind == Kind::autotune && draft.entry.file_ending(".best_config");
}

std::string_view folder_of(const Draft& draft) { return parent_path(draft.entry.files.front().path); }

void merge_tuning_result(Draft& kernel, Draft& result) {
  kernel.entry.files.append_range(std::exchange(result.entry.files, {}));
  kernel.entry.findings.append_range(result.entry.findings);
  if (result.entry.state == State::broken) kernel.entry.state = State::broken;
  kernel.entry.is_unreadable |= result.entry.is_unreadable;
  kernel.used_keys.append_range(result.used_keys);
  kernel.is_tunable = false;
}

}  // namespace

void attach_tuning_results(Drafts& drafts) {
  std::vector<Draft*> results;
  std::unordered_map<std::string_view, std::string_view> kernel_of_build;  // Of the builds that results name.
  for (Draft& draft : drafts) {
    if (!is_tuning_result(draft)) continue;
    results.push_back(&draft);
    if (!draft.used_keys.empty()) kernel_of_build.try_emplace(draft.used_keys.front());
  }
  if (results.empty()) return;

  std::unordered_map<std::string_view, std::vector<Draft*>> kernels_in_folder;
  for (Draft& draft : drafts) {
    const auto build = draft.built_from.empty() ? kernel_of_build.end() : kernel_of_build.find(draft.entry.key);
    if (build != kernel_of_build.end()) build->second = draft.built_from;
    const File* module = draft.entry.kind == Kind::triton ? draft.entry.file_ending(".py") : nullptr;
    if (module) kernels_in_folder[parent_path(module->path)].push_back(&draft);
  }

  // The file's name hashes a digest of PyTorch's source that no cache holds, so the surest clue comes first.
  const auto attach_where = [&](auto is_owner) {
    std::erase_if(results, [&](Draft* result) {
      auto owners = kernels_in_folder[folder_of(*result)] |
                    std::views::filter([&](Draft* kernel) { return is_owner(*kernel, *result); });
      if (std::ranges::distance(owners) != 1) return false;
      merge_tuning_result(*owners.front(), *result);
      return true;
    });
  };
  attach_where([&](const Draft& kernel, const Draft& result) {
    return !result.used_keys.empty() && kernel_of_build[result.used_keys.front()] == kernel.entry.key;
  });
  attach_where([](const Draft& kernel, const Draft& result) {  // PyTorch 2.6 hashes the module's name alone.
    return kernel.is_tunable && result.entry.key == sha256_hex(kernel.entry.key + ".py:");
  });
  attach_where([](const Draft& kernel, const Draft&) { return kernel.is_tunable; });

  for (Draft* orphan : results) orphan->used_keys.clear();
  drop_emptied(drafts);
}

}  // namespace kcache
