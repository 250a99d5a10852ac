// What vLLM and SGLang keep in a hash directory, beside the caches of their ranks.

#include <set>

#include "cache/entry_reader.hpp"

namespace kcache {
namespace {

void read_serving(EntryReader& reader) {
  Entry& entry = reader.entry;
  std::set<std::string_view> ranks;
  bool is_sglangs = false;
  for (const File& file : entry.files) {
    ranks.insert(split(std::string_view(file.path).substr(entry.area.size()), '/').front());
    is_sglangs |= file.name().starts_with("sglang") || file.name().starts_with("computation_graph_");
  }
  entry.name = is_sglangs ? "SGLang cache" : (entry.file_ending("/model") ? "vLLM ahead-of-time cache" : "vLLM cache");
  entry.variant = fmt::format("{:.10}, {}", entry.key, format_count(ranks.size(), "rank"));
}

}  // namespace

const KindReader serving_reader{.read = read_serving};

}  // namespace kcache
