// The words of a finding. They are for people to read: no code looks into them.
#pragma once

#include "findings/finding.hpp"

namespace kcache {

// Fills a text of the catalogue:
//
//   {name}            the argument: "4.2 s", "1.5 MiB", "model.py:8", "a, b, c and 2 more"
//   {name:noun}       a number with its noun: "1 compile", "3 compiles"; {name:miss/misses} gives the plural
//   [[ at {name}]]    left out if an argument in it is absent or empty
//
// In a line that starts with four spaces, which is to be pasted into a shell, arguments are quoted. `defaults` stand in
// for absent ones, as they are.
[[nodiscard]] std::string fill_text(std::string_view text, const Arguments& arguments, const Values& defaults = {});

// Beside its own arguments, the texts of a finding may use {entry}, {cost}, {count} and {place}.
[[nodiscard]] std::string message_of(const Finding& finding);  // With its remarks.
[[nodiscard]] std::string remedy_of(const Finding& finding);   // Without its fixes.
[[nodiscard]] std::string advice_of(const Finding& finding, const Fix& fix);

// The remedy, and then each fix's advice with its code, indented by four spaces.
[[nodiscard]] std::string remedy_with_fixes(const Finding& finding);

// One of the catalogue's texts on trials. Empty for an id that it lacks, since a journal may have any.
[[nodiscard]] std::string verdict_text(std::string_view id, const Arguments& arguments);

// Why a trial was kept or dropped, and what it trades.
[[nodiscard]] std::string reason_of(const Trial& trial);
// What a kept fix changes beside the results and the times. Empty for most.
[[nodiscard]] std::string side_effect_of(const Trial& trial);

// Equal for the findings on one thing in two runs of a job, although its lines have moved.
[[nodiscard]] std::string subject_of(const Finding& finding);

}  // namespace kcache
