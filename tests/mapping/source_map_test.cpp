#include "mapping/source_map.hpp"

#include "support/pytorch.hpp"

namespace kcache::test {
namespace {

using Numbers = std::multiset<std::string>;

Numbers line_numbers(const Workspace& work, const std::string& place) {
  return each(work.json({"where", place})["lines"], "line");
}

}  // namespace

TEST_CASE("a GPU kernel names all the lines that were fused into it, and the stack of its launch") {
  const Workspace work("demo");
  const Json answer = work.json({"where", work.entry(Kind::triton, "triton_per_fused_add_mean").id});
  CHECK(each(answer["lines"], "line") == Numbers{"13", "14"});
  CHECK(each(answer["lines"], "basis") == Numbers{"stored", "stored"});
  CHECK(each(answer["frames"], "line") == Numbers{"14", "36"});
  CHECK(answer["frames"][1]["code"] == "update = self.feed_forward(self.norm(x))");
}

TEST_CASE("a CPU kernel's further lines are guessed, and say so") {
  const Workspace work(GENERATE("cpu-2.8", "cpu-2.14"));
  const Json lines = work.json({"where", work.entry(Kind::cpp, "cpp_fused_add_mean_mul_pow_rsqrt_0").id})["lines"];
  // PyTorch itself files this kernel under line 24, whose matrix product only takes its result.
  CHECK(each(lines, "line") == Numbers{"13", "14"});
  CHECK(each(lines, "basis") == Numbers{"guessed", "guessed"});
}

TEST_CASE("a wrapper's line leads to the model from a launch or a definition, and nowhere from its benchmark") {
  const Workspace work("demo");
  const SnapshotPtr cache = work.scan();
  const Entry& wrapper = *cache->users(work.entry(Kind::triton, "triton_per_fused_add_mean"), Kind::wrapper).at(0);
  const KernelPlace place = map_wrapper(*cache, wrapper).kernels().at(0).place;
  for (const int line : {place.launches.at(0), place.last_line - 2})
    CHECK(line_numbers(work, fmt::format("{}:{}", wrapper.id, line)) == Numbers{"13", "14"});

  const size_t last_line = split_lines(must(read_file(work.file(wrapper, ".py")))).size();
  CHECK_THAT(work.json({"where", fmt::format("{}:{}", wrapper.id, last_line)})["why_unknown"],
             ContainsSubstring("outside"));
}

TEST_CASE("a line of the model leads to exactly the entries whose lines have it") {
  const Workspace work(GENERATE("demo", "cpu-2.6", "cpu-2.14", "gpu-2.11"));
  const SnapshotPtr cache = work.scan();
  const ModelIndex index(*cache);
  const ModelIndex::Line& line = *index.lines_at({"project/model.py", 14}).at(0);
  for (const Entry& entry : cache->entries) {
    CAPTURE(entry.id, entry.name);
    const bool has_line = std::ranges::any_of(
        where(*cache, entry).lines, [&](const FusedLine& fused) { return fused.frame.same_place(line.frame); });
    CHECK(has_line == std::ranges::contains(line.entries, cache->index_of(entry)));
  }
  CHECK(work.json({"ls", "--source", "model.py:14"})["entries"].size() == line.entries.size());
  CHECK(index.lines_at({"del.py", 14}).empty());
}

TEST_CASE("a model that changed since the compile says so") {
  const Workspace work("demo");
  const std::string kernel = work.entry(Kind::triton, "triton_per_fused_add_mean").id;
  const std::string original = must(read_file(work / "project/model.py"));

  write_text(work / "project/model.py", "\uFEFF" + replace_all(original, "\n", "\r\n"));
  CHECK(each(work.json({"where", kernel})["lines"], "changed") == Numbers{"false", "false"});

  write_text(work / "project/model.py", "# A new first line.\n" + replace_all(original, "1e-5", "1e-6"));
  const Json lines = work.json({"where", kernel})["lines"];
  CHECK(each(lines, "changed") == Numbers{"true", "true"});
  CHECK(each(lines, "line_now") == Numbers{"14", "null"});
  CHECK_THAT(work.run({"where", kernel}).out, ContainsSubstring("model.py has changed"));
}

TEST_CASE("library frames are folded, but for the one that did the work") {
  const Stack stack{{"/site-packages/torch/nn/linear.py"},
                    {"/site-packages/hf/llama.py"},
                    {"/site-packages/hf/util.py"},
                    {"/home/ann/train.py"}};
  CHECK(std::vector{is_folded(stack, 0), is_folded(stack, 1), is_folded(stack, 2), is_folded(stack, 3)} ==
        std::vector{true, false, true, false});
}

TEST_CASE("a cache that the installed PyTorch just made leads to its model") {
  const TorchWorkspace work;
  CHECK(work.entry(Kind::graph).name == "job.py: Swish.forward");
  CHECK(line_numbers(work, work.entry(Kind::cpp).name) == Numbers{"14", "15"});
}

TEST_CASE("an operator that the wrapper calls itself is in no kernel") {
  const TorchWorkspace work;
  const fs::path job = write_text(work / "project/fallback.py", R"(import torch
def scan(x):
    a = torch.sin(x)
    b = torch.cumsum(a, 0)
    c = torch.cos(b) + 1
    return torch.sort(c).values
torch.compile(scan)(torch.rand(8, 8))
)");
  REQUIRE(work.run({"record", "--", TorchWorkspace::python(), job}).ok());
  const Json first = work.json({"where", "cpp_fused_sin_0"});
  CHECK(each(first["lines"], "line") == Numbers{"3"});
  CHECK(each(first["frames"], "line") == Numbers{"3"});
  CHECK(line_numbers(work, "cpp_fused_add_cos_1") == Numbers{"5"});
  CHECK_FALSE(each(work.json({"ls", "--source", "fallback.py:4"})["entries"], "kind").contains("cpp"));

  SECTION("and a kernel that was built under record is exported and rebuilt") {
    work.json({"export", "cpp_fused_sin_0", work / "out", "--python", TorchWorkspace::python()});
    CHECK(work.run_program({"env", "PYTHON=" + TorchWorkspace::python(), work / "out/run.sh"}).ok());
    work.json({"rebuild", "cpp_fused_sin_0", "--python", TorchWorkspace::python()});
  }
}

}  // namespace kcache::test
