#include "cache/areas.hpp"

#include "formats/key.hpp"
#include "formats/serving.hpp"

namespace kcache {
namespace {

// Made by tempfile.mkdtemp, when PyTorch compiles with its caches switched off.
bool is_temporary_cache(std::string_view name) {
  return name.size() == 11 && name.starts_with("tmp") && std::ranges::all_of(name, is_identifier_char);
}

bool is_rank_cache(std::string_view name) { return name == "inductor_cache" || name == "triton_cache"; }

std::string joined_parts(std::span<const std::string_view> parts) {
  std::string path;
  for (const std::string_view part : parts) path.append(part) += '/';
  return path;
}

}  // namespace

Whereabouts Whereabouts::of(std::span<const std::string_view> parts, std::string_view root_name) {
  Whereabouts place;
  const auto rank = std::ranges::find_if(parts, is_rank_folder);
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    const size_t depth = part - parts.begin();
    const bool is_unpacked_artifact = part > rank && is_serving_artifact(*part);
    const bool is_sglangs_or_helions = depth == 0 && is_one_of(*part, {"inductor", "helion"});
    if (is_rank_cache(*part) || is_unpacked_artifact || is_sglangs_or_helions ||
        (depth == place.cache_depth && is_temporary_cache(*part)))
      place.cache_depth = depth + 1;
  }
  if (rank != parts.end() && place.cache_depth == 0) {
    place.serving_area = joined_parts({parts.begin(), rank});
    place.serving_key = rank == parts.begin() ? root_name : *std::prev(rank);
  }
  return place;
}

std::string_view link_scope(std::string_view area) {
  const std::string_view name = file_name(parent_path(area));
  return is_rank_cache(name) || area == "inductor/" ? area.substr(0, area.size() - name.size() - 1) : area;
}

void gather_units(Drafts& drafts) {
  std::unordered_map<std::string_view, EntryIndex> units;
  std::map<Entry*, uint64_t> held_bytes;
  for (const auto [index, draft] : std::views::enumerate(drafts)) {
    if (draft.entry.kind == Kind::serving) units[parent_path(draft.entry.area)] = index;
  }
  if (units.empty()) return;

  for (const auto [index, draft] : std::views::enumerate(drafts)) {
    Entry& member = draft.entry;
    if (member.kind == Kind::serving || !is_keyed(member.kind)) continue;
    for (std::string_view folder = parent_path(member.area); !folder.empty() && !member.unit;) {
      folder = parent_path(folder);
      if (const auto unit = units.find(folder); unit != units.end()) member.unit = unit->second;
    }
    if (!member.unit) continue;
    Entry& serving = drafts[*member.unit].entry;
    serving.uses.push_back(index);
    for (const File& file : member.files) held_bytes[&serving] += file.status.bytes;
    if (member.kind == Kind::graph && member.compile_time)
      serving.compile_time = serving.compile_time.value_or(Seconds(0)) + *member.compile_time;
  }
  for (const auto& [serving, bytes] : held_bytes)
    serving->variant += fmt::format(", {} of caches", format_bytes(bytes));
}

bool lies_in_own_root(const Entry& entry, std::string_view root_name) {
  if (is_self_contained(entry.kind)) return true;  // Those are recognised only near the root.
  const auto parts = split(entry.area, '/');
  const auto is_serving_part = [](std::string_view part) {
    return is_one_of(part, {"torch_compile_cache", "torch_aot_compile"}) || is_hex(part, 10) || is_hex(part, 64);
  };
  const auto inner = std::ranges::find_if_not(parts, is_serving_part);
  if (inner == parts.end()) return true;
  if (is_rank_folder(*inner)) return true;
  // A rank's folder alone is no such root: the index of its hash directory would outlive the graphs that it names.
  if (is_rank_cache(*inner)) return inner != parts.begin();
  return entry.area == "inductor/" && root_name.contains("sglang");
}

}  // namespace kcache
