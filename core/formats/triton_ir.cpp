#include "formats/triton_ir.hpp"

#include <unordered_map>

#include "sys/text.hpp"

namespace kcache {
namespace {

// A location is a line, or refers to another.
struct IrLocation {
  int line = 0;
  std::string_view refers_to;
};

// "#loc12" or "!7": the last in the text.
std::string_view last_reference(std::string_view text, std::string_view marker) {
  const size_t at = text.rfind(marker);
  if (at == std::string_view::npos) return {};
  const std::string_view name = text.substr(at + marker.find_first_of("#!", marker.starts_with("!dbg") ? 1 : 0));
  return name.substr(0, 1 + leading_identifier(name.substr(1)).size());
}

std::unordered_map<std::string_view, IrLocation> read_locations(std::span<const std::string_view> lines) {
  std::unordered_map<std::string_view, IrLocation> locations;
  for (const std::string_view line : lines) {
    const std::string_view name = line.substr(0, line.find(' '));
    const std::string_view value = text_after(line, " = ");
    if (name.starts_with("#loc"))
      locations[name] = {parse_number<int>(text_between(value, "\":", ":")).value_or(0), last_reference(value, "#loc")};
    else if (name.starts_with('!') && value.contains("!DILocation("))
      locations[name] = {parse_number<int>(text_between(value, "line: ", ",")).value_or(0),
                         last_reference(value, "inlinedAt: !")};
  }
  return locations;
}

}  // namespace

std::vector<int> triton_origin_lines(std::string_view text) {
  const std::vector<std::string_view> lines = split_lines(text);
  const auto locations = read_locations(lines);
  const auto resolve = [&](std::string_view name) {
    int line = 0;
    for (int step = 0; step < 64 && locations.contains(name); ++step) {
      line = locations.at(name).line;
      name = locations.at(name).refers_to;
    }
    return line;
  };

  std::vector<int> origins;
  int assembly_line = 0;
  for (const std::string_view line : lines) {
    if (trim(line).starts_with(".loc") && !trim(line).starts_with(".local")) {
      const std::string fields = replace_all(line, "\t", " ");
      const auto words = split(fields, ' ');
      // File 1 is the kernel's own.
      if (words.size() > 2 && words[1] == "1") assembly_line = parse_number<int>(words[2]).value_or(0);
    }
    if (line.starts_with('}')) assembly_line = 0;
    const std::string_view name =
        line.contains("!dbg !") ? last_reference(line, "!dbg !") : last_reference(line, "#loc");
    origins.push_back(line.starts_with("#loc") ? 0 : std::max(assembly_line, resolve(name)));
  }
  return origins;
}

}  // namespace kcache
