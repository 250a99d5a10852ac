#include "formats/tuning.hpp"

#include <cmath>

#include "formats/key.hpp"
#include "formats/python_text.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

std::optional<double> timing(const Json& value) {
  const Json& median = value.is_array() && !value.empty() ? value.front() : value;
  return median.is_number() ? std::optional(median.get<double>()) : std::nullopt;
}

void add_problem(TimingTable& table, TimedProblem problem, const Json& choices) {
  if (!choices.is_object()) return;
  for (const auto& [name, value] : choices.items()) {
    if (value.is_object()) continue;
    problem.choices.push_back({name, timing(value)});
    for (const std::string_view part : split(name, '-')) {
      if (is_key(part)) table.candidate_keys.emplace_back(part);
    }
  }
  if (!problem.choices.empty()) table.problems.push_back(std::move(problem));
}

struct TensorLayout {
  std::string dtype;
  Strings sizes;
  Strings strides;
};

std::vector<TensorLayout> tensor_layouts(std::string_view inputs) {
  std::vector<TensorLayout> layouts;
  for (const std::string_view tuple : bracketed_items(inputs)) {
    const auto items = bracketed_items(tuple);
    if (items.size() < 3 || !items[1].starts_with("'torch.")) return {};
    const auto numbers = std::span(items).subspan(2);
    const size_t rank = (numbers.size() - 1) / 2;
    const auto strides = numbers.subspan(rank, rank);
    layouts.push_back({std::string(text_between(items[1], "torch.", "'")), Strings(numbers.begin(), strides.begin()),
                       Strings(strides.begin(), strides.end())});
  }
  return layouts;
}

}  // namespace

std::string describe_inputs(std::string_view inputs) {
  Strings tensors;
  for (const auto& [dtype, sizes, strides] : tensor_layouts(inputs)) {
    const bool is_transposed = strides.size() >= 2 && strides.back() != "1" && strides[strides.size() - 2] == "1";
    tensors.push_back(fmt::format("{}[{}]{}", replace_all(replace_all(dtype, "float", "f"), "int", "i"),
                                  join(sizes, "×"), is_transposed ? ".T" : ""));
  }
  return tensors.empty() ? std::string(inputs) : join(tensors, " ");
}

std::string input_shapes(std::string_view inputs) {
  Strings shapes;
  for (const TensorLayout& layout : tensor_layouts(inputs)) shapes.push_back(join(layout.sizes, "x"));
  return join(shapes, ", ");
}

Json parameter_value(std::string_view text) {
  if (text == "True" || text == "False") return text == "True";
  if (const auto integer = parse_number<int64_t>(text)) return *integer;
  if (const auto number = parse_number<double>(text); number && std::isfinite(*number)) return *number;
  return text.starts_with('\'') ? text_between(text, "'", "'") : text;
}

Result<TimedProblem> read_triton_timings(std::string_view text) {
  return parse_json(text).transform([](const Json& json) {
    Strings key;
    for (const Json& item : member(json, "key"))
      key.push_back(item.is_string() ? item.get<std::string>() : dump_json(item));
    TimedProblem problem{.inputs = join(key, ", ")};
    for (const Json& pair : member(json, "configs_timings")) {
      if (!pair.is_array() || pair.size() != 2 || !pair[0].is_object()) continue;
      TimedChoice& choice = problem.choices.emplace_back("", timing(pair[1]));
      for (const Json* settings : {&pair[0], &member(pair[0], "kwargs")}) {
        for (const auto& [name, value] : settings->items()) {
          if (value.is_primitive() && !value.is_null()) choice.parameters[name] = value;
        }
      }
    }
    return problem;
  });
}

Result<TimingTable> TimingTable::read(std::string_view text) {
  return parse_json(text).and_then([](const Json& json) -> Result<TimingTable> {
    const Json& operations = member(json, "cache");
    if (!operations.is_object()) return fail("it holds no timings");
    TimingTable table{.device = text_member(member(member(json, "system"), "device"), "name")};
    for (const auto& [name, problems] : operations.items()) {
      if (!problems.is_object()) continue;
      table.operations.push_back(name);
      for (const auto& [inputs, level] : problems.items()) {
        add_problem(table, {name, inputs}, level);
        for (const auto& [precision, choices] : level.items()) add_problem(table, {name, inputs, precision}, choices);
      }
    }
    return table;
  });
}

Result<BestConfig> BestConfig::read(std::string_view text) {
  return parse_json(text).transform([](const Json& json) {
    return BestConfig{text_member(json, "triton_cache_hash"),
                      number_member(json, "time_taken_ms").transform([](double ms) { return Seconds(ms / 1000); })};
  });
}

}  // namespace kcache
