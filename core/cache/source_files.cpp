#include "cache/source_files.hpp"

#include "sys/text.hpp"

namespace kcache {
namespace {

fs::path locate(const fs::path& root, std::string_view recorded) {
  for (std::string_view tail = recorded; !root.empty() && !tail.empty(); tail = text_after(tail, "/")) {
    if (!tail.starts_with('/') && is_file(root / tail)) return fs::absolute(root / tail).lexically_normal();
  }
  return recorded;
}

}  // namespace

std::shared_ptr<const SourceFile> SourceFiles::find(const std::string& recorded_path) const {
  if (!recorded_path.ends_with(".py")) return nullptr;  // A cache can name any path, and only Python is a model.
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = known_.try_emplace(recorded_path);
  if (!is_new) return known->second;

  const fs::path path = locate(root_, recorded_path);
  std::error_code ignored;
  const auto rewrite = rewrites_.find(fs::canonical(path, ignored));
  if (auto text = rewrite == rewrites_.end() ? read_file(path) : rewrite->second.text) {
    auto file = std::make_shared<SourceFile>(path, *std::move(text));
    if (file->text.starts_with("\uFEFF")) file->text.erase(0, 3);
    file->lines = split_lines(file->text);
    known->second = std::move(file);
  }
  return known->second;
}

}  // namespace kcache
