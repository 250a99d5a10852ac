#include "formats/trace.hpp"

#include <algorithm>
#include <ranges>

#include "formats/key.hpp"
#include "formats/secrets.hpp"
#include "formats/trace_payloads.hpp"

namespace kcache {
namespace {

using Pass = TracedCompile::Pass;

constexpr size_t max_open_spans = 4096;  // PyTorch nests about 20 deep.
constexpr size_t max_specialisations = 64;
constexpr const char* ahead_of_time_id = "aot";

bool is_tuning_span(std::string_view name) {
  return name.contains("benchmark") || name.contains("coordinate_descent") || name.contains("autotun");
}

// How long kernels were timed outside any compile. PyTorch's own figure counts a span and those within it.
Seconds tuning_between_compiles(const Trace& trace) {
  Seconds total{};
  Seconds counted_until{};
  for (const TraceSpan& span : trace.spans) {
    if (span.start < counted_until || !is_tuning_span(span.name)) continue;
    const auto next = std::ranges::upper_bound(trace.compiles, span.start, {}, &TracedCompile::start);
    const bool is_in_compile = next != trace.compiles.begin() && span.start < std::prev(next)->end;
    if (is_in_compile) continue;
    total += span.length();
    counted_until = span.end;
  }
  return total;
}

class TraceReader {
 public:
  TraceReader(const fs::path& file, KeyPartPool* pool) : trace_{.file = file}, pool_(pool) {}

  [[nodiscard]] bool needs_payload(const TraceRecord& record) const {
    if (record.event == "dynamo_output_graph") return wants_details();
    if (record.event != "artifact") return record.event == "chromium_event" || record.event == "dynamo_cpp_guards_str";
    const std::string name = record.members.text("name");
    if (name == "dynamo_error") return wants_details();
    return name.contains("_cache_") ||
           is_one_of(name, {"torch_version", "recompile_reasons", "dynamo_graph_break_reason",
                            "inductor_collective_schedule", "compile_worker_sidecar_death"});
  }

  void take(const TraceRecord& record) {
    const std::string_view event = record.event;
    const LazyJson& members = record.members;
    if (trace_.pid == 0) trace_.pid = record.pid;
    ends_within_record_ = record.is_cut;

    if (event == "chromium_event") {
      take_span(record);
    } else if (event == "str") {
      take_file_name(members["str"]);
    } else if (event == "dynamo_start") {
      take_start(members);
    } else if (event.contains("compilation_metrics")) {
      take_metrics(event, members);
    } else if (event == "artifact") {
      take_artifact(members.text("name"), record);
    } else if (event == "inductor_output_code" || event == "graph_dump") {
      take_output(members);
    } else if (event == "describe_tensor") {
      last_tensor_ = read_tensor(members);
    } else if (event == "symbolic_shape_specialization" || event == "guard_added_fast") {
      take_specialisation(event, members);
    } else if (TracedCompile* compile = open_compile_of(record)) {
      take_detail(*compile, record);
    }
  }

  Trace finish() {
    // These two open before Dynamo has started on a function. Once it has, the compile itself tells.
    const auto holds_work = [](const TraceSpan& span) {
      return !span.is_on_worker && !is_one_of(span.name, {"dynamo", "entire_frame_compile"});
    };
    const bool ends_within_span = std::ranges::any_of(open_spans_, holds_work);
    for (TraceSpan& span : open_spans_) {
      span.end = latest_;
      span.has_ended = false;
      trace_.spans.push_back(std::move(span));
    }
    // What names an id after its compile has ended, such as a guard at run time, starts no compile.
    std::erase_if(trace_.compiles, [](const TracedCompile& compile) {
      return !compile.has_ended && compile.pass == Pass::forward && compile.stack.empty();
    });
    for (TracedCompile& compile : trace_.compiles) {
      if (!compile.has_ended) compile.end = std::max(compile.start, latest_);
    }
    std::ranges::stable_sort(trace_.compiles, {}, &TracedCompile::start);
    std::ranges::sort(trace_.spans, {}, [](const TraceSpan& span) { return std::pair(span.start, -span.end); });

    const bool ends_within_compile = !std::ranges::all_of(trace_.compiles, &TracedCompile::has_ended);
    trace_.is_cut = ends_within_record_ || ends_within_compile || ends_within_span;
    const Seconds tuning = tuning_between_compiles(trace_);
    trace_.first_call_tuning = tuning > Seconds(0) ? tuning : reported_tuning_;
    return std::move(trace_);
  }

 private:
  [[nodiscard]] bool wants_details() const { return pool_ != nullptr; }

  TracedCompile& open(const std::string& id) {
    const auto [place, is_new] = open_.try_emplace(id, trace_.compiles.size());
    if (is_new) {
      TracedCompile& compile = trace_.compiles.emplace_back();
      compile.id = id;
      compile.start = latest_;
    }
    return trace_.compiles[place->second];
  }

  void close(TracedCompile& compile) {
    compile.has_ended = true;
    latest_ = std::max(latest_, compile.end);
    if (compile.pass == Pass::forward) {
      forwards_[compile.id] = open_.at(compile.id);
      latest_of_frame_[std::string(compile.frame_id())] = open_.at(compile.id);
    }
    open_.erase(compile.id);
  }

  TracedCompile* compile_at(const std::unordered_map<std::string, size_t>& positions, std::string_view id) {
    const auto found = positions.find(std::string(id));
    return found == positions.end() ? nullptr : &trace_.compiles[found->second];
  }

  TracedCompile* open_compile_of(const TraceRecord& record) {
    const bool is_wanted = is_one_of(record.event, {"describe_source", "create_symbol", "dynamo_cpp_guards_str",
                                                    "dynamo_output_graph", "optimize_ddp_split_graph"});
    return is_wanted ? compile_at(open_, compile_id(record.members)) : nullptr;
  }

  // A record with no id comes from Inductor being called directly, which has no metrics and so no time.
  TracedCompile& owner(const LazyJson& members) {
    const std::string id = compile_id(members);
    if (!id.empty()) return open(id);
    if (open_.contains(ahead_of_time_id)) return open(ahead_of_time_id);
    if (!direct_) {
      direct_ = trace_.compiles.size();
      TracedCompile& compile = trace_.compiles.emplace_back(TracedCompile{{latest_, latest_}, "direct"});
      compile.has_ended = true;
    }
    return trace_.compiles[*direct_];
  }

  void take_file_name(const Json& pair) {
    if (pair.is_array() && pair.size() == 2 && pair[0].is_string()) file_names_[dump_json(pair[1])] = pair[0];
  }

  [[nodiscard]] Stack read_stack(const Json& frames) const {
    Stack stack;
    for (const Json& frame : frames) {
      const auto file = file_names_.find(dump_json(member(frame, "filename")));
      stack.push_back({file == file_names_.end() ? "" : file->second,
                       static_cast<int>(integer_member(frame, "line").value_or(0)), text_member(frame, "name"),
                       text_member(frame, "loc")});
    }
    std::ranges::reverse(stack);
    return stack;
  }

  void take_start(const LazyJson& members) {
    if (!trace_.rank) trace_.rank = members.integer("rank");
    open(compile_id(members)).stack = read_stack(members["stack"]);
  }

  // From the whole stack of some moment within the compile.
  static void take_callers(TracedCompile& compile, const Stack& whole) {
    const auto is_in_dynamo = [](const Frame& frame) { return frame.file.ends_with("/_dynamo/convert_frame.py"); };
    const auto entry = std::ranges::find_last_if(whole, is_in_dynamo);
    if (entry.empty() || compile.stack.empty() || entry.size() < compile.stack.size()) return;
    compile.stack.resize(1);
    compile.stack.append_range(entry | std::views::drop(1));
    compile.has_all_callers = true;
  }

  void take_detail(TracedCompile& compile, const TraceRecord& record) {
    if (record.event == "describe_source") {
      last_tensor_.source = record.members.text("source");
      compile.inputs.push_back(std::exchange(last_tensor_, {}));
    } else if (record.event == "create_symbol") {
      if (!compile.has_all_callers) take_callers(compile, read_stack(record.members["stack"]));
    } else if (record.event == "dynamo_cpp_guards_str") {
      compile.names = GuardDump::read(record.payload);
      if (wants_details()) compile.blocks = find_repeated_blocks(record.payload);
    } else if (record.event == "dynamo_output_graph") {
      compile.graph = DynamoGraph::read(record.payload);
    } else {
      compile.is_split_for_ddp = true;
    }
  }

  void take_specialisation(std::string_view event, const LazyJson& members) {
    if (!wants_details()) return;
    TracedCompile* compile = compile_at(open_, compile_id(members));
    // Under export, a size that is tied to another shows only as a guard.
    if (event == "guard_added_fast" && (compile || !members.text("expr").starts_with("Eq("))) return;
    std::vector<Specialisation>& list = compile ? compile->specialisations : trace_.specialisations;
    if (list.size() >= max_specialisations) return;
    Stack stack = read_stack(members["user_stack"]);
    if (stack.empty() && !compile) stack = read_stack(members["stack"]);
    list.push_back({texts_of(members["sources"]), members.text("value"), std::move(stack)});
  }

  void take_span(const TraceRecord& record) {
    const LazyJson event(record.payload);
    ends_within_record_ = !trim(record.payload).ends_with('}');
    const std::string edge = event.last_text("ph");  // It follows the arguments, which can be long.
    std::string name = event.text("name");
    const Seconds time = microseconds(event.number("ts"));
    latest_ = std::max(latest_, time);
    if (edge == "B")
      begin_span(std::move(name), time, record.members, event);
    else if (edge == "E")
      end_span(name, time, event);
  }

  void begin_span(std::string name, Seconds time, const LazyJson& members, const LazyJson& event) {
    if (open_spans_.size() >= max_open_spans) return;
    const bool is_on_worker =
        name == "compile_file" && !members.integer("frame_id") && !open_.contains(ahead_of_time_id);
    if (name == "compile_fx_aot") start_ahead_of_time(members);
    if (name == "entire_backward_compile") start_backward(open(compile_id(members)));
    std::string shape = name.contains("_template_") ? event.text("autotune_shape") : "";
    open_spans_.push_back({{time, time}, std::move(name), std::move(shape), is_on_worker});
  }

  void end_span(const std::string& name, Seconds time, const LazyJson& event) {
    const auto begun = std::ranges::find_last(open_spans_, name, &TraceSpan::name);
    if (begun.empty()) return;
    TraceSpan& span = trace_.spans.emplace_back(std::move(begun.front()));
    open_spans_.erase(begun.begin());
    span.end = std::max(time, span.start);

    if (name == "compile_fx_aot") {
      TracedCompile& compile = open(ahead_of_time_id);
      compile.end = std::max(time, compile.start);
      close(compile);
    }
    if (name == "entire_frame_compile") end_precompiled(span);
    TracedCompile* recorded =
        name == "CUDAGraphNode.record" ? compile_at(forwards_, event.text("compile_id")) : nullptr;
    if (!recorded) return;
    recorded->cuda_graph_time += span.length();
    if (trim(event.raw("is_backward")) != "true") ++recorded->cuda_graph_records;
  }

  // A function that is loaded from a precompile entry has a start, but no metrics.
  void end_precompiled(const TraceSpan& whole) {
    const auto is_within = [&](const TraceSpan& span) { return span.start >= whole.start; };
    auto inner = trace_.spans | std::views::reverse | std::views::take_while(is_within);
    if (!std::ranges::contains(inner, "precompile_load_guards", &TraceSpan::name)) return;
    if (trace_.compiles.empty() || trace_.compiles.back().has_ended) return;
    TracedCompile& compile = trace_.compiles.back();
    compile.start = whole.start;
    compile.end = whole.end;
    close(compile);
  }

  void start_ahead_of_time(const LazyJson& members) {
    TracedCompile& compile = open(ahead_of_time_id);
    compile.pass = Pass::ahead_of_time;
    const Stack stack = read_stack(members["stack"]);
    const auto own = std::ranges::min_element(stack, {}, [](const Frame& frame) { return owner_of(frame.file); });
    compile.stack.assign(own, stack.end());
  }

  void start_backward(TracedCompile& compile) {
    compile.pass = Pass::backward;
    if (const TracedCompile* forward = compile_at(forwards_, compile.id)) {
      compile.stack = forward->stack;
      compile.has_all_callers = forward->has_all_callers;
      compile.names = forward->names;
    }
  }

  void take_metrics(std::string_view event, const LazyJson& metrics) {
    if (trace_.pytorch_version.empty()) trace_.pytorch_version = metrics.text("pytorch_version");
    if (!trace_.rank) trace_.rank = metrics.integer("rank");
    if (event.ends_with("_runtime")) {
      reported_tuning_ += microseconds(metrics.number("runtime_triton_autotune_time_us"));
      return;
    }
    const std::string id = compile_id(metrics);
    std::optional<CompileFailure> failure = read_failure(metrics);
    // An ahead-of-time build has metrics with no id, and is timed by its span.
    const bool is_ahead_of_time = id.empty() && (open_.contains(ahead_of_time_id) || length_of(metrics) == Seconds(0));
    if (is_ahead_of_time && !failure) return;

    TracedCompile& compile = open(is_ahead_of_time && open_.contains(ahead_of_time_id) ? ahead_of_time_id : id);
    if (event.starts_with("bwd_")) start_backward(compile);
    if (failure) failure->traceback = std::exchange(last_traceback_, {});
    compile.failure = std::move(failure);
    if (compile.pass == Pass::ahead_of_time) return;

    take_times(compile, metrics);
    take_function(compile, metrics);
    take_circumstances(compile, metrics);
    close(compile);
  }

  static Seconds in_seconds(const LazyJson& metrics, std::string_view name) {
    return microseconds(metrics.number(name).value_or(0) * 1e6);
  }

  // Its member has had three names.
  static Seconds length_of(const LazyJson& metrics) {
    Seconds length = microseconds(metrics.number("duration_us"));
    if (length == Seconds(0)) length = in_seconds(metrics, "entire_frame_compile_time_s");
    if (length == Seconds(0)) length = microseconds(metrics.number("dynamo_cumulative_compile_time_us"));
    return length;
  }

  void take_times(TracedCompile& compile, const LazyJson& metrics) {
    Seconds length = length_of(metrics);
    if (length == Seconds(0) && compile.pass == Pass::backward) {
      length = in_seconds(metrics, "inductor_compile_time_s");
      compile.is_in_total = false;
    }
    const Seconds start = std::max(microseconds(metrics.number("start_time_us")), in_seconds(metrics, "start_time"));
    if (start > Seconds(0)) compile.start = start;
    compile.end = compile.start + length;
    // A failure is booked as a restart too.
    if (!compile.failure) compile.time_before_restart = in_seconds(metrics, "dynamo_time_before_restart_s");
    compile.kernel_times = read_kernel_times(metrics);

    // Before 2.6 there are no spans, only times that nest. Where each lay within the next is not known.
    if (trace_.spans.empty() && open_spans_.empty()) compiles_lack_spans_ = true;
    if (!compiles_lack_spans_) return;
    for (const std::string name : {"backend_compile", "inductor_compile", "code_gen"}) {
      const Seconds time = std::min(in_seconds(metrics, name + "_time_s"), length);
      if (time > Seconds(0)) trace_.spans.push_back({{compile.end - time, compile.end}, name});
    }
  }

  void take_function(TracedCompile& compile, const LazyJson& metrics) {
    const std::string name = metrics.text("co_name");
    if (!name.empty() && compile.function().function != name) {
      const Frame definition{metrics.text("co_filename"), metrics.integer("co_firstlineno").value_or(0), name};
      compile.stack.insert(compile.stack.begin(), definition);
    }
    // One that is refused at the limit has no stack, and one that fails has no guards.
    const TracedCompile* earlier = compile_at(latest_of_frame_, compile.frame_id());
    if (!earlier || !compile.failure) return;
    if (compile.stack.empty()) compile.stack = earlier->stack;
    compile.names = earlier->names;
  }

  void take_circumstances(TracedCompile& compile, const LazyJson& metrics) {
    compile.suppresses_errors = trim(metrics.raw("config_suppress_errors")) == "true";
    compile.cuda_graph_skip = metrics.text("cudagraph_skip_reason");
    compile.uses_remote_cache = metrics.integer("inductor_fx_remote_cache_miss_count") > 0 ||
                                metrics.integer("inductor_fx_remote_cache_hit_count") > 0;
    // Before 2.5, a graph break has no record of its own.
    if (compile.breaks.empty() && compiles_lack_spans_) {
      for (const std::string& reason : texts_of(metrics["restart_reasons"]))
        compile.breaks.push_back(GraphBreak::of_reason(reason));
    }
    if (!wants_details()) return;
    std::string dump = fmt::format("{}{}", metrics.raw("dynamo_config"), metrics.raw("compiler_config"));
    if (dump != settings_dump_) {
      settings_ = std::make_shared<Values>(read_settings(metrics));
      settings_dump_ = std::move(dump);
    }
    compile.settings = settings_;
  }

  void take_artifact(const std::string& name, const TraceRecord& record) {
    const LazyJson payload(record.payload);
    if (name == "torch_version") {
      trace_.pytorch_version = payload.text("pytorch_version");
    } else if (name == "recompile_reasons") {
      owner(record.members).failed_guards = read_failed_guards(without_environment_values(record.payload));
    } else if (name == "dynamo_graph_break_reason") {
      take_break(record);
    } else if (name == "dynamo_error") {
      last_traceback_ = record.payload;
    } else if (name == "inductor_collective_schedule") {
      owner(record.members).collectives.append_range(texts_of(parse_json(record.payload).value_or(Json())));
    } else if (name == "compile_worker_sidecar_death") {
      trace_.worker_death = record.payload;
    } else if (name.starts_with("get_") && name.ends_with("_code_state")) {
      trace_.has_shape_profile = true;
    } else if (name == "precompile_cache_bypass") {
      trace_.precompile_bypass = payload.text("_reason");
    } else if (auto lookup = read_lookup(name, payload, pool_)) {
      owner(record.members).lookups.push_back(*std::move(lookup));
    }
  }

  // Where a function is given up, some releases write the break after the metrics, and with no id.
  void take_break(const TraceRecord& record) {
    const std::string id = compile_id(record.members);
    TracedCompile* compile = compile_at(open_, id);
    if (!compile) compile = compile_at(forwards_, id);
    if (!compile && !trace_.compiles.empty()) compile = &trace_.compiles.back();
    if (!compile) return;
    GraphBreak graph_break = GraphBreak::read(record.payload);
    if (!compile->breaks.empty() && compile->breaks.back().is_only_traceback) {
      graph_break.stack.insert_range(graph_break.stack.begin(), compile->breaks.back().stack);
      compile->breaks.pop_back();
    }
    compile->breaks.push_back(std::move(graph_break));
  }

  void take_output(const LazyJson& members) {
    const std::string path = members.text("filename");
    // An ahead-of-time build is known by its directory.
    const std::string_view folder = file_name(parent_path(path));
    const std::string_view key = is_key(folder) ? folder : file_name(path).substr(0, key_length);
    if (is_key(key)) owner(members).wrapper_keys.emplace_back(key);
  }

  Trace trace_;
  KeyPartPool* pool_;
  std::unordered_map<std::string, std::string> file_names_;
  std::unordered_map<std::string, size_t> open_;  // These three give positions among the compiles.
  std::unordered_map<std::string, size_t> forwards_;
  std::unordered_map<std::string, size_t> latest_of_frame_;
  std::optional<size_t> direct_;
  std::vector<TraceSpan> open_spans_;
  TracedInput last_tensor_;
  std::string last_traceback_;
  std::string settings_dump_;
  DynamoSettings settings_;
  Seconds latest_{};
  Seconds reported_tuning_{};
  bool compiles_lack_spans_ = false;
  bool ends_within_record_ = false;
};

const CacheLookup* worst_lookup(std::span<const CacheLookup> lookups, CacheLookup::Layer layer) {
  const CacheLookup* worst = nullptr;
  for (const CacheLookup& lookup : lookups) {
    if (lookup.layer == layer && (!worst || lookup.outcome > worst->outcome)) worst = &lookup;
  }
  return worst;
}

}  // namespace

std::string_view CompileFailure::headline() const {
  const std::string_view raised = text_after(reason, " raised:\n");
  const std::string_view text = trim(raised.empty() ? std::string_view(reason) : raised);
  return text.substr(0, text.find('\n'));
}

bool CompileFailure::is_limit() const {
  const std::string_view line = headline();
  return type.contains("LimitExceeded") || type.contains("LimitHit") || line.contains("recompile limit exceeded") ||
         line.contains("_limit reached") || line.contains("cache limit exceeded");
}

bool TracedCompile::is_skipped() const {
  // Under fullgraph=True the same failures are raised, and no break is written.
  if (!failure || failure->is_limit() || breaks.empty()) return false;
  const auto is_its_type = [&](std::string_view type) { return failure->type.contains(type); };
  return std::ranges::any_of(std::array{"Unsupported", "SkipFrame", "UserError", "Observed"}, is_its_type);
}

const CacheLookup* TracedCompile::graph_lookup() const { return worst_lookup(lookups, CacheLookup::Layer::graph); }

const CacheLookup* TracedCompile::autograd_lookup() const {
  return worst_lookup(lookups, CacheLookup::Layer::autograd);
}

Result<Trace> Trace::read(const fs::path& file, KeyPartPool* pool, const Monitor& monitor) try {
  TraceReader reader(file, pool);
  const auto needs_payload = [&](const TraceRecord& record) { return reader.needs_payload(record); };
  const Result<> outcome = read_trace_records(file, needs_payload, [&](const TraceRecord& record) {
    monitor.throw_if_stopped();
    reader.take(record);
  });
  return outcome.transform([&] { return reader.finish(); });
} catch (const Error& error) {
  return std::unexpected(error);
}

}  // namespace kcache
