#include "cache/inspect.hpp"

#include <algorithm>

#include "cache/entry_reader.hpp"

namespace kcache {

void inspect(const Store& root, Draft& draft) {
  EntryReader reader(root, draft);
  traits_of(draft.entry.kind).reader->read(reader);
  draft.entry.is_read = true;
}

Finding damage_finding(const File& file, std::string_view reason) {
  const std::string_view name = file.name();
  const std::string_view ending = name.substr(std::min(name.find('.'), name.size()));
  return {.cause = "cache-corrupt",
          .form = "file",
          .arguments = {{"ending", ending}, {"reason", reason}},
          .file = file.path};
}

Finding unreadable_finding(const File& file, const Error& error) {
  return {.cause = "cache-not-readable", .arguments = {{"error", error.what()}}, .file = file.path};
}

}  // namespace kcache
