#include "stores/stores.hpp"

#include <re2/re2.h>

#include "formats/mega_cache.hpp"
#include "stores/redis.hpp"
#include "stores/sorts.hpp"
#include "sys/folder_store.hpp"
#include "sys/packed_file.hpp"

namespace kcache {
namespace {

Result<std::string> first_bytes(const fs::path& path) {
  return InputFile::open(path).transform([](const InputFile& file) { return file.read(0, 16); });
}

bool starts_like_zip(std::string_view head) { return head.starts_with("PK\3\4"); }

// Under another name, a zip is taken for a package, so that what is wrong with it is said in those terms.
bool is_package_zip(const fs::path& path) {
  if (path.extension() != ".zip") return true;
  bool has_marker = false;
  std::ignore = read_members(
      path, [&](const PackedMember& member) { has_marker |= file_name(member.header().path) == "archive_format"; });
  return has_marker;
}

// As scp and rsync name them. A folder here that has such a name is left in peace.
void refuse_other_machine(const fs::path& location) {
  static const RE2 remote(R"(^(?:[\w.-]+@([\w.-]+):|([\w.-]{2,}):(?:[/~]|$)))");
  std::string after_user;
  std::string alone;
  if (!RE2::PartialMatch(location.native(), remote, &after_user, &alone) || is_folder(*location.begin())) return;
  throw Error::format(
      "kcache does not reach other machines, and '{}' names one. Use a folder or an archive here, as in `kcache copy "
      "warm.tar.gz`, and carry that with scp or rsync",
      after_user + alone);
}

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
  return starts_like_zip(head) || MegaCache::starts_like_one(head) || (is_archive_name(location) && is_file(location));
}

fs::path absolute_location(const fs::path& location) {
  if (is_server_address(location)) return location;
  refuse_other_machine(location);
  return fs::absolute(location);
}

std::string without_password(const fs::path& location) {
  return is_server_address(location) ? RedisAddress::shown(location.native()) : location.native();
}

std::shared_ptr<const Store> open_store(const fs::path& location) {
  if (is_server_address(location)) return open_server(location.native());
  refuse_other_machine(location);
  if (!is_file(location)) return std::make_shared<FolderStore>(must(FolderStore::open(location)));

  const std::string head = must(first_bytes(location));
  const fs::path path = fs::absolute(location).lexically_normal();
  if (starts_like_zip(head) && is_package_zip(path)) return open_package(path);
  if (MegaCache::starts_like_one(head)) return open_mega_cache(path);
  return open_packed_folder(path);
}

bool is_packed_target(const fs::path& location) { return is_archive_name(location) && !is_folder(location); }

std::unique_ptr<Destination> open_destination(const fs::path& location) {
  if (is_server_address(location)) return server_destination(location.native());

  if (location.extension() == ".pt2") throw Error("only PyTorch builds a package: see `kcache replay --package`");
  const fs::path path = absolute_location(location).lexically_normal();
  if (is_packed_target(path)) return packed_destination(path);
  if (is_one_of(path.extension().native(), {".gz", ".xz", ".zst", ".bz2", ".7z", ".rar"}) && !is_folder(path))
    throw Error("an archive's name ends in .zip, .tar, .tar.gz, .tar.xz, .tar.zst or .tar.bz2");
  return path.extension() == ".bin" && !is_folder(path) ? mega_cache_destination(path) : folder_destination(path);
}

}  // namespace kcache
