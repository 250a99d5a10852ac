#include "diagnose/generated_place.hpp"

#include "cache/locate.hpp"
#include "cache/scan.hpp"
#include "formats/logged_stack.hpp"
#include "mapping/source_map.hpp"

namespace kcache {
namespace {

const Frame* generated_frame_of(const Finding& finding) {
  const auto found = finding.arguments.find("generated");
  return found == finding.arguments.end() ? nullptr : std::get_if<Frame>(&found->second.value);
}

// A generated file is ROOT/xx/KEY.py.
fs::path cache_that_has(const fs::path& file) {
  const fs::path folder = file.parent_path();
  if (folder.filename().native().size() == 2 && is_file(file)) return folder.parent_path();
  const fs::path usual = pytorch_cache_folder();
  return is_file(usual / folder.filename() / file.filename()) ? usual : fs::path();
}

}  // namespace

std::optional<int> generated_line_of(const Finding& finding) {
  const Frame* generated = generated_frame_of(finding);
  return generated ? std::optional(generated->line) : std::nullopt;
}

void place_generated_code(std::span<Finding> findings, const Snapshot& cache) {
  for (Finding& finding : findings) {
    const Frame* generated = generated_frame_of(finding);
    if (!generated) continue;
    const std::string_view name = file_name(generated->file);
    const Result<const Entry*> entry = select_entry(cache, name.substr(0, name.find('.')));
    if (!entry) continue;
    finding.entry = (*entry)->id;
    finding.arguments["cache"] = cache.root.path();
    Stack stack = where(cache, **entry, generated->line).frames;
    if (stack.empty()) continue;
    stack.append_range(finding.stack);
    finding.stack = model_frames(stack);
    finding.place = place_in(stack);
  }
}

void place_generated_code(std::span<Finding> findings, const fs::path& cache) {
  std::map<fs::path, SnapshotPtr> scanned;
  for (Finding& finding : findings) {
    const Frame* generated = generated_frame_of(finding);
    if (!generated) continue;
    const fs::path root = cache.empty() ? cache_that_has(generated->file) : cache;
    if (root.empty()) continue;
    if (!scanned.contains(root)) scanned[root] = scan({.root = root});
    place_generated_code({&finding, 1}, *scanned[root]);
  }
}

}  // namespace kcache
