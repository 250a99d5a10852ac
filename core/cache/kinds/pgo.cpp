// dynamo/code_state_JOB_RANK_TAG.pkl: which sizes a job found to be dynamic. It is written under its own ".lock".
#include "cache/entry_reader.hpp"
#include "formats/pickle.hpp"

namespace kcache {
namespace {

constexpr std::string_view profile_prefix = "code_state_";

bool is_profile_folder(const Directory& directory) { return directory.listing.path == "dynamo"; }

Holding profile_of(const Directory& /*directory*/, std::string_view file) {
  const size_t end = file.rfind(".pkl");
  const bool fits = file.starts_with(profile_prefix) && end != std::string_view::npos;
  if (!fits || !is_one_of(file.substr(end), {".pkl", ".pkl.lock", ".pkl.tmp"})) return {};
  return {"", file.substr(0, end)};
}

void read_profile(EntryReader& reader) {
  Entry& entry = reader.entry;
  std::string_view job = std::string_view(entry.key).substr(profile_prefix.size());
  if (job.ends_with("_None_")) job.remove_suffix(std::string_view("_None_").size());  // It has no rank and no tag.
  entry.name = fmt::format("shapes of job {}", job.substr(0, job.find_last_not_of('_') + 1));
  if (const File* file = entry.file_ending(".pkl"))
    reader.open_as<Pickle>(*file);
  else
    entry.state = State::unbuilt;
}

}  // namespace

const KindReader pgo_reader{.read = read_profile, .recognises = is_profile_folder, .holding_of = profile_of};

}  // namespace kcache
