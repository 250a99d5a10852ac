// Something that is wrong, or worth knowing. It holds no sentence: findings/wording.hpp makes those, from the
// catalogue.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "findings/argument.hpp"
#include "findings/trial.hpp"

namespace kcache {

enum class Severity : uint8_t {
  error,    // The job or a compile failed, or something is damaged.
  warning,  // Time is lost that a change would save.
  note      // To be expected, such as a first compile.
};

[[nodiscard]] inline std::string_view name_of(Severity severity) {
  constexpr auto names = std::to_array<std::string_view>({"error", "warning", "note"});
  return names.at(std::to_underlying(severity));
}

// A file of the user's as some fixes leave it.
struct Rewrite {
  std::string original;
  std::string text;
};
using Rewrites = std::map<std::string, Rewrite>;  // By real path.

// A change to the user's program.
struct Fix {
  std::string id;                    // In the catalogue, which says in words what to do.
  std::string code;                  // Python to paste. A fix that changes results has none.
  std::optional<std::string> patch;  // A unified diff, relative to the source root.
  bool changes_results = false;
  std::optional<Trial> measured;

  // For a trial: the files with this patch after those that were tried before, and all of that as one patch.
  Rewrites rewrites;
  std::string whole_patch;
};

// What a finding was taken for, before its cause was known.
struct Symptom {
  std::string cause;
  std::string form;
};

// The question that a finding answers, where that matters beyond its words.
enum class Topic : uint8_t { recompile, miss, graph_break, other };

// A compile of a run: its process, and when it started.
using CompileMoment = std::pair<int, Seconds>;

struct Finding {
  std::string cause;  // An id in the catalogue.
  std::string form;   // Which of the cause's wordings fits; empty for its plain one.
  Arguments arguments;
  Strings remarks;  // Ids of the catalogue's sentences that follow the message.
  Severity severity = Severity::error;

  Strings evidence;  // Quoted from a log, a trace or a source.
  std::string entry;
  std::string file;                // Relative to the cache's root.
  std::string log;                 // All that a tool printed. It may show a more exact cause.
  std::optional<Symptom> symptom;  // If there is one, the message is its, and only the remedy is the cause's.

  std::optional<Seconds> cost;  // In compile time.
  size_t count = 0;             // Of the compiles that it explains.
  std::vector<int> ranks;       // That it is true of, in order. Empty for a job without ranks.
  Frame place;                  // The user's line to look at or change; a library's only when there is none.
  Stack stack;
  std::vector<Fix> fixes;  // Best first.

  Topic topic = Topic::other;
  std::vector<CompileMoment> compiles;  // That it explains.
};

// Gives a finding its true cause. A form tells what was seen, such as the compiler's error, so its message stays.
inline void trace_back(Finding& finding, std::string cause, std::string form = {}) {
  if (!finding.symptom && !finding.form.empty()) finding.symptom = Symptom{finding.cause, finding.form};
  finding.cause = std::move(cause);
  finding.form = std::move(form);
}

}  // namespace kcache
