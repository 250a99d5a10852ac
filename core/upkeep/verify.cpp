#include "upkeep/verify.hpp"

#include <algorithm>
#include <cerrno>

#include "build/installs.hpp"
#include "build/proof.hpp"
#include "cache/inspect.hpp"
#include "cache/unknown.hpp"
#include "formats/elf.hpp"
#include "formats/graph.hpp"
#include "formats/kernel_source.hpp"
#include "formats/key.hpp"
#include "formats/manifest.hpp"
#include "formats/mega_cache.hpp"
#include "formats/precompiled_header.hpp"
#include "formats/serving.hpp"
#include "formats/triton_build.hpp"
#include "formats/wrapper.hpp"
#include "sys/lock.hpp"
#include "sys/parallel.hpp"
#include "upkeep/bundled_copies.hpp"
#include "upkeep/missing_parts.hpp"

namespace kcache {
namespace {

bool is_built_by_kcache(const Snapshot& cache, const Entry& entry) {
  return entry.file_ending(Manifest::suffix) || (entry.journal && !is_recording(cache[*entry.journal]));
}

constexpr std::string_view wrong_key = "its content is not what its name was made from";
constexpr std::string_view has_hole = "a part of it is filled with zeros";

// The remark that says what the next PyTorch process does on meeting the damage.
std::string_view consequence(const Entry& entry, std::string_view file) {
  if (file_name(file) == "model") return "damaged-serving-model";
  if (entry.kind == Kind::serving) return "damaged-serving-file";
  if (is_pickled(entry.kind)) return "damaged-pickle";
  if (entry.kind == Kind::triton_build) {
    return file.ends_with(".json") ? "damaged-triton-metadata" : "damaged-triton-binary";
  }
  if (file.ends_with(".so")) return "damaged-library";
  if (file.ends_with(".py")) return "damaged-module";
  if (file.ends_with(".gch") || file.ends_with(".h")) return "damaged-header";
  if (file.ends_with(".cpp") || file.ends_with(".cu") || file.ends_with(".o")) return "damaged-source";
  if (file.ends_with(".best_config")) return "damaged-tuning-result";
  return "damaged-file";
}

void add_consequence(const Entry& entry, Finding& finding) {
  if (is_self_contained(entry.kind)) return;
  if (finding.cause == "cache-corrupt")
    finding.remarks.emplace_back(consequence(entry, finding.file));
  else if (finding.cause == "cache-entry-missing")
    finding.remarks.emplace_back("missing-triton-binary");
}

class Checker {
 public:
  Checker(const Snapshot& cache, const Entry& entry) : cache_(cache), entry_(entry) {}

  std::vector<Finding> run(const std::function<bool(const File&)>& is_known_sound) {
    if (!is_keyed(entry_.kind) || entry_.state == State::building) return {};
    std::vector<Finding> findings;
    for (const Finding& seen : entry_.findings | std::views::filter(is_damage)) findings.push_back(seen);
    for (const File& file : entry_.files) {
      const auto is_known_to_scan = [&](const Finding& seen) {
        return seen.file == file.path && (is_damage(seen) || is_unreadable(seen));
      };
      if (is_known_sound(file) || std::ranges::any_of(entry_.findings, is_known_to_scan)) continue;
      const Result<> sound = check(file);
      if (sound || sound.error().code() == ENOENT) continue;
      const Error& error = sound.error();
      findings.push_back(error.code() == 0 ? damage_finding(file, error.what()) : unreadable_finding(file, error));
    }
    for (Finding& finding : findings) add_consequence(entry_, finding);
    if (findings.empty()) findings = missing_parts(cache_, entry_);
    for (Finding& finding : findings) finding.entry = entry_.id;
    if (!findings.empty() && is_being_written()) findings.clear();
    return findings;
  }

 private:
  [[nodiscard]] bool is_being_written() const {
    if (!cache_.root.is_folder()) return false;
    if (const File* lock = entry_.lock_file(); lock && is_locked(cache_.root, lock->path)) return true;
    return std::ranges::any_of(entry_.files, [&](const File& file) {
      if (is_lock(file)) return false;
      const auto now = cache_.root.open_file(file.path);
      if (!now) return now.error().code() == ENOENT;
      return now->status().modified != file.status.modified || now->size() != file.status.bytes;
    });
  }

  [[nodiscard]] Result<> check(const File& file) const {
    const std::string_view name = file.name();
    const auto with_text = [&](auto check_text) {
      return cache_.root.read(file.path).and_then([&](const std::string& text) { return (this->*check_text)(text); });
    };
    if (entry_.kind == Kind::serving) return check_serving_file(file);
    if (is_pickled(entry_.kind)) return name == "entry" ? Result<>() : check_pickle(file);
    if (is_loaded_binary(entry_) && name.ends_with(".cubin")) return with_text(&Checker::check_keyed_binary);
    if (name.ends_with(".so") || name.ends_with(".o") || name.ends_with(".cubin") || name.ends_with(".hsaco")) {
      const auto check_content = [](InputFile input) { return check_binary(std::move(input), BinaryCheck::content); };
      return cache_.root.open_file(file.path).and_then(check_content);
    }
    if (is_self_contained(entry_.kind)) return {};  // The scan has read what else can be checked.
    if (entry_.kind == Kind::triton_build)
      return name.ends_with(".json") ? cache_.root.read(file.path).and_then(check_json) : Result<>();
    if (name.ends_with(".gch")) return cache_.root.open_file(file.path).and_then(check_gcc_precompiled_header);
    if (name.ends_with(".kernel_perf")) return with_text(&Checker::check_timing);
    if (name.ends_with(".py")) return with_text(&Checker::check_module);
    if (name.ends_with(".h") && !is_precompiled_header(entry_)) return with_text(&Checker::check_keyed_text);
    const bool is_users_own = is_built_by_kcache(cache_, entry_);
    return is_native(entry_.kind) && &file == entry_.source_file() && !is_users_own
               ? with_text(&Checker::check_generated_source)
               : Result<>();
  }

  [[nodiscard]] Result<> check_serving_file(const File& file) const {
    if (is_serving_artifact(file.name())) return cache_.root.open_file(file.path).and_then(MegaCache::check_sum);
    if (file.name() == "model") return cache_.root.open_file(file.path).and_then(check_serving_model);
    return is_serving_index(file.name()) ? cache_.root.read(file.path).and_then(check_serving_index) : Result<>();
  }

  [[nodiscard]] Result<> check_pickle(const File& file) const {
    const auto judge = [](bool is_sound) { return is_sound ? Result<>() : fail("{}", wrong_key); };
    return is_named_for_content(cache_.root, file).and_then(judge);
  }

  // On Windows, PyTorch writes other line ends than it hashed.
  [[nodiscard]] bool matches_key(const std::string& text) const {
    return key_matches_text(entry_.key, text) || key_matches_text(entry_.key, replace_all(text, "\r\n", "\n"));
  }

  [[nodiscard]] Result<> check_keyed_text(const std::string& text) const {
    return matches_key(text) ? Result<>() : fail("{}", wrong_key);
  }
  [[nodiscard]] Result<> check_keyed_binary(const std::string& bytes) const {
    return key_matches_binary(entry_.key, bytes) ? Result<>() : fail("{}", wrong_key);
  }

  [[nodiscard]] Result<> check_timing(const std::string& text) const {
    const auto numbers = split(trim(text), ' ');
    return !numbers.empty() &&
                   std::ranges::all_of(numbers, [](auto word) { return parse_number<double>(word).has_value(); })
               ? Result<>()
               : fail("it holds no time");
  }

  [[nodiscard]] Result<> check_module(const std::string& code) const {
    if (matches_key(code)) return {};
    if (code.contains('\0')) return fail("{}", has_hole);
    // A candidate's key has its settings in it, which not every template spells out. One that a wrapper launches has
    // none.
    if (entry_.kind == Kind::triton && code.contains("@triton_heuristics.template") &&
        cache_.users(entry_, Kind::wrapper).empty()) {
      return code.ends_with('\n') || key_matches_text(entry_.key, code, template_key_extra(code))
                 ? Result<>()
                 : fail("it is cut short");
    }
    return without_header_paths(code) == code ? fail("{}", wrong_key) : check_moved_wrapper(code);
  }

  // In a cache that was moved, PyTorch 2.6 writes a wrapper again under its old key, with its header's new path.
  [[nodiscard]] Result<> check_moved_wrapper(const std::string& code) const {
    bool has_unread_copy = !unreadable_paths(cache_).empty();
    for (const Entry* graph : cache_.users(entry_, Kind::graph)) {
      const auto copy = cache_.read_graph(graph->files.front()).transform(&GraphFile::wrapper_source);
      if (copy && without_header_paths(*copy) == without_header_paths(code)) return {};
      has_unread_copy |= copy ? copy->empty() : copy.error().code() != 0;
    }
    return has_unread_copy ? Result<>() : fail("{}", wrong_key);
  }

  // A source's key needs its command, which is not always known; a cut shows without it.
  [[nodiscard]] Result<> check_generated_source(const std::string& code) const {
    if (code.contains('\0')) return fail("{}", has_hole);
    const bool lost_its_end = NativeSource::read(code).has_bindings && !code.contains("PyModule_Create");
    const bool lost_its_body = entry_.kind != Kind::cuda && !code.contains('{');
    return std::ranges::count(code, '{') > std::ranges::count(code, '}') || lost_its_end || lost_its_body
               ? fail("it is cut short")
               : Result<>();
  }

  const Snapshot& cache_;
  const Entry& entry_;
};

bool has_kernel_without_file(const Snapshot& cache, const Entry& wrapper) {
  if (wrapper.kind != Kind::wrapper || !wrapper.source_file() || !cache.used(wrapper, Kind::triton).empty())
    return false;
  return read_wrapper(cache.text_of(*wrapper.source_file())).value_or(Wrapper()).kernels.size() >
         cache.used(wrapper, Kind::cpp).size();
}

// A C++ kernel that was changed, and not cut, no longer matches its wrapper. Its key proves the change, but only where
// the recipes are known to cover this cache, and where a wrapper does miss a kernel.
std::vector<Finding> changed_kernels(const Snapshot& cache) {
  const auto code_of = [&](const Entry& entry) { return cache.text_of(*entry.source_file()); };
  const auto is_pytorchs = [&](const Entry& entry) {
    return entry.kind == Kind::cpp && entry.source_file() && !is_built_by_kcache(cache, entry);
  };
  auto strays =
      cache.entries | std::views::filter([&](const Entry& entry) {
        return is_pytorchs(entry) && entry.used_by.empty() && (is_sound(entry.state) || entry.state == State::failed);
      });
  const auto linked = std::ranges::find_if(
      cache.entries, [&](const Entry& entry) { return is_pytorchs(entry) && !entry.used_by.empty(); });
  if (strays.empty() || linked == cache.entries.end() || !unreadable_paths(cache).empty()) return {};
  if (std::ranges::none_of(cache.entries, [&](const Entry& entry) { return has_kernel_without_file(cache, entry); }))
    return {};

  const std::vector<Values> installs = InstallClues(cache, *linked).candidates();
  const auto usual = KeyProver(linked->key, code_of(*linked)).search(known_commands(), installs);
  std::vector<Finding> findings;
  for (const Entry& stray : strays) {
    const std::string code = code_of(stray);
    const KeyProver prover(stray.key, code);
    if (!usual || !NativeSource::read(code).has_bindings || code.contains("inductor_entry") || prover.proves(*usual) ||
        prover.search(known_commands(), installs))
      continue;
    Finding& finding = findings.emplace_back(damage_finding(*stray.source_file(), wrong_key));
    finding.remarks = {"changed-source"};
    finding.entry = stray.id;
  }
  return findings;
}

}  // namespace

std::vector<Finding> verify_entry(const Snapshot& cache, const Entry& entry) {
  return Checker(cache, entry).run([](const File&) { return false; });
}

std::vector<Finding> verify(const Snapshot& cache, const std::optional<std::vector<EntryIndex>>& only,
                            const Monitor& monitor, const SoundPickles& hashed) {
  const auto is_wanted = [&](size_t index) { return !only || std::ranges::binary_search(*only, index); };
  BundleComparison bundles = compare_with_bundles(cache, is_wanted, monitor);
  std::vector<std::vector<Finding>> by_entry(cache.entries.size());
  parallel_for(cache.entries.size(), cache.root.reader_threads(), monitor, [&](size_t i) {
    const Entry& entry = cache.entries[i];
    const auto is_known_sound = [&](const File& file) {
      if (bundles.has_sound_binaries[i]) return triton_file_role(file.name()) == TritonFile::binary;
      return entry.kind == Kind::graph && hashed.contains(file.path) && hashed.at(file.path) == file.status;
    };
    if (is_wanted(i)) by_entry[i] = Checker(cache, entry).run(is_known_sound);
  });
  monitor.throw_if_stopped();
  for (Finding& finding : changed_kernels(cache)) {
    const EntryIndex index = cache.index_of(*cache.find(finding.entry));
    if (is_wanted(index) && by_entry[index].empty()) by_entry[index].push_back(std::move(finding));
  }

  for (Finding& finding : bundles.findings) {
    const Entry& build = *cache.find(finding.entry);
    std::vector<Finding>& found = by_entry[cache.index_of(build)];
    add_consequence(build, finding);
    if (found.empty()) found.push_back(std::move(finding));
  }

  std::vector<Finding> findings = cache.findings;
  for (const auto [entry, found] : std::views::zip(cache.entries, by_entry)) {
    findings.append_range(found);
    findings.append_range(entry.findings | std::views::filter(is_unreadable));
  }
  return findings;
}

}  // namespace kcache
