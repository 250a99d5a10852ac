#include "formats/json_log.hpp"

#include <algorithm>

#include "sys/json.hpp"
#include "sys/text.hpp"

namespace kcache {
namespace {

void pass_lines(std::string_view text, const TakeLine& take) {
  LineSplitter lines(take, max_line_bytes);
  lines.feed(text);
  lines.finish();
}

// Collectors name the text as they like. Levels, times, ids and pictures are no prose.
bool is_logged_text(std::string_view name, std::string_view text) {
  if (is_one_of(name, {"log", "message", "MESSAGE", "msg", "line", "text", "textPayload", "traceback"})) return true;
  return text.contains(' ') && std::ranges::any_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}

// A notebook's code is no output, and its traceback repeats the exception.
bool is_beside_output(const Json& object, std::string_view name) {
  if (object.contains("cell_type")) return name != "outputs";
  if (object.contains("ename")) return name != "traceback";
  return name == "text/html";
}

void pass_texts(const Json& value, std::string_view name, const TakeLine& take) {
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    if (is_logged_text(name, text)) pass_lines(text, take);
  } else if (value.is_array()) {
    for (const Json& item : value) pass_texts(item, name, take);
  } else if (value.is_object()) {
    for (const auto& [key, item] : value.items()) {
      if (!is_beside_output(value, key)) pass_texts(item, key, take);
    }
  }
}

bool starts_like_json(std::string_view line) {
  if (line.size() < 3 || (line[0] != '{' && line[0] != '[' && line[0] != '"')) return false;
  return line[0] == '"' || line[1] == '"' || line[1] == '{' || (line[1] == ' ' && (line[2] == '"' || line[2] == '{'));
}

// As Python's repr() writes one, or JSON that is cut or stands behind a prefix.
bool has_escaped_traceback(std::string_view line) {
  constexpr size_t shortest = 160;
  return line.size() >= shortest && (has_text(line, R"(\n  File \")") || has_text(line, R"(\n  File ")"));
}

std::string unescaped(std::string_view line) {
  std::string text;
  for (size_t at = 0; at < line.size(); ++at) {
    const bool is_escape =
        line[at] == '\\' && at + 1 < line.size() && std::string_view(R"(n"'\)").contains(line[at + 1]);
    if (is_escape) ++at;
    text += is_escape && line[at] == 'n' ? '\n' : line[at];
  }
  return text;
}

}  // namespace

void JsonLog::take(std::string_view line) {
  if (may_open_document_ && line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (std::exchange(may_open_document_, false) && (line == "{" || line == "[")) {
    document_.append(line) += '\n';
  } else if (document_.empty()) {
    take_line(line);
  } else {
    document_.append(line) += '\n';
    const bool has_ended = !line.starts_with(' ') && !line.starts_with('\t');
    if (has_ended || document_.size() > max_json_log_bytes) finish();
  }
}

void JsonLog::finish() {
  const std::string document = std::exchange(document_, {});
  if (document.empty()) return;
  may_open_document_ = take_json(document);
  if (may_open_document_) return;
  for (const std::string_view line : split_lines(document)) take_line(line);
}

void JsonLog::take_line(std::string_view line) const {
  if (starts_like_json(line) && take_json(line)) return;
  if (has_escaped_traceback(line))
    pass_lines(unescaped(line), take_);
  else
    take_(line.substr(0, max_line_bytes));
}

bool JsonLog::take_json(std::string_view text) const {
  const Result<Json> value = parse_json(text);
  if (value) {
    pass_texts(*value, "", take_);
  } else if (has_text(text, "\"cell_type\"")) {
    throw Error::format("it is a notebook that is cut short, damaged, or larger than {}",
                        format_bytes(max_json_log_bytes));
  }
  return value.has_value();
}

}  // namespace kcache
