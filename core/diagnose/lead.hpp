// What a pass has found, before the leads with one cause are made one finding.
#pragma once

#include "diagnose/edit.hpp"
#include "diagnose/survey.hpp"

namespace kcache {

// A fix whose code and patch are still to be worked out from the user's source.
struct Proposal {
  Fix fix;
  std::optional<Edit> edit;               // If it cannot be made, a fix that has no code of its own is dropped.
  const SurveyedCompile* call = nullptr;  // Whose call is edited, if not that of the lead's first share.
  bool needs_trial = false;               // It could make the job fail, so it is not shown before it has been tried.
  Frame line;                             // Of the model, where the edit is about one.
};

struct Lead {
  // What a compile lost to this cause.
  struct Share {
    const SurveyedCompile* compile = nullptr;
    Seconds cost{};
  };

  std::string identity;  // Equal for the leads with one cause. The first of them gives the finding its words.
  // Its count, cost, ranks, entry, stack, place and the argument `function` come from the shares, unless it has them.
  Finding finding;
  std::vector<Share> shares;
  std::vector<Proposal> proposals;  // Best first.

  bool comes_first = false;       // It ended the job.
  bool runs_eagerly = false;      // Each later call pays for it, so no compile time can measure it.
  bool is_only_logged = false;    // It gives way to a lead with the same cause from a trace.
  std::optional<Seconds> weight;  // Its place among the warnings, where that is not its cost.
};
using Leads = std::vector<Lead>;

// Advice that has no code, since following it would change what the job computes, or could make it fail.
[[nodiscard]] inline Proposal advice_that_changes_results(std::string id) {
  return {{.id = std::move(id), .changes_results = true}};
}

[[nodiscard]] inline Proposal for_trial(Proposal proposal) {
  proposal.needs_trial = true;
  return proposal;
}

// A line for the top of the program.
[[nodiscard]] inline Proposal setting(std::string id, const std::string& code, Strings imports = {"torch"}) {
  return {{.id = std::move(id), .code = code}, AddSetting{code, std::move(imports)}};
}

}  // namespace kcache
