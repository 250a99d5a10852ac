#pragma once

#include "runs/run.hpp"

namespace kcache {

struct RecordRequest {
  Strings command;
  fs::path root;
  bool sets_cache_folder = false;  // Otherwise the program's own choice is left alone.
};

struct Recorded {
  int exit_status = 0;
  Run run;
};

// Runs a program in the foreground, and keeps in the cache what it compiled: kcache/<run>.jsonl, and its traces in
// kcache/<run>/. Throws, and starts nothing, when the journal cannot be written.
[[nodiscard]] Recorded record(const RecordRequest& request, KeyPartPool* pool = nullptr);

// A journal travels with its cache, so the values of flags such as --hf-token, and passwords in URLs, are left out.
[[nodiscard]] Strings without_secrets(Strings command);

}  // namespace kcache
