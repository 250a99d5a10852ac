#include "session/place_picker.hpp"

#include "cache/locate.hpp"
#include "session/session.hpp"
#include "stores/redis.hpp"
#include "stores/stores.hpp"
#include "sys/environment.hpp"

namespace kcache::app {
namespace {

using Places = std::vector<PaletteItem>;

constexpr size_t max_names_read = 4096;
constexpr size_t max_completions = 80;

PaletteItem place_item(const fs::path& path, std::string_view remark = "") {
  return {Span(without_password(path)).text, {remark, Tone::dim}, [path](Session& session) { session.open(path); }};
}

PaletteItem item_on_disk(const fs::path& path, std::string_view remark = "") {
  PaletteItem item = place_item(path, remark);
  item.is_folder = is_folder(path);
  return item;
}

Places usual_places(const Strings& recent) {
  Places places;
  const auto add = [&](PaletteItem item) {
    if (!std::ranges::contains(places, item.label, &PaletteItem::label)) places.push_back(std::move(item));
  };
  for (const std::string& path : recent) add(item_on_disk(path, "recent"));
  for (const CachePlace& place : usual_cache_places())
    add(item_on_disk(place.path, place.description + (place.exists ? "" : ": not there")));
  if (const auto server = RedisAddress::of_environment()) add(place_item(*server, "PyTorch's remote cache"));
  add({"Open the demo",
       {"a small real cache from a GPU, with a recorded job that fails", Tone::dim},
       &Session::open_demo});
  return places;
}

bool is_named_like_store_or_log(std::string_view name) {
  return name.contains(".log") || name.ends_with(".bin") || name.ends_with(".pt2") || name.starts_with("artifact");
}

Places completions_of(const fs::path& path) {
  if (is_server_address(path)) return {place_item(path)};
  Places places;
  if (is_folder(path) || is_file(path)) places.push_back(item_on_disk(path));
  Strings names = names_in(path.has_parent_path() ? path.parent_path() : ".", max_names_read);
  std::ranges::sort(names);
  const std::string start = path.filename();
  for (const std::string& name : names) {
    if (name == start || !name.starts_with(start)) continue;
    PaletteItem item = item_on_disk(path.parent_path() / name);
    if (item.is_folder || is_named_like_store_or_log(name)) places.push_back(std::move(item));
    if (places.size() == max_completions) break;
  }
  return places;
}

}  // namespace

void PlacePicker::list(const std::string& typed) {
  const fs::path path = expand_home(typed);
  const Strings& recent = session_.settings.recent;
  items_.clear();
  if (typed.empty()) {
    for (const std::string& place : recent) items_.push_back(place_item(place, "recent"));
  } else {
    items_.push_back(place_item(path));
  }

  session_.tasks.start("places", "", [this, path, recent](const Monitor&) -> Tasks::Finish {
    const Places places = path.empty() ? usual_places(recent) : completions_of(path);
    return [this, places] { items_ = places; };
  });
}

}  // namespace kcache::app
