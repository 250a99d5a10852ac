#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "sys/error.hpp"

struct evp_md_ctx_st;

namespace kcache {

using Digest = std::array<uint8_t, 32>;

// A copy carries on from the same state, so a shared prefix is hashed once.
class Sha256 {
 public:
  Sha256();
  Sha256(const Sha256& other);
  Sha256& operator=(const Sha256&) = delete;

  Sha256& add(std::string_view bytes);
  [[nodiscard]] Digest finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

[[nodiscard]] std::string to_base64(std::string_view bytes);
[[nodiscard]] Result<std::string> from_base64(std::string_view text);
[[nodiscard]] std::string to_hex(const Digest& digest);
[[nodiscard]] inline std::string sha256_hex(std::string_view bytes) { return to_hex(Sha256().add(bytes).finish()); }

}  // namespace kcache
