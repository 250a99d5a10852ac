// The caches beside Inductor's. PyTorch makes three of them here; the others are laid out as their sources say.
#include <fcntl.h>

#include "support/diagnosis.hpp"

namespace kcache::test {
namespace {

const std::string some_hash(64, 'a');

std::string run_neighbour(Workspace& work, const std::string& job, const fs::path& cache) {
  work.environment[job == "extension" ? "TORCH_EXTENSIONS_DIR" : "TORCHINDUCTOR_CACHE_DIR"] = cache;
  const fs::path programs = fs::path(TorchWorkspace::python()).parent_path();
  work.environment["PATH"] = programs.native() + ":/usr/bin:/bin";
  const ProcessResult result = work.run_program({TorchWorkspace::python(), job_in_project(work, "neighbours.py"), job});
  INFO(result.output());
  REQUIRE(result.ok());
  return std::string(trim(result.out));
}

// As PyTorch up to 2.13 takes it.
Fd take_baton(const fs::path& lock) {
  fs::remove(lock);
  return Fd(open(lock.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0777));
}

std::string any_library() { return must(read_file(build_folder() / "libexec/kcache-load")); }

void lay_out(const fs::path& root, const Values& files) {
  for (const auto& [path, text] : files) write_text(root / path, text);
}

void make_old(const fs::path& folder, std::chrono::days age) {
  for (const auto& item : fs::recursive_directory_iterator(folder)) {
    const timespec time{(std::chrono::floor<std::chrono::seconds>(now()) - age).time_since_epoch().count()};
    utimensat(AT_FDCWD, item.path().c_str(), std::array{time, time}.data(), 0);
  }
}

Values deep_gemm_kernel(const std::string& name) {
  const std::string folder = fmt::format("cache/kernel.{}.{:.32}/", name, some_hash);
  return {{folder + "kernel.cu", "// source"}, {folder + "kernel.cubin", any_library()}};
}

}  // namespace

TEST_CASE("what PyTorch keeps beside its graphs is listed, verified, copied and pruned, and hits in the copy") {
  const auto [job, kind, name] =
      GENERATE(table<std::string, std::string, std::string>({{"extension", "extension", "answer"},
                                                             {"shapes", "pgo", "shapes of job nightly"},
                                                             {"precompiled", "precompile", "halve"}}));
  ScalarWorkspace work;
  write_text(work / "project/answer.cpp", "int answer() { return 42; }\n");
  REQUIRE(run_neighbour(work, job, work.root()) == "built");
  CHECK(each(work.json({"ls", "--kind", kind})["entries"], "name") == std::multiset{name});
  work.json({"verify"});
  work.json({"copy", work / "copy"});
  CHECK(run_neighbour(work, job, work / "copy") == "hit");

  make_old(work.root(), std::chrono::days(3));
  work.json({"prune", "--older-than", "2d", "--yes"});
  CHECK(work.json({"ls", "--kind", kind, "--state", "ok"})["entries"].empty());
  CHECK(run_neighbour(work, job, work.root()) == "built");
}

TEST_CASE("a function that is loaded from a precompile entry is no cut-off compile") {
  ScalarWorkspace work;
  REQUIRE(run_neighbour(work, "precompiled", work.root()) == "built");
  const fs::path job = job_in_project(work, "neighbours.py");
  REQUIRE(trim(work.run({"record", "--", TorchWorkspace::python(), job, "precompiled"}).out) == "hit");
  CHECK_FALSE(each(work.json({"why"})["findings"], "cause").contains("trace-unreadable"));

  work.json({"evict", "--source", "neighbours.py", "--yes"});
  CHECK(work.json({"ls", "--kind", "precompile"})["entries"].empty());
}

TEST_CASE("a lock that a dead build left is repaired, and a live one is left alone") {
  const Workspace work;
  const fs::path folder = work.root() / "py312_cu128/fused";
  lay_out(folder,
          {{"build.ninja", "cflags = -DTORCH_EXTENSION_NAME=fused"}, {"fused.so", any_library()}, {"lock", ""}});
  make_old(work.root(), std::chrono::days(1));
  work.json({"verify"});  // That of PyTorch 2.14 stays, and stops nobody.
  {
    const Fd live = take_baton(folder / "lock");
    make_old(work.root(), std::chrono::days(1));
    CHECK(work.json({"ls"})["entries"][0]["state"] == "building");
    work.json({"verify", "--repair", "--yes"});
    work.json({"prune", "--max-size", "0", "--min-age", "0s", "--yes"});
    CHECK((is_file(folder / "lock") && is_file(folder / "fused.so")));
  }
  CHECK(work.json({"verify"}, 1)["findings"][0]["cause"] == "stale-lock");
  work.json({"verify", "--repair", "--yes"});
  CHECK((!is_file(folder / "lock") && is_file(folder / "fused.so")));
}

TEST_CASE("a project's own build folder is no cache") {
  const Workspace work;
  lay_out(
      work.root(),
      {{"build/build.ninja", "cflags = -DTORCH_EXTENSION_NAME=mine"}, {"build/main.o", "x"}, {"build/main.cpp", "x"}});
  CHECK_THAT(work.on(work.root()).error({"prune", "--max-size", "0", "--min-age", "0s", "--yes"}),
             ContainsSubstring("does not look like a cache"));
}

TEST_CASE("each other compiler's entry has its name, and goes whole when a part of it is damaged") {
  const std::string tilelang = "0.1.9/linux-x86_64/kernels/" + some_hash;
  const std::string flashinfer = "0.6.1/90a/";
  const auto [kind, name, victim, files] = GENERATE_COPY(table<std::string, std::string, std::string, Values>({
      {"deep-gemm", "sm90_fp8_gemm", "kernel.cubin", deep_gemm_kernel("sm90_fp8_gemm")},
      {"tilelang",
       "matmul_kernel",
       "executable.so",
       {{tilelang + "/device_kernel.cu",
         "extern \"C\" __global__ void __launch_bounds__(128, 1) matmul_kernel(half* a) {}"},
        {tilelang + "/params.pkl", "x"},
        {tilelang + "/executable.so", any_library()}}},
      {"flashinfer",
       "norm",
       "norm.so",
       {{flashinfer + "cached_ops/norm/build.ninja", "x"},
        {flashinfer + "cached_ops/norm/norm.so", any_library()},
        {flashinfer + "cached_ops/tmp/norm.lock", ""},
        {flashinfer + "generated/norm/norm.cu", "x"}}},
      {"cutedsl",
       "QuACK kernel",
       ".o",
       {{"quack/1f/" + some_hash + ".o", any_library()}, {"quack/1f/" + some_hash + ".lock", ""}}},
      {"aoti-eager",
       "abs",
       "abs.json",
       {{"aoti_eager/aten/cpu/abs.json", "[{\"kernel_path\": \"lib/k/k.so\"}]"},
        {"aoti_eager/aten/cpu/lib/k/k.so", any_library()}}},
      {"helion",
       "Helion tuning result",
       ".best_config",
       {{"helion/" + some_hash + ".best_config", R"({"config": "{}", "key": {}})"}}},
  }));
  CAPTURE(kind);
  const Workspace work;
  lay_out(work.root(), files);
  const Json entries = work.json({"ls"})["entries"];
  REQUIRE(each(entries, "kind") == std::multiset{kind});
  CHECK(entries[0]["name"] == name);
  work.json({"copy", work / "copy"});
  CHECK(work.on(work / "copy").ids(kind).size() == 1);

  const fs::path file = work.file(work.scan()->entries.front(), victim);
  fs::resize_file(file, fs::file_size(file) / 2);
  work.json({"verify"}, 1);
  work.json({"verify", "--repair", "--yes"});
  CHECK(work.on(work.root()).ids(kind).empty());
}

TEST_CASE("one budget holds for the whole machine, and takes the oldest wherever it is") {
  Workspace work;
  work.environment["DG_JIT_CACHE_DIR"] = work / "gemm";
  work.environment["CUDA_CACHE_PATH"] = work / "driver";
  work.environment["TMPDIR"] = write_text(work / "tmp/empty", "").parent_path();
  write_text(work / "driver/index", "x");
  for (const auto& [root, name, days] :
       {std::tuple(work / "gemm", "old", 9), {work.root(), "older", 20}, {work / "gemm", "new", 3}}) {
    const Values files = deep_gemm_kernel(name);
    lay_out(root, files);
    make_old((root / files.begin()->first).parent_path(), std::chrono::days(days));
  }
  CHECK(work.json({"stats", "--all"})["caches"].size() == 3);

  const Strings beyond_reach{"prune", "--all", "--max-size", "1", "--min-age", "30d", "--dry-run"};
  CHECK(work.json(beyond_reach)["meets_limits"] == false);
  const std::string preview = work.run(beyond_reach).out;
  CHECK(preview.contains("over the limit"));
  CHECK(preview.find("over the limit") == preview.rfind("over the limit"));

  const Json done = work.json({"prune", "--all", "--max-size", std::to_string(any_library().size() + 100), "--yes"});
  CHECK(done["meets_limits"] == true);
  CHECK(done["removed"].size() == 2);
  CHECK(each(work.on(work / "gemm").json({"ls"})["entries"], "name") == std::multiset<std::string>{"new"});
  CHECK(is_file(work / "driver/index"));
}

TEST_CASE("evict takes what a line of the model or a run made, and a cold run leaves the cache as it is") {
  const TorchWorkspace work;
  const auto graphs = work.on(work.root()).ids("graph");
  Strings cold{"record", "--cold", "--"};
  cold.append_range(TorchWorkspace::job());
  CHECK_THAT(work.run(cold).err, ContainsSubstring(" 0 hits"));
  CHECK_FALSE(each(work.json({"why"})["findings"], "cause").contains("other-cache"));
  CHECK(work.json({"evict", "--run", "last", "--yes"})["removed"].empty());
  CHECK(work.on(work.root()).ids("graph") == graphs);

  work.json({"evict", "--source", "job.py", "--yes"});
  CHECK(work.on(work.root()).ids("graph").empty());
  std::erase(cold, "--cold");
  REQUIRE(work.run(cold).ok());
  work.json({"evict", "--run", "last", "--yes"});
  CHECK(work.on(work.root()).ids("graph").empty());
  CHECK_THAT(work.on(work.root()).error({"evict", "--yes"}), ContainsSubstring("--source"));
}

TEST_CASE("two caches are compared by their kernels' settings, and by their graphs where no key lists its parts") {
  const Workspace here("demo");
  const Workspace there("demo");
  const SnapshotPtr cache = there.scan();
  const auto tuned =
      std::ranges::find_if(cache->entries, [](const Entry& entry) { return entry.file_ending(".best_config"); });
  write_text(there.file(*tuned, ".best_config"), R"({"XBLOCK": 2, "num_warps": 1, "time_taken_ms": 1})");
  const Json configs = here.json({"autotune", "--against", there.root()})["configs"];
  CHECK(std::ranges::count(configs, true, [](const Json& config) { return config["changed"] == true; }) == 1);
  CHECK(each(configs, "before").contains("XBLOCK=2 num_warps=1"));

  const Workspace old("cpu-2.6");
  CHECK_THAT(old.run({"why", "--against", here.root()}).out, ContainsSubstring("a PyTorch before 2.8 made"));
}

}  // namespace kcache::test
