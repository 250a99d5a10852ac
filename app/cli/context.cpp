#include "cli/context.hpp"

#include <absl/base/no_destructor.h>
#include <unistd.h>

#include <mutex>

#include "cache/locate.hpp"
#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "diagnose/complete.hpp"
#include "report/cells.hpp"
#include "report/diagnosis_pages.hpp"
#include "stores/stores.hpp"
#include "sys/passwords.hpp"
#include "sys/shell_words.hpp"
#include "sys/unicode.hpp"

namespace kcache::cli {
namespace {

std::string no_cache_here(const Snapshot& folder) {
  const auto inner = std::ranges::find_if(folder.entries, [](const Entry& entry) {
    return entry.id.contains("/fxgraph/") || entry.id.contains("/locks/");
  });
  if (inner == folder.entries.end()) return "No file in this folder is a cache's.";
  const fs::path path =
      folder.root.path() / inner->id.substr(0, std::min(inner->id.find("/fxgraph/"), inner->id.find("/locks/")));
  return fmt::format("This folder is no cache, but {} looks like one.", path.native());
}

Error no_cache_error(const fs::path& root) {
  std::string message = fmt::format("there is no cache at {}, where PyTorch would keep it", root.native());
  for (const CachePlace& place : usual_cache_places()) {
    if (place.exists) message += fmt::format("\nThere is one at {} ({}).", place.path.native(), place.description);
  }
  return Error(message + "\nName a cache with --cache-dir, or try --demo.");
}

void hide_passwords(Json& json) {
  if (json.is_string()) json = without_passwords(json.get_ref<const std::string&>());
  if (!json.is_structured()) return;
  for (Json& item : json) hide_passwords(item);
}

}  // namespace

Context::Context(const app::Launch& launch, bool wants_json)
    : request_{launch.cache_dir.empty() ? pytorch_cache_folder() : absolute_location(launch.cache_dir),
               launch.source_root},
      run_choice_{launch.trace, launch.run},
      python_(launch.python),
      is_default_root_(launch.cache_dir.empty() && !launch.demo),
      wants_json_(wants_json) {
  if (launch.demo) request_ = demo_.emplace().request();
}

const fs::path& Context::root() const {
  if (is_server_address(request_.root) || is_archive(request_.root))
    throw Error::format("this command needs a folder as its cache, and {} is none", without_password(request_.root));
  return request_.root;
}

RunPtr Context::run(KeyPartPool* pool) { return run_.emplace(load_run(cache(), run_choice_, pool)); }

Json Context::about_run() const {
  if (!run_) return Json::object();
  const Run* run = run_->get();
  return {{"run", run ? Json(run->id) : Json()}, {"run_started", run ? Json(unix_seconds(run->started)) : Json()}};
}

Evidence Context::evidence(const Run* run, KeyPartPool& pool) {
  const Snapshot& snapshot = cache();
  return {.cache = snapshot, .pool = pool, .run = run, .python = python_, .has_cache = !empty_cache_};
}

// The program is about to end, and freeing a large cache or run piece by piece would take a tenth of its time.
Context::~Context() {
  static absl::NoDestructor<std::pair<SnapshotPtr, RunPtr>> never_freed;
  if (cache_ && cache_->root.is_folder()) *never_freed = {std::move(cache_), run_.value_or(nullptr)};
}

const Snapshot& Context::cache() {
  if (cache_) return *cache_;
  if (is_default_root_ && !is_folder(root())) {
    if (run_choice_.trace.empty()) throw no_cache_error(root());
    request_.root = empty_cache_.emplace().path();  // A trace from another machine says much by itself.
  }
  cache_ = scan(request_, progress("Scanning"));
  end_progress();

  std::vector<Finding> findings = cache_->findings;
  complete_findings(findings, cache_->root.path());
  app::Page warnings;
  for (const Finding& finding : findings) app::add_finding(warnings, finding);
  if (const auto count = std::ranges::count(cache_->entries, false, &Entry::is_read))
    warnings.note(fmt::format("Listed by size and age alone: {}. `show` fetches one.", format_count(count, "key")));
  if (cache_->root.is_folder() && !cache_->entries.empty() &&
      std::ranges::all_of(cache_->entries, [](const Entry& entry) { return entry.kind == Kind::other; }))
    warnings.paragraph({{no_cache_here(*cache_), app::Tone::warn}});
  print(warnings, stderr);
  return *cache_;
}

std::vector<EntryIndex> Context::select(const Strings& selectors) {
  std::vector<EntryIndex> entries;
  for (const std::string& selector : selectors)
    entries.push_back(cache().index_of(*must(select_entry(cache(), selector))));
  return entries;
}

void Context::answer(Json json, const app::Page& page) const {
  if (wants_json_) {
    json.update(about_run());
    return print_json(std::move(json));
  }
  app::Page whole;
  if (run_ && *run_) whole.paragraph(app::run_title(**run_));
  whole.append(page);
  print(whole);
}

void Context::hint(std::string_view text) const {
  if (wants_json_ || !isatty(STDERR_FILENO) || !isatty(STDOUT_FILENO)) return;
  std::fflush(stdout);
  app::Page page;
  page.note(text);
  write("\n", stderr);
  print(page, stderr);
}

std::string Context::command_line(std::string_view command) const {
  Strings words;
  if (demo_)
    words.emplace_back("--demo");
  else if (!is_default_root_)
    words = {"--cache-dir", without_password(request_.root)};
  if (!run_choice_.trace.empty()) words.append_range(Strings{"--trace", run_choice_.trace});
  if (!run_choice_.id.empty()) words.append_range(Strings{"--run", run_choice_.id});
  return std::string(trim(fmt::format("kcache {} {}", command, join_words(words))));
}

Monitor Context::progress(std::string label, const std::stop_token& stop) const {
  if (wants_json_ || !isatty(STDERR_FILENO)) return {.stop = stop};
  using Clock = std::chrono::steady_clock;
  auto due = std::make_shared<std::atomic<Clock::time_point>>(Clock::now() + std::chrono::milliseconds(400));
  return {.stop = stop, .progress = [due, label = std::move(label)](size_t done, size_t total) {
            Clock::time_point expected = *due;
            if (Clock::now() < expected ||
                !due->compare_exchange_strong(expected, Clock::now() + std::chrono::milliseconds(100)))
              return;
            write(total ? fmt::format("\r{} {} of {}\x1b[K", label, done, total)
                        : fmt::format("\r{} {}\x1b[K", label, format_count(done, "file")),
                  stderr);
          }};
}

void Context::show_status(std::string_view text) const {
  const std::optional<size_t> width = TerminalStyle::of(stderr).width;
  if (!wants_json_ && width) write(fmt::format("\r{}\x1b[K", shorten(printable_line(text), *width - 1)), stderr);
}

void Context::end_progress() const {
  if (!wants_json_ && isatty(STDERR_FILENO)) write("\r\x1b[K", stderr);
}

void print_json(Json json) {
  hide_passwords(json);
  json["schema"] = json_schema;
  write(dump_json(json) + "\n");
}

}  // namespace kcache::cli
