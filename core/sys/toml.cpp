#include "sys/toml.hpp"

#include <toml++/toml.h>

#include <sstream>

namespace kcache {

Json parse_toml(std::string_view text) {
  std::stringstream json;
  json << toml::json_formatter(toml::parse(text));
  return Json::parse(json);
}

}  // namespace kcache
