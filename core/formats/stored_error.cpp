#include "formats/stored_error.hpp"

#include "sys/json.hpp"

namespace kcache {

Result<StoredError> StoredError::read(std::string_view text) {
  return parse_json(text).and_then([](const Json& json) -> Result<StoredError> {
    if (!json.is_array() || json.size() != 2 || !json[1].is_string()) return fail("it holds no compiler output");
    return StoredError{texts_of(json[0]), json[1].get<std::string>()};
  });
}

}  // namespace kcache
