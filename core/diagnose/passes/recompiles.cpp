// Recompiles, gathered by what changed. The functions that a graph break has split off, and the limit that is hit in
// the end, belong to the same story.
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "diagnose/passes.hpp"
#include "diagnose/recompile_cause.hpp"
#include "diagnose/settings.hpp"
#include "diagnose/value_use.hpp"

namespace kcache {
namespace {

constexpr size_t max_expected_recompiles = 2;
constexpr size_t roomy_limit = 64;

bool was_refused(const SurveyedCompile& compile) {
  const auto& failure = compile.traced.failure;
  return failure && failure->is_limit();
}

struct Story {
  RecompileCause cause;
  std::vector<const SurveyedCompile*> own;
  std::vector<const SurveyedCompile*> followers;  // Of other functions, which saw the same change.
  const SurveyedCompile* refused = nullptr;       // At the limit.
};

std::string without_item_numbers(std::string source) {
  static const RE2 number(R"(\['?\d+'?\])");
  RE2::GlobalReplace(&source, number, "[]");
  return source;
}

// A wrapper's frame serves many functions, and a name may be that of a function and of its wrapper.
std::string function_identity(const SurveyedCompile& compile) {
  return fmt::format("{} {}", compile.traced.frame_id(), compile.name);
}

std::string story_identity(const SurveyedCompile& compile, const RecompileCause& cause) {
  const Frame function = compile.traced.function();
  const std::string name = compile.is_of_other_class ? "" : compile.name;
  const std::string value = cause.is_of_one_value ? without_item_numbers(compile.guard.source) : "";
  return fmt::format("{}:{} {} {} {} {}", function.file, function.line, name, cause.id, cause.form, value);
}

bool follows_from_size(const FailedGuard& guard) {
  using enum FailedGuard::Sort;
  return std::ranges::contains(std::array{size, small_size, size_range, equal_sizes, stride, integer, other},
                               guard.sort);
}

// Sizes that are made from one another change by the same factor, or by the same amount. Unknown ones may.
bool change_in_step(const FailedGuard& one, const FailedGuard& other) {
  std::vector<double> sizes;
  for (const std::string& text : {one.before, one.after, other.before, other.after}) {
    const std::optional<double> size = parse_number<double>(text);
    if (!size) return true;
    sizes.push_back(*size);
  }
  const bool is_same_amount = sizes[1] - sizes[0] == sizes[3] - sizes[2];
  const auto is_power_of_factor = [&](int power) {
    return std::pow(sizes[1], power) * sizes[2] == std::pow(sizes[0], power) * sizes[3];
  };
  return is_same_amount || is_power_of_factor(1) || is_power_of_factor(2);
}

// Whether the change that made `leader` compile again would also make this other function do so.
bool sees_same_change(const SurveyedCompile& compile, const RecompileCause& cause, const Story& story) {
  const SurveyedCompile& leader = *story.own.back();
  const FailedGuard& guard = compile.guard;
  const bool has_same_values =
      !guard.after.empty() && guard.before == leader.guard.before && guard.after == leader.guard.after;
  if (cause == story.cause && (has_same_values || cause.is_expected)) return true;

  if (!entrance_of(compile.traced).same_place(entrance_of(leader.traced))) return false;
  const bool is_own_story = cause.id == "size-specialised" || cause.id == "instance-changed";
  if (is_own_story || !compile.split_from) return cause == story.cause && compile.split_from;
  const bool leader_changes_all = story.cause.is_expected || story.cause.id == "instance-changed";
  if (leader_changes_all) return true;
  if (!follows_from_size(leader.guard) || !follows_from_size(guard)) return guard.sort == leader.guard.sort;
  // A convolution or a pooling changes a size in ways of its own, so only a helper as the leader is doubted.
  return !leader.split_from || change_in_step(leader.guard, guard);
}

class StoryTeller {
 public:
  void add(const SurveyedCompile& compile) {
    Process& process = processes_[&compile.trace];
    auto& counts = process.stories_of_frame[compile.traced.frame_id()];
    const bool is_refused = was_refused(compile);
    size_t story = 0;
    if (is_refused && !counts.empty()) {
      // It is the fault of whatever used up most of the limit.
      story = std::ranges::max_element(counts, {}, [](const auto& item) { return item.second; })->first;
    } else {
      story = add_to_story(compile, process);
      ++counts[story];
    }
    if (is_refused && !stories_[story].refused) stories_[story].refused = &compile;
  }

  [[nodiscard]] const std::vector<Story>& stories() const { return stories_; }

 private:
  struct Process {
    std::optional<size_t> open_story;         // Whose change may still be going through the functions of one call.
    std::map<std::string, size_t> followers;  // How often each function has followed it in that call.
    std::map<std::string_view, std::map<size_t, size_t>> stories_of_frame;  // How many recompiles each has.
  };

  bool follows(const SurveyedCompile& compile, const RecompileCause& cause, Process& process) {
    if (!process.open_story) return false;
    const Story& story = stories_[*process.open_story];
    const std::string function = function_identity(compile);
    if (function == function_identity(*story.own.back()) || !sees_same_change(compile, cause, story)) return false;
    // A helper may be called in two ways, as by an encoder and a decoder. More often is a change of its own.
    return ++process.followers[function] <= max_expected_recompiles;
  }

  size_t add_to_story(const SurveyedCompile& compile, Process& process) {
    const RecompileCause cause = cause_of_recompile(compile);
    if (follows(compile, cause, process)) {
      const size_t story = process.open_story.value_or(0);
      stories_[story].followers.push_back(&compile);
      return story;
    }
    const auto [known, is_new] = positions_.try_emplace(story_identity(compile, cause), stories_.size());
    if (is_new) stories_.push_back({cause});
    stories_[known->second].own.push_back(&compile);
    // What differs between two calls of a helper within one step does not end the change that the step has.
    const bool is_within_step =
        compile.split_from && !follows_from_size(compile.guard) && cause.id != "instance-changed";
    if (!compile.is_of_other_class && !(is_within_step && process.open_story)) {
      process.open_story = known->second;
      process.followers.clear();
    }
    return known->second;
  }

  std::vector<Story> stories_;
  std::map<std::string, size_t> positions_;
  std::map<const Trace*, Process> processes_;
};

// From the name that ATen gives a type in a guard.
std::string torch_dtype(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  const Values other_names{{"float", "float32"},
                           {"double", "float64"},
                           {"half", "float16"},
                           {"long", "int64"},
                           {"int", "int32"},
                           {"short", "int16"},
                           {"char", "int8"},
                           {"byte", "uint8"},
                           {"complexfloat", "complex64"},
                           {"complexdouble", "complex128"}};
  const auto found = other_names.find(name);
  return found == other_names.end() ? name : found->second;
}

std::string shown_value(const FailedGuard& guard, const std::string& value) {
  if (guard.sort == FailedGuard::Sort::dtype) return torch_dtype(value);
  const std::optional<double> number = parse_number<double>(value);
  return guard.sort == FailedGuard::Sort::floating && number ? fmt::format("{:.4g}", *number) : value;
}

// Those of the value that the first guard names, in the order in which they were seen.
Strings values_seen(const Story& story) {
  const FailedGuard& first = story.own.front()->guard;
  Strings values;
  std::set<std::string> seen{""};
  for (const SurveyedCompile* compile : story.own) {
    const FailedGuard& guard = compile->guard;
    if (guard.source != first.source || guard.dimension != first.dimension) continue;
    for (const std::string& value : {shown_value(guard, guard.before), shown_value(guard, guard.after)}) {
      if (seen.insert(value).second) values.push_back(value);
    }
  }
  return values;
}

std::string name_of_value(const FailedGuard& guard) {
  if (guard.sort == FailedGuard::Sort::global_state) return guard.source;
  return source_in_user_code(guard.source);
}

// Had the graph not broken, a helper would have been inlined wherever it is called, with whatever arguments.
void tell_of_split(Lead& lead, const Story& story, size_t times) {
  const SurveyedCompile& first = *story.own.front();
  if (first.whole().name != first.name) lead.finding.arguments["whole"] = first.whole().name;
  lead.finding.remarks.emplace_back("split-off");
  const bool has_no_echo = story.followers.empty() || !follows_from_size(first.guard);
  if (times <= max_expected_recompiles && has_no_echo && story.cause.id != "size-specialised")
    lead.finding.severity = Severity::note;
}

void tell_of_limit(Lead& lead, const Story& story, const Survey& survey) {
  const SurveyedCompile& refused = *story.refused;
  lead.runs_eagerly = true;
  // Under fullgraph=True the limit raises an error.
  lead.comes_first = &refused == survey.fatal_compile;
  lead.finding.severity = lead.comes_first ? Severity::error : Severity::warning;
  lead.finding.arguments["limit"] = refused.setting("recompile_limit").value_or("");
  lead.finding.remarks.emplace_back(lead.comes_first ? "limit-raised" : "limit-hit");
  // Instances come to an end, which the values of a number need not.
  const std::string code = higher_limit(refused, roomy_limit);
  if (code.empty()) return;
  const Proposal proposal = setting("higher-limit", code);
  lead.proposals.push_back(story.cause.id == "instance-changed" ? proposal : for_trial(proposal));
}

Lead lead_of_story(const Story& story, size_t number, const Survey& survey) {
  const SurveyedCompile& first = *story.own.front();
  const auto is_of_first_process = [&](const SurveyedCompile* compile) { return &compile->trace == &first.trace; };
  const auto times = static_cast<size_t>(std::ranges::count_if(story.own, is_of_first_process));
  const bool is_expected = story.cause.is_expected && times <= max_expected_recompiles;

  Lead lead{std::to_string(number), {.cause = std::string(story.cause.id), .form = std::string(story.cause.form)}};
  Finding& finding = lead.finding;
  finding.severity = is_expected ? Severity::note : Severity::warning;
  finding.evidence = {first.guard.text};
  finding.place = place_of_change(first);
  const Strings values = values_seen(story);
  const size_t old_values = first.guard.before.empty() ? 0 : 1;
  finding.arguments = {{"function", first.name},
                       {"name", name_of_value(first.guard)},
                       {"guard", first.guard.text},
                       {"dimension", first.guard.dimension},
                       {"call", finding.place},
                       {"before", old_values > 0 ? values.front() : ""},
                       {"after", Strings(std::from_range, values | std::views::drop(old_values))}};
  point_at_use(finding, story.cause, story.own);
  finding.remarks.emplace_back("recompiles");

  for (const auto* compiles : {&story.own, &story.followers}) {
    for (const SurveyedCompile* compile : *compiles) lead.shares.push_back({compile, compile->cost()});
  }
  // An optimizer ends the graph on purpose, and its rate would change without that too.
  if (first.split_from && story.cause.form != "learning-rate") tell_of_split(lead, story, times);
  if (finding.severity != Severity::note) lead.proposals = cures_for(story.cause, story.own);
  if (story.refused) tell_of_limit(lead, story, survey);
  return lead;
}

// Other options lead to another key, and a miss is explained by what differs in that.
bool is_told_by_key(const SurveyedCompile& compile) {
  const CacheLookup* lookup = compile.traced.graph_lookup();
  return compile.guard.sort == FailedGuard::Sort::backend && lookup && lookup->outcome == CacheLookup::Outcome::miss;
}

}  // namespace

Leads find_recompiles(const Survey& survey) {
  StoryTeller teller;
  Leads leads;
  for (const SurveyedCompile& compile : survey.compiles) {
    const bool is_refused = was_refused(compile);
    if (!compile.guard.text.empty() && !is_told_by_key(compile)) {
      teller.add(compile);
    } else if (is_refused) {
      const Finding finding{.cause = "recompile-limit", .severity = Severity::warning};
      leads.push_back({.identity = compile.name, .finding = finding, .shares = {{&compile}}, .runs_eagerly = true});
      if (const std::string code = higher_limit(compile, roomy_limit); !code.empty())
        leads.back().proposals = {for_trial(setting("higher-limit", code))};
    }
  }
  for (const Story& story : teller.stories()) {
    // Classes that only share a wrapper each need a compile, and lose nothing until they meet its limit.
    if (story.cause.form == "classes" && !story.refused) continue;
    leads.push_back(lead_of_story(story, leads.size(), survey));
  }
  return leads;
}

}  // namespace kcache
