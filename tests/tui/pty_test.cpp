// The real program in a pseudo-terminal.
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <termios.h>

#include <csignal>

#include "support/support.hpp"
#include "sys/hash.hpp"

namespace kcache::test {
namespace {

class Pty {
 public:
  Pty(const Workspace& work, const Strings& arguments) {
    Strings words{"env"};
    for (const auto& [name, value] : work.environment) words.push_back(fmt::format("{}={}", name, value));
    words.emplace_back("TERM=xterm-256color");
    words.append_range(work.argv(arguments));
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    int master = -1;
    const winsize size{.ws_row = 24, .ws_col = 80};
    pid_ = forkpty(&master, nullptr, nullptr, &size);
    if (pid_ == 0) _exit(execvp(argv[0], argv.data()));
    master_ = Fd(master);
  }
  Pty(const Pty&) = delete;
  Pty& operator=(const Pty&) = delete;
  ~Pty() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  // Reads until the program has printed this since the last call.
  void expect(std::string_view text) {
    const size_t from = output.size();
    for (const Moment deadline = now() + std::chrono::minutes(1);
         output.find(text, from) == std::string::npos && now() < deadline && read_more();) {
    }
    REQUIRE_THAT(output.substr(from), ContainsSubstring(std::string(text)));
  }
  void type(std::string_view keys) const { REQUIRE(::write(master_.get(), keys.begin(), keys.size()) > 0); }
  void signal(int number) const { kill(pid_, number); }
  void resize(unsigned short columns) const {
    const winsize size{.ws_row = 40, .ws_col = columns};
    ioctl(master_.get(), TIOCSWINSZ, &size);
  }

  void expect_restored() {
    expect("\x1b[?1049l");
    while (read_more()) {
    }
    termios modes{};
    REQUIRE(tcgetattr(master_.get(), &modes) == 0);
    CHECK((modes.c_lflag & (ECHO | ICANON)) == (ECHO | ICANON));
  }

  std::string output;

 private:
  // False once the program has ended.
  bool read_more() {
    pollfd readable{master_.get(), POLLIN, 0};
    if (poll(&readable, 1, 100) == 0) return true;
    std::array<char, 4096> block{};
    const ssize_t count = read(master_.get(), block.data(), block.size());
    output.append(block.data(), std::max<ssize_t>(count, 0));
    return count > 0;
  }

  pid_t pid_;
  Fd master_;
};

}  // namespace

TEST_CASE("in a real terminal, keys and the mouse work, a copy goes over ssh, and the editor opens at the line") {
  Workspace work("demo");
  work.environment["EDITOR"] = write_script(work / "editor", "echo \"editing $*\"");
  const Entry kernel = work.entry(Kind::triton, "per_fused_add_mean");
  Pty terminal(work, {});
  terminal.expect("What happened");
  terminal.resize(160);
  terminal.expect("─ What it cost");
  terminal.type("\x1b[<0;16;1M\x1b[<0;16;1m");
  terminal.expect("By size");
  terminal.type("/" + kernel.short_id() + "\r");
  terminal.expect("power = x.square()");
  terminal.type("i");
  terminal.expect("\x1b]52;c;" + to_base64(kernel.id) + "\a");
  terminal.type("s");
  terminal.expect("RmsNorm");
  terminal.type("e");
  terminal.expect(fmt::format("editing +13 {}", (work / "project/model.py").native()));
  terminal.type("q");
  terminal.expect_restored();
}

TEST_CASE("the terminal is restored on every way out") {
  const Workspace work("demo");
  Pty terminal(work, {"tui"});
  terminal.expect("What happened");
  const int signal = GENERATE(0, SIGINT, SIGTERM, SIGHUP, SIGQUIT);
  if (signal == 0)
    terminal.type("\x03");
  else
    terminal.signal(signal);
  terminal.expect_restored();
}

TEST_CASE("the terminal UI shows no colour under NO_COLOR, and no escape sequence of a file's") {
  Workspace work;
  work.environment["NO_COLOR"] = "1";
  write_text(work.root() / "a\x1b]0;title\az", "x");
  Pty terminal(work, {"--view", "entries"});
  terminal.expect("Other files");
  terminal.type("T");
  terminal.expect("other");
  CHECK_FALSE(terminal.output.contains("\x1b]0;"));
  CHECK_FALSE(terminal.output.contains("\x1b[36m"));
}

TEST_CASE("settings are kept, with the members of a later release, and a broken file is left alone") {
  const Workspace work("demo");
  const fs::path file = work / "home/.config/kcache/settings.json";
  const auto open_and_quit = [&] {
    Pty terminal(work, {});
    terminal.expect("What happened");
    terminal.type("q");
    terminal.expect_restored();
    return must(read_file(file));
  };
  write_text(file,
             R"({"format": 1, "theme": "light", "zoom": 1.5, "recent": ["/a"], "panes": {"entries": 0.25}, "new": 7})");
  CHECK(Json::parse(open_and_quit()) == Json{{"format", 1},
                                             {"theme", "light"},
                                             {"zoom", 1.5},
                                             {"recent", {work.root(), "/a"}},
                                             {"panes", {{"entries", 0.25}}},
                                             {"new", 7}});
  write_text(file, "{\"theme\": ");
  CHECK(open_and_quit() == "{\"theme\": ");
}

}  // namespace kcache::test
