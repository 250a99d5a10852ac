// What the readers of cache/kinds/ are written with. A file that is bad becomes a finding of its entry.
#pragma once

#include "cache/draft.hpp"

namespace kcache {

class EntryReader {
 public:
  EntryReader(const Store& store, Draft& draft) : store(store), draft(draft), entry(draft.entry) {}

  void damage(const File& file, std::string_view reason);
  void check_library(const File& file);
  void check_binaries();                                        // Each library and GPU binary.
  void require(std::initializer_list<std::string_view> names);  // That it has a file with one of them.
  void add_time(std::optional<Seconds> time);

  // These give nothing for a file that is bad or gone.
  template <class T>
  std::optional<T> checked(const File& file, Result<T> result) {
    if (result) return *std::move(result);
    note_failure(file, result.error());
    return std::nullopt;
  }

  template <class Format>
  std::optional<Format> open_as(const File& file) {
    return checked(file, store.open_file(file.path).and_then(Format::read));
  }

  template <class Format>
  std::optional<Format> parse_as(const File& file) {
    return checked(file, store.read(file.path).and_then(Format::read));
  }

  std::optional<std::string> source_text(const File& file);  // An empty one is damage.

  const Store& store;
  Draft& draft;
  Entry& entry;

 private:
  void note_failure(const File& file, const Error& error);
};

}  // namespace kcache
