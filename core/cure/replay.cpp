#include "cure/replay.hpp"

#include "diagnose/complete.hpp"
#include "formats/graph.hpp"
#include "sys/scratch_folder.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

void check_request(const Entry& graph, const ReplayRequest& request, const Python& python) {
  if (graph.kind != Kind::graph)
    throw Error::format("{} is no graph; `kcache ls --kind graph` lists them", graph.short_id());
  if (!request.package.empty() && request.package.extension() != ".pt2")
    throw Error("the name of a package must end in .pt2");
  if (!request.package.empty() && !is_folder(fs::absolute(request.package).parent_path()))
    throw Error::format("there is no folder for {}", request.package.native());
  if (!request.mode.empty()) must(inductor_options(python, request.mode));
  const Json known = request.options.empty() ? Json() : must(inductor_options(python, ""));
  for (const std::string& option : request.options) {
    if (!option.contains('=') || !known.contains(option.substr(0, option.find('='))))
      throw Error::format("--option cannot be '{}'; write NAME=VALUE, with a name from `kcache options`", option);
  }
}

}  // namespace

ReplayResult replay(const Snapshot& cache, const Entry& graph, const ReplayRequest& request, const Python& python,
                    const Monitor& monitor) {
  check_request(graph, request, python);
  std::string script;
  for (const File& file : graph.files) {
    if (script.empty()) script = must(cache.read_graph(file)).runnable_script();
  }
  ReplayResult result;
  if (script.empty()) result.findings.push_back({.cause = "replay-unavailable", .entry = graph.id});

  // The probes and the precompiled header are made once for all settings.
  const ScratchFolder scratch;
  must(write_file(scratch / "graph.py", script));
  const ProcessOptions options{
      {{"TMPDIR", scratch.path()}, {"TORCHINDUCTOR_CACHE_DIR", scratch / "warm-up"}}, std::chrono::hours(2), monitor};
  Strings changed = request.options;
  if (!request.mode.empty()) changed.insert(changed.begin(), request.mode);

  for (const bool is_baseline : {true, false}) {
    if (!result.findings.empty() || (!is_baseline && changed.empty())) break;
    const bool is_last = is_baseline == changed.empty();
    Strings arguments{scratch / "graph.py", is_last && !request.package.empty() ? fs::absolute(request.package) : "",
                      is_baseline ? "" : request.mode};
    if (!is_baseline) arguments.append_range(request.options);
    const ScriptResult run = python.run("replay", arguments, options);
    monitor.throw_if_stopped();
    if (!run.answer) {
      result.findings.push_back({.cause = "replay-failed",
                                 .form = "error",
                                 .arguments = {{"error", run.error()}},
                                 .entry = graph.id,
                                 .log = run.process.err});
      break;
    }
    result.rows.push_back({is_baseline ? "as cached" : join(changed, " "),
                           Seconds(number_member(*run.answer, "compile_seconds").value_or(0)),
                           number_member(*run.answer, "run_milliseconds").value_or(0),
                           number_member(*run.answer, "difference")});
    if (is_baseline) result.eager_milliseconds = number_member(*run.answer, "eager_milliseconds").value_or(0);
    result.has_package = !arguments[1].empty();
  }
  complete_findings(result.findings, cache.root.path());
  return result;
}

Result<Json> inductor_options(const Python& python, const std::string& mode) {
  const ScriptResult result = python.run("options", {mode});
  if (!result.answer) return fail("{} cannot list Inductor's options: {}", python.program(), result.error());
  return *result.answer;
}

}  // namespace kcache
