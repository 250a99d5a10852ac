#include "sys/hash.hpp"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

namespace kcache {
namespace {

const EVP_MD* algorithm() {
  static const EVP_MD* const sha256 = [] {
    // Otherwise OpenSSL reads a configuration file at a path of the machine that built it, and frees its tables at
    // exit.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
    return EVP_MD_fetch(nullptr, "SHA256", nullptr);
  }();
  return sha256;
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), algorithm(), nullptr);
}

Sha256::Sha256(const Sha256& other) : context_(EVP_MD_CTX_dup(other.context_.get()), EVP_MD_CTX_free) {}

Sha256& Sha256::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

Digest Sha256::finish() {
  Digest digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return digest;
}

std::string to_base64(std::string_view bytes) {
  std::string text(4 * ((bytes.size() + 2) / 3), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.begin()),
                  static_cast<int>(bytes.size()));
  return text;
}

Result<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int count =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.begin()), static_cast<int>(text.size()));
  const int padding = static_cast<int>(text.ends_with('=')) + static_cast<int>(text.ends_with("=="));
  if (count < padding) return fail("it is not valid base64");
  bytes.resize(count - padding);
  return bytes;
}

std::string to_hex(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

}  // namespace kcache
