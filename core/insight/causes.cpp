#include "insight/causes.hpp"

#include <algorithm>

#include "formats/toml.hpp"
#include "formats/triton_build.hpp"
#include "insight/explain.hpp"
#include "sys/assets.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

constexpr int default_weight = 50;

Knowledge read_knowledge() {
  Json data = parse_toml(asset("causes.toml"));
  const Json advice = parse_toml(asset("advice.toml")).at("cause");
  data.at("cause").insert(data.at("cause").end(), advice.begin(), advice.end());
  const Values terms = data.at("terms");
  const auto pattern = [&](const Json& sign, const char* name) {
    return fill(fill(text_member(sign, name), terms), terms);
  };

  Knowledge result{.facts = texts_of(data.at("facts")), .quoted_source = data.at("quoted_source")};
  for (const Json& row : data.at("cause")) {
    Cause& cause = result.causes.emplace_back(row.at("id"), text_member(row, "message"), row.at("remedy"),
                                              row.value("defaults", Values()), row.value("vague", false),
                                              row.value("generated", false));
    cause.defaults.merge(data.at("defaults").get<Values>());
    for (const Json& sign : member(row, "signs")) {
      cause.signs.push_back({pattern(sign, "line"), pattern(sign, "close"), pattern(sign, "near"),
                             pattern(sign, "anywhere"), pattern(sign, "unless"), sign.value("weight", default_weight),
                             text_member(sign, "remedy")});
    }
  }
  return result;
}

const Cause* find_cause(std::string_view id) {
  const auto found = std::ranges::find(knowledge().causes, id, &Cause::id);
  return found == knowledge().causes.end() ? nullptr : &*found;
}

void sharpen(Finding& finding) {
  const Cause* named = find_cause(finding.cause);
  if (!named || finding.log.empty()) return;
  for (Finding& seen : find_causes(finding.log)) {
    const Cause& cause = *find_cause(seen.cause);
    if (cause.is_vague || (cause.is_for_generated_code && finding.values.contains("own_source"))) continue;
    if (!named->is_vague && &cause != named) continue;
    finding.cause = cause.id;
    finding.remedy = std::move(seen.remedy);
    finding.values.merge(seen.values);
    if (finding.evidence.empty()) finding.evidence = std::move(seen.evidence);
    return;
  }
}

// Values come from logs and caches, so in a line to be pasted into a shell they are quoted.
std::string fill_remedy(std::string_view remedy, const Values& values, const Values& defaults) {
  Values plain = values;
  Values quoted;
  for (const auto& [name, value] : values) quoted[name] = quote_word(value);
  for (Values* set : {&plain, &quoted}) set->insert(defaults.begin(), defaults.end());
  Strings lines;
  for (const std::string_view line : split_lines(remedy))
    lines.push_back(fill(line, line.starts_with("    ") ? quoted : plain));
  return join(lines, "\n");
}

}  // namespace

const Knowledge& knowledge() {
  static const Knowledge known = read_knowledge();
  return known;
}

void add_remedies(std::span<Finding> findings, const fs::path& cache) {
  for (Finding& finding : findings) {
    if (!cache.empty()) finding.values["cache"] = cache;
    // A build under $TRITON_CACHE_DIR is repaired by naming that folder.
    if (const std::string_view build = parent_path(finding.file);
        build.starts_with('/') && is_triton_build_name(file_name(build)))
      finding.values["cache"] = parent_path(build);
    sharpen(finding);
    const Cause* cause = find_cause(finding.cause);
    if (!cause) continue;
    if (!finding.entry.empty())
      finding.values.emplace("entry", finding.entry.contains('@') ? finding.entry : finding.entry.substr(0, 10));
    if (finding.message.empty()) finding.message = fill_remedy(cause->message, finding.values, cause->defaults);
    finding.remedy =
        fill_remedy(finding.remedy.empty() ? cause->remedy : finding.remedy, finding.values, cause->defaults);
    for (const std::string_view line : split_lines(finding.fix)) finding.remedy += fmt::format("\n    {}", line);
  }
}

}  // namespace kcache
