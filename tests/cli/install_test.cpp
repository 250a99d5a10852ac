#include "support/support.hpp"

namespace kcache::test {

TEST_CASE("an install needs nothing of the checkout's, and a separate project builds against it") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  SKIP("a library with sanitizers does not link into a program without");
#endif
  const Workspace work;
  const auto must_run = [&](const Strings& argv) {
    const ProcessResult result = work.run_program(argv);
    INFO(result.output());
    REQUIRE(result.ok());
    return result.out;
  };
  must_run({KCACHE_CMAKE, "--install", build_folder(), "--prefix", work / "first"});
  fs::rename(work / "first", work / "moved");
  const fs::path prefix = work / "moved";

  for (const auto& item : fs::recursive_directory_iterator(prefix)) {
    const bool is_program = item.path().parent_path().filename() == "bin" || item.path().filename() == "libkcache.so";
    if (is_program) CHECK_THAT(must_run({"ldd", item.path()}), !ContainsSubstring(source_folder()));
  }
  CHECK_THAT(must_run({prefix / "bin/kcache", "--demo", "stats"}), ContainsSubstring("token_odds"));
  // The window's program starts only where the machine has OpenGL.
  if (is_file(prefix / "bin/kcache-ui") &&
      !must_run({"ldd", prefix / "bin/kcache-ui"}).contains("libGL.so.1 => not found"))
    must_run({prefix / "bin/kcache-ui", "--version"});
  must_run({prefix / "bin/kcache", "probe", "--only", "compiler", "--require", "compiler"});
  CHECK_THAT(must(read_file(prefix / "share/man/man1/kcache.1")),
             ContainsSubstring(".SS prune") && ContainsSubstring("older\\-than"));
  CHECK(is_file(prefix / "share/doc/kcache/LICENSE"));

  const auto complete = [&](const char* words) {
    return must_run(
        {"bash", "-c",
         fmt::format(R"(PATH=$0/bin:$PATH; . "$0/share/bash-completion/completions/kcache"; COMP_WORDS=(kcache {});
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _kcache; echo "${{COMPREPLY[*]}}")",
                     words),
         prefix});
  };
  CHECK(complete("pr") == "profile probe prune\n");
  CHECK(complete("--demo prune --max") == "--max-size --max-files\n");
  CHECK(complete("ls --kind tri") == "triton triton-build\n");

  must_run({KCACHE_CMAKE, "-S", source_folder() / "examples/scale", "-B", work / "example", "-G", "Ninja",
            std::string("-DCMAKE_MAKE_PROGRAM=") + KCACHE_MAKE, "-DCMAKE_PREFIX_PATH=" + prefix.native()});
  must_run({KCACHE_CMAKE, "--build", work / "example"});
  CHECK_FALSE(must_run({work / "example/scale"}).empty());
}

}  // namespace kcache::test
