// A graph's or an autograd record's file is named for its content. Hashing these is half the work of a verify.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "sys/store.hpp"

namespace kcache {

[[nodiscard]] Result<bool> is_named_for_content(const Store& store, const File& pickle);

// By path, with the status that each had then.
using SoundPickles = std::map<std::string, FileStatus>;

// Hashes a folder's graphs in the background. That needs no scan, so it can have the cores that one leaves idle.
class HeadStart {
 public:
  explicit HeadStart(const fs::path& root);

  // Stops, and gives those found sound so far.
  [[nodiscard]] SoundPickles finish();

 private:
  void hash_graphs(const fs::path& root, const std::stop_token& stop);

  std::mutex mutex_;
  SoundPickles sound_;
  std::jthread thread_;
};

}  // namespace kcache
