// Opening a store by what the user calls it, to read from or to copy into.
#pragma once
#include <memory>

#include "sys/store.hpp"

namespace kcache {

// Any URL, so that none is taken for a path and shown whole. Only "redis://host:6379/0", and "rediss://" for TLS, open.
[[nodiscard]] bool is_server_address(const fs::path& location);
// By its first bytes; a tar by its name.
[[nodiscard]] bool is_archive(const fs::path& location);

// Throws for "host:/path".
[[nodiscard]] fs::path absolute_location(const fs::path& location);
[[nodiscard]] std::string without_password(const fs::path& location);

// Throws when it is not there, cannot be reached, or is an archive that is not whole.
[[nodiscard]] std::shared_ptr<const Store> open_store(const fs::path& location);

// The files of one entry, in an order in which PyTorch may meet any first few of them.
struct Parcel {
  struct Item {
    std::string path;  // As in a folder.
    std::function<Result<InputFile>()> open;
    // Of a file that is there under the same name with other content. If not, it is replaced.
    std::function<bool(InputFile)> may_stay;
    bool is_named_for_content = false;  // Then other content under its name is damaged, whatever it looks like.
    std::string superseded;  // The path of the same file with its secrets, which an earlier copy may have left.
    mode_t mode = 0666;
    std::optional<Moment> modified;  // If the copy is to keep that time.
  };

  std::vector<Item> items;
  bool is_one_directory = false;  // It must appear all at once.
};

class Destination {
 public:
  Destination() = default;
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  virtual ~Destination() = default;

  [[nodiscard]] virtual Store::Sort sort() const = 0;
  [[nodiscard]] virtual bool can_hold(std::string_view path) const = 0;

  // Leaves alone what is there already and sound, and says of each parcel whether anything in it was new. Nothing
  // appears half written, so after an error or a kill the same call carries on.
  virtual std::vector<bool> receive(std::span<const Parcel> parcels, const Monitor& monitor) = 0;
};

// Whether a copy to it is a zip or a tar, which holds what a folder would.
[[nodiscard]] bool is_packed_target(const fs::path& location);

// A server, a mega-cache (a name that ends in .bin), a zip or a tar, or else a folder.
[[nodiscard]] std::unique_ptr<Destination> open_destination(const fs::path& location);

}  // namespace kcache
