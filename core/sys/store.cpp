#include "sys/store.hpp"

#include "sys/folder_store.hpp"
#include "sys/parallel.hpp"

namespace kcache {

std::string_view Store::sort_name() const {
  return std::array{"folder", "mega-cache", "stand-alone artifact", "package", "server", "packed folder"}.at(
      std::to_underlying(sort_));
}

const FolderStore& Store::folder() const {
  if (!is_folder())
    throw Error::format("{} is a {}, and this needs a folder; `kcache copy FOLDER` makes one", path_.native(),
                        sort_name());
  return static_cast<const FolderStore&>(*this);
}

unsigned Store::reader_threads() const { return usable_cores(); }

Result<std::string> Store::read(const std::string& path) const {
  return open_file(path).and_then(&InputFile::read_all);
}

Error Store::refusal_to_change() const {
  return Error::format("{} is a {}, which is only read", path_.native(), sort_name());
}

void Store::remove(std::span<const File* const> /*files*/) const { throw refusal_to_change(); }

void Store::visit_directories(std::vector<File> files, const std::function<void(Listing)>& visit) {
  std::ranges::sort(files, {}, [](const File& file) { return std::pair(parent_path(file.path), file.name()); });
  const auto are_together = [](const File& a, const File& b) { return parent_path(a.path) == parent_path(b.path); };
  for (const auto directory : files | std::views::chunk_by(are_together))
    visit({std::string(parent_path(directory.front().path)), {directory.begin(), directory.end()}});
}

bool stays_inside(std::string_view path) {
  const auto is_odd = [](auto part) { return is_one_of(std::string_view(part), {"", ".", ".."}); };
  return !path.empty() && !path.contains('\0') && std::ranges::none_of(std::views::split(path, '/'), is_odd);
}

}  // namespace kcache
