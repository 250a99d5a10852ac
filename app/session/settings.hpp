// $XDG_CONFIG_HOME/kcache/settings.json, as docs/reference.md describes it.
#pragma once

#include "sys/file.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"

namespace kcache::app {

class Settings {
 public:
  // Defaults, for what the file lacks or has wrong. Settings that were not loaded are not saved.
  static Settings load();
  [[nodiscard]] Result<> save() const;

  // Of the first pane of a split.
  float& share(const std::string& split, float usual) { return shares_.try_emplace(split, usual).first->second; }
  void remember(const fs::path& opened);

  bool is_light = false;
  float zoom = 1;
  Strings recent;  // Caches and traces, the latest first.

 private:
  fs::path file_;
  Json stored_ = Json::object();  // So that the members of a later release survive.
  std::map<std::string, float> shares_;
};

}  // namespace kcache::app
