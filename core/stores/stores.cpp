#include "stores/stores.hpp"

#include "formats/mega_cache.hpp"
#include "stores/redis.hpp"
#include "stores/sorts.hpp"
#include "sys/folder_store.hpp"

namespace kcache {
namespace {

Result<std::string> first_bytes(const fs::path& path) {
  return InputFile::open(path).transform([](const InputFile& file) { return file.read(0, 16); });
}

bool starts_like_zip(std::string_view head) { return head.starts_with("PK\3\4"); }

}  // namespace

bool is_server_address(const fs::path& location) {
  const std::string_view text = location.native();
  const std::string_view scheme = leading_identifier(text);
  const std::string_view rest = text.substr(scheme.size());
  const bool is_mistyped = scheme.starts_with("redis") && (rest.starts_with(':') || rest.starts_with("//"));
  return rest.starts_with("://") || (is_mistyped && rest.contains('@'));
}

bool is_archive(const fs::path& location) {
  const std::string head = first_bytes(location).value_or("");
  return starts_like_zip(head) || MegaCache::starts_like_one(head);
}

fs::path absolute_location(const fs::path& location) {
  return is_server_address(location) ? location : fs::absolute(location);
}

std::string without_password(const fs::path& location) {
  return is_server_address(location) ? RedisAddress::shown(location.native()) : location.native();
}

std::shared_ptr<const Store> open_store(const fs::path& location) {
  if (is_server_address(location)) return open_server(location.native());
  if (!is_file(location)) return std::make_shared<FolderStore>(must(FolderStore::open(location)));

  const std::string head = must(first_bytes(location));
  const fs::path path = fs::absolute(location).lexically_normal();
  if (starts_like_zip(head)) return open_package(path);
  if (MegaCache::starts_like_one(head)) return open_mega_cache(path);
  throw Error::format("{} is not a folder, a mega-cache, a stand-alone artifact or a .pt2 package", path.native());
}

std::unique_ptr<Destination> open_destination(const fs::path& location) {
  if (is_server_address(location)) return server_destination(location.native());

  if (location.extension() == ".pt2") throw Error("only PyTorch builds a package: see `kcache replay --package`");
  const fs::path path = fs::absolute(location).lexically_normal();
  return path.extension() == ".bin" && !is_folder(path) ? mega_cache_destination(path) : folder_destination(path);
}

}  // namespace kcache
