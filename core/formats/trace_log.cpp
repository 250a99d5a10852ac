#include "formats/trace_log.hpp"

#include <cmath>

#include "formats/log_line.hpp"
#include "sys/line_reader.hpp"
#include "sys/text.hpp"

namespace kcache {
namespace {

// The JSON value that `text` starts with.
std::string_view leading_value(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string) {
      if (c == '\\') ++i;
      in_string = c != '"';
    } else if (depth == 0 && (c == ',' || c == '}')) {
      return text.substr(0, i);
    } else {
      in_string = c == '"';
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    }
  }
  return {};
}

std::string label_of(std::string_view name) { return std::string("\"").append(name).append("\": "); }

bool has_escapes(std::string_view text) { return text.contains('\x1b') || text.contains('\0'); }

std::string lines_without_escapes(std::string_view text) {
  std::string cleaned;
  for (const std::string_view line : split_lines(text)) cleaned.append(without_escapes(line)) += '\n';
  return cleaned;
}

// Where the JSON starts, if the line is a record's first.
std::optional<size_t> json_start(std::string_view line) {
  if (line.starts_with('\t')) return std::nullopt;
  const size_t end = find_text(line, "] {\"");
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view place = line.substr(0, end).substr(line.rfind(' ', end) + 1);
  return place.contains(".py:") ? std::optional(end + 2) : std::nullopt;
}

}  // namespace

std::string_view LazyJson::from(std::string_view name) const { return text_after(text_, label_of(name)); }

std::string_view LazyJson::raw(std::string_view name) const { return leading_value(from(name)); }

Json LazyJson::operator[](std::string_view name) const {
  const std::string_view value = raw(name);
  return value.empty() ? Json() : parse_json(value).value_or(Json());
}

std::string LazyJson::text(std::string_view name) const {
  const std::string_view quoted = trim(raw(name));
  if (!quoted.starts_with('"')) return "";
  if (!quoted.contains('\\')) return std::string(text_between(quoted, "\"", "\""));
  Json value = (*this)[name];
  return value.is_string() ? std::move(value.get_ref<std::string&>()) : "";
}

std::string LazyJson::last_text(std::string_view name) const {
  const size_t at = text_.rfind(label_of(name));
  return at == std::string_view::npos ? "" : LazyJson(text_.substr(at)).text(name);
}

std::optional<double> LazyJson::number(std::string_view name) const {
  const double value = parse_number<double>(trim(raw(name))).value_or(NAN);
  return std::isfinite(value) ? std::optional(std::clamp(value, -9e18, 9e18)) : std::nullopt;
}

std::optional<int> LazyJson::integer(std::string_view name) const {
  return number(name).transform([](double value) { return static_cast<int>(std::clamp(value, -2e9, 2e9)); });
}

Result<> read_trace_records(const fs::path& path, const std::function<bool(const TraceRecord&)>& needs_payload,
                            const std::function<void(const TraceRecord&)>& take) {
  std::string head;
  std::string payload;
  std::string cleaned;
  int pid = 0;
  bool has_lines = false;
  size_t records = 0;
  bool gathers = false;
  const auto record = [&] { return TraceRecord{text_between(head, "\"", "\""), LazyJson(head), payload, pid}; };
  const auto gather = [&](std::string_view line) {
    if (gathers && payload.size() < max_trace_record_bytes) payload.append(line) += '\n';
  };
  const auto finish_record = [&] {
    if (has_escapes(payload)) payload = lines_without_escapes(payload);
    if (trim(head).ends_with('}'))
      take(record());
    else if (!head.empty())
      take({.members = LazyJson(""), .pid = pid, .is_cut = true});
    payload.clear();
  };
  const auto take_line = [&](std::string_view line) {
    has_lines = true;
    if (line.starts_with('\t')) return gather(line.substr(1));
    if (has_escapes(line)) line = cleaned = without_escapes(line);
    if (const auto start = json_start(line)) {
      finish_record();
      if (++records > max_trace_records)
        throw Error::format("{} has more than {} records", path.native(), max_trace_records);
      head = line.substr(*start);
      gathers = needs_payload(record());
      if (const auto words = pid == 0 ? split(line.substr(0, *start), ' ') : std::vector<std::string_view>();
          words.size() >= 2)
        pid = parse_number<int>(words[words.size() - 2]).value_or(0);
    } else if (gathers) {
      if (!line.starts_with('\t')) line = without_prefixes(line);
      gather(line.substr(line.starts_with('\t') ? 1 : 0));
    }
  };
  const Result<> outcome = read_lines(path, take_line, max_trace_record_bytes);
  finish_record();
  if (outcome && has_lines && records == 0) return fail("{} is not a TORCH_TRACE log", path.native());
  return outcome;
}

}  // namespace kcache
