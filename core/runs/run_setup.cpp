#include "runs/run_setup.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "formats/post_grad.hpp"
#include "formats/trace_log.hpp"

namespace kcache {
namespace {

// The members of a compile's metrics, and the parts of a key, that list a module's options.
constexpr auto config_modules = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"dynamo_config", "torch._dynamo.config"},
    {"inductor_config", "torch._inductor.config"},
    {"functorch_config", "torch._functorch.config"},
    {"compiler_config", "torch.compiler.config"},
});

std::string without_addresses(std::string text) {
  static const RE2 address(" at 0x[0-9a-f]+");
  RE2::GlobalReplace(&text, address, "");
  return text;
}

std::string option_text(Json value) {
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value == true ? "True" : "False";
  if (value.is_array()) std::sort(value.begin(), value.end());  // It may have been a set.
  return without_addresses(dump_json(value));
}

bool quotes_source(const TraceRecord& record) {
  if (record.event != "artifact") return is_one_of(record.event, {"dynamo_output_graph", "exported_program"});
  return is_one_of(record.members.text("name"), {"dynamo_graph_break_reason", "dynamo_error"});
}

void add_line(Frame frame, RunSetup& setup) {
  if (frame.code.empty() || owner_of(frame.file) == Owner::pytorch) return;
  frame.function = std::string(parse_function_name(frame.function).function);
  setup.lines[frame.file].try_emplace(frame.line, frame);
}

void add_lines(const TraceRecord& record, RunSetup& setup) {
  if (record.event != "artifact") {
    const PostGradGraph graph(record.payload);  // All of PyTorch's graphs quote their source alike.
    for (const Frame& frame : graph.lines()) add_line(frame, setup);
    return;
  }
  for (const std::string_view heading : {"User code traceback:", "from user code:"}) {
    const Stack stack = parse_stack(text_between(std::string(record.payload) + "\n\n", heading, "\n\n"));
    const auto own = std::ranges::min_element(stack, {}, [](const Frame& frame) { return owner_of(frame.file); });
    if (own != stack.end()) add_line(*own, setup);
  }
}

void add_operations(const TraceRecord& record, RunSetup& setup) {
  constexpr size_t max_operations = 20'000;
  if (record.event != "dynamo_output_graph" || setup.operations.size() > max_operations) return;
  for (TracedOperation& operation : traced_operations(record.payload)) {
    operation.text = without_addresses(std::move(operation.text));
    setup.operations.push_back(std::move(operation));
  }
}

void add_metrics(const LazyJson& metrics, RunSetup& setup) {
  const auto [options, is_new] = setup.configured.try_emplace(metrics.text("co_name"));
  if (!is_new) return;
  for (const auto& [member, module] : config_modules) {
    const Json config = parse_json(metrics.text(member)).value_or(Json());
    if (!config.is_object()) continue;
    for (const auto& [name, value] : config.items())
      options->second[fmt::format("{}.{}", module, name)] = option_text(value);
  }
  for (const auto& [member, name] :
       {std::pair("python_version", "Python"), {"triton_version", "Triton"}, {"cuda_version", "CUDA"}}) {
    const std::string version = metrics.text(member);
    if (!version.empty()) setup.versions.try_emplace(name, version.substr(0, version.find(' ')));
  }
}

// Empty for a part that describes the graph, its inputs, PyTorch or the machine.
std::string option_name(std::string_view part) {
  const std::string_view group = leading_identifier(part);
  if (is_one_of(group, {"gm", "example_inputs", "inputs_to_check", "fx_kwargs", "torch_version", "system_info"}))
    return "";
  const auto module = std::ranges::find(config_modules, group, [](const auto& item) { return item.first; });
  if (module == config_modules.end()) return std::string(part);
  return fmt::format("{}.{}", module->second, text_between(part, "[", "]"));
}

void add_key(const TracedCompile& compile, RunSetup& setup) {
  const CacheLookup* lookup = compile.graph_lookup();
  if (!lookup || lookup->parts.empty() || compile.pass == TracedCompile::Pass::backward) return;
  const auto [options, is_new] = setup.in_keys.try_emplace(compile.function().function);
  if (!is_new) return;
  for (const auto& part : lookup->parts) {
    if (part->name == "system_info[device]")
      setup.machine.try_emplace("GPU", text_between(part->text, "'name': '", "'"));
    if (const std::string name = option_name(part->name); !name.empty())
      options->second[name] = without_addresses(part->text);
  }
}

void add_journal(const Journal& journal, RunSetup& setup) {
  if (!journal.end || journal.end->exit_status != 0) setup.has_ended_well = false;
  if (!journal.follows_processes()) return;
  setup.variables_at_start = journal.variables;

  std::set<std::string> hosts{journal.host};
  const ProcessRecord* first_rank = nullptr;
  for (const ProcessRecord& process : journal.processes) {
    if (!process.host.empty()) hosts.insert(process.host);
    const bool has_compiled = std::ranges::contains(journal.traces, process.pid, &TraceNote::pid);
    if (has_compiled && (!first_rank || process.rank < first_rank->rank)) first_rank = &process;
  }
  if (first_rank) setup.variables = first_rank->variables;
  setup.machine["host"] = join(Strings(std::from_range, hosts), ", ");
}

}  // namespace

RunSetup RunSetup::of(const Run& run) {
  RunSetup setup;
  if (!run.python_version().empty()) setup.versions["Python"] = run.python_version();
  if (!run.pytorch_version().empty()) setup.versions["PyTorch"] = run.pytorch_version();
  if (run.journal) add_journal(*run.journal, setup);

  std::set<int> ranks;
  const auto lowest_rank = std::ranges::min_element(run.traces, {}, &Trace::rank);
  for (const Trace& trace : run.traces) {
    if (trace.rank) ranks.insert(*trace.rank);
    must(read_trace_records(trace.file, quotes_source, [&](const TraceRecord& record) {
      if (record.event == "compilation_metrics") add_metrics(record.members, setup);
      if (quotes_source(record)) add_lines(record, setup);
      if (&trace == &*lowest_rank) add_operations(record, setup);
    }));
  }
  if (!run.traces.empty()) setup.machine["ranks"] = std::to_string(std::max<size_t>(ranks.size(), 1));
  for (const auto [trace, compile] : run.compiles()) {
    add_key(*compile, setup);
    if (compile->has_failed() || !compile->has_ended) setup.has_ended_well = false;
  }
  return setup;
}

}  // namespace kcache
