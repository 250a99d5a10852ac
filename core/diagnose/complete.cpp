#include "diagnose/complete.hpp"

#include "diagnose/explain.hpp"
#include "findings/catalogue.hpp"
#include "formats/triton_build.hpp"

namespace kcache {
namespace {

// A vague cause gives way to any exact one. An exact one stays, but the log may tell which of its remedies fits.
bool tells_more(const Finding& seen, const Finding& finding) {
  const Cause* shown = find_cause(seen.cause);
  const Cause* named = find_cause(finding.cause);
  if (!shown || !named || shown->is_vague || seen.severity != Severity::error) return false;
  if (shown->is_for_generated_code && finding.arguments.contains("own_source")) return false;
  return named->is_vague || shown == named;
}

void take_cause_from_log(Finding& finding) {
  for (Finding& seen : find_causes(finding.log)) {
    if (!tells_more(seen, finding)) continue;
    trace_back(finding, std::move(seen.cause), std::move(seen.form));
    finding.arguments.merge(seen.arguments);
    if (finding.evidence.empty()) finding.evidence = std::move(seen.evidence);
    return;
  }
}

}  // namespace

void complete_findings(std::span<Finding> findings, const fs::path& cache) {
  for (Finding& finding : findings) {
    if (!cache.empty()) finding.arguments["cache"] = cache;
    // A build under $TRITON_CACHE_DIR is repaired by naming that folder.
    const std::string_view build = parent_path(finding.file);
    if (build.starts_with('/') && is_triton_build_name(file_name(build)))
      finding.arguments["cache"] = parent_path(build);
    if (!finding.log.empty()) take_cause_from_log(finding);
  }
}

}  // namespace kcache
