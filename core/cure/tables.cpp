#include "cure/tables.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "diagnose/detail.hpp"
#include "formats/kernel_source.hpp"
#include "formats/key.hpp"
#include "host/cpu.hpp"
#include "host/cuda.hpp"
#include "sys/parallel.hpp"
#include "sys/unicode.hpp"

namespace kcache {
namespace {

bool is_own_table(const Entry& entry) { return entry.files.front().path.starts_with("kcache/"); }

void describe_candidate(const Snapshot& cache, Choice& choice) {
  const Entry& kernel = *choice.entry;
  if (kernel.kind == Kind::cuda && kernel.variant.starts_with("cutlass")) choice.name = kernel.variant;
  if (kernel.kind != Kind::triton || !kernel.source_file()) return;
  for (const auto& [name, value] : template_parameters(cache.text_of(*kernel.source_file())))
    choice.parameters[name] = parameter_value(value);
  if (const auto builds = cache.used(kernel, Kind::triton_build); !builds.empty()) {
    const BuildFacts facts = read_build(cache, *builds.front());
    choice.registers = facts.registers;
    choice.shared_bytes = facts.metadata.shared_bytes;
  }
}

// "triton_mm-KEY", "cutlass_gemm-KEY-SWIZZLE", "addmm-alpha=1-beta=-1-KEY"
Choice read_choice(const Snapshot& cache, const Entry& table, const TimedChoice& timed) {
  Choice choice{timed, timed.name};
  choice.name = timed.name.substr(0, timed.name.find('-'));
  std::string key;
  const std::string parts = replace_all(timed.name, "=-", "=\x01");
  for (const std::string_view part : split(parts, '-') | std::views::drop(1)) {
    if (part.contains('='))
      choice.parameters[part.substr(0, part.find('='))] =
          parameter_value(replace_all(text_after(part, "="), "\x01", "-"));
    else if (is_key(part))
      key = part;
    else if (!key.empty())
      choice.parameters["swizzle"] = parameter_value(part);
  }
  for (const EntryIndex used : table.uses) {
    if (!key.empty() && (cache[used].key == key || cache[used].alias == key)) choice.entry = &cache[used];
  }
  const auto is_generated = [&](std::string_view start) { return choice.name.starts_with(start); };
  choice.is_library_call =
      !choice.entry && !is_own_table(table) &&
      std::ranges::none_of(std::array{"triton", "cutlass", "cuda", "Cpp", "cpp", "packed_gemm", "catlass", "ck_"},
                           is_generated);
  if (choice.entry) describe_candidate(cache, choice);
  return choice;
}

std::vector<AutotuneTable> tables_of(const Snapshot& cache, const Entry& entry) {
  std::vector<AutotuneTable> tables;
  if (const File* file = entry.file_ending(".autotune.json")) {
    const auto problem = cache.root.read(file->path).and_then(read_triton_timings);
    if (!problem) return {};
    tables.push_back({&entry, entry.name, problem->inputs, problem->inputs});
    for (const TimedChoice& timed : problem->choices)
      tables.back().choices.push_back(
          {{entry.name, timed.milliseconds, timed.parameters}, dump_json(timed.parameters)});
    return tables;
  }
  const auto stored = cache.root.read(entry.files.front().path).and_then(TimingTable::read);
  if (!stored) return {};
  for (const TimedProblem& problem : stored->problems) {
    AutotuneTable& table = tables.emplace_back(&entry, problem.operation, problem.inputs,
                                               describe_inputs(problem.inputs), problem.precision, stored->device);
    for (const TimedChoice& timed : problem.choices) table.choices.push_back(read_choice(cache, entry, timed));
  }
  return tables;
}

// Precompiling, then timing. Before 2.11 the spans name no shapes, so they can be given only to an operation's one
// table.
void add_costs(std::span<AutotuneTable> tables, const Run& run) {
  for (const Trace& trace : run.traces) {
    std::map<std::string_view, Seconds> precompiling;
    for (const TraceSpan& span : trace.spans) {
      const std::string_view operation = std::string_view(span.name).substr(0, span.name.find("_template_"));
      if (span.name.ends_with("_template_precompiling")) precompiling[operation] += span.length();
      if (!span.name.ends_with("_template_autotuning")) continue;
      const Seconds cost = span.length() + std::exchange(precompiling[operation], {});
      auto fitting =
          tables | std::views::filter([&](const AutotuneTable& table) {
            return table.operation == operation && (span.shapes.empty() || span.shapes == input_shapes(table.inputs));
          });
      if (std::ranges::distance(fitting) == 1)
        fitting.front().cost = std::max(cost, fitting.front().cost.value_or(cost));
    }
  }
}

// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
std::string csv_cell(const Json& value) {
  if (value.is_null()) return "";
  if (!value.is_string()) return dump_json(value);
  const std::string text = printable_line(value.get<std::string>());
  const bool is_formula = trim(text).find_first_of("=+-@") == 0;
  return fmt::format("\"{}{}\"", is_formula ? "'" : "", replace_all(text, "\"", "\"\""));
}

}  // namespace

const Choice* AutotuneTable::winner() const {
  return !choices.empty() && choices.front().milliseconds ? &choices.front() : nullptr;
}

const Choice* AutotuneTable::library_call() const {
  const auto found =
      std::ranges::find_if(choices, [](const Choice& choice) { return choice.is_library_call && choice.milliseconds; });
  return found == choices.end() ? nullptr : &*found;
}

std::optional<uint64_t> AutotuneTable::payback_calls() const {
  if (!cost || !library_call()) return std::nullopt;
  const double saved = library_call()->milliseconds.value_or(0) - winner()->milliseconds.value_or(0);
  return saved > 1e-9 ? std::optional(static_cast<uint64_t>(std::ceil(cost->count() * 1000 / saved))) : std::nullopt;
}

Strings AutotuneTable::varied_parameters() const {
  std::map<std::string, std::set<std::string>> values;
  for (const Choice& choice : choices) {
    for (const auto& [name, value] : choice.parameters.items()) values[name].insert(dump_json(value));
  }
  std::erase_if(values, [](const auto& item) { return item.second.size() < 2; });
  return {std::from_range, values | std::views::keys};
}

std::string own_system_name() {
  const std::vector<Gpu> gpus = find_gpus();
  return Cpu::of_this_machine().model + (gpus.empty() ? "" : ", " + gpus.front().name);
}

std::vector<AutotuneTable> autotune_tables(const Snapshot& cache, const Run* run, const Monitor& monitor) {
  std::vector<const Entry*> sources;
  for (const Entry& entry : cache.entries) {
    const bool is_inductors = entry.kind == Kind::autotune && !entry.file_ending(".best_config");
    if (is_inductors || (entry.kind == Kind::triton_build && entry.variant == timings_variant))
      sources.push_back(&entry);
  }
  std::vector<std::vector<AutotuneTable>> parts(sources.size());
  parallel_for(sources.size(), cache.root.reader_threads(), monitor,
               [&](size_t i) { parts[i] = tables_of(cache, *sources[i]); });
  std::vector<AutotuneTable> tables(std::from_range, parts | std::views::join | std::views::as_rvalue);

  const bool names_devices =
      std::ranges::any_of(tables, [](const AutotuneTable& table) { return !table.device.empty(); });
  Strings own_devices;
  if (names_devices) {
    own_devices.assign_range(find_gpus() | std::views::transform(&Gpu::name));
    own_devices.push_back(own_system_name());
  }
  for (AutotuneTable& table : tables) {
    std::ranges::stable_sort(table.choices, {},
                             [](const Choice& choice) { return choice.milliseconds.value_or(INFINITY); });
    if (!table.device.empty()) table.is_for_this_machine = std::ranges::contains(own_devices, table.device);
  }
  if (run) add_costs(tables, *run);
  return tables;
}

std::string parameter_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

std::string parameters_text(const Choice& choice, const Strings* names) {
  Strings settings;
  for (const auto& [name, value] : choice.parameters.items()) {
    if (!names || std::ranges::contains(*names, name))
      settings.push_back(fmt::format("{}={}", name, parameter_text(value)));
  }
  return join(settings, " ");
}

std::string autotune_csv(std::span<const AutotuneTable> tables) {
  std::set<std::string> parameters;
  for (const Choice& choice : tables | std::views::transform(&AutotuneTable::choices) | std::views::join) {
    for (const auto& [name, value] : choice.parameters.items()) parameters.insert(name);
  }
  std::string text;
  const auto add_row = [&](const std::vector<Json>& cells) {
    text += join(Strings(std::from_range, cells | std::views::transform(csv_cell)), ",") + "\n";
  };
  std::vector<Json> header{"op", "inputs", "precision", "device", "name", "ms", "registers", "shared_bytes"};
  header.append_range(parameters);
  add_row(header);
  const auto cell = [](const auto& value) { return value ? Json(*value) : Json(); };
  for (const AutotuneTable& table : tables) {
    for (const Choice& choice : table.choices) {
      std::vector<Json> cells{
          table.operation,           table.shapes,           table.precision,          table.device, choice.name,
          cell(choice.milliseconds), cell(choice.registers), cell(choice.shared_bytes)};
      for (const std::string& name : parameters) cells.push_back(member(choice.parameters, name));
      add_row(cells);
    }
  }
  return text;
}

std::vector<WinnerChange> compare_winners(std::span<const AutotuneTable> here, std::span<const AutotuneTable> there) {
  std::vector<WinnerChange> changes;
  for (const AutotuneTable& ours : here) {
    const auto theirs = std::ranges::find_if(there, [&](const AutotuneTable& table) {
      return table.winner() && table.operation == ours.operation && table.inputs == ours.inputs &&
             table.precision == ours.precision;
    });
    if (theirs == there.end() || !ours.winner()) continue;
    // Not by key: that of a template holds the GPU's properties.
    const bool is_same =
        ours.winner()->name == theirs->winner()->name && ours.winner()->parameters == theirs->winner()->parameters;
    changes.push_back({&ours, &*theirs, is_same});
  }
  return changes;
}

}  // namespace kcache
