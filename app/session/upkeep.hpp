#pragma once

#include <optional>
#include <string>

#include "report/page.hpp"
#include "upkeep/plan.hpp"

namespace kcache::app {

class Session;

// A change that waits for the user's yes.
struct Proposal {
  std::string verb;  // "Evict", "Prune" or "Repair".
  SnapshotPtr cache;
  Plan plan;
  Page page;
};

// What the user has typed towards a prune.
struct PruneForm {
  std::string max_size;
  std::string max_files;
  std::string older_than = "30d";
  std::string min_age = "10m";
  bool unused = false;
  bool strip_ir = false;
  bool only_selection = false;
};

struct PruneField {
  const char* label;
  const char* hint;
  std::string PruneForm::* text;
};
inline constexpr auto prune_fields =
    std::to_array<PruneField>({{"Not used for", "any time", &PruneForm::older_than},
                               {"Keep at most", "any size, or 10G", &PruneForm::max_size},
                               {"Keep at most these files", "any number", &PruneForm::max_files},
                               {"Spare what was used within", "10m", &PruneForm::min_age}});
inline constexpr auto prune_switches = std::to_array<std::pair<const char*, bool PruneForm::*>>(
    {{"Unused kernels", &PruneForm::unused},
     {"Triton's IR", &PruneForm::strip_ir},
     {"Only within the selection", &PruneForm::only_selection}});

// Evicting, pruning and repairing from an interactive face. The plan is made in the background and shown, and only
// `confirm` changes anything.
class Upkeep {
 public:
  explicit Upkeep(Session& session) : session_(session) {}

  void propose_evict();
  void propose_prune();  // By `prune_form`; call it again when that changes.

  enum class Scope : uint8_t { selection, cache };
  void propose_repair(Scope scope);

  void confirm();
  void dismiss();

  [[nodiscard]] bool is_planning() const;
  [[nodiscard]] std::string_view why_not_ready() const;  // Empty when `confirm` would act.

  std::optional<Proposal> proposal;
  PruneForm prune_form;

 private:
  void propose(std::string verb, std::function<Plan(const Snapshot&, const Monitor&)> make_plan);

  Session& session_;
};

}  // namespace kcache::app
