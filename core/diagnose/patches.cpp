#include "diagnose/patches.hpp"

#include <ranges>

#include "findings/wording.hpp"
#include "host/python.hpp"
#include "mapping/source_map.hpp"
#include "sys/scratch_folder.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

constexpr size_t max_patched_findings = 50;

Json argument_json(const ArgumentPath& argument) {
  return {{"keyword", argument.keyword},
          {"position", argument.position ? Json(*argument.position) : Json()},
          {"rest", argument.rest}};
}

Json variable_json(const Variable& variable) { return {{"holder", variable.holder}, {"name", variable.name}}; }

struct EditJson {
  Json operator()(const AddSetting& edit) const {
    return {
        {"edit", "add_setting"}, {"code", edit.code}, {"imports", edit.imports}, {"only_in_place", edit.only_in_place}};
  }
  Json operator()(const MarkArguments& edit) const {
    Json marks = Json::array();
    for (const auto& [argument, dimension] : edit.marks)
      marks.push_back({{"argument", argument_json(argument)}, {"dimension", dimension ? Json(*dimension) : Json()}});
    return {{"edit", "mark_arguments"}, {"function", edit.function}, {"marks", marks}};
  }
  Json operator()(const MakeContiguous& edit) const {
    return {{"edit", "make_contiguous"}, {"argument", argument_json(edit.argument)}};
  }
  Json operator()(const PassAsTensor& edit) const {
    return {{"edit", "pass_as_tensor"},
            {"argument", argument_json(edit.argument)},
            {"tensors", edit.tensors},
            {"is_integer", edit.is_integer}};
  }
  Json operator()(const KeepInTensor& edit) const {
    return {{"edit", "keep_in_tensor"}, {"variable", variable_json(edit.variable)}, {"is_integer", edit.is_integer}};
  }
  Json operator()(const MarkStatic& edit) const {
    return {{"edit", "mark_static"}, {"variable", variable_json(edit.variable)}};
  }
  Json operator()(const CompileBlocks& edit) const {
    return {{"edit", "compile_blocks"},
            {"class_name", edit.class_name},
            {"is_pytorchs", edit.is_pytorchs},
            {"setting", edit.setting},
            {"parent", edit.parent ? Json(*edit.parent) : Json()}};
  }
  Json operator()(const MarkRegion& edit) const { return {{"edit", "mark_region"}, {"class_name", edit.class_name}}; }
  Json operator()(const CompileWhole& edit) const {
    return {{"edit", "compile_whole"}, {"is_pytorchs", edit.is_pytorchs}};
  }
  Json operator()(const PlainEdit& edit) const { return {{"edit", edit.name}}; }
};

// Null when the file is not here, or no longer has that line.
Json located(const SourceFiles& sources, const Frame& frame) {
  const auto file = sources.find(frame.file);
  if (!file) return {};
  const LineStatus status = check_line(sources, frame);
  const bool has_changed = status.match == LineStatus::Match::changed;
  if (has_changed && !status.line_now) return {};
  const int line = has_changed ? status.line_now.value_or(0) : frame.line;
  return {{"path", file->path.native()},
          {"recorded", frame.file},
          {"line", line},
          {"function", frame.function},
          {"is_users", owner_of(frame.file) == Owner::user}};
}

// Null when there is no source to edit.
Json request_for(const Edit& edit, const TracedCompile& compile, const SourceFiles& sources) {
  Json callers = Json::array();
  for (const Frame& frame : compile.stack | std::views::drop(1)) {
    if (owner_of(frame.file) != Owner::user) continue;
    Json place = located(sources, frame);
    if (place.is_null() && callers.empty()) return {};
    if (!place.is_null()) callers.push_back(std::move(place));
  }
  const Json callee = located(sources, compile.function());
  // It may well be called from its own file.
  if (callers.empty() && !callee.is_null() && owner_of(compile.function().file) == Owner::user)
    callers.push_back(callee);
  if (callers.empty()) return {};
  Json request = std::visit(EditJson(), edit);
  request["callers"] = std::move(callers);
  request["callee"] = callee;
  request["knows_caller"] = knows_caller(compile);
  return request;
}

fs::path source_root_of(const Survey& survey) {
  const fs::path& named = survey.evidence.cache.sources->root();
  if (!named.empty()) return fs::absolute(named);
  const Journal* journal = survey.journal();
  return journal && is_folder(journal->folder) ? fs::path(journal->folder) : fs::current_path();
}

// One answer for each request, or none at all when there is no Python or no room to run it.
Json edit_sources(const Json& requests, const Survey& survey) try {
  if (requests.empty() || survey.evidence.python.empty()) return Json::array();
  const ScratchFolder scratch;
  Json rewrites = Json::object();
  for (const auto& [path, rewrite] : survey.evidence.cache.sources->rewrites())
    rewrites[path] = {{"original", rewrite.original}, {"text", rewrite.text}};
  must(write_file(scratch / "requests.json", dump_json({{"requests", requests}, {"rewrites", rewrites}})));
  const Strings arguments{scratch / "requests.json", source_root_of(survey)};
  const ProcessOptions options{.time_limit = Seconds(20), .monitor = {.stop = survey.evidence.monitor.stop}};
  const ScriptResult result = Python(survey.evidence.python).run("edit_source", arguments, options);
  const bool is_whole = result.answer && result.answer->is_array() && result.answer->size() == requests.size();
  return is_whole ? *result.answer : Json::array();
} catch (const Error&) {
  return Json::array();
}

void take_answer(Finding& finding, Fix& fix, const Json& answer) {
  if (const std::string code = text_member(answer, "code"); !code.empty()) fix.code = code;
  if (const std::string patch = text_member(answer, "patch"); !patch.empty()) fix.patch = patch;
  fix.whole_patch = text_member(answer, "whole_patch");
  for (const auto& [path, file] : member(answer, "rewrites").items())
    fix.rewrites[path] = {text_member(file, "original"), text_member(file, "text")};
  // The line to change is not always among those that the trace names.
  const Json& place = member(answer, "place");
  if (!place.is_object()) return;
  finding.place = {text_member(place, "file"), static_cast<int>(integer_member(place, "line").value_or(0)), "",
                   text_member(place, "code")};
}

// PyTorch quotes most lines, but not that of a definition.
void add_code(Frame& place, const SourceFiles& sources) {
  const auto file = place.code.empty() ? sources.find(place.file) : nullptr;
  const auto line = static_cast<size_t>(place.line);
  if (file && line > 0 && line <= file->lines.size()) place.code = trim(file->lines[line - 1]);
}

std::optional<Trial> trial_of(const Finding& finding, const Fix& fix, const Journal* journal) {
  if (!journal || !journal->cure) return std::nullopt;
  const std::string subject = subject_of(finding);
  const auto is_of_fix = [&](const Trial& trial) { return trial.subject == subject && trial.fix == fix.id; };
  const auto found = std::ranges::find_if(journal->cure->trials, is_of_fix);
  return found == journal->cure->trials.end() ? std::nullopt : std::optional(*found);
}

bool may_need_trial(const Fix& fix, const Survey& survey) {
  return survey.evidence.is_for_trials || (fix.measured && fix.measured->is_kept);
}

// What worked comes first, and what did not comes last.
int place_among_fixes(const Fix& fix) {
  if (!fix.measured) return 1;
  return fix.measured->is_kept ? 0 : 2;
}

void take_trials(Lead& lead, const Survey& survey) {
  for (Proposal& proposal : lead.proposals) {
    Fix& fix = proposal.fix;
    fix.measured = trial_of(lead.finding, fix, survey.journal());
    if (fix.measured && fix.measured->has_same_results == false) fix.changes_results = true;
  }
  std::erase_if(lead.proposals, [&](const Proposal& it) { return it.needs_trial && !may_need_trial(it.fix, survey); });
  std::ranges::stable_sort(lead.proposals, {}, [](const Proposal& it) { return place_among_fixes(it.fix); });
}

}  // namespace

void work_out_fixes(Leads& leads, const Survey& survey) {
  Json requests = Json::array();
  std::vector<std::pair<Finding*, Fix*>> askers;
  for (Lead& lead : leads) take_trials(lead, survey);
  for (Lead& lead : leads | std::views::take(max_patched_findings)) {
    for (Proposal& proposal : lead.proposals) {
      if (!proposal.edit || lead.shares.empty()) continue;
      const SurveyedCompile* call = proposal.call ? proposal.call : lead.shares.front().compile;
      Json request = request_for(*proposal.edit, call->traced, *survey.evidence.cache.sources);
      if (request.is_null()) continue;
      request["line"] = located(*survey.evidence.cache.sources, proposal.line);
      request["is_for_trial"] = may_need_trial(proposal.fix, survey);
      requests.push_back(std::move(request));
      askers.emplace_back(&lead.finding, &proposal.fix);
    }
  }
  const Json answers = edit_sources(requests, survey);
  for (size_t i = 0; i < answers.size(); ++i) take_answer(*askers[i].first, *askers[i].second, answers[i]);

  for (Lead& lead : leads) {
    add_code(lead.finding.place, *survey.evidence.cache.sources);
    for (Proposal& proposal : lead.proposals) {
      const bool came_to_nothing = proposal.edit && proposal.fix.code.empty();
      if (!came_to_nothing) lead.finding.fixes.push_back(std::move(proposal.fix));
    }
  }
}

}  // namespace kcache
