#include "diagnose/settings.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace kcache {

std::string higher_limit(const SurveyedCompile& compile, size_t limit) {
  constexpr size_t limit_of_all_instances = 256;  // A higher one would not count.
  limit = std::min(limit, limit_of_all_instances);
  // The second is its name before 2.7.
  for (const char* name : {"recompile_limit", "cache_size_limit"}) {
    const std::optional<std::string> value = compile.setting(name);
    if (!value) continue;
    if (parse_number<size_t>(*value) >= limit) break;
    return fmt::format("torch._dynamo.config.{} = {}", name, limit);
  }
  return "";
}

std::string dynamic_from_start(const SurveyedCompile& compile, const Strings& sources) {
  // PyTorch also tries each as a pattern, which must not be a faulty one.
  static const RE2 plain(R"([LG](?:\['\w+'\]|\[\d+\]|\.\w+)+)");
  const std::optional<std::string> current = compile.setting("dynamic_sources");
  if (!current) return "";
  Strings wanted;
  for (const std::string& source : sources) {
    const bool is_new = !current->contains(source) && !std::ranges::contains(wanted, source);
    if (is_new && RE2::FullMatch(source, plain)) wanted.push_back(source);
  }
  if (wanted.empty()) return "";
  return fmt::format("torch.compiler.config.dynamic_sources += \",{}\"", join(wanted, ","));
}

}  // namespace kcache
