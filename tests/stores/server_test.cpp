// A real Valkey server on the loopback address.
#include <netinet/in.h>
#include <sys/socket.h>

#include <future>

#include "stores/redis.hpp"
#include "support/pytorch.hpp"
#include "tui/terminal.hpp"

namespace kcache::test {
namespace {

// Bound to a free port of the loopback address.
struct Listener {
  Listener() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    REQUIRE(bind(fd.get(), reinterpret_cast<sockaddr*>(&address), length) == 0);
    getsockname(fd.get(), reinterpret_cast<sockaddr*>(&address), &length);
    port = std::to_string(ntohs(address.sin_port));
  }

  Fd fd{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string port;
};

std::string torch_tool(const char* name) { return fs::path(TorchWorkspace::python()).replace_filename(name); }

class Valkey {
 public:
  explicit Valkey(const Workspace& work, const Strings& options = {}, const char* port_option = "--port") {
    if (!is_file(torch_tool("valkey-server"))) SKIP("Valkey is not installed; ./dev test installs it");
    Strings argv{
        torch_tool("valkey-server"), "--bind", "127.0.0.1", "--save", "", "--dir", work / "tmp", port_option, port};
    argv.append_range(options);
    thread_ = std::jthread([this, argv](const std::stop_token& stop) {
      std::string log;
      const auto watch = [&](std::string_view text) { is_ready_ = (log += text).contains("Ready to accept"); };
      std::ignore = run_process(argv, {.monitor = {.stop = stop, .output = watch}});
      is_ready_ = true;
    });
    while (!is_ready_) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  [[nodiscard]] std::string url() const { return "redis://127.0.0.1:" + port; }
  // NOLINTNEXTLINE(*-nodiscard)
  RedisReply call(const Strings& command) const { return RedisConnection(RedisAddress::parse(url())).call(command); }

  // By 90,000 seconds.
  void age(const std::string& key) const {
    call({"RESTORE", key, "0", call({"DUMP", key}).text.value_or(""), "REPLACE", "IDLETIME", "90000"});
  }

  std::string port = Listener().port;

 private:
  std::atomic<bool> is_ready_ = false;
  std::jthread thread_;
};

std::string graph_key(std::string_view id) { return fmt::format("pt2:fx-graph-v1::{}:c1", id); }

}  // namespace

TEST_CASE("graphs go to a server and back unchanged, and every view of them works there") {
  const Workspace work("cpu-2.14");
  const Valkey valkey(work);
  const Kcache server = work.on(valkey.url());
  const Json copied = work.json({"copy", valkey.url()});
  CHECK_THAT(copied["findings"].dump(), ContainsSubstring("a server holds no libraries"));
  CHECK(work.json({"copy", valkey.url()})["present"] == copied["copied"]);
  CHECK(each(server.json({"ls", "--kind", "graph"})["entries"], "variant") ==
        each(work.json({"ls", "--kind", "graph"})["entries"], "variant"));
  auto causes = each(work.json({"why"})["findings"], "cause");
  causes.erase("compile-interrupted");  // That of a kernel, which no server holds.
  CHECK(each(server.json({"why"})["findings"], "cause") == causes);
  server.json({"verify"});

  server.json({"copy", work / "back"});
  CHECK(files_under(work / "back/fxgraph").size() == files_under(work.root() / "fxgraph").size());
  for (const std::string& path : files_under(work / "back") | std::views::keys)
    CHECK(must(read_file(work / "back" / path)) == must(read_file(work.root() / path)));

  Terminal terminal({.cache_dir = valkey.url(), .select = work.entry(Kind::graph, "token_odds").id}, 160, 40);
  CHECK_THAT(terminal.text(), ContainsSubstring("capped = 30"));
  terminal.type("dy");
  CHECK(server.ids("graph").size() + 1 == work.on(work.root()).ids("graph").size());
  CHECK(terminal.session().cache()->entries.size() == server.json({"stats"})["entries"]);
}

TEST_CASE("on a server, prune takes the least recently used, repair takes a bad value, and other keys stay") {
  const Workspace work("cpu-2.14");
  const Valkey valkey(work);
  const Kcache server = work.on(valkey.url());
  const Strings graphs(std::from_range, work.on(work.root()).ids("graph"));
  work.json({"copy", valkey.url(), graphs[0], graphs[1], graphs[2]});
  valkey.call({"SET", "session:7", "theirs"});
  valkey.call({"SET", "pt2:dynamo-pgo::job/1:c1", "{}"});
  valkey.call({"LPUSH", graph_key(graphs[3]), "a list"});
  const std::string key = graph_key(graphs[1]);
  valkey.age(key);

  const uint64_t bytes = server.json({"stats"})["bytes"];
  CHECK(valkey.call({"OBJECT", "IDLETIME", key}).number >= 90000);
  CHECK(server.json({"prune", "--max-size", std::to_string(bytes - 1), "--min-age", "0s", "--yes"})["removed"] ==
        Json{graphs[1]});

  valkey.call({"SET", graph_key(graphs[0]), "{\"data\": \"gAW"});
  CHECK(server.json({"verify"}, 1)["findings"].at(0)["entry"] == graphs[0]);
  server.json({"verify", "--repair", "--yes"});
  server.json({"prune", "--max-size", "0", "--min-age", "0s", "--yes"});
  CHECK(valkey.call({"DBSIZE"}).number == 3);
}

TEST_CASE("on a server that takes a read for a use, listing still leaves the ages alone") {
  const Workspace work("cpu-2.14");
  const Valkey valkey(work);
  const Entry graph = work.entry(Kind::graph);
  work.json({"copy", valkey.url(), graph.id});
  const std::string key = graph_key(graph.id);
  valkey.age(key);
  valkey.call({"ACL", "SETUSER", "default", "-client|no-touch"});
  CHECK(work.on(valkey.url()).json({"stats"})["bytes"] > graph.bytes);
  CHECK(valkey.call({"OBJECT", "IDLETIME", key}).number >= 90000);
}

TEST_CASE("a large server is listed whole, and what was not fetched is fetched by show") {
  const Workspace work("cpu-2.14");
  const Valkey valkey(work);
  const Entry graph = work.entry(Kind::graph);
  work.json({"copy", valkey.url(), graph.id});
  const std::string key = graph_key(graph.id);
  valkey.age(key);
  Strings fill{"MSET"};
  for (int i = 0; i < 2500; ++i) fill.append_range(Strings{fmt::format("pt2:{:064}::{:064}:c1", 0, i), "{}"});
  valkey.call(fill);

  const Kcache server = work.on(valkey.url());
  CHECK(server.ids("autotune").size() == 2500);
  CHECK(server.json({"ls", "--kind", "graph"})["entries"].at(0)["name"] == "not fetched");
  CHECK(server.json({"show", graph.short_id()})["name"] == graph.name);
}

TEST_CASE("a password works from the URL or the environment, and is never shown") {
  Workspace work("cpu-2.14");
  const Valkey valkey(work, {"--requirepass", "p@ss/hunter2"});
  const std::string url = "redis://:p%40ss%2Fhunter2@127.0.0.1:" + valkey.port + "/3";
  CHECK_THAT(work.on(valkey.url()).error({"ls"}), ContainsSubstring("wants a password"));
  std::string shown = work.on("redis://:hunter3@127.0.0.1:" + valkey.port).error({"ls"});
  CHECK_THAT(shown, ContainsSubstring("refuses the user or the password"));
  shown += work.run({"copy", url}).output() + work.on("redis://:hunter2@host:port").error({"ls"});
  for (const std::string& odd :
       Strings{valkey.url() + "?password=p@hunter", "redis://:hunter/2@127.0.0.1", "valkey://:hunter2@127.0.0.1"})
    shown += work.on(odd).error({"ls"});
  for (const char* command : {"stats", "why", "rebuild", "probe"}) shown += work.on(url).run({command}).output();
  Terminal terminal({.cache_dir = url}, 200, 40);
  shown += terminal.text() + join(terminal.session().settings.recent, " ");
  CHECK_THAT(shown, !ContainsSubstring("hunter"));

  work.environment["REDISCLI_AUTH"] = "p@ss/hunter2";
  CHECK(work.on(valkey.url()).ids("graph").empty());
  CHECK_FALSE(work.on(valkey.url() + "/3").ids("graph").empty());
}

TEST_CASE("TLS checks the server's authority and name") {
  const Workspace work;
  const std::string certificate = work / "server.pem";
  if (!is_file(torch_tool("openssl"))) SKIP("OpenSSL's program is not installed; ./dev test installs it");
  REQUIRE(work.run_program({torch_tool("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
                            "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", work / "key.pem", "-out", certificate})
              .ok());
  const Valkey valkey(
      work,
      {"--port", "0", "--tls-cert-file", certificate, "--tls-key-file", work / "key.pem", "--tls-auth-clients", "no"},
      "--tls-port");
  const std::string trust = "?ssl_ca_certs=" + certificate;
  work.on("rediss://127.0.0.1:" + valkey.port + trust).json({"ls"});
  CHECK_THAT(work.on("rediss://127.0.0.1:" + valkey.port).error({"ls"}), ContainsSubstring("self-signed"));
  CHECK_THAT(work.on("rediss://localhost:" + valkey.port + trust).error({"ls"}),
             ContainsSubstring("hostname mismatch"));
  CHECK_THAT(work.on(valkey.url()).error({"ls"}), ContainsSubstring("rediss://"));
}

TEST_CASE("a server that is down, silent, something else or hangs up gives a clear error") {
  const Workspace work("cpu-2.14");
  const Listener listener;
  const std::string url = "redis://127.0.0.1:" + listener.port;
  CHECK_THAT(work.on(url).error({"ls"}), ContainsSubstring("Connection refused"));
  listen(listener.fd.get(), 4);
  const auto [answer, error] =
      GENERATE(std::pair("", "did not answer in"), std::pair("HTTP/1.1 400\r\n", "does not answer as Redis"),
               std::pair("+OK\r\n+PONG\r\n*2\r\n$1\r\n", "closed the connection"));
  auto stand_in = std::async(std::launch::async, [&] {
    Fd client(accept(listener.fd.get(), nullptr, nullptr));
    send(client.get(), answer, std::strlen(answer), MSG_NOSIGNAL);
    if (*answer != 0) shutdown(client.get(), SHUT_WR);
    return client;
  });
  CHECK_THAT(work.on(url + (*answer == 0 ? "?socket_timeout=0.2" : "")).error({"copy", work / "to"}),
             ContainsSubstring(error));
  CHECK_FALSE(fs::exists(work / "to"));
  CHECK(stand_in.get());
}

TEST_CASE("a full server refuses a copy, and holds no half of a value") {
  const Workspace work("cpu-2.14");
  const Valkey valkey(work, {"--maxmemory", "1500kb"});
  CHECK_THAT(work.on(work.root()).error({"copy", valkey.url()}), ContainsSubstring("OOM"));
  work.on(valkey.url()).json({"verify"});
  valkey.call({"CONFIG", "SET", "maxmemory", "0"});
  work.json({"copy", valkey.url()});
  CHECK(work.on(valkey.url()).ids("graph") == work.on(work.root()).ids("graph"));
}

TEST_CASE("PyTorch hits in what kcache put on a server, and the probe sees what PyTorch keeps quiet") {
  TorchWorkspace work;
  const auto probe = [&](int status) { return work.json({"probe", "--only", "remote-cache"}, status)["checks"].at(0); };
  CHECK(probe(0)["status"] == "skip");
  work.environment["TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE"] = "1";
  {
    const Valkey valkey(work);
    work.environment["TORCHINDUCTOR_REDIS_URL"] = valkey.url();
    CHECK(probe(0)["status"] == "pass");
    const Entry graph = work.entry(Kind::graph);
    work.json({"copy", valkey.url(), graph.id});
    fs::remove_all(work.root() / "fxgraph");
    fs::remove_all(work.root() / "aotautograd");
    REQUIRE(work.run({"record", "--", TorchWorkspace::python(), TorchWorkspace::job().back()}).ok());
    CHECK(work.json({"time"})["fx_graph_cache"] == Json{{"hit", 1}, {"miss", 0}, {"bypass", 0}});
  }
  CHECK(probe(1)["cause"] == "remote-cache-unreachable");
}

}  // namespace kcache::test
