#include "cache/layout.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "cache/areas.hpp"
#include "formats/key.hpp"
#include "formats/serving.hpp"
#include "formats/triton_build.hpp"

namespace kcache {
namespace {

// The entry that a file belongs to. An empty key stands for the file's own path.
struct Claim {
  Kind kind = Kind::other;
  std::string_view key;
  std::optional<std::string_view> area;  // If not the directory's.
};

constexpr Claim scratch{Kind::scratch, {}};
constexpr Claim foreign{Kind::other, {}};

bool is_number(std::string_view text) { return parse_number<uint64_t>(text).has_value(); }
bool is_key_folder(std::string_view name) { return name.size() == 2 && is_base32(name); }
std::string_view extension(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// ".<pid>.<thread>.tmp"
bool is_temporary(std::string_view name) {
  if (!name.starts_with('.') || !name.ends_with(".tmp")) return false;
  const auto parts = split(name, '.');
  return parts.size() == 3 && is_number(parts[0]) && is_number(parts[1]);
}

// The content may refine this.
Kind kind_by_name(std::string_view name) {
  const std::string_view ending = extension(name);
  if (is_one_of(ending, {"py", "pyc", "best_config", "kernel_perf", "cubin", "hsaco", "spv", "ptx"}))
    return Kind::triton;
  if (is_one_of(ending, {"h", "gch", "pch"})) return Kind::header;
  return is_one_of(ending, {"cu", "error"}) ? Kind::cuda : Kind::cpp;
}

Claim claim_keyed(std::string_view folder, std::string_view name) {
  if (is_temporary(name)) return scratch;
  if (name.ends_with(".best_config") && is_hex(name.substr(0, name.find('.')), 64))
    return {Kind::autotune, name.substr(0, 64)};
  const std::string_view key = leading_key(name);
  if (key.empty() || !is_generated_extension(name)) return foreign;
  // The object of a split source lies beside the library that it goes into.
  const bool is_at_home =
      folder == key.substr(1, 2) || folder == "precompiled_headers" || name.ends_with(".optimized.o");
  return is_at_home ? Claim{kind_by_name(name), key} : foreign;
}

Claim claim_lock(std::string_view name) {
  if (name == "g++.lock") return scratch;
  const std::string_view key = leading_key(name);
  return !key.empty() && name.substr(key_length) == ".lock" ? Claim{Kind::scratch, key} : foreign;
}

const KindTraits* owner_of_folder(PathParts folder) {
  if (folder.empty()) return nullptr;
  const auto owns_it = [&](const KindTraits& row) { return row.reader->owns && row.reader->owns(folder); };
  const auto* owner = std::ranges::find_if(kind_table, owns_it);
  return owner == kind_table.end() ? nullptr : owner;
}

const KindTraits* recogniser_of(const Directory& directory) {
  const bool has_real_paths = directory.store.is_folder() || directory.store.sort() == Store::Sort::packed_folder;
  if (!has_real_paths || directory.listing.files.empty()) return nullptr;
  const auto knows_it = [&](const KindTraits& row) {
    return row.reader->recognises && row.reader->recognises(directory);
  };
  const auto* kind = std::ranges::find_if(kind_table, knows_it);
  return kind == kind_table.end() ? nullptr : kind;
}

// The key of "xx/KEY.main_CxxBuild"; empty for another directory.
std::string_view build_folder_key(PathParts parts) {
  const bool fits = parts.size() >= 2 && parts[1].ends_with("_CxxBuild") &&
                    (is_key_folder(parts[0]) || parts[0] == "precompiled_headers");
  return fits ? leading_key(parts[1]) : "";
}

class DirectoryRules {
 public:
  DirectoryRules(const Store& store, const Listing& listing)
      : sort_(store.sort()),
        all_parts_(split(listing.path, '/')),
        place_(Whereabouts::of(all_parts_, file_name(store.path().native()))),
        parts_(PathParts(all_parts_).subspan(place_.cache_depth)),
        directory_{store, listing, all_parts_} {
    area_ = parts_.empty() ? listing.path + "/" : listing.path.substr(0, parts_.front().begin() - listing.path.data());
    if (place_.cache_depth == 0) area_.clear();
    triton_parts_ = parts_;
    if (starts_with("triton")) triton_parts_ = parts_.subspan(parts_.size() > 1 && is_number(parts_[1]) ? 2 : 1);

    // A hash-named directory with only a .json in it could be anybody's.
    is_triton_build_ =
        !triton_parts_.empty() && is_triton_build_name(triton_parts_[0]) &&
        (starts_with("triton") || triton_parts_[0].size() == key_length ||
         std::ranges::any_of(listing.files, [](const File& file) {
           const TritonFile role = triton_file_role(file.name());
           return role == TritonFile::launcher
                      ? is_one_of(triton_file_stem(file.name()), {"cuda_utils", "hip_utils", "__triton_launcher"})
                      : role != TritonFile::foreign && role != TritonFile::metadata;
         }));
  }

  [[nodiscard]] const std::string& area(Kind kind) const { return kind == Kind::serving ? place_.serving_area : area_; }
  [[nodiscard]] std::string_view build_folder() const { return build_folder_key(parts_); }

  [[nodiscard]] Claim claim(std::string_view name) const {
    if (recogniser_) {
      const auto [area, key] = recogniser_->reader->holding_of(directory_, name);
      if (key.empty()) return is_temporary(name) ? scratch : foreign;
      return {recogniser_->kind, key, area};
    }
    const size_t depth = parts_.size();
    if (depth == 0) return foreign;
    if (const std::string_view hash = place_.serving_key; !hash.empty()) {
      if (is_temporary(name)) return scratch;
      return is_serving_file(name, is_hex(hash, 64)) ? Claim{Kind::serving, hash} : foreign;
    }
    if (sort_ == Store::Sort::package)
      return depth >= 3 && parts_[1] == "aotinductor" ? Claim{Kind::aoti, parts_[2]} : foreign;
    if (sort_ == Store::Sort::server && starts_with("autotune")) return {Kind::autotune, name.substr(0, 64)};
    if (is_triton_build_) return claim_in_triton_build(name);
    if (triton_parts_.size() == 1 && triton_parts_[0].starts_with("tmp.") && triton_parts_[0].size() == 40)
      return scratch;
    if (!build_folder().empty()) return {Kind::cpp, build_folder()};

    if (is_key_folder(parts_[0]) || starts_with("precompiled_headers")) {
      if (depth == 1 || (depth == 2 && parts_[1] == "__pycache__")) return claim_keyed(parts_[0], name);
      return depth == 2 && parts_[1] == "locks" ? claim_lock(name) : foreign;
    }
    if (depth == 1 && starts_with("locks")) return claim_lock(name);
    if (owner_) return claim_for_owner(name);
    if (const auto key = text_after(parts_.back(), "inline_extension_");
        depth == 2 && starts_with_text("py3") && is_key(key)) {
      return is_generated_extension(name) || name.contains("ninja") || name == "lock" ? Claim{Kind::cpp, key} : foreign;
    }
    return foreign;
  }

 private:
  [[nodiscard]] bool starts_with(std::string_view part) const { return !parts_.empty() && parts_[0] == part; }
  [[nodiscard]] bool starts_with_text(std::string_view text) const { return parts_[0].starts_with(text); }

  [[nodiscard]] Claim claim_for_owner(std::string_view name) const {
    if (is_temporary(name)) return scratch;
    const std::string_view key = owner_->reader->key_of(parts_, name);
    return key.empty() ? foreign : Claim{owner_->kind, key};
  }

  [[nodiscard]] Claim claim_in_triton_build(std::string_view name) const {
    if (triton_parts_.size() > 1) return triton_parts_[1].starts_with("tmp.pid_") ? scratch : foreign;
    if (name.contains(".tmp.pid_") || is_temporary(name)) return scratch;
    return triton_file_role(name) == TritonFile::foreign && name != "lock"
               ? foreign
               : Claim{Kind::triton_build, triton_parts_[0]};
  }

  Store::Sort sort_;
  std::vector<std::string_view> all_parts_;
  Whereabouts place_;
  PathParts parts_;
  Directory directory_;
  const KindTraits* recogniser_ = recogniser_of(directory_);
  const KindTraits* owner_ = owner_of_folder(parts_);
  PathParts triton_parts_;  // What follows "triton/<device>/".
  std::string area_;
  bool is_triton_build_ = false;
};

bool can_have_other_pieces(const Entry& entry) {
  return entry.kind == Kind::journal || entry.kind == Kind::serving || entry.kind == Kind::aoti ||
         is_self_contained(entry.kind) ||
         (entry.kind != Kind::triton_build && entry.kind != Kind::other && is_key(entry.key));
}

}  // namespace

bool Directory::has(std::string_view file) const { return std::ranges::contains(listing.files, file, &File::name); }

std::string_view Directory::path_before(size_t part) const {
  const std::string_view path = listing.path;
  return path.substr(0, static_cast<size_t>(parts[part].data() - path.data()));
}

std::string_view leading_key(std::string_view name) {
  const std::string_view key = name.substr(0, key_length);
  return is_key(key) && name.size() > key_length && (name[key_length] == '.' || name[key_length] == '_') ? key : "";
}

bool is_generated_extension(std::string_view name) {
  return is_one_of(
      extension(name),
      {"py",      "cpp",         "so",          "cu",    "h",      "o",     "exe", "gch", "pch", "pyc", "json", "error",
       "load_ok", "best_config", "kernel_perf", "cubin", "fatbin", "hsaco", "spv", "ptx", "S",   "txt", "blob"});
}

std::vector<Draft> group_files(const Store& store, Listing listing) {
  const DirectoryRules rules(store, listing);
  std::vector<Draft> pieces;
  const auto start_piece = [&](Kind kind, std::string_view key) -> Draft& {
    return pieces.emplace_back(Entry{.key = std::string(key), .area = rules.area(kind), .kind = kind});
  };
  if (!rules.build_folder().empty()) start_piece(Kind::cpp, rules.build_folder()).has_build_folder = true;

  std::optional<size_t> open_piece;  // Files are in name order, so those of one key follow each other.
  for (File& file : listing.files) {
    const Claim claim = rules.claim(file.name());
    if (claim.key.empty()) {
      start_piece(claim.kind, file.path).entry.files.push_back(std::move(file));
      continue;
    }
    if (!open_piece || pieces[*open_piece].entry.key != claim.key) {
      open_piece = pieces.size();
      Entry& entry = start_piece(claim.kind, claim.key).entry;
      if (claim.area) entry.area = *claim.area;
    }
    pieces[*open_piece].entry.files.push_back(std::move(file));
  }
  return pieces;
}

Drafts join_pieces(Drafts pieces) {
  // A lock's piece has the kind `scratch`, the lowest that a key can have, so any other kind replaces it.
  std::unordered_map<std::string, Draft*> owners(pieces.size());
  const auto join_with_owner = [&](Draft& piece, const std::string& name) {
    Draft* owner = owners.try_emplace(name, &piece).first->second;
    if (owner == &piece) return;
    if (piece.entry.is_read) std::swap(*owner, piece);
    if (!owner->entry.is_read) owner->entry.kind = std::ranges::min(owner->entry.kind, piece.entry.kind, {}, level_of);
    owner->has_build_folder |= piece.has_build_folder;
    owner->entry.files.append_range(std::exchange(piece.entry.files, {}));
    std::ranges::sort(owner->entry.files, {}, &File::path);
  };
  for (Draft& piece : pieces) {
    const Entry& entry = piece.entry;
    if (can_have_other_pieces(entry))
      join_with_owner(piece, entry.area + entry.key + (entry.kind == Kind::aoti ? "/" : ""));
  }

  // An ahead-of-time build is locked under the key of a source inside it.
  for (Draft& piece : pieces) {
    if (piece.entry.kind != Kind::aoti) continue;
    std::vector<File> locks;
    for (const File& file : piece.entry.files) {
      const auto lock = owners.find(piece.entry.area + std::string(leading_key(file.name())));
      if (lock != owners.end() && lock->second->entry.kind == Kind::scratch)
        locks.append_range(std::exchange(lock->second->entry.files, {}));
    }
    piece.entry.files.append_range(locks);
  }

  drop_emptied(pieces);
  for (Draft& piece : pieces) {
    Entry& entry = piece.entry;
    if (entry.is_read) continue;
    const bool may_be_lock_alone = entry.kind == Kind::other || entry.kind == Kind::extension;
    if (!may_be_lock_alone && std::ranges::all_of(entry.files, is_lock)) entry.kind = Kind::scratch;
    if (entry.kind == Kind::scratch) entry.key = entry.files.front().path;
  }
  return pieces;
}

}  // namespace kcache
