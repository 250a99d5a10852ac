#include "findings/catalogue.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "sys/assets.hpp"
#include "sys/toml.hpp"

namespace kcache {
namespace {

constexpr int default_weight = 50;

Values merged_table(std::span<const Json> files, std::string_view table) {
  Values merged;
  for (const Json& file : files) {
    for (const auto& [name, text] : member(file, table).items()) {
      const bool is_new = merged.emplace(name, text.get<std::string>()).second;
      if (!is_new) throw std::logic_error(fmt::format("the catalogue has '{}' twice in [{}]", name, table));
    }
  }
  return merged;
}

// A message is one line, however the file breaks it.
std::string as_one_line(std::string_view text) { return replace_all(trim(text), "\n", " "); }

std::string without_last_newline(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Form read_form(const Json& row) {
  return {.message = as_one_line(text_member(row, "message")),
          .remedy = without_last_newline(text_member(row, "remedy"))};
}

Severity read_severity(const Json& row) {
  const std::string name = row.value("severity", "error");
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    if (name_of(severity) == name) return severity;
  }
  throw std::logic_error(fmt::format("the catalogue has the unknown severity '{}'", name));
}

// Twice, since a term may use terms.
std::string with_terms(std::string_view pattern, const Values& terms) { return fill(fill(pattern, terms), terms); }

Sign read_sign(const Json& row, const Values& terms) {
  const auto pattern = [&](std::string_view name) { return with_terms(text_member(row, name), terms); };
  return {.line = pattern("line"),
          .close = pattern("close"),
          .near = pattern("near"),
          .within = pattern("within"),
          .anywhere = pattern("anywhere"),
          .unless = pattern("unless"),
          .is_raised = row.value("raised", false),
          .weight = row.value("weight", default_weight),
          .form = text_member(row, "form")};
}

Cause read_cause(const Json& row, const Values& terms, const Values& defaults) {
  Form plain = read_form(row);
  Cause cause{.id = row.at("id"),
              .message = std::move(plain.message),
              .remedy = std::move(plain.remedy),
              .defaults = row.value("defaults", Values()),
              .severity = read_severity(row),
              .is_vague = row.value("vague", false),
              .is_for_generated_code = row.value("generated", false),
              .suppresses = row.value("suppresses", false)};
  cause.defaults.insert_range(defaults);
  for (const auto& [name, form] : member(row, "forms").items()) cause.forms.emplace(name, read_form(form));
  for (const Json& sign : member(row, "signs")) cause.signs.push_back(read_sign(sign, terms));
  for (const std::string& detail : texts_of(member(row, "details"))) cause.details.push_back(with_terms(detail, terms));
  return cause;
}

}  // namespace

Catalogue read_catalogue(std::span<const std::string_view> texts) {
  std::vector<Json> files;
  for (const std::string_view text : texts) files.push_back(parse_toml(text));
  const Values terms = merged_table(files, "terms");
  const Values defaults = merged_table(files, "defaults");

  Catalogue result{.remarks = merged_table(files, "remarks"),
                   .fixes = merged_table(files, "fixes"),
                   .verdicts = merged_table(files, "verdicts")};
  for (auto& [id, remark] : result.remarks) remark = as_one_line(remark);
  for (auto& [id, advice] : result.fixes) advice = without_last_newline(advice);
  for (const auto& [name, pattern] : merged_table(files, "facts")) result.facts.push_back(pattern);
  for (const auto& [name, pattern] : merged_table(files, "harmless")) result.harmless.push_back(pattern);
  for (const Json& file : files) {
    result.quoted_source = file.value("quoted_source", result.quoted_source);
    for (const Json& row : member(file, "cause")) {
      Cause cause = read_cause(row, terms, defaults);
      if (std::ranges::contains(result.causes, cause.id, &Cause::id))
        throw std::logic_error(fmt::format("the catalogue has the cause '{}' twice", cause.id));
      result.causes.push_back(std::move(cause));
    }
  }
  return result;
}

const Catalogue& catalogue() {
  static const Catalogue whole =
      read_catalogue(std::vector(std::from_range, assets_in("catalogue") | std::views::values));
  return whole;
}

const Cause* find_cause(std::string_view id) {
  const std::vector<Cause>& causes = catalogue().causes;
  const auto found = std::ranges::find(causes, id, &Cause::id);
  return found == causes.end() ? nullptr : &*found;
}

}  // namespace kcache
