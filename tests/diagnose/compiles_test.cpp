// `kcache compiles`, and its view in both faces.
#include "diagnose/text_difference.hpp"
#include "formats/dynamo_graph.hpp"
#include "support/diagnosis.hpp"
#include "support/faces.hpp"

namespace kcache::test {
namespace {

Json compiles_of(const Workspace& work, Strings arguments = {}) {
  arguments.insert_range(arguments.begin(), Strings{"compiles", "--trace", work / "trace"});
  return work.json(arguments);
}

// That of `token_odds`, for 12 rows after 4.
std::string id_of_recompile(const Workspace& work) {
  return finding_of_cause(compiles_of(work)["compiles"], "shape-changed")["id"];
}

Json marked_guard(const Json& compile, const char* mark) {
  const auto is_marked = [&](const Json& guard) { return guard[mark] != false && !guard[mark].is_null(); };
  REQUIRE(std::ranges::count_if(compile["guards"], is_marked) == 1);
  return *std::ranges::find_if(compile["guards"], is_marked);
}

}  // namespace

TEST_CASE("a recompile shows its stages, and the guard that failed before it, in each PyTorch") {
  const Workspace work(GENERATE("cpu-2.6", "cpu-2.8", "cpu-2.14", "demo"));
  const std::string id = id_of_recompile(work);
  const Json later = compiles_of(work, {id});
  CHECK(later["name"] == "token_odds");
  CHECK(later["reason"] == "logits.size(0) 4 → 12");
  const auto stages = each(later["stages"], "name");
  for (const char* stage : {"dynamo", "forward", "post-grad", "code", "guards"}) CHECK(stages.contains(stage));
  CHECK_THAT(marked_guard(later, "replaces_failed")["text"], ContainsSubstring("size=[None, 500]"));
  CHECK_THAT(later["kernels"].dump(), ContainsSubstring("softmax"));
  CHECK_THAT(compiles_of(work, {id, "--stage", "dynamo"})["text"], ContainsSubstring("softmax"));

  const std::string first = replace_all(id, "/1", "/0");
  const Json failed = marked_guard(compiles_of(work, {first}), "failed_before");
  CHECK(failed["failed_before"] == id);
  CHECK_THAT(failed["text"], ContainsSubstring("size=[4, 500]"));
  CHECK_THAT(compiles_of(work, {first, id, "--stage", "guards"})["text"],
             ContainsSubstring("-check_tensor(logits") && ContainsSubstring("+check_tensor(logits"));
}

TEST_CASE("a library call is at the line of its product, with or without the cache") {
  const Workspace work("demo");
  const Json listed = compiles_of(work)["compiles"];
  const auto has_backward = [&](const Json& compile) {
    return each(compiles_of(work, {compile["id"]})["stages"], "name").contains("backward-code");
  };
  const auto training = std::ranges::find_if(listed, has_backward);
  REQUIRE(training != listed.end());
  if (GENERATE(false, true)) {
    fs::remove_all(work.root());
    fs::create_directory(work.root());
  }
  const Json calls = compiles_of(work, {(*training)["id"]})["library_calls"];
  REQUIRE_FALSE(calls.empty());
  CHECK_FALSE(calls[0]["lines"].empty());
  for (const Json& call : calls) {
    for (const Json& line : call["lines"])
      CHECK_THAT(line["code"], !ContainsSubstring("rsqrt") && ContainsSubstring("self."));
  }
}

TEST_CASE("compiles names what it lacks, and tells ranks and runs apart") {
  const Workspace work("jobs-2.11");
  const Kcache ranks = work.on(work / "ranks");
  const auto ids = each(ranks.json({"compiles"})["compiles"], "id");
  CHECK((ids.contains("0/0@0") && ids.contains("0/0@1")));
  CHECK(ranks.json({"compiles", "[0/0]"})["name"].is_string());
  CHECK_THAT(ranks.error({"compiles", "9/9"}), ContainsSubstring("no compile '9/9'"));
  CHECK_THAT(ranks.error({"compiles", "0/0@1", "--stage", "ptx"}), ContainsSubstring("it has guards"));

  const Json pair = work.on(work / "deep").json({"compiles", "--run", "warm", "--against", "cold"})["pairs"].at(0);
  CHECK(pair["before"]["outcome"] == "miss");
  CHECK(pair["after"]["outcome"] == "hit");
}

TEST_CASE("the compiles view lights one stage from another, and compares a recompile with its first") {
  const Workspace work("demo");
  const app::Launch launch{.cache_dir = work.root(), .source_root = work / "project", .trace = work / "trace"};
  const app::Link link{app::Link::To::inside_compile, id_of_recompile(work)};
  in_each_face(launch, [&](app::Session& session) { session.follow(link); }, "logits.size(0) 4 → 12");

  Terminal terminal(launch, 200, 50);
  app::CompilesState& state = terminal.session().compiles;
  terminal.session().follow(link);
  terminal.settle();
  state.pick_line(0, state.stage_in(0).parts.back().first_line);
  REQUIRE_FALSE(state.pane(1).highlight.lines.empty());
  CHECK_THAT(std::string(state.open()->codes.at(state.pane(1).stage).text(state.pane(1).highlight.target)),
             ContainsSubstring("fused"));

  terminal.type("w");
  REQUIRE(terminal.session().comparison);
  CHECK_FALSE(terminal.session().comparison->sides[1].differences.lines.empty());
  CHECK_THAT(terminal.text(), ContainsSubstring("Guards that differ"));
}

TEST_CASE("the source view marks a graph break, although the cache has no graph") {
  const Workspace work("demo");
  const Json finding = finding_of_cause(work.json({"why", "--trace", work / "trace"})["findings"], "graph-break");
  fs::remove_all(work.root());
  fs::create_directory(work.root());
  const app::Launch launch{.cache_dir = work.root(), .source_root = work / "project", .trace = work / "trace"};
  const app::Link line{app::Link::To::model_line, finding["model_file"], finding["model_line"]};
  in_each_face(launch, [&](app::Session& session) { session.follow(line); }, "◂ the graph breaks");
}

TEST_CASE("two texts differ in their lines, and not in their order or addresses") {
  const TextDifference difference("a\nb at 0x7f00aa11\nc\nc\n", "b at 0x7f99bb22\na\nc\nd\n");
  CHECK(difference.only_before == std::vector{4});
  CHECK(difference.only_after == std::vector{4});
  CHECK(difference.changes == "-c\n+d\n");
}

TEST_CASE("a graph's operations count, although it names no line for them") {
  const auto graph = DynamoGraph::read(
      "def forward(self, L_x_):\n  l_x_ = L_x_\n  y: \"f32[4]\" = torch.relu(l_x_);  l_x_ = None\n  return (y,)\n");
  CHECK(graph.operations == 1);
}

}  // namespace kcache::test
