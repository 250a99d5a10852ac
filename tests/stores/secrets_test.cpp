// No password gets into a copy or onto the screen.
#include "formats/secrets.hpp"

#include "formats/mega_cache.hpp"
#include "support/pytorch.hpp"
#include "sys/line_reader.hpp"
#include "tui/terminal.hpp"

namespace kcache::test {
namespace {

constexpr std::string_view password = "Invented9pw";

// Packed files are unpacked.
Strings files_with_password(const fs::path& folder) {
  Strings found;
  for (const std::string& path : files_under(folder) | std::views::keys) {
    bool has_it = false;
    must(read_lines(folder / path, [&](std::string_view line) { has_it |= line.contains(password); }, max_text_bytes));
    if (has_it) found.push_back(path);
  }
  return found;
}

}  // namespace

TEST_CASE("only values that are known to be harmless stay in a script") {
  const auto [value, left] = GENERATE(table<std::string, std::string>({
      {"4", "4"},
      {"True", "True"},
      {"/usr", "/usr"},
      {"/Zm9v/YmFy", "**********"},
      {"word", "****"},
      {"it's", "****"},
      {"two\nlines", "***\n*****"},
  }));
  const auto script = [](const std::string& text) { return "os.environ['TORCH_X'] = '" + text + "'\nx = 'y'\n"; };
  CHECK(without_environment_values(script(value)) == script(left));
}

TEST_CASE("a guard's text is blanked where its name says that it is a secret") {
  const auto [guard, left] = GENERATE(table<std::string, std::string>({
      {"L['self'].api_key == 'sk-12ab34cd'", "L['self'].api_key == '***********'"},
      {"L['password'] == 'horse'  # a.py:3", "L['password'] == '*****'  # a.py:3"},
      {"os.environ.get('HF_TOKEN') == 'hf_abcdefgh'", "os.environ.get('HF_TOKEN') == '***********'"},
      {"L['key'] == 'attention_mask'", "L['key'] == 'attention_mask'"},
      {"L['self'].pad_token == '<|endoftext|>'", "L['self'].pad_token == '<|endoftext|>'"},
      {"L['mode'] == 'Bilinear2d'", "L['mode'] == 'Bilinear2d'"},
      {" == '", " == '"},
  }));
  CHECK(without_environment_values(guard) == left);
}

TEST_CASE("a graph inside a stand-alone artifact is blanked, and the checksums still hold") {
  const Workspace work("archives-2.8");
  // The fixture's variables are harmless. Under a name that is not known, the same path is not.
  std::string bytes = replace_all(must(read_file(work / "artifact.bin")), "['TORCH_TRACE']", "['TORCH_OTHER']");
  const MegaCache::Part inner = must(MegaCache::parts_of(must(InputFile::open(work / "artifact.bin")))).back();
  bytes.replace(inner.start, 4, must(MegaCache::sum_of(InputFile::holding(bytes.substr(inner.start)))));
  bytes.replace(0, 4, must(MegaCache::sum_of(InputFile::holding(bytes))));
  const std::string path = "0a1b2c3d4e/rank_0_0/artifact_shape_None_subgraph_0";
  write_text(work.root() / path, bytes);

  work.json({"copy", work / "to"});
  const std::string copied = must(read_file(work / "to" / path));
  CHECK(copied.contains("['TORCH_OTHER'] = '*****************************'"));
  CHECK(MegaCache::check_sum(InputFile::holding(copied.substr(inner.start))));
  CHECK(work.on(work / "to" / path).ids("graph").size() == 1);
}

TEST_CASE("what PyTorch wrote from the environment stays out of every copy, and the copy hits") {
  TorchWorkspace work;
  const std::string url = fmt::format("redis://:a@b/{}@cache.invalid", password);
  work.environment["TORCHINDUCTOR_REDIS_URL"] = url;
  work.environment["TORCH_LOGIN"] = fmt::format("first line\n{}", password);
  work.environment["TORCH_COMPILE_CACHE_KEY_TAG"] = url;

  // A recording that has PyTorch's trace as it was written.
  const fs::path recording = work.root() / "kcache/20260101-120000-abcdef";
  write_text(recording.native() + ".jsonl", R"({"format":1,"type":"run","action":"record","command":["python"]})"
                                            "\n");
  Strings traced{"env", "TORCH_TRACE=" + recording.native(), "TORCHINDUCTOR_CACHE_DIR=" + work.root().native()};
  traced.append_range(TorchWorkspace::job());
  REQUIRE(work.run_program(traced).ok());
  REQUIRE_FALSE(files_with_password(work.root() / "fxgraph").empty());
  REQUIRE_FALSE(files_with_password(recording).empty());

  // The target has the graphs of an earlier copy, with their secrets.
  fs::create_directories(work / "out/folder");
  fs::copy(work.root() / "fxgraph", work / "out/folder/fxgraph", fs::copy_options::recursive);
  work.json({"copy", work / "out/folder"});
  work.json({"copy", work / "out/warm.bin"});
  CHECK(files_with_password(work / "out").empty());
  for (const std::string& path : files_under(work / "out/folder/kcache") | std::views::keys)
    CHECK(fs::status(work / "out/folder/kcache" / path).permissions() == static_cast<fs::perms>(0600));

  const Kcache shipped = work.on(work / "out/folder");
  shipped.json({"verify"});
  CHECK(shipped.json({"time"})["fx_graph_cache"]["miss"] == 1);
  CHECK(work.json({"copy", work / "out/folder"})["copied"].empty());
  REQUIRE(shipped.run({"record", "--", TorchWorkspace::python(), TorchWorkspace::job().back()}).ok());
  shipped.json({"check", "--expect-warm"});
}

TEST_CASE("no message shows a password") {
  const Workspace work("cpu-2.14");
  const std::string url = fmt::format(
      fmt::runtime(GENERATE("redis://:{}@127.0.0.1:1", "redis://ann:a@b/c:{}@127.0.0.1:1", "redis:/:{}@127.0.0.1:1",
                            "redis://:a b\"{}@127.0.0.1:1", "redis://127.0.0.1:1?token={}")),
      password);
  for (const Strings& call : {Strings{"ls", url},
                              {"--cachedir=" + url, "ls"},
                              {"show", url},
                              {"where", url},
                              {url},
                              {"--trace", url, "time"},
                              {"explain", url},
                              {"copy", url},
                              {"why", "--against", url}}) {
    CAPTURE(call);
    CHECK_FALSE(work.on(work.root()).error(call).contains(password));
    CHECK_FALSE(work.run(call).output().contains(password));
  }
}

TEST_CASE("explain quotes no password, and neither does the terminal UI") {
  const Workspace work("cpu-2.14");
  const fs::path log = write_text(
      work / "job.log", fmt::format("subprocess.CalledProcessError: Command '['login', '-p', '{0}']' returned 1.\n"
                                    "torch._inductor.exc.CppCompileError: C++ compile error\n"
                                    "x.cpp:1:1: error: bad https://ann:{0}@git.invalid/x?sig={0}\n",
                                    password));
  const std::string said = work.run({"explain", log}).output() + work.run({"--json", "explain", log}).output();
  CHECK_THAT(said,
             ContainsSubstring("https://ann:***@git.invalid/x?sig=***") && !ContainsSubstring(std::string(password)));

  Terminal terminal(work, 160, 40);
  terminal.type(fmt::format("oredis://:a/{}@127.0.0.1:1", password));
  terminal.press("enter");
  CHECK_THAT(terminal.text(), ContainsSubstring("no server's address") && !ContainsSubstring(std::string(password)));
}

}  // namespace kcache::test
