#include "probes/check.hpp"
#include "stores/redis.hpp"
#include "sys/passwords.hpp"

namespace kcache {

// PyTorch says nothing when the server is down: it compiles as if there were no remote cache.
CheckResult check_remote_cache(const CheckContext& context) {
  const auto url = RedisAddress::of_environment();
  if (!url) return skipped({.cause = "remote-cache-off"});
  const std::string server = RedisAddress::shown(*url);
  try {
    if (!url->starts_with("unix://")) RedisConnection(RedisAddress::parse(*url, false)).call({"PING"});
  } catch (const Error& error) {
    return failed({.cause = "remote-cache-unreachable", .form = "error", .arguments = {{"error", error.what()}}});
  }

  if (const auto install = context.pytorch(); !install) {
    Finding finding = install.error();
    finding.arguments["server"] = server;
    finding.remarks.emplace_back("server-answers");
    return skipped(std::move(finding));
  }
  const ScriptResult result = context.python.run("remote_cache", {}, context.options);
  if (!result.answer)
    return failed({.cause = "remote-cache-unreachable",
                   .form = "error",
                   .arguments = {{"error", without_passwords_of(*url, result.error())}}});
  if (member(*result.answer, "has_client") != true)
    return failed({.cause = "redis-client-missing", .arguments = {{"server", server}}});
  if (member(*result.answer, "is_reached") != true)
    return failed({.cause = "remote-cache-unreachable", .arguments = {{"server", server}}});
  const Strings caches = texts_of(member(*result.answer, "caches"));
  if (caches.empty()) return warned({.cause = "remote-cache-off", .form = "unused", .arguments = {{"server", server}}});
  return passed(fmt::format("PyTorch reaches {} for {}", server, join(caches, ", ")));
}

}  // namespace kcache
