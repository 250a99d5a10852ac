#include "cure/best_configs.hpp"

#include "cure/tables.hpp"

namespace kcache {
namespace {

// Empty when it has none that can be read.
std::string best_config_text(const Snapshot& cache, const Entry& entry) {
  const File* file = entry.file_ending(".best_config");
  Json config = file ? parse_json(cache.text_of(*file)).value_or(Json()) : Json();
  if (entry.kind == Kind::helion) config = parse_json(text_member(config, "config")).value_or(Json());
  if (!config.is_object()) return "";
  Strings settings;
  for (const auto& [name, value] : config.items()) {
    const bool is_about_search =
        is_one_of(name, {"configs_hash", "found_by_coordesc", "time_taken_ms", "triton_cache_hash"});
    if (!is_about_search) settings.push_back(fmt::format("{}={}", name, parameter_text(value)));
  }
  return join(settings, " ");
}

}  // namespace

std::vector<ConfigChange> compare_best_configs(const Snapshot& here, const Snapshot& there) {
  std::vector<ConfigChange> changes;
  for (const Entry& kernel : here.entries) {
    const Entry* twin = kernel.file_ending(".best_config") ? entry_with_key(there, kernel.key) : nullptr;
    if (!twin) continue;
    ConfigChange change{&kernel, best_config_text(here, kernel), best_config_text(there, *twin)};
    if (!change.here.empty() && !change.there.empty()) changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace kcache
