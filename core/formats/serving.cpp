#include "formats/serving.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "sys/file.hpp"
#include "sys/hash.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

// Only what is known to be harmless is not: whatever is no text, a hash, a path that exists, or a choice among words.
bool is_secret_factor(const std::string& name, const Json& value) {
  static const RE2 choice_name(
      R"((?i).*(?:hash|_(?:backend|device|method|dtype|type|mode|level|version|strategy|layout))\]?)");
  static const RE2 choice(R"([\w.+-]*)");
  if (value.is_structured())
    return std::ranges::any_of(value, [&](const Json& item) { return is_secret_factor(name, item); });
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  if (is_one_of(text, {"", "0", "1", "auto", "true", "false"})) return false;
  if (text.starts_with('/') && (is_file(text) || is_folder(text))) return false;
  return !RE2::FullMatch(name, choice_name) || !RE2::FullMatch(text, choice);
}

// Visits the members of "env" and the like, and those beside them.
Result<Json> for_each_factor(std::string_view text, const std::function<void(const std::string&, Json&)>& visit) {
  Result<Json> factors = parse_json(text);
  if (!factors) return factors;
  if (!factors->is_object()) return fail("it lists no factors");
  for (const auto& [name, value] : factors->items()) {
    if (!value.is_object()) {
      visit(name, value);
      continue;
    }
    for (const auto& [inner_name, inner] : value.items()) visit(fmt::format("{}[{}]", name, inner_name), inner);
  }
  return factors;
}

}  // namespace

bool is_rank_folder(std::string_view name) {
  const auto parts = name.starts_with("rank_") ? split(name, '_') : std::vector<std::string_view>();
  return parts.size() >= 2 && parse_number<unsigned>(parts[1]);
}

bool is_serving_index(std::string_view name) {
  return is_one_of(name, {"vllm_compile_cache.py", "sglang_compile_cache.py", "inductor_hash_cache.py", "model"});
}

bool is_serving_artifact(std::string_view name) {
  return (name.starts_with("artifact_shape_") || name.starts_with("artifact_compile_range_")) &&
         name.contains("_subgraph_");
}

bool is_serving_file(std::string_view name, bool is_ahead_of_time) {
  if (name == "model" || (name.starts_with("model.") && name.ends_with(".tmp"))) return is_ahead_of_time;
  const bool is_listing =
      name.ends_with(".py") && (name.starts_with("computation_graph") || name == "transformed_code.py");
  return is_listing || is_serving_index(name) || is_serving_artifact(name) || name == serving_factors_file;
}

Result<KeyParts> read_serving_factors(std::string_view text) {
  KeyParts parts;
  const auto add = [&](const std::string& name, const Json& value) {
    std::string shown = value.is_string() ? value.get<std::string>() : dump_json(value);
    if (name.ends_with("_hash")) shown = shown.substr(0, 10);
    if (is_secret_factor(name, value)) shown = hidden_secret;
    parts.push_back(std::make_shared<KeyPart>(name, sha256_hex(dump_json(value)), shown));
  };
  return for_each_factor(text, add).transform([&](const Json&) {
    std::ranges::sort(parts, {}, [](const auto& part) { return part->name; });
    return parts;
  });
}

Result<std::string> factors_without_secrets(std::string_view text) {
  const auto hide = [](const std::string& name, Json& value) {
    if (is_secret_factor(name, value)) value = hidden_secret;
  };
  return for_each_factor(text, hide).transform(dump_json);
}

Strings indexed_artifacts(std::string_view index) {
  static const RE2 artifact(R"('(/[^'\n]*/artifact_[^'/\n]*)')", RE2::Latin1);
  Strings paths;
  absl::string_view rest(index);
  for (std::string path; RE2::FindAndConsume(&rest, artifact, &path);) paths.push_back(path);
  return paths;
}

Strings indexed_graphs(std::string_view index) {
  static const RE2 graph("'(f[a-z2-7]{51})'", RE2::Latin1);
  Strings keys;
  absl::string_view rest(index);
  for (std::string key; RE2::FindAndConsume(&rest, graph, &key);) keys.push_back(key);
  return keys;
}

Result<> check_serving_index(std::string_view index) {
  static const RE2 quoted(R"re('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")re", RE2::Latin1);
  std::string bare(trim(index));
  if (bare.empty()) return fail("it is empty");
  if (bare.contains('\0')) return fail("a part of it is filled with zeros");
  RE2::GlobalReplace(&bare, quoted, "_");
  const auto is_balanced = [&](char opening, char closing) {
    return std::ranges::count(bare, opening) == std::ranges::count(bare, closing);
  };
  const bool is_closed = bare.ends_with('}') || bare.ends_with(']');
  if (!is_closed || !is_balanced('{', '}') || !is_balanced('[', ']') || !is_balanced('(', ')'))
    return fail("it is cut short");
  return {};
}

Result<> check_serving_model(const InputFile& model) {
  if (model.size() == 0) return fail("it is empty");
  const Result<std::string> first = model.read_part(0, 1);
  const Result<std::string> last = model.read_part(model.size() - 1, 1);
  if (!first) return std::unexpected(first.error());
  if (!last) return std::unexpected(last.error());
  if (first->front() == '\0') return fail("it is filled with zeros");
  const bool is_pickle = *first == "\x80";
  if (is_pickle && *last != ".") return fail("it is cut short");
  return {};
}

std::string moved_index(std::string index, std::string_view folder) {
  static const RE2 old_folder(R"('/[^'\n]*(/rank_\d+[^'/\n]*/))", RE2::Latin1);
  // These would end the Python literal.
  if (folder.find_first_of("'\\\n") == std::string_view::npos)
    RE2::GlobalReplace(&index, old_folder, fmt::format("'{}\\1", folder));
  return index;
}

}  // namespace kcache
