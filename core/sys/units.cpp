#include "sys/units.hpp"

#include <array>
#include <cmath>

#include "sys/text.hpp"

namespace kcache {
namespace {

struct Quantity {
  std::optional<double> number;
  std::string unit;  // In small letters.
};

Quantity split_quantity(std::string_view text) {
  text = trim(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  std::string unit(trim(text.substr(digits.size())));
  for (char& letter : unit) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return {parse_number<double>(digits), unit};
}

std::optional<Seconds> length_of_unit(std::string_view unit) {
  if (is_one_of(unit, {"s", "sec", "secs", "second", "seconds"})) return std::chrono::seconds(1);
  if (is_one_of(unit, {"m", "min", "mins", "minute", "minutes"})) return std::chrono::minutes(1);
  if (is_one_of(unit, {"h", "hr", "hrs", "hour", "hours"})) return std::chrono::hours(1);
  if (is_one_of(unit, {"d", "day", "days"})) return std::chrono::days(1);
  if (is_one_of(unit, {"w", "wk", "week", "weeks"})) return std::chrono::weeks(1);
  if (is_one_of(unit, {"mo", "month", "months"})) return std::chrono::months(1);
  if (is_one_of(unit, {"y", "yr", "year", "years"})) return std::chrono::years(1);
  return std::nullopt;
}

}  // namespace

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, value < 99.95 ? 1 : 0, units.at(unit));
}

std::string format_duration(Seconds duration) {
  const double seconds = duration.count();
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 99.95) return fmt::format("{:.1f} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

std::string format_milliseconds(double milliseconds) {
  if (milliseconds < 1) return fmt::format("{:.3g} µs", std::min(milliseconds * 1000, 999.0));
  return milliseconds < 999 ? fmt::format("{:.3g} ms", milliseconds) : format_duration(Seconds(milliseconds / 1000));
}

std::string format_age(Moment moment) {
  const auto minutes = static_cast<int64_t>((unix_seconds(now()) - unix_seconds(moment)) / 60);
  const auto hours = minutes / 60;
  if (minutes < 1) return "just now";
  if (hours < 1) return fmt::format("{} min ago", minutes);
  return hours < 48 ? fmt::format("{} h ago", hours) : fmt::format("{} d ago", hours / 24);
}

std::string format_count(size_t count, std::string_view singular, std::string_view plural) {
  const std::string_view noun = count == 1 || plural.empty() ? singular : plural;
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count != 1 && plural.empty() ? "s" : "");
}

Result<uint64_t> parse_bytes(std::string_view text) {
  const auto [number, whole_unit] = split_quantity(text);
  std::string_view unit = whole_unit;
  double scale = 1;
  if (const size_t letter = std::string_view("kmgt").find(unit.empty() ? ' ' : unit[0]); letter < 4) {
    scale = std::pow(1024.0, letter + 1);
    unit.remove_prefix(1);
  }
  const bool is_unit = is_one_of(unit, {"", "b", "byte", "bytes"}) || (scale > 1 && is_one_of(unit, {"i", "ib"}));
  if (!number || !is_unit || *number * scale > 1e18) return fail("'{}' is not a size; write it like 500M or 10G", text);
  return static_cast<uint64_t>(*number * scale);
}

Result<Seconds> parse_duration(std::string_view text) {
  const auto [number, unit] = split_quantity(text);
  if (number == 0.0 && unit.empty()) return Seconds(0);
  // Some tools mean months by it, and for minutes `--older-than` would remove nearly everything.
  if (number && unit == "m" && text.contains('M'))
    return fail("'{}' could be minutes or months; write it like 10min or 90d", text);
  const std::optional<Seconds> length = length_of_unit(unit);
  if (number && length) return *number * *length;
  return fail("'{}' is not a length of time; write it like 90s, 10min, 12h, 30d or 2w", text);
}

}  // namespace kcache
