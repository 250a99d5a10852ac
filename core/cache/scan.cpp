#include "cache/scan.hpp"

#include <mutex>

#include "cache/areas.hpp"
#include "cache/inspect.hpp"
#include "cache/layout.hpp"
#include "cache/link.hpp"
#include "cache/names.hpp"
#include "cache/recorded.hpp"
#include "cache/states.hpp"
#include "cache/tuning_results.hpp"
#include "formats/triton_build.hpp"
#include "stores/stores.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

constexpr auto first_preview_delay = std::chrono::milliseconds(30);
constexpr size_t max_preview_entries = 50'000;

// No piece in another directory can change what its files say.
bool stands_alone(const Entry& piece) {
  return is_pickled(piece.kind) || piece.kind == Kind::triton_build || piece.kind == Kind::autotune ||
         (piece.kind == Kind::triton && piece.file_ending(".py"));
}

// Nothing when the folder lies outside the store.
std::optional<std::string> path_inside(const Store& store, const fs::path& folder) {
  if (folder.empty() || !store.is_folder()) return std::nullopt;
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(store.path(), ignored);
  const std::string path = fs::weakly_canonical(folder, ignored).lexically_relative(root);
  return path == "." || stays_inside(path) ? std::optional(path) : std::nullopt;
}

bool is_rank_builds(std::string_view directory) { return file_name(parent_path(directory)) == "triton_cache"; }

void mark_old_journals(std::vector<Draft*> drafts) {
  constexpr size_t read_in_full = 8;
  std::erase_if(drafts, [](const Draft* draft) { return draft->entry.kind != Kind::journal; });
  std::ranges::sort(drafts, std::greater(), [](const Draft* draft) { return std::string_view(draft->entry.key); });
  for (Draft* draft : drafts | std::views::drop(read_in_full)) draft->is_skimmed = true;
}

class Scanner {
 public:
  Scanner(const ScanRequest& request, const Monitor& monitor) : request_(request), monitor_(monitor) {}

  SnapshotPtr run() && {
    if (const size_t members = store_->shadowed_members())
      findings_.push_back({.cause = "archive-shadowed", .arguments = {{"members", members}}});
    store_->walk(monitor_, [this](Listing listing) { take(std::move(listing)); });
    if (!triton_inside_ && has_inductor_cache()) take_outside_builds();
    Drafts drafts = join_pieces(std::move(pieces_));
    std::vector<Draft*> unread;
    for (Draft& draft : drafts) {
      if (!draft.entry.is_read) unread.push_back(&draft);
    }
    if (is_server()) keep_worth_fetching(unread);
    if (request_.skims_old_recordings) mark_old_journals(unread);
    parallel_for(unread.size(), store_->reader_threads(), monitor_, [&](size_t i) { inspect(*store_, *unread[i]); });
    monitor_.throw_if_stopped();
    return link(std::move(drafts), std::move(findings_), false);
  }

 private:
  [[nodiscard]] bool is_server() const { return store_->sort() == Store::Sort::server; }

  // A server sets the variable for each rank itself, and a cache of Triton alone has no use for another.
  [[nodiscard]] bool has_inductor_cache() const {
    return store_->is_folder() && std::ranges::any_of(pieces_, [](const Draft& piece) {
             const Kind kind = piece.entry.kind;
             return is_per_model(kind) && kind != Kind::triton_build && kind != Kind::serving &&
                    link_scope(piece.entry.area).empty();
           });
  }

  void take_outside_builds() {
    const fs::path& path = request_.triton_folder;
    if (path.empty()) return;
    const Result<FolderStore> folder = FolderStore::open(path);
    if (!folder) {
      if (folder.error().code() != ENOENT) findings_.push_back(unreadable_finding({path}, folder.error()));
      return;
    }
    folder->walk(monitor_, [&](Listing listing) {
      if (listing.path.empty() ? listing.error.empty() : !is_triton_build_name(listing.path)) return;
      for (File& file : listing.files) file.path = path / file.path;
      listing.path = path / listing.path;
      take(std::move(listing));
    });
  }

  [[nodiscard]] bool is_in_triton_folder(std::string_view directory) const {
    return directory.starts_with('/') || (parent_path(directory) == triton_inside_ && !is_rank_builds(directory));
  }

  void take(Listing listing) {
    std::optional<Finding> unreadable;
    if (!listing.error.empty()) unreadable = unreadable_finding({listing.path}, Error(listing.error));
    const bool is_outside = listing.path.starts_with('/');
    // Whatever that folder is called, what it holds is told apart as in a cache's own "triton".
    if (is_in_triton_folder(listing.path)) listing.path = fmt::format("triton/{}", file_name(listing.path));
    std::vector<Draft> found = group_files(*store_, std::move(listing));
    if (is_outside) std::erase_if(found, [](const Draft& piece) { return piece.entry.kind != Kind::triton_build; });
    for (Draft& piece : found) {
      if (!is_server() && stands_alone(piece.entry) && !monitor_.stop.stop_requested()) inspect(*store_, piece);
    }
    const std::scoped_lock lock(mutex_);
    for (Draft& piece : found) pieces_.push_back(std::move(piece));
    if (unreadable) findings_.push_back(*std::move(unreadable));
    if (request_.preview && now() >= next_preview_) preview();
  }

  // Previews take at most a twentieth of the time.
  void preview() {
    const Moment start = now();
    const auto is_read = [](const Draft& piece) { return piece.entry.is_read; };
    if (is_server() || pieces_.size() > max_preview_entries) next_preview_ = Moment::max();
    if (next_preview_ == Moment::max() || std::ranges::none_of(pieces_, is_read)) return;
    request_.preview(link({std::from_range, pieces_ | std::views::filter(is_read)}, {}, true));
    next_preview_ = now() + std::max<Moment::duration>(std::chrono::seconds(1), 20 * (now() - start));
  }

  void keep_worth_fetching(std::vector<Draft*>& drafts) const {
    std::ranges::sort(drafts, std::greater(), [](const Draft* draft) { return own_last_use(draft->entry); });
    uint64_t bytes = 0;
    size_t keys = 0;
    std::erase_if(drafts, [&](Draft* draft) {
      Entry& entry = draft->entry;
      entry.name = "not fetched";
      if (entry.kind == Kind::other || (request_.must_read && entry.key.starts_with(*request_.must_read))) return false;
      bytes += entry.files.front().status.bytes;
      return !store_->reads_without_trace() || bytes > server_reading_bytes || ++keys > server_reading_keys;
    });
  }

  [[nodiscard]] SnapshotPtr link(Drafts drafts, std::vector<Finding> findings, bool is_partial) const {
    auto cache = std::make_shared<Snapshot>(store_, sources_, is_partial);
    cache->findings = std::move(findings);
    attach_tuning_results(drafts);
    assign_ids(drafts);
    link_entries(drafts);
    gather_units(drafts);
    apply_journals(drafts);
    cache->functions = name_entries(drafts, *sources_);

    cache->entries.reserve(drafts.size());
    for (; !drafts.empty(); drafts.pop_front()) cache->entries.push_back(std::move(drafts.front().entry));
    settle_states(*cache);
    for (Entry& entry : cache->entries) {
      for (Finding& finding : entry.findings) finding.entry = entry.id;
    }
    return cache;
  }

  const ScanRequest& request_;
  const Monitor& monitor_;
  std::shared_ptr<const Store> store_ = open_store(request_.root);
  std::shared_ptr<const SourceFiles> sources_ = std::make_shared<SourceFiles>(request_.source_root, request_.rewrites);
  std::optional<std::string> triton_inside_ = path_inside(*store_, request_.triton_folder);

  std::mutex mutex_;
  Drafts pieces_;
  std::vector<Finding> findings_;
  Moment next_preview_ = now() + first_preview_delay;
};

}  // namespace

SnapshotPtr scan(const ScanRequest& request, const Monitor& monitor) { return Scanner(request, monitor).run(); }

}  // namespace kcache
