#include "formats/trace_payloads.hpp"

#include <algorithm>

#include "formats/secrets.hpp"

namespace kcache {
namespace {

// A frame that was compiled a thousand times lists a thousand, each time.
constexpr size_t max_failed_guards = 16;

bool starts_with_compile_id(std::string_view line) {
  const std::string_view id = line.substr(0, line.find(": "));
  return id.contains('/') && id.find_first_not_of("0123456789/!_") == std::string_view::npos;
}

std::optional<CacheLookup::Outcome> outcome_named(std::string_view state) {
  if (state == "hit") return CacheLookup::Outcome::hit;
  if (state == "miss") return CacheLookup::Outcome::miss;
  if (state == "bypass") return CacheLookup::Outcome::bypass;
  return std::nullopt;
}

}  // namespace

Seconds microseconds(std::optional<double> count) { return Seconds(std::clamp(count.value_or(0) / 1e6, 0.0, 9e9)); }

std::string compile_id(const LazyJson& members) {
  const auto frame = members.integer("frame_id");
  const auto autograd = members.integer("compiled_autograd_id");
  if (!frame) return autograd ? fmt::format("!{}", *autograd) : "";
  const std::string prefix = autograd ? fmt::format("!{}/", *autograd) : "";
  return fmt::format("{}{}/{}", prefix, *frame, members.integer("frame_compile_id").value_or(0));
}

// A JSON list, or else lines, of which those with an id in front start a reason.
Strings read_failed_guards(std::string_view payload) {
  Strings guards;
  if (payload.starts_with('[')) {
    guards = texts_of(parse_json(payload).value_or(Json()));
  } else {
    for (const std::string_view line : split_lines(trim(payload))) {
      if (guards.empty() || starts_with_compile_id(line))
        guards.emplace_back(line);
      else
        guards.back().append("\n").append(line);
    }
  }
  guards.resize(std::min(guards.size(), max_failed_guards));
  return guards;
}

std::optional<CacheLookup> read_lookup(std::string_view name, const LazyJson& payload, KeyPartPool* pool) {
  using enum CacheLookup::Layer;
  using enum CacheLookup::Outcome;
  if (name == "aotautograd_cache_pickle_failure")
    return CacheLookup{.layer = autograd, .outcome = bypass, .reason = "Unable to serialize: " + payload.text("error")};

  const bool is_bundled = name == "fx_graph_bundled_cache_hit";
  const bool is_graph = is_bundled || name.starts_with("fx_graph_cache_");
  if (!is_graph && !name.starts_with("aotautograd_cache_")) return std::nullopt;
  const auto outcome = is_bundled ? hit : outcome_named(payload.text("cache_state"));
  if (!outcome) return std::nullopt;

  CacheLookup lookup{.layer = is_graph ? graph : autograd,
                     .outcome = *outcome,
                     .key = payload.text("key"),
                     .reason = payload.text(*outcome == bypass ? "cache_bypass_reason" : "cache_status_detailed")};
  if (*outcome == hit) {
    const Seconds saved_by_graph = microseconds(payload.number("time_saved_ns").value_or(0) / 1e3);
    const Seconds saved_by_autograd = microseconds(payload.number("time_saved_ms").value_or(0) * 1e3);
    lookup.saved = saved_by_graph + saved_by_autograd;
  }
  if (lookup.reason == "guard_miss") lookup.guards = payload.text("cache_status_guard_expr");
  if (pool) lookup.parts = pool->read_json(payload.from("components"));
  return lookup;
}

TracedInput read_tensor(const LazyJson& members) {
  TracedInput input{.is_floating = members.text("dtype").contains("float")};
  for (const Json& size : members["size"]) input.sizes.push_back(size.is_number_integer() ? size.get<int64_t>() : -1);
  return input;
}

std::optional<CompileFailure> read_failure(const LazyJson& metrics) {
  std::string type = metrics.text("fail_type");
  if (type.empty()) return std::nullopt;
  const Frame place{metrics.text("fail_user_frame_filename"), metrics.integer("fail_user_frame_lineno").value_or(0)};
  std::string reason = without_environment_values(metrics.text("fail_reason"));
  return CompileFailure{.type = std::move(type), .reason = std::move(reason), .place = place};
}

std::vector<std::pair<std::string, Seconds>> read_kernel_times(const LazyJson& metrics) {
  std::vector<std::pair<std::string, Seconds>> times;
  for (const Json& pair : parse_json(metrics.text("triton_kernel_compile_times_us")).value_or(Json())) {
    const bool is_sound = pair.is_array() && pair.size() == 2 && pair[0].is_string() && pair[1].is_number();
    if (is_sound) times.emplace_back(pair[0], microseconds(pair[1].get<double>()));
  }
  return times;
}

Values read_settings(const LazyJson& metrics) {
  Values settings;
  for (const char* name : {"dynamo_config", "compiler_config"}) {
    const Json dump = parse_json(metrics.text(name)).value_or(Json());
    if (!dump.is_object()) continue;
    for (const auto& [setting, value] : dump.items()) settings[setting] = dump_json(value);
  }
  return settings;
}

}  // namespace kcache
