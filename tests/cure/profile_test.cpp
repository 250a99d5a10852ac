// `kcache profile` on what real PyTorch's profiler wrote.
#include "support/diagnosis.hpp"

namespace kcache::test {
namespace {

bool has_time_at(const Json& report, std::string_view code) {
  const auto is_it = [&](const Json& line) { return text_member(line, "code").contains(code) && line["seconds"] > 0; };
  return std::ranges::any_of(report["lines"], is_it);
}

}  // namespace

TEST_CASE("a profile gives run time by line, however it was saved") {
  ScalarWorkspace work;
  const fs::path job = job_in_project(work, "profiled.py");
  work.environment["TORCHINDUCTOR_CACHE_DIR"] = work.root();
  work.environment["TORCHINDUCTOR_CPP_ENABLE_KERNEL_PROFILE"] = "1";
  const fs::path file = work / "rank0.json";
  const ProcessResult profiled = work.run_program({TorchWorkspace::python(), job, file});
  INFO(profiled.output());
  REQUIRE(profiled.ok());

  const Json report = work.json({"profile", file});
  CHECK(has_time_at(report, "hidden.sin()"));
  CHECK(has_time_at(report, "self.down(hidden)"));
  CHECK(each(report["kernels"], "sort").contains("uncompiled"));

  REQUIRE(work.run_program({"gzip", "--keep", file}).ok());
  const double both = work.json({"profile", file, file.native() + ".gz"})["seconds"];
  CHECK(std::abs(both - 2 * report["seconds"].get<double>()) < 1e-6);
  fs::resize_file(file, fs::file_size(file) / 2);
  CHECK_THAT(work.on(work.root()).error({"profile", file}), ContainsSubstring("cut"));
  write_text(file, "sizes = [1, 2]\n");
  CHECK_THAT(work.on(work.root()).error({"profile", file}), ContainsSubstring("is no profile"));
}

TEST_CASE("profile times a job against eager, and names no line of its own") {
  const ScalarWorkspace work;
  const Json report =
      work.json({"profile", "--yes", "--", TorchWorkspace::python(), job_in_project(work, "profiled.py")});
  CHECK(report["functions"][0]["eager_seconds"] > 0);
  CHECK(has_time_at(report, "self.up(x)"));
  CHECK(each(report["kernels"], "sort").contains("overhead"));
  CHECK_THAT(report["lines"].dump(), !ContainsSubstring("kcache_guest"));
}

}  // namespace kcache::test
