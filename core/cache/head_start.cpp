#include "cache/head_start.hpp"

#include "formats/key.hpp"

namespace kcache {

std::set<std::string> sound_pickles(const Store& store, const Strings& paths, const std::stop_token& stop) {
  std::set<std::string> sound;
  for (const std::string& path : paths) {
    if (stop.stop_requested()) break;
    if (store.open_file(path).transform(pickle_name) == file_name(path)) sound.insert(path);
  }
  return sound;
}

HeadStart::HeadStart(const Store& store, const Drafts& drafts) {
  Strings paths;
  for (const Draft& draft : drafts) {
    if (draft.entry.kind == Kind::graph || draft.entry.kind == Kind::autograd)
      paths.append_range(draft.entry.files | std::views::transform(&File::path));
  }
  worker_ = std::jthread([this, &store, paths = std::move(paths)](const std::stop_token& stop) {
    sound_ = sound_pickles(store, paths, stop);
  });
}

std::set<std::string> HeadStart::finish() && {
  worker_.request_stop();
  worker_.join();
  return std::move(sound_);
}

}  // namespace kcache
