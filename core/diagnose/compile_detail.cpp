#include "diagnose/compile_detail.hpp"

namespace kcache {
namespace {

size_t stage_order(std::string_view name) {
  const auto position = static_cast<size_t>(std::ranges::find(pipeline_stages, name) - pipeline_stages.begin());
  return position < pipeline_stages.size() || name == "guards" ? position : position + 1;
}

// The guards' comments have only the end of a path. The compile's stack and graphs have the whole.
void complete_paths(CompileDetail& detail) {
  std::set<std::string> files;
  for (const Frame& frame : detail.compile->traced->stack) files.insert(frame.file);
  for (const LinkedText& stage : detail.stages) {
    for (const LinkedText::Part& part : stage.parts) {
      for (const Frame& origin : part.origins) files.insert(origin.file);
    }
  }
  for (MarkedGuard& guard : detail.guards) {
    const std::string ending = "/" + guard.line.file;
    const auto whole = std::ranges::find_if(files, [&](const std::string& file) { return file.ends_with(ending); });
    if (whole != files.end()) guard.line.file = *whole;
  }
}

MarkedGuard* guard_like(std::span<MarkedGuard> guards, const FailedGuard& failed) {
  auto found = std::ranges::find_if(guards, [&](const MarkedGuard& guard) { return guard.is_worded_as(failed); });
  if (found == guards.end())
    found = std::ranges::find_if(guards, [&](const MarkedGuard& guard) { return guard.checks_same_as(failed); });
  return found == guards.end() ? nullptr : &*found;
}

void mark_guards(CompileDetail& detail, const CompileList& all) {
  if (MarkedGuard* guard = guard_like(detail.guards, detail.compile->guard)) guard->replaces_failed = true;
  std::set<std::string_view> seen;
  for (const ListedCompile& later : all) {
    if (!later.earlier || &all[*later.earlier] != detail.compile || !seen.insert(later.guard.text).second) continue;
    MarkedGuard* guard = guard_like(detail.guards, later.guard);
    if (guard && guard->failed_before.empty()) guard->failed_before = later.id;
  }
}

// One guard on each line, in the order of `guards`.
LinkedText guards_as_text(std::span<const MarkedGuard> guards) {
  LinkedText stage{"guards"};
  for (const auto [index, guard] : std::views::enumerate(guards)) {
    stage.text += readable_guard(guard.text);
    if (!guard.line.file.empty()) stage.text += "  # " + guard.line.short_place();
    stage.text += '\n';
    const int line = static_cast<int>(index) + 1;
    stage.parts.push_back({line, line, {guard.line}});
  }
  return stage;
}

void add_code(CompileDetail& detail, const Snapshot& cache, TraceDocument& document, std::string_view post_grad) {
  const bool is_backward = document.name == "backward-code";
  const Entry* entry = entry_with_key(cache, document.wrapper_key);
  const Entry* wrapper = entry && entry->kind == Kind::wrapper ? entry : nullptr;
  LinkedCode code = link_code(cache, wrapper, {document.name, std::move(document.text)}, post_grad);
  for (CodeStep& step : code.steps) step.is_backward = is_backward;
  detail.steps.append_range(code.steps);
  detail.stages.push_back(std::move(code.text));
}

// A graph that DDP has split has each stage several times.
void number_namesakes(std::span<LinkedText> stages) {
  std::map<std::string, int> uses;
  for (LinkedText& stage : stages) {
    if (const int use = ++uses[stage.name]; use > 1) stage.name += fmt::format("-{}", use);
  }
}

CompileDetail detail_from(const Snapshot& cache, const CompileList& all, const ListedCompile& compile,
                          std::vector<TraceDocument> documents) {
  CompileDetail detail{&compile};
  std::string_view post_grad;
  for (TraceDocument& document : documents) {
    if (document.name.ends_with("post-grad")) post_grad = document.text;
    if (document.name == "guards") {
      for (ListedGuard& guard : list_guards(document.text)) detail.guards.push_back({std::move(guard)});
    } else if (document.name == "code" || document.name == "backward-code") {
      add_code(detail, cache, document, post_grad);
    } else {
      detail.stages.push_back(link_graph(document.name, document.text));
    }
  }
  complete_paths(detail);
  mark_guards(detail, all);
  if (!detail.guards.empty()) detail.stages.push_back(guards_as_text(detail.guards));

  const auto order = [](const LinkedText& stage) { return stage_order(stage.name); };
  std::ranges::stable_sort(detail.stages, {}, order);
  const auto is_main = [&](const LinkedText& stage) { return order(stage) <= pipeline_stages.size(); };
  detail.main_stages = std::ranges::count_if(detail.stages, is_main);
  number_namesakes(detail.stages);
  return detail;
}

}  // namespace

const LinkedText* CompileDetail::stage(std::string_view name) const {
  const auto found = std::ranges::find(stages, name, &LinkedText::name);
  return found == stages.end() ? nullptr : &*found;
}

std::vector<CompileDetail> open_compiles(const Snapshot& cache, const CompileList& all,
                                         std::span<const ListedCompile* const> wanted, const Monitor& monitor) {
  std::map<const Trace*, std::set<CompileTag>> tags;
  for (const ListedCompile* compile : wanted) tags[compile->trace].insert(compile->tag);
  std::map<const Trace*, TraceDocuments> documents;
  for (const auto& [trace, own] : tags) documents[trace] = must(read_documents(trace->file, own, monitor));

  std::vector<CompileDetail> details;
  for (const ListedCompile* compile : wanted)
    details.push_back(detail_from(cache, all, *compile, std::move(documents[compile->trace][compile->tag])));
  return details;
}

CompileDetail open_compile(const Snapshot& cache, const CompileList& all, const ListedCompile& compile,
                           const Monitor& monitor) {
  return std::move(open_compiles(cache, all, std::array{&compile}, monitor).front());
}

}  // namespace kcache
