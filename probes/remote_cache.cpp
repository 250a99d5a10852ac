#include "probes/check.hpp"
#include "stores/redis.hpp"
#include "sys/passwords.hpp"

namespace kcache {

// PyTorch says nothing when the server is down: it compiles as if there were no remote cache.
CheckResult check_remote_cache(const CheckContext& context) {
  const auto url = RedisAddress::of_environment();
  if (!url) return skipped({.cause = "remote-cache-off", .message = "No remote cache is set up."});
  const std::string server = RedisAddress::shown(*url);
  try {
    if (!url->starts_with("unix://")) RedisConnection(RedisAddress::parse(*url, false)).call({"PING"});
  } catch (const Error& error) {
    return failed({.cause = "remote-cache-unreachable", .message = error.what()});
  }

  if (const auto install = context.pytorch(); !install)
    return skipped(
        {.cause = "python-missing", .message = fmt::format("{} answers, but {}", server, install.error().message)});
  const ScriptResult result = context.python.run("remote_cache", {}, context.options);
  if (!result.answer)
    return failed({.cause = "remote-cache-unreachable", .message = without_passwords_of(*url, result.error())});
  if (member(*result.answer, "has_client") != true)
    return failed({.cause = "redis-client-missing",
                   .message = fmt::format("{} answers, but Python has no redis package.", server)});
  if (member(*result.answer, "is_reached") != true)
    return failed(
        {.cause = "remote-cache-unreachable", .message = fmt::format("PyTorch cannot connect to {}.", server)});
  const Strings caches = texts_of(member(*result.answer, "caches"));
  if (caches.empty())
    return warned({.cause = "remote-cache-off",
                   .message = fmt::format("PyTorch reaches {}, but no remote cache is turned on.", server)});
  return passed(fmt::format("PyTorch reaches {} for {}", server, join(caches, ", ")));
}

}  // namespace kcache
