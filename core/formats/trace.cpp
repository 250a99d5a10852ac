#include "formats/trace.hpp"

#include <algorithm>
#include <ranges>

#include "formats/key.hpp"
#include "formats/trace_log.hpp"

namespace kcache {
namespace {

using Pass = TracedCompile::Pass;

constexpr size_t max_open_spans = 4096;  // PyTorch nests about 20 deep.

Seconds microseconds(std::optional<double> count) { return Seconds(std::clamp(count.value_or(0) / 1e6, 0.0, 9e9)); }

std::string compile_id(const LazyJson& members) {
  const auto frame = members.integer("frame_id");
  const auto autograd = members.integer("compiled_autograd_id");
  if (!frame) return autograd ? fmt::format("!{}", *autograd) : "";
  return fmt::format("{}{}/{}", autograd ? fmt::format("!{}/", *autograd) : "", *frame,
                     members.integer("frame_compile_id").value_or(0));
}

// A JSON list up to 2.8. Later it is lines, of which those with an id in front are reasons.
Strings read_failed_guards(std::string_view payload) {
  if (payload.starts_with('[')) return texts_of(parse_json(payload).value_or(Json()));
  Strings guards;
  for (const std::string_view line : split_lines(payload)) {
    const std::string_view id = line.substr(0, line.find(": "));
    if (id.contains('/') && id.find_first_not_of("0123456789/!_") == std::string_view::npos) guards.emplace_back(line);
  }
  if (guards.empty() && !trim(payload).empty()) guards.emplace_back(split_lines(trim(payload)).front());
  return guards;
}

GraphBreak read_graph_break(std::string_view payload) {
  const std::string_view place = text_between(payload, " at ", "\n");
  GraphBreak result{.place = {std::string(place.substr(0, place.rfind(':'))),
                              parse_number<int>(place.substr(place.rfind(':') + 1)).value_or(0)},
                    .hint = std::string(text_between(payload, "Hint: ", "\n"))};
  for (const std::string_view line : split_lines(text_after(payload, "Reason: "))) {
    if (trim(line).empty() || line.starts_with("Encountered graph break")) continue;
    result.reason = trim(line.starts_with("Unsupported: ") ? text_after(line, ": ") : line);
    break;
  }
  if (const Stack stack = parse_stack(text_after(payload, "User code traceback:")); !stack.empty()) {
    const auto own = std::ranges::min_element(stack, {}, [](const Frame& frame) { return owner_of(frame.file); });
    result.place = *own;
  }
  return result;
}

class TraceReader {
 public:
  TraceReader(const fs::path& file, KeyPartPool* pool) : trace_{.file = file}, pool_(pool) {}

  static bool needs_payload(const TraceRecord& record) {
    if (record.event != "artifact") return record.event == "chromium_event";
    const std::string name = record.members.text("name");
    return name.contains("_cache_") ||
           is_one_of(name, {"torch_version", "recompile_reasons", "dynamo_graph_break_reason"});
  }

  void take(const TraceRecord& record) {
    const LazyJson& members = record.members;
    if (trace_.pid == 0) trace_.pid = record.pid;
    if (!trace_.rank && record.event == "dynamo_start") trace_.rank = members.integer("rank");

    if (record.event == "chromium_event") {
      take_span(record);
    } else if (record.event == "str") {
      const Json pair = members["str"];
      if (pair.is_array() && pair.size() == 2 && pair[0].is_string()) file_names_[dump_json(pair[1])] = pair[0];
    } else if (record.event == "dynamo_start") {
      open(compile_id(members)).stack = read_stack(members["stack"]);
    } else if (record.event.contains("compilation_metrics")) {
      take_metrics(record);
    } else if (record.event == "artifact") {
      take_artifact(members.text("name"), record);
    } else if (record.event == "inductor_output_code" || record.event == "graph_dump") {
      take_output(members);
    } else if (record.event == "describe_tensor") {
      last_sizes_.clear();
      for (const Json& size : members["size"])
        last_sizes_.push_back(size.is_number_integer() ? size.get<int64_t>() : -1);
    } else if (record.event == "describe_source" && !compile_id(members).empty()) {
      auto& inputs = open(compile_id(members)).inputs;
      inputs.push_back({members.text("source"), std::exchange(last_sizes_, {})});
    }
  }

  Trace finish() {
    for (TraceSpan& span : open_spans_) {
      span.end = latest_;
      trace_.spans.push_back(std::move(span));
    }
    for (TracedCompile& compile : trace_.compiles) {
      if (!compile.has_ended) compile.end = std::max(compile.start, latest_);
    }
    // What names an id after its compile has ended, such as a guard at run time, starts no compile.
    std::erase_if(trace_.compiles, [](const TracedCompile& compile) {
      return !compile.has_ended && compile.pass == Pass::forward && compile.stack.empty();
    });
    std::ranges::stable_sort(trace_.compiles, {}, &TracedCompile::start);
    std::ranges::sort(trace_.spans, {}, [](const TraceSpan& span) { return std::pair(span.start, -span.end); });
    return std::move(trace_);
  }

 private:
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
    if (compile.pass == Pass::forward) forwards_[compile.id] = open_.at(compile.id);
    open_.erase(compile.id);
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

  void take_span(const TraceRecord& record) {
    const LazyJson event(record.payload);
    const std::string edge = event.text("ph");
    std::string name = event.text("name");
    const Seconds time = microseconds(event.number("ts"));
    latest_ = std::max(latest_, time);
    const bool is_ahead_of_time = name == "compile_fx_aot";
    const bool is_on_worker =
        name == "compile_file" && !record.members.integer("frame_id") && !open_.contains(ahead_of_time_id);

    if (edge == "B" && open_spans_.size() < max_open_spans) {
      if (is_ahead_of_time) start_ahead_of_time(record.members);
      if (name == "entire_backward_compile") start_backward(open(compile_id(record.members)));
      open_spans_.push_back({{time, time}, std::move(name), event.text("autotune_shape"), is_on_worker});
    } else if (edge == "E") {
      const auto begun =
          std::ranges::find_last_if(open_spans_, [&](const TraceSpan& span) { return span.name == name; });
      if (begun.empty()) return;
      begun.front().end = std::max(time, begun.front().start);
      trace_.spans.push_back(std::move(begun.front()));
      open_spans_.erase(begun.begin());
      if (!is_ahead_of_time) return;
      TracedCompile& compile = open(ahead_of_time_id);
      compile.end = std::max(time, compile.start);
      close(compile);
    }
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
    if (const auto forward = forwards_.find(compile.id); forward != forwards_.end())
      compile.stack = trace_.compiles[forward->second].stack;
  }

  void take_metrics(const TraceRecord& record) {
    const LazyJson& metrics = record.members;
    const std::string id = compile_id(metrics);
    if (trace_.pytorch_version.empty()) trace_.pytorch_version = metrics.text("pytorch_version");
    if (!trace_.rank) trace_.rank = metrics.integer("rank");
    const auto seconds = [&](std::string_view name) { return microseconds(metrics.number(name).value_or(0) * 1e6); };
    Seconds time = microseconds(metrics.number("duration_us"));
    if (time == Seconds(0)) time = seconds("entire_frame_compile_time_s");

    if (record.event.ends_with("_runtime")) {
      if (const auto forward = forwards_.find(id); forward != forwards_.end())
        trace_.compiles[forward->second].first_call_tuning += time;
      return;
    }
    const std::string failure_type = metrics.text("fail_type");
    if (id.empty() && time == Seconds(0) && failure_type.empty()) return;  // Those of an ahead-of-time build.

    TracedCompile& compile = open(id);
    if (record.event.starts_with("bwd_")) start_backward(compile);
    if (time == Seconds(0) && compile.pass == Pass::backward) {
      time = seconds("inductor_compile_time_s");
      compile.is_in_total = false;
    }
    const Seconds start = std::max(microseconds(metrics.number("start_time_us")), seconds("start_time"));
    compile.start = start > Seconds(0) ? start : latest_;
    compile.end = compile.start + time;
    if (const std::string name = metrics.text("co_name"); !name.empty() && compile.function().function != name) {
      compile.stack.insert(compile.stack.begin(),
                           {metrics.text("co_filename"), metrics.integer("co_firstlineno").value_or(0), name});
    }
    // A failure is booked as a restart too.
    if (failure_type.empty()) compile.time_before_restart = seconds("dynamo_time_before_restart_s");
    compile.failure_type = failure_type;
    compile.failure = metrics.text("fail_reason");
    compile.failure_place = {metrics.text("fail_user_frame_filename"),
                             metrics.integer("fail_user_frame_lineno").value_or(0)};
    for (const Json& pair : parse_json(metrics.text("triton_kernel_compile_times_us")).value_or(Json())) {
      if (pair.is_array() && pair.size() == 2 && pair[0].is_string() && pair[1].is_number())
        compile.kernel_times.emplace_back(pair[0], microseconds(pair[1].get<double>()));
    }
    if (trace_.spans.empty() && open_spans_.empty()) compiles_lack_spans_ = true;
    if (compiles_lack_spans_) add_nested_times(compile, metrics);
    close(compile);
  }

  // Before 2.6 there are no spans, only times that nest. Where each lay within the next is not known.
  void add_nested_times(const TracedCompile& compile, const LazyJson& metrics) {
    for (const std::string name : {"backend_compile", "inductor_compile", "code_gen"}) {
      const Seconds time = std::min(Seconds(metrics.number(name + "_time_s").value_or(0)), compile.length());
      if (time > Seconds(0)) trace_.spans.push_back({{compile.end - time, compile.end}, name});
    }
  }

  void take_artifact(const std::string& name, const TraceRecord& record) {
    const LazyJson payload(record.payload);
    if (name == "torch_version") trace_.pytorch_version = payload.text("pytorch_version");
    const auto compile = [&]() -> TracedCompile& { return owner(record.members); };

    if (name == "recompile_reasons") {
      compile().failed_guards = read_failed_guards(record.payload);
    } else if (name == "dynamo_graph_break_reason") {
      compile().breaks.push_back(read_graph_break(record.payload));
    } else if (name.starts_with("fx_graph_cache_") || name.starts_with("aotautograd_cache_")) {
      using enum CacheLookup::Outcome;
      const std::string state = payload.text("cache_state");
      if (!is_one_of(state, {"hit", "miss", "bypass"})) return;
      CacheLookup lookup{.layer = name.starts_with("fx_") ? CacheLookup::Layer::graph : CacheLookup::Layer::autograd,
                         .outcome = state == "hit" ? hit : (state == "miss" ? miss : bypass),
                         .key = payload.text("key"),
                         .reason = payload.text(state == "bypass" ? "cache_bypass_reason" : "cache_status_detailed"),
                         .saved = microseconds(payload.number("time_saved_ns").value_or(0) / 1e3) +
                                  microseconds(payload.number("time_saved_ms").value_or(0) * 1e3)};
      if (pool_ && lookup.layer == CacheLookup::Layer::graph)
        lookup.parts = pool_->read(texts_of(payload["components"]));
      compile().lookups.push_back(std::move(lookup));
    }
  }

  void take_output(const LazyJson& members) {
    const std::string path = members.text("filename");
    // An ahead-of-time build is known by its directory.
    const std::string_view folder = file_name(parent_path(path));
    const std::string_view key = is_key(folder) ? folder : file_name(path).substr(0, key_length);
    if (is_key(key)) owner(members).wrapper_keys.emplace_back(key);
  }

  // A record with no id comes from Inductor being called directly, which has no metrics and so no time.
  TracedCompile& owner(const LazyJson& members) {
    const std::string id = compile_id(members);
    if (!id.empty() || open_.contains(ahead_of_time_id)) return open(id.empty() ? ahead_of_time_id : id);
    if (!direct_) {
      direct_ = trace_.compiles.size();
      TracedCompile& compile = trace_.compiles.emplace_back(TracedCompile{{latest_, latest_}, "direct"});
      compile.has_ended = true;
    }
    return trace_.compiles[*direct_];
  }

  static constexpr const char* ahead_of_time_id = "aot";

  Trace trace_;
  KeyPartPool* pool_;
  std::unordered_map<std::string, std::string> file_names_;
  std::unordered_map<std::string, size_t> open_;  // These two give positions among the compiles, by id.
  std::unordered_map<std::string, size_t> forwards_;
  std::optional<size_t> direct_;
  std::vector<TraceSpan> open_spans_;
  std::vector<int64_t> last_sizes_;
  Seconds latest_{};
  bool compiles_lack_spans_ = false;
};

}  // namespace

const CacheLookup* TracedCompile::graph_lookup() const {
  const CacheLookup* worst = nullptr;
  for (const CacheLookup& lookup : lookups) {
    if (lookup.layer == CacheLookup::Layer::graph && (!worst || lookup.outcome > worst->outcome)) worst = &lookup;
  }
  return worst;
}

Result<Trace> Trace::read(const fs::path& file, KeyPartPool* pool, const Monitor& monitor) try {
  TraceReader reader(file, pool);
  const Result<> outcome = read_trace_records(file, TraceReader::needs_payload, [&](const TraceRecord& record) {
    monitor.throw_if_stopped();
    reader.take(record);
  });
  return outcome.transform([&] { return reader.finish(); });
} catch (const Error& error) {
  return std::unexpected(error);
}

}  // namespace kcache
