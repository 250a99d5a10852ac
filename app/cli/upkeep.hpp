#pragma once

#include "cache/select.hpp"
#include "cli/context.hpp"
#include "upkeep/plan.hpp"

namespace kcache::cli {

struct Consent {
  bool is_given = false;
  bool is_dry_run = false;
};

struct VerifyArguments {
  bool repairs = false;
  bool here = false;
  bool headers = false;
  Consent consent;
};

struct EvictArguments {
  Strings selectors;
  std::optional<Place> source;
  Consent consent;
};

struct PruneArguments {
  PrunePolicy policy;
  bool wants_all = false;
  Consent consent;
};

Exit verify_command(Context& context, const VerifyArguments& arguments);
Exit evict_command(Context& context, const EvictArguments& arguments);
Exit prune_command(Context& context, const PruneArguments& arguments);

}  // namespace kcache::cli
