// The wheel, installed with pip outside the checkout. tests/python has the tests that then run on it.
#include "support/pytorch.hpp"

namespace kcache::test {

TEST_CASE("the wheel gives the commands, the client, the magic and the pytest plugin") {
  const Strings names = names_in(build_folder() / "package", 100);
  const auto wheel = std::ranges::find_if(
      names, [](const std::string& name) { return name.starts_with("kcache-") && name.ends_with(".whl"); });
  if (wheel == names.end() || !is_file(TorchWorkspace::python()))
    SKIP("./dev test makes the wheel and installs PyTorch");
  const fs::path file = build_folder() / "package" / *wheel;
  CHECK(fs::file_size(file) < 25'000'000);

  TorchWorkspace work;
  const std::string python = TorchWorkspace::python();
  REQUIRE(work.run_program({python, "-m", "pip", "install", "--no-index", "--target", work / "site", file}).ok());
  work.environment["PYTHONPATH"] = work / "site";
  work.environment["TORCHINDUCTOR_CACHE_DIR"] = work.root();
  CHECK_THAT(work.run_program({work / "site/bin/kcache", "--demo", "stats"}).out, ContainsSubstring("token_odds"));

  fs::copy(source_folder() / "tests/python", work / "tests");
  const ProcessResult tests = work.run_program({python, "-m", "pytest", "-q", "-p", "pytester", work / "tests"});
  INFO(tests.output());
  CHECK(tests.ok());
}

}  // namespace kcache::test
