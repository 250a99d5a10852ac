#include "formats/manifest.hpp"

#include <simdjson.h>

#include "sys/json.hpp"
#include "sys/units.hpp"

namespace kcache {

constexpr int manifest_format = 1;
constexpr size_t max_manifest_bytes = 16 << 20;  // About 70,000 headers.

// Each hit reads one, with hundreds of headers, and parse_json would take a seventh of its time.
Result<Manifest> Manifest::read(std::string_view text) try {
  simdjson::dom::parser parser(max_manifest_bytes);
  const simdjson::dom::element json = parser.parse(text.begin(), text.size());
  if (json["format"].get_int64().value() != manifest_format) return fail("it is of another format");
  Manifest manifest{.source_name = std::string(json["source_name"])};
  for (const std::string_view word : json["argv"].get_array()) manifest.argv.emplace_back(word);
  for (const simdjson::dom::object header : json["headers"].get_array()) {
    manifest.headers.push_back(
        {std::string(header["path"]), header["bytes"], header["modified_ns"], std::string(header["sha256"])});
  }
  return manifest;
} catch (const simdjson::simdjson_error& error) {
  if (error.error() == simdjson::CAPACITY)
    return fail("it is larger than the limit of {}", format_bytes(max_manifest_bytes));
  return fail("it is cut short, or not a manifest");
}

std::string Manifest::text() const {
  Json list = Json::array();
  for (const Header& header : headers) {
    list.push_back({{"path", header.path},
                    {"bytes", header.bytes},
                    {"modified_ns", header.modified_ns},
                    {"sha256", header.sha256}});
  }
  return dump_json(
      {{"format", manifest_format}, {"argv", argv}, {"source_name", source_name}, {"headers", std::move(list)}});
}

Strings parse_dependencies(std::string_view make_rule) {
  const std::string_view list = text_after(make_rule, ": ");
  Strings files{""};
  for (size_t i = 0; i < list.size(); ++i) {
    const std::string_view pair = list.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$")
      files.back() += list[++i];
    else if (pair == "\\\n" || list[i] == ' ' || list[i] == '\n')
      files.emplace_back();
    else
      files.back() += list[i];
  }
  std::erase(files, "");
  return files;
}

}  // namespace kcache
