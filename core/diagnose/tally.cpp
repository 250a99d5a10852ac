#include "diagnose/tally.hpp"

#include <algorithm>
#include <ranges>

#include "diagnose/complete.hpp"
#include "findings/wording.hpp"

namespace kcache {
namespace {

Finding worded(Tally::Group& group) {
  Finding finding = group.recompile ? group.recompile->finding() : group.finding;
  std::string message = fill_text("{error}", finding.arguments);
  finding.severity = finding.log.empty() ? Severity::warning : Severity::error;
  finding.cost = group.finding.cost;
  finding.entry = group.finding.entry;
  if (!group.functions.empty()) {
    const auto named = std::span(group.functions).first(std::min<size_t>(3, group.functions.size()));
    const size_t more = group.functions.size() - named.size();
    message = fmt::format("{}{}: {}", join(named, ", "), more ? fmt::format(" and {} more", more) : "", message);
  }
  const std::string ranks = group.ranks.size() > 1 ? fmt::format(" on {} ranks", group.ranks.size()) : "";
  if (!group.noun.empty())
    message += fmt::format(": {}{}, {}", format_count(group.count, group.noun), ranks,
                           format_duration(finding.cost.value_or(Seconds(0))));
  finding.arguments["error"] = message + '.';
  return finding;
}

}  // namespace

Tally::Group& Tally::add(const std::string& identity, const Finding& finding, std::string_view noun, Seconds cost,
                         const std::string& function) {
  Group& group = groups_.try_emplace(identity, finding, noun).first->second;
  ++group.count;
  group.finding.cost = group.finding.cost.value_or(Seconds(0)) + cost;
  if (!function.empty() && !std::ranges::contains(group.functions, function)) group.functions.push_back(function);
  return group;
}

std::vector<Finding> Tally::findings(const Snapshot& cache) && {
  std::vector<Finding> findings;
  for (Group& group : groups_ | std::views::values) findings.push_back(worded(group));
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::tuple(finding.cause == "recompile-limit", finding.cause != "first-compile", finding.cost);
  });
  complete_findings(findings, cache.root.path());
  return findings;
}

}  // namespace kcache
