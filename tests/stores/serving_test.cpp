// vLLM's and SGLang's layouts, around caches and artifacts that PyTorch wrote.
#include "support/support.hpp"

namespace kcache::test {
namespace {

constexpr const char* older_hash = "0a1b2c3d4e";
constexpr const char* newer_hash = "5f6a7b8c9d";

void add_caches(const fs::path& folder, const char* inductor = "inductor_cache", const char* triton = "triton_cache") {
  fs::create_directories(folder);
  fs::copy(build_folder() / "tests/fixtures/demo/cache", folder / inductor, fs::copy_options::recursive);
  fs::rename(folder / inductor / "triton/0", folder / triton);
}

fs::path rank_folder(const Workspace& work, const char* hash, int rank = 0) {
  return work.root() / fmt::format("torch_compile_cache/{}/rank_{}_0", hash, rank);
}

void add_vllm_rank(const fs::path& folder, const Json& variables) {
  add_caches(folder);
  const fs::path artifact = folder / "backbone/artifact_compile_range_1_8192_subgraph_0";
  write_text(artifact, must(read_file(build_folder() / "tests/fixtures/archives-2.8/artifact.bin")));
  write_text(folder / "backbone/vllm_compile_cache.py",
             fmt::format("{{   ((1, 8192), 0, 'inductor_standalone'): (   '{}',\n    '{}')}}",
                         artifact.filename().native(), artifact.native()));
  write_text(folder / "backbone/cache_key_factors.json",
             Json{{"env", variables}, {"config_hash", "c0"}, {"code_hash", "d0"}}.dump());
}

// Two ranks under an old hash, and one under a new one.
void add_vllm_cache(const Workspace& work, const Json& newer_variables) {
  for (const int rank : {0, 1})
    add_vllm_rank(rank_folder(work, older_hash, rank), {{"VLLM_API_KEY", "hunter2"}, {"VLLM_USE_V1", true}});
  work.age(std::chrono::days(9));
  add_vllm_rank(rank_folder(work, newer_hash), newer_variables);
}

}  // namespace

TEST_CASE("each layout of vLLM and SGLang opens whole, with kernels linked to the builds of their own rank") {
  const Workspace work;
  const std::string aot = "torch_compile_cache/torch_aot_compile/" + std::string(64, 'e');
  const auto [caches, own_file, name] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"torch_compile_cache/0a1b2c3d4e/rank_0_0", "torch_compile_cache/0a1b2c3d4e/rank_0_0/transformed_code.py",
       "vLLM cache"},
      {"0a1b2c3d4e/rank_3_1_dev2", "0a1b2c3d4e/rank_3_1_dev2/eagle_head/computation_graph.py", "vLLM cache"},
      {"rank_0_0", "rank_0_0/backbone/vllm_compile_cache.py", "vLLM cache"},
      {"0a1b2c3d4e/rank_0", "0a1b2c3d4e/rank_0/inductor_hash_cache.py", "vLLM cache"},
      {aot, aot + "/rank_0_0/model", "vLLM ahead-of-time cache"},
      {"torch_compile_cache/0a1b2c3d4e/rank_0_0/backbone",
       "torch_compile_cache/0a1b2c3d4e/rank_0_0/backbone/computation_graph_1798.5.py", "SGLang cache"},
  }));
  add_caches(work.root() / caches);
  write_text(work.root() / own_file, "pass\n");
  const Json plain = Workspace("demo").json({"ls"})["entries"];
  Json entries = work.json({"ls"})["entries"];
  const auto serving = std::ranges::find(entries, "serving", [](const Json& entry) { return entry["kind"]; });
  REQUIRE(serving != entries.end());
  CHECK((*serving)["name"] == name);
  CHECK((*serving)["uses"].size() == plain.size());
  entries.erase(serving);
  CHECK(each(entries, "uses") == each(plain, "uses"));
  CHECK(each(entries, "kind") == each(plain, "kind"));
}

TEST_CASE("SGLang's newer layout links its two top folders, and stats finds it") {
  const Workspace work;
  const fs::path root = work / "home/.cache/sglang";
  add_caches(root, "inductor", "triton");
  CHECK(each(work.on(root).json({"ls"})["entries"], "uses") == each(Workspace("demo").json({"ls"})["entries"], "uses"));
  CHECK(each(work.json({"stats"})["other_caches"], "path").contains(root));
}

TEST_CASE("rebuild has Triton write where SGLang reads") {
  const Workspace work;
  const auto [folder, inductor, triton] = GENERATE(table<std::string, std::string, std::string>({
      {"", "inductor", "triton"},
      {"torch_compile_cache/0a1b2c3d4e/rank_0_0/backbone/", "inductor_cache", "triton_cache"},
  }));
  add_caches(work.root() / folder, inductor.c_str(), triton.c_str());
  fs::remove_all(work.root() / folder / triton);
  const fs::path python = write_script(work / "python", "echo \"$TRITON_CACHE_DIR\" > \"$HOME/written\"; exit 1");
  work.json({"rebuild", work.entry(Kind::triton, "", State::unbuilt).id, "--python", python}, 1);
  CHECK(trim(must(read_file(work / "home/written"))) == (work.root() / folder / triton).native());
}

TEST_CASE("a factor that is not known to be harmless stays out of a copy, whatever its name") {
  const Workspace work;
  add_vllm_rank(rank_folder(work, older_hash), {{"S3_LOGIN", "hunter2"}, {"VLLM_ATTENTION_BACKEND", "FLASH_ATTN"}});
  work.json({"copy", work / "to"});
  const fs::path own = work / "to/torch_compile_cache" / older_hash / "rank_0_0/backbone";
  CHECK_THAT(must(read_file(own / "cache_key_factors.json")),
             ContainsSubstring("FLASH_ATTN") && !ContainsSubstring("hunter"));
}

TEST_CASE("why names the factor that changed between hash directories, and never a secret") {
  const Workspace work;
  const bool is_secret = GENERATE(false, true);
  add_vllm_cache(work, {{"VLLM_API_KEY", is_secret ? "hunter3" : "hunter2"}, {"VLLM_USE_V1", is_secret}});
  const Json comparison = work.json({"why", newer_hash});
  CHECK(comparison["other"] == older_hash);
  CHECK(each(comparison["changes"], "name") ==
        std::multiset<std::string>{is_secret ? "env[VLLM_API_KEY]" : "env[VLLM_USE_V1]"});
  CHECK_THAT(work.run({"why"}).out,
             ContainsSubstring(is_secret ? "from a secret to another secret" : "VLLM_USE_V1 went from true to false"));

  // The copies of a graph on other ranks are no further recompiles.
  double seconds = 0;
  for (const Json& finding : work.json({"why"})["findings"]) {
    const bool is_of_compiles = finding["cause"] != "serving-factor-changed" && finding["severity"] != "error";
    if (is_of_compiles) seconds += finding["seconds"].get<double>();
  }
  CHECK(seconds <= Workspace("demo").json({"stats"})["compile_seconds"].get<double>());

  for (const Strings& command :
       {Strings{"why"}, {"why", newer_hash}, {"show", newer_hash}, {"verify"}, {"copy", work / "to"}})
    CHECK_FALSE((work.run(command).output() + work.json(command).dump()).contains("hunter"));
  CHECK_FALSE(must(read_file(work / "to/torch_compile_cache" / newer_hash / "rank_0_0/backbone/cache_key_factors.json"))
                  .contains("hunter"));
}

TEST_CASE("a hash directory is pruned whole or not at all") {
  const Workspace work;
  add_vllm_cache(work, {});
  const fs::path notes = write_text(rank_folder(work, older_hash) / "notes.txt", "mine");
  const auto newer = files_under(rank_folder(work, newer_hash));
  const std::string graph = *work.on(work.root()).ids("graph").begin();
  CHECK(work.json({"evict", graph, "--yes"})["skipped"].at(0)["reason"] == "in-use");
  CHECK(work.json({"prune", "--unused", "--min-age", "0s", "--dry-run"})["removed"].empty());
  CHECK(work.on(work / "").error({"prune", "--max-size", "0", "--yes"}).contains("does not look like a cache"));

  const uint64_t bytes = work.json({"stats"})["bytes"];
  work.json({"prune", "--max-size", std::to_string(bytes - 1), "--min-age", "0s", "--yes"});
  CHECK(files_under(rank_folder(work, newer_hash)) == newer);
  for (const std::string& path : files_under(rank_folder(work, older_hash).parent_path()) | std::views::keys)
    CHECK((path.ends_with(".lock") || path.ends_with("notes.txt")));
  CHECK(is_file(notes));
}

TEST_CASE("a checkpoint with folders for its ranks, and one rank's folder alone, lose nothing") {
  const Workspace work;
  for (const char* name : {"model", "model.safetensors", "artifact_best.pt"})
    write_text(work / "checkpoint/rank_0_0" / name, "weights");
  add_vllm_rank(rank_folder(work, older_hash), {});
  for (const fs::path& root : {work / "checkpoint", rank_folder(work, older_hash)})
    CHECK_THAT(work.on(root).error({"prune", "--max-size", "0", "--min-age", "0s", "--yes"}),
               ContainsSubstring("does not look like a cache"));
}

TEST_CASE("an index is not copied without a graph that it may name") {
  const Workspace work;
  add_vllm_rank(rank_folder(work, older_hash), {});
  fs::resize_file(work.root() / work.entry(Kind::graph).files[0].path, 100);
  work.json({"copy", work / "to"}, 1);
  CHECK(work.on(work / "to").ids("serving").empty());
}

TEST_CASE("verify finds a cut index, a missing artifact or graph, and an empty or cut model") {
  const Workspace work;
  add_vllm_rank(rank_folder(work, older_hash), {});
  const fs::path own = rank_folder(work, older_hash) / "backbone";
  const fs::path index = own / "vllm_compile_cache.py";
  const fs::path model =
      write_text(work.root() / "torch_compile_cache/torch_aot_compile" / std::string(64, 'e') / "rank_0_0/model",
                 "\x80\x04]\x94.");
  CHECK(work.json({"verify"})["findings"].empty());

  fs::path blamed = index;
  SECTION("index") { fs::resize_file(index, GENERATE(0, 15, 70)); }
  SECTION("artifact") { fs::remove(own / "artifact_compile_range_1_8192_subgraph_0"); }
  SECTION("graph") {
    const Entry graph = work.entry(Kind::graph);
    write_text(index, fmt::format("{{(None, 0, 'inductor'): ('{}', '/cache/a.py')}}", graph.key));
    CHECK(work.json({"verify"})["findings"].empty());
    fs::remove(work.root() / graph.files.front().path);
  }
  SECTION("model") {
    blamed = model;
    fs::resize_file(model, GENERATE(0, 3));
  }
  CHECK(each(work.json({"verify"}, 1)["findings"], "file") ==
        std::multiset<std::string>{blamed.lexically_relative(work.root())});
  work.json({"verify", "--repair", "--yes"});
  CHECK_FALSE(is_file(blamed));
  CHECK(work.json({"verify"})["findings"].empty());
}

TEST_CASE("the short id of an entry on one rank selects it") {
  const Workspace work;
  add_vllm_cache(work, {});
  const SnapshotPtr cache = work.scan();
  std::set<std::string> seen;
  for (const Entry& entry : cache->entries) CHECK(seen.insert(entry.short_id()).second);
  const Entry graph = work.entry(Kind::graph);
  CHECK(graph.short_id() == graph.key.substr(0, 10) + "@0a1b2c3d4e/rank_0_0");
  CHECK(work.json({"show", graph.short_id()})["id"] == graph.id);
}

TEST_CASE("a moved vLLM cache is found out, a copy has the right paths, and a cut artifact takes its index along") {
  Workspace work;
  add_vllm_rank(rank_folder(work, older_hash), {});
  const auto causes = [&](const fs::path& root) {
    return each(work.on(root).json({"verify", "--here", "--python", "/no/python"}, 1)["findings"], "cause");
  };
  fs::rename(work.root(), work / "moved");
  CHECK(causes(work / "moved").contains("serving-cache-moved"));
  work.on(work / "moved").json({"copy", work / "copy"});
  CHECK_FALSE(causes(work / "copy").contains("serving-cache-moved"));

  const fs::path own = work / "copy/torch_compile_cache" / older_hash / "rank_0_0/backbone";
  fs::resize_file(own / "artifact_compile_range_1_8192_subgraph_0", 5000);
  CHECK(work.on(work / "copy").json({"verify", "--repair", "--yes"})["removed"] == Json{older_hash});
  CHECK(fs::is_empty(own));
}

}  // namespace kcache::test
