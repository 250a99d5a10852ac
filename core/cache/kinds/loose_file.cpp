// Scratch, and files that kcache does not know. Their content is never read.

#include "cache/entry_reader.hpp"

namespace kcache {
namespace {

void name_by_file(EntryReader& reader) { reader.entry.name = reader.entry.files.front().name(); }

}  // namespace

const KindReader loose_file_reader{.read = name_by_file};

}  // namespace kcache
