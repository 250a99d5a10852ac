#include "stores/redis.hpp"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <re2/re2.h>

#include <csignal>

#include "sys/environment.hpp"

namespace kcache {
namespace {

// Redis allows 512 MiB in a value.
constexpr size_t max_reply_bytes = 600 << 20;

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const bool is_code = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(&text[i + 1], text.begin() + i + 3, byte, 16).ptr == text.begin() + i + 3;
    plain += is_code ? static_cast<char>(byte) : text[i];
    if (is_code) i += 2;
  }
  return plain;
}

RedisReply reply_of(const redisReply& raw) {
  RedisReply reply;
  if (raw.type == REDIS_REPLY_ERROR) reply.error.assign(raw.str, raw.len);
  if (raw.type == REDIS_REPLY_STRING || raw.type == REDIS_REPLY_STATUS) reply.text.emplace(raw.str, raw.len);
  if (raw.type == REDIS_REPLY_INTEGER) reply.number = raw.integer;
  for (const redisReply* item : std::span(raw.element, raw.elements)) {
    // No command that is sent nests deeper than SCAN's reply.
    const bool is_flat = std::ranges::none_of(std::span(item->element, item->elements), &redisReply::elements);
    reply.items.push_back(is_flat ? reply_of(*item) : RedisReply());
  }
  return reply;
}

// While this lives, a write to a closed socket is an error, and does not end the program.
class PipeSignalGuard {
 public:
  PipeSignalGuard() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &previous_);
  }
  PipeSignalGuard(const PipeSignalGuard&) = delete;
  PipeSignalGuard& operator=(const PipeSignalGuard&) = delete;
  ~PipeSignalGuard() {
    const timespec at_once{};
    sigtimedwait(&pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t previous_{};
};

void free_stream(BIO* stream) {
  const PipeSignalGuard guard;  // TLS says goodbye.
  BIO_free_all(stream);
}

}  // namespace

std::string RedisAddress::shown(std::string_view url) try { return parse(url).label; } catch (const Error&) {
  return "the server";
}

RedisAddress RedisAddress::parse(std::string_view url, bool asks_environment) {
  static const RE2 form(
      R"((rediss?)://(?:([^:@/?#]*)(?::([^/?#]*))?@)?((?:\[([^\]]+)\]|([^:/?#@]*))(?::(\d+))?(?:/(\d*))?)(?:\?(.*))?)",
      RE2::Latin1);
  std::array<std::string, 9> parts;
  auto& [scheme, user, password, place, numeric_host, host, port, database, query] = parts;
  if (!RE2::FullMatch(url, form, &scheme, &user, &password, &place, &numeric_host, &host, &port, &database, &query) ||
      (!port.empty() && !parse_number<uint16_t>(port)) || query.find('@') < query.find('=')) {
    throw Error(
        "that is no server's address. Write it like redis://:***@host:6379/0, with %2F for a / in the password, "
        "%3F for ? and %23 for #");
  }
  RedisAddress address{.label = fmt::format("{}://{}", scheme, place)};
  address.has_tls = scheme == "rediss";
  address.host = numeric_host.empty() && host.empty() ? "localhost" : numeric_host + host;
  address.port = parse_number<int>(port).value_or(address.port);
  for (const std::string_view option : split(query, '&'))
    address.options.emplace(option.substr(0, option.find('=')), percent_decoded(text_after(option, "=")));
  address.options.insert(
      {{"username", percent_decoded(user)},
       {"password", password.empty() && asks_environment ? environment_variable("REDISCLI_AUTH").value_or("")
                                                         : percent_decoded(password)},
       {"db", database}});
  if (const auto seconds = parse_number<double>(address.options["socket_timeout"]); seconds > 0.0)
    address.time_limit = Seconds(std::clamp(seconds.value_or(0), 0.01, 3600.0));
  return address;
}

std::optional<std::string> RedisAddress::of_environment() {
  if (auto url = environment_variable("TORCHINDUCTOR_REDIS_URL")) return url;
  const auto host = environment_variable("TORCHINDUCTOR_REDIS_HOST");
  const auto port = environment_variable("TORCHINDUCTOR_REDIS_PORT");
  const auto is_on = [](const char* cache) {
    return environment_variable(fmt::format("TORCHINDUCTOR_{}_REMOTE_CACHE", cache).c_str()) == "1";
  };
  if (!host && !port && std::ranges::none_of(std::array{"FX_GRAPH", "AUTOGRAD", "AUTOTUNE", "BUNDLED_AUTOTUNE"}, is_on))
    return std::nullopt;
  const std::string name = host.value_or("localhost");
  return fmt::format("redis://{}:{}", name.contains(':') ? "[" + name + "]" : name, port.value_or("6379"));
}

RedisConnection::RedisConnection(RedisAddress address)
    : address_(std::move(address)), context_(nullptr, redisFree), stream_(nullptr, free_stream) {
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  const auto microseconds = static_cast<int64_t>(address_.time_limit.count() * 1e6);
  const timeval limit{microseconds / 1'000'000, microseconds % 1'000'000};
  redisOptions options{.connect_timeout = &limit, .command_timeout = &limit};
  REDIS_OPTIONS_SET_TCP(&options, address_.host.c_str(), address_.port);
  context_.reset(redisConnectWithOptions(&options));
  if (!context_ || context_->err != 0)
    throw Error::format("cannot reach {}: {}", address_.label, context_ ? context_->errstr : "there is no memory");
  fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  context_->reader->maxelements = 1 << 20;
  stream_.reset(BIO_new_socket(context_->fd, BIO_NOCLOSE));
  if (address_.has_tls) start_tls();

  Values& given = address_.options;
  if (!given["username"].empty())
    call({"AUTH", given["username"], given["password"]});
  else if (!given["password"].empty())
    call({"AUTH", given["password"]});
  if (!is_one_of(given["db"], {"", "0"})) call({"SELECT", given["db"]});
  reads_without_trace_ = pipeline(std::array{Strings{"CLIENT", "NO-TOUCH", "ON"}}).front().error.empty();
}

void RedisConnection::start_tls() {
  Values& given = address_.options;
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> settings(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_verify(settings.get(), given["ssl_cert_reqs"] == "none" ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  // OpenSSL's own default is a path of the machine that built it.
  for (const std::string& bundle :
       {environment_variable("SSL_CERT_FILE").value_or("/etc/ssl/certs/ca-certificates.crt"),
        std::string("/etc/pki/tls/certs/ca-bundle.crt")}) {
    SSL_CTX_load_verify_file(settings.get(), bundle.c_str());
  }
  const auto load = [&](const char* option, auto function) {
    if (!given[option].empty() && function(settings.get(), given[option].c_str()) != 1)
      throw Error::format("cannot use {} as {}", given[option], option);
  };
  if (given["ssl_keyfile"].empty()) given["ssl_keyfile"] = given["ssl_certfile"];
  load("ssl_ca_certs", SSL_CTX_load_verify_file);
  load("ssl_certfile", SSL_CTX_use_certificate_chain_file);
  load("ssl_keyfile",
       [](SSL_CTX* context, const char* file) { return SSL_CTX_use_PrivateKey_file(context, file, SSL_FILETYPE_PEM); });

  stream_.reset(BIO_push(BIO_new_ssl(settings.get(), 1), stream_.release()));
  SSL* session = nullptr;
  BIO_get_ssl(stream_.get(), &session);
  if (!is_one_of(given["ssl_check_hostname"], {"false", "False", "0", "no"}))
    SSL_set1_host(session, address_.host.c_str());
  SSL_set_tlsext_host_name(session, address_.host.c_str());
  const PipeSignalGuard guard;
  if (BIO_do_handshake(stream_.get()) == 1) return;
  const long verdict = SSL_get_verify_result(session);
  throw Error::format("cannot start TLS with {}: {}", address_.label,
                      verdict != X509_V_OK ? fmt::format("{}; ?ssl_ca_certs=FILE names an authority to trust",
                                                         X509_verify_cert_error_string(verdict))
                                           : "the server does not answer in it; redis:// is without TLS");
}

void RedisConnection::give_up() const {
  if (BIO_should_retry(stream_.get()))
    throw Error::format("{} did not answer in {}", address_.label, format_duration(address_.time_limit));
  throw Error::format("{} closed the connection{}", address_.label,
                      address_.has_tls ? "" : "; if it wants TLS, write rediss://");
}

std::vector<RedisReply> RedisConnection::pipeline(std::span<const Strings> commands) {
  std::string request;
  for (const Strings& command : commands) {
    std::vector<const char*> words(std::from_range, command | std::views::transform(&std::string::c_str));
    const std::vector<size_t> lengths(std::from_range, command | std::views::transform(&std::string::size));
    char* text = nullptr;
    const long long length =
        redisFormatCommandArgv(&text, static_cast<int>(words.size()), words.data(), lengths.data());
    if (length < 0) throw std::bad_alloc();
    request.append(text, length);
    redisFreeCommand(text);
  }

  const PipeSignalGuard guard;
  for (size_t sent = 0, count = 0; sent < request.size(); sent += count) {
    if (BIO_write_ex(stream_.get(), &request[sent], request.size() - sent, &count) != 1) give_up();
  }

  std::vector<RedisReply> replies;
  std::array<char, 65536> block;
  for (size_t received = 0; replies.size() < commands.size();) {
    void* raw = nullptr;
    if (redisReaderGetReply(context_->reader, &raw) != REDIS_OK || received > max_reply_bytes)
      throw Error::format("{} does not answer as Redis does", address_.label);
    if (const std::unique_ptr<void, void (*)(void*)> reply(raw, freeReplyObject); reply) {
      replies.push_back(reply_of(*static_cast<const redisReply*>(raw)));
      continue;
    }
    size_t count = 0;
    if (BIO_read_ex(stream_.get(), block.data(), block.size(), &count) != 1) give_up();
    redisReaderFeed(context_->reader, block.data(), count);
    received += count;
  }
  return replies;
}

RedisReply RedisConnection::call(const Strings& command) {
  return checked(std::move(pipeline({&command, 1}).front()), command.front());
}

RedisReply RedisConnection::checked(RedisReply reply, std::string_view command) const {
  if (reply.error.empty()) return reply;
  if (reply.error.starts_with("NOAUTH"))
    throw Error::format("{} wants a password: put it in the address, as in redis://:***@host, or set REDISCLI_AUTH",
                        address_.label);
  if (command == "AUTH")
    throw Error::format("{} refuses the user or the password", address_.label);  // Its reply may quote them.
  if (reply.error.starts_with("MOVED"))
    throw Error::format("{} is a node of a cluster, which PyTorch cannot use either", address_.label);
  throw Error::format("{} refuses {}: {:.200}", address_.label, command, reply.error);
}

}  // namespace kcache
