#pragma once
#include "cache/snapshot.hpp"
#include "cache/triton_folder.hpp"
#include "sys/monitor.hpp"

namespace kcache {

// Each value of a server has to be fetched whole. A scan reads the most recently used, up to these, and lists the
// others by key and size.
inline constexpr uint64_t server_reading_bytes = 256 << 20;
inline constexpr size_t server_reading_keys = 2000;

struct ScanRequest {
  fs::path root;         // Whatever `open_store` takes.
  fs::path source_root;  // Where the user's model is now, if not where it was compiled.

  // Of a server, the entries with an id that starts so are read in any case: all of them, if it is empty.
  std::optional<std::string> must_read;
  // Gets what has been read so far, from any thread: after a moment, and then now and again while the scan goes on.
  std::function<void(SnapshotPtr)> preview;
  // Its builds count as those of an Inductor cache in a folder. Empty for none.
  fs::path triton_folder = triton_cache_folder();
  Rewrites rewrites;  // Of the model's source.
  // Of all but the latest recordings, only the command is read. Entries then lack the uses and failures that those
  // tell of, so nothing may be removed by such a scan.
  bool skims_old_recordings = false;
};

// Lists, reads and links a cache on all cores, and changes nothing in it. Throws when the store cannot be opened.
[[nodiscard]] SnapshotPtr scan(const ScanRequest& request, const Monitor& monitor = {});

}  // namespace kcache
