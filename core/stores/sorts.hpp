// The sorts of store and destination. Each has a file of its own.
#pragma once
#include "stores/stores.hpp"

namespace kcache {

[[nodiscard]] std::shared_ptr<const Store> open_mega_cache(const fs::path& path);  // Or a stand-alone artifact.
[[nodiscard]] std::shared_ptr<const Store> open_package(const fs::path& path);
[[nodiscard]] std::shared_ptr<const Store> open_packed_folder(const fs::path& path);
[[nodiscard]] std::shared_ptr<const Store> open_server(const std::string& url);

[[nodiscard]] std::unique_ptr<Destination> folder_destination(const fs::path& path);
[[nodiscard]] std::unique_ptr<Destination> mega_cache_destination(const fs::path& path);
[[nodiscard]] std::unique_ptr<Destination> packed_destination(const fs::path& path);
[[nodiscard]] std::unique_ptr<Destination> server_destination(const std::string& url);

[[nodiscard]] inline Error not_a_store(const fs::path& path) {
  return Error::format("{} is not a folder, a mega-cache, a stand-alone artifact, a .pt2 package, a zip or a tar",
                       path.native());
}

// Puts an archive's name before what is wrong with its content. An error of the system has it already.
[[nodiscard]] inline Error unusable(const fs::path& archive, const Error& error) {
  return error.code() != 0 ? error : Error::format("{} cannot be used: {}", archive.native(), error.what());
}

}  // namespace kcache
