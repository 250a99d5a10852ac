#include "diagnose/complete.hpp"

#include "diagnose/explain.hpp"
#include "findings/catalogue.hpp"

namespace kcache {
namespace {

// A vague cause gives way to any exact one. An exact one stays, but the log may tell which of its remedies fits.
bool tells_more(const Finding& seen, const Finding& finding) {
  const Cause* shown = find_cause(seen.cause);
  const Cause* named = find_cause(finding.cause);
  if (!shown || !named || shown->is_vague) return false;
  if (shown->is_for_generated_code && finding.arguments.contains("own_source")) return false;
  return named->is_vague || shown == named;
}

void take_cause_from_log(Finding& finding) {
  for (Finding& seen : explain_text(finding.log)) {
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
    if (!finding.log.empty()) take_cause_from_log(finding);
  }
}

}  // namespace kcache
