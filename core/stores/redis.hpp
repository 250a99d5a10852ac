// A connection to Redis or Valkey. hiredis connects and speaks the protocol; the bytes go through OpenSSL, since the
// packaged hiredis has no TLS.
#pragma once
#include <memory>
#include <span>

#include "sys/error.hpp"
#include "sys/text.hpp"
#include "sys/units.hpp"

struct bio_st;
struct redisContext;  // NOLINT(*-identifier-naming): hiredis's.

namespace kcache {

// As redis-py reads it, and so PyTorch: redis[s]://[[user]:password@]host[:port][/db][?option=value&...]
struct RedisAddress {
  std::string label;  // The URL without its password and options.
  bool has_tls = false;
  std::string host;
  int port = 6379;
  Values options;  // With username, password and db.
  Seconds time_limit{10};

  // Throws on a malformed one, and does not quote it, since any part may be a password. $REDISCLI_AUTH stands in for
  // none.
  [[nodiscard]] static RedisAddress parse(std::string_view url, bool asks_environment = true);
  [[nodiscard]] static std::string shown(std::string_view url);

  // The server that PyTorch would use, if the environment names one or turns a remote cache on.
  [[nodiscard]] static std::optional<std::string> of_environment();
};

struct RedisReply {
  std::optional<std::string> text;
  std::optional<int64_t> number;
  std::vector<RedisReply> items;
  std::string error;
};

// It throws when the server cannot be reached, refuses the password, says nothing for the time limit, or hangs up.
class RedisConnection {
 public:
  explicit RedisConnection(RedisAddress address);

  // Before Redis 7.2, reading a value or its length counts as a use of the key.
  [[nodiscard]] bool reads_without_trace() const { return reads_without_trace_; }

  // Sends all, and then reads the replies, which may be errors.
  std::vector<RedisReply> pipeline(std::span<const Strings> commands);
  // Throws on an error.
  RedisReply call(const Strings& command);
  [[nodiscard]] RedisReply checked(RedisReply reply, std::string_view command) const;

 private:
  void start_tls();
  [[noreturn]] void give_up() const;

  RedisAddress address_;
  bool reads_without_trace_ = false;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::unique_ptr<bio_st, void (*)(bio_st*)> stream_;
};

}  // namespace kcache
