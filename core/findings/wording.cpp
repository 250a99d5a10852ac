#include "findings/wording.hpp"

#include <algorithm>
#include <stdexcept>

#include "findings/catalogue.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

constexpr std::string_view code_indent = "    ";
constexpr size_t short_id_length = 10;

struct ArgumentText {
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(int64_t number) const { return std::to_string(number); }
  std::string operator()(Seconds time) const { return format_duration(time); }
  std::string operator()(ByteCount size) const { return format_bytes(size.count); }
  std::string operator()(const Frame& place) const { return place.file.empty() ? "" : place.short_place(); }

  std::string operator()(const Strings& list) const {
    constexpr size_t named = 3;
    if (list.size() <= 1) return join(list, "");
    if (list.size() > named + 1)
      return fmt::format("{} and {} more", join(std::span(list).first(named), ", "), list.size() - named);
    return fmt::format("{} and {}", join(std::span(list).first(list.size() - 1), ", "), list.back());
  }
};

// `nouns` is "compile", or "miss/misses".
std::string counted(const Argument& argument, std::string_view nouns) {
  const std::string text = std::visit(ArgumentText(), argument.value);
  const std::string_view singular = nouns.substr(0, nouns.find('/'));
  const std::string_view plural = text_after(nouns, "/");
  if (const auto number = parse_number<size_t>(text)) return format_count(*number, singular, plural);
  // A log may have anything where a number belongs.
  return plural.empty() ? fmt::format("{} {}s", text, singular) : fmt::format("{} {}", text, plural);
}

class TextFiller {
 public:
  TextFiller(std::string_view text, const Arguments& arguments, const Values& defaults)
      : text_(text), arguments_(arguments), defaults_(defaults) {}

  std::string run() && {
    while (!rest().empty()) step();
    if (parts_.size() > 1) throw std::logic_error(fmt::format("a [[ is not closed in '{}'", text_));
    return std::move(parts_.front().text);
  }

 private:
  struct Part {
    std::string text;
    bool lacks_argument = false;
  };

  [[nodiscard]] std::string_view rest() const { return text_.substr(position_); }

  void step() {
    if (rest().starts_with("[[")) {
      position_ += 2;
      parts_.emplace_back();
    } else if (rest().starts_with("]]") && parts_.size() > 1) {
      position_ += 2;
      const Part optional = std::move(parts_.back());
      parts_.pop_back();
      if (!optional.lacks_argument) parts_.back().text += optional.text;
    } else if (!take_placeholder()) {
      parts_.back().text += text_[position_++];
    }
  }

  // One that nothing fills stays as it is written.
  bool take_placeholder() {
    if (!rest().starts_with('{')) return false;
    const std::string_view inside = text_between(rest(), "{", "}");
    const std::string_view name = leading_identifier(inside);
    if (name.empty() || (name != inside && inside[name.size()] != ':')) return false;

    const std::optional<std::string> value = value_of(name, text_after(inside, ":"));
    const std::string_view written = rest().substr(0, inside.size() + 2);
    parts_.back().text += value.value_or(std::string(written));
    parts_.back().lacks_argument |= !value || value->empty();
    position_ += written.size();
    return true;
  }

  [[nodiscard]] std::optional<std::string> value_of(std::string_view name, std::string_view nouns) const {
    const auto given = arguments_.find(name);
    if (given == arguments_.end()) {
      const auto standing_in = defaults_.find(name);
      return standing_in == defaults_.end() ? std::nullopt : std::optional(standing_in->second);
    }
    const Argument& argument = given->second;
    if (!nouns.empty()) return counted(argument, nouns);
    std::string text = std::visit(ArgumentText(), argument.value);
    const bool is_left_out = text.empty() && parts_.size() > 1;
    if (!is_in_command() || is_left_out) return text;
    // Arguments come from logs and caches, which must not get to say what a shell does.
    const auto* list = std::get_if<Strings>(&argument.value);
    return list ? join_words(*list) : quote_word(text);
  }

  [[nodiscard]] bool is_in_command() const {
    const size_t newline = text_.rfind('\n', position_);
    const size_t line_start = newline == std::string_view::npos ? 0 : newline + 1;
    return text_.substr(line_start).starts_with(code_indent);
  }

  std::string_view text_;
  const Arguments& arguments_;
  const Values& defaults_;
  size_t position_ = 0;
  std::vector<Part> parts_{1};  // The whole, and then each [[ that is open.
};

template <class Table>
const auto& row_of(const Table& table, std::string_view id, std::string_view what) {
  const auto row = table.find(id);
  if (row == table.end()) throw std::logic_error(fmt::format("the catalogue has no {} '{}'", what, id));
  return row->second;
}

const Cause& known_cause(std::string_view id) {
  const Cause* cause = find_cause(id);
  if (!cause) throw std::logic_error(fmt::format("the catalogue has no cause '{}'", id));
  return *cause;
}

Form texts_for(const Cause& cause, std::string_view form_name) {
  Form form = form_name.empty() ? Form() : row_of(cause.forms, form_name, "form of " + cause.id + " named");
  if (form.message.empty()) form.message = cause.message;
  if (form.remedy.empty()) form.remedy = cause.remedy;
  return form;
}

Arguments all_arguments(const Finding& finding) {
  Arguments arguments = finding.arguments;
  const std::string& id = finding.entry;
  if (!id.empty()) arguments.emplace("entry", id.contains('@') ? id : id.substr(0, short_id_length));
  if (finding.cost) arguments.emplace("cost", *finding.cost);
  if (finding.count > 0) arguments.emplace("count", finding.count);
  if (!finding.place.file.empty()) arguments.emplace("place", finding.place);
  return arguments;
}

}  // namespace

std::string fill_text(std::string_view text, const Arguments& arguments, const Values& defaults) {
  return TextFiller(text, arguments, defaults).run();
}

std::string message_of(const Finding& finding) {
  const Symptom seen = finding.symptom.value_or(Symptom{finding.cause, finding.form});
  const Cause& cause = known_cause(seen.cause);
  const Arguments arguments = all_arguments(finding);
  std::string message = fill_text(texts_for(cause, seen.form).message, arguments, cause.defaults);
  for (const std::string& id : finding.remarks) {
    const std::string remark = fill_text(row_of(catalogue().remarks, id, "remark"), arguments, cause.defaults);
    if (remark.empty()) continue;
    // A tool's error, which many messages end with, has no full stop.
    const bool has_stop = message.ends_with('.') || message.ends_with('!') || message.ends_with('?');
    message += has_stop ? " " : ". ";
    message += remark;
  }
  return message;
}

std::string remedy_of(const Finding& finding) {
  const Cause& cause = known_cause(finding.cause);
  return fill_text(texts_for(cause, finding.form).remedy, all_arguments(finding), cause.defaults);
}

std::string advice_of(const Finding& finding, const Fix& fix) {
  const std::string& advice = row_of(catalogue().fixes, fix.id, "fix");
  return fill_text(advice, all_arguments(finding), known_cause(finding.cause).defaults);
}

std::string verdict_text(std::string_view id, const Arguments& arguments) {
  const auto text = catalogue().verdicts.find(id);
  return text == catalogue().verdicts.end() ? "" : fill_text(text->second, arguments);
}

std::string reason_of(const Trial& trial) {
  const Measurement after = trial.after.value_or(Measurement());
  Arguments arguments{{"time_before", trial.before.compile_time},
                      {"time", after.compile_time},
                      {"compiles_before", trial.before.compiles},
                      {"compiles", after.compiles},
                      {"detail", trial.detail}};
  if (trial.warm_time) arguments["warm_time"] = *trial.warm_time;
  if (trial.slowdown) arguments["slowdown"] = fmt::format("{:.2f}", *trial.slowdown);

  Strings ids{trial.verdict};
  if (trial.is_kept && trial.slowdown) ids.emplace_back(*trial.slowdown > 1 ? "trades-steps" : "speeds-steps");
  if (trial.is_kept && trial.draws_other_numbers) ids.emplace_back("other-random-numbers");
  Strings sentences;
  for (const std::string& id : ids) sentences.push_back(verdict_text(id, arguments));
  if (const std::string effect = side_effect_of(trial); !effect.empty()) sentences.push_back(effect);
  return join(sentences, " ");
}

std::string side_effect_of(const Trial& trial) {
  return trial.is_kept ? verdict_text("side-effect-of-" + trial.fix, {}) : "";
}

std::string subject_of(const Finding& finding) {
  const bool is_of_line = finding.cause == "graph-break" && !finding.stack.empty();
  if (is_of_line) return fmt::format("{} {}", finding.cause, finding.stack.front().code);
  return finding.cause + fill_text("[[ {function}]][[ {name}]][[ {block}]][[ {reason}]]", finding.arguments);
}

std::string remedy_with_fixes(const Finding& finding) {
  Strings lines{remedy_of(finding)};
  for (const Fix& fix : finding.fixes) {
    if (fix.measured && !fix.measured->is_kept) continue;
    lines.push_back(advice_of(finding, fix));
    for (const std::string_view line : split_lines(fix.code)) lines.push_back(fmt::format("{}{}", code_indent, line));
  }
  std::erase(lines, "");
  return join(lines, "\n");
}

}  // namespace kcache
