// What several passes need to know of the evidence, worked out once.
#pragma once

#include <deque>
#include <set>

#include "diagnose/diagnose.hpp"
#include "formats/guard.hpp"
#include "runs/phases.hpp"

namespace kcache {

struct SurveyedCompile {
  const Trace& trace;
  const TracedCompile& traced;
  std::string name;
  std::optional<int> rank;
  PhaseTimes phases;                         // A forward compile's include those of its backward.
  const SurveyedCompile* forward = nullptr;  // Of a backward compile.
  const SurveyedCompile* earlier = nullptr;  // The compile of the same frame that its guard failed in.
  // If Dynamo came to this function only because a graph broke: the first compile of what the job called.
  const SurveyedCompile* split_from = nullptr;
  FailedGuard guard;               // Its text is empty unless this is a recompile.
  bool is_of_other_class = false;  // The frame's earlier compiles only share a wrapper with it.
  bool has_backward = false;
  bool is_last = false;  // Of its process.

  // Without what its process paid for starting up.
  [[nodiscard]] Seconds cost() const { return phases.total() - phases.start_up(); }
  [[nodiscard]] const SurveyedCompile& whole() const { return split_from ? *split_from : *this; }
  [[nodiscard]] bool is_recompile() const { return !guard.text.empty() && !is_of_other_class; }

  // The value of one of Dynamo's settings, as JSON text. Nothing when this PyTorch is not known to have it.
  [[nodiscard]] std::optional<std::string> setting(std::string_view name) const;
};

// A cause that the job printed.
struct LoggedFinding {
  Finding finding;
  std::optional<int> rank;
};

class Survey {
 public:
  explicit Survey(const Evidence& evidence);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  const Evidence& evidence;
  std::deque<SurveyedCompile> compiles;  // By start.
  std::set<int> ranks;
  std::vector<LoggedFinding> logged;

  // What ended the job, as far as compiling did: the printed error, and the compile that raised it. Either may be null.
  const LoggedFinding* fatal_error = nullptr;
  const SurveyedCompile* fatal_compile = nullptr;

  [[nodiscard]] const Journal* journal() const;  // Null unless the run is a recording.
  [[nodiscard]] bool is_rehearsal() const { return journal() && journal()->is_rehearsal; }
  [[nodiscard]] std::optional<int> rank_of(int pid) const;

 private:
  void survey_compiles(const Run& run);
  void read_what_was_printed();
  void find_what_was_fatal(size_t exception_count);
};

// Whether the frame is torch.compile's own, through which a call enters compiled code.
[[nodiscard]] inline bool enters_compiled_code(const Frame& frame) {
  return frame.file.ends_with("/_dynamo/eval_frame.py") || frame.code.contains("self._compiled_call_impl(");
}

// The line from which the job went into compiled code.
[[nodiscard]] Frame entrance_of(const TracedCompile& compile);

// Where the user called the function, or else where it is defined.
[[nodiscard]] Frame place_of_call(const TracedCompile& compile);

}  // namespace kcache
