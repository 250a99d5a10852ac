#include "session/settings.hpp"

#include "sys/environment.hpp"
#include "sys/writable_folder.hpp"

namespace kcache::app {

Settings Settings::load() {
  Settings settings;
  settings.file_ =
      fs::path(environment_variable("XDG_CONFIG_HOME").value_or(home_folder() / ".config")) / "kcache/settings.json";
  const Json json = read_file(settings.file_).and_then(parse_json).value_or(Json());
  if (json.is_object())
    settings.stored_ = json;
  else if (is_file(settings.file_))
    settings.file_.clear();  // A slip of the user's hand must not cost the rest of the file.

  settings.is_light = text_member(json, "theme") == "light";
  settings.zoom = static_cast<float>(std::clamp(number_member(json, "zoom").value_or(1), 0.6, 3.0));
  settings.recent = texts_of(member(json, "recent"));
  for (const auto& [name, share] : member(json, "panes").items()) {
    if (share.is_number()) settings.shares_[name] = std::clamp(share.get<float>(), 0.15F, 0.85F);
  }
  return settings;
}

Result<> Settings::save() const {
  if (file_.empty()) return {};
  Json json = stored_;
  json.emplace("format", 1);
  json.update({{"theme", is_light ? "light" : "dark"}, {"zoom", zoom}, {"recent", recent}, {"panes", shares_}});
  return make_folder(file_.parent_path())
      .and_then([](const FolderStore& folder) { return WritableFolder::open(folder, ""); })
      .and_then(
          [&](const WritableFolder& directory) { return directory.write(file_.filename(), dump_json(json) + "\n"); });
}

void Settings::remember(const fs::path& opened) {
  constexpr size_t max_recent = 8;
  std::erase(recent, opened.native());
  recent.insert(recent.begin(), opened);
  recent.resize(std::min(recent.size(), max_recent));
}

}  // namespace kcache::app
