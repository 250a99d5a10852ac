#include "kcache/toolchain.hpp"

#include "cache/locate.hpp"
#include "findings/wording.hpp"
#include "probes/probe.hpp"

namespace kcache {

std::vector<ToolchainCheck> probe_toolchain(const std::vector<std::string>& ids, const std::string& python,
                                            const std::filesystem::path& cache) {
  std::vector<ToolchainCheck> checks;
  for (const CheckResult& result :
       probe({.cache = cache.empty() ? pytorch_cache_folder() : fs::absolute(cache), .python = python, .only = ids})) {
    ToolchainCheck& check = checks.emplace_back(result.id, std::string(name_of(result.status)), result.detail);
    if (!result.finding) continue;
    check.cause = result.finding->cause;
    check.remedy = remedy_of(*result.finding);
  }
  return checks;
}

}  // namespace kcache
