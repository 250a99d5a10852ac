#include "support/pytorch.hpp"

namespace kcache::test {
namespace {

constexpr const char* tunable_source = R"(#include <unistd.h>
static_assert(PAUSE != 3, "no such pause");
extern "C" int work() { return usleep(PAUSE * 1000); }
)";

fs::path timing_table(const Workspace& work) {
  return work.root() / work.entry(Kind::autotune, "timing table").files[0].path;
}

}  // namespace

TEST_CASE("a timing table has its choices fastest first, with parameters, registers and what tuning cost") {
  const Workspace work("demo");
  const Json tables = work.json({"autotune", "--trace", work / "trace"})["tables"];
  REQUIRE(each(tables, "op").contains("mm"));
  for (const Json& table : tables) {
    CHECK(std::ranges::is_sorted(table["choices"], {},
                                 [](const Json& choice) { return number_member(choice, "ms").value_or(1e9); }));
    CHECK_THAT(text_member(table, "shapes"), ContainsSubstring("64"));
    CHECK(table["tuning_seconds"] > 0);
    CHECK(each(table["choices"], "library").count("true") == 1);
    for (const Json& choice : table["choices"]) {
      if (choice["library"] == true) continue;
      CHECK(choice["params"]["BLOCK_M"].is_number());
      CHECK(choice["registers"] > 0);
    }
  }
}

TEST_CASE("a CSV cell is never a formula, and a failed choice has no time") {
  const Workspace work;
  write_text(work.root() / "cache" / std::string(64, 'a'),
             R"({"system": {"hash": "a"}, "cache": {"=A1+A2": {"[]": {"highest": {"bad": Infinity, "mm": 0.5}}}}})");
  const Json choices = work.json({"autotune"})["tables"].at(0)["choices"];
  CHECK(choices[0]["ms"] == 0.5);
  CHECK(choices[1]["ms"].is_null());
  const std::string csv = work.run({"autotune", "--csv"}).out;
  REQUIRE(split_lines(csv).size() == 3);
  CHECK(split_lines(csv)[1].starts_with("\"'=A1+A2\","));
}

TEST_CASE("autotune --against shows the winners that changed") {
  const Workspace work("demo");
  const Workspace other("demo");
  const auto changed = [&] { return each(work.json({"autotune", "--against", other.root()})["winners"], "changed"); };
  CHECK(changed() == std::multiset<std::string>{"false", "false"});

  Json table = must(read_file(timing_table(other)).and_then(parse_json)).flatten();
  for (const auto& [path, time] : table.items()) {
    if (time.is_number_float()) time = 1 / time.get<double>();
  }
  write_text(timing_table(other), table.unflatten().dump());
  CHECK(changed() == std::multiset<std::string>{"true", "true"});
}

TEST_CASE("tune times each variant once, and keeps one that fails") {
  const Workspace work;
  const fs::path source = write_text(work / "project/pause.cpp", tunable_source);
  const auto tune = [&](const char* define) {
    return work.json({"tune", source, "--call", "work", "--define", define});
  };
  const Json first = tune("PAUSE=40,0,3");
  const Json choices = first["tables"].at(0)["choices"];
  REQUIRE(choices.size() == 3);
  CHECK(choices[0]["params"]["PAUSE"] == 0);
  CHECK(choices[1]["ms"] >= 40);
  CHECK(choices[2]["ms"].is_null());
  CHECK_THAT(first["findings"].dump(), ContainsSubstring("no such pause"));

  const Json second = tune("PAUSE=40,0,3,1");
  CHECK(second["measured"] == 1);
  CHECK(second["known"] == 3);
  CHECK(work.json({"autotune"})["tables"].at(0)["this_machine"] == true);
  CHECK_THAT(work.run({"tune", source, "--call", "work", "--define", "PAUSE"}).err, ContainsSubstring("TILE=32,64"));
}

TEST_CASE("replay compiles a graph beside its baseline, packages it, and leaves the cache alone") {
  TorchWorkspace work;
  const std::string graph = work.entry(Kind::graph).id;
  CHECK(work.json({"replay", graph}, 1)["findings"][0]["cause"] == "replay-unavailable");
  work.json({"evict", graph, "--yes"});
  REQUIRE(work.run({"record", "--", TorchWorkspace::python(), TorchWorkspace::job().back()}).ok());
  const auto before = files_under(work.root());
  work.environment["TORCHINDUCTOR_VEC_ISA_OK"] = "0";  // Spares each process the ISA probes.
  const Json replayed =
      work.json({"replay", graph, "--option", "epilogue_fusion=False", "--package", work / "swish.pt2"});
  CHECK(each(replayed["settings"], "setting") == std::multiset<std::string>{"as cached", "epilogue_fusion=False"});
  CHECK(replayed["settings"][1]["run_ms"] > 0);
  CHECK(work.on(work / "swish.pt2").json({"verify", "--here"})["findings"].empty());
  CHECK(files_under(work.root()) == before);
}

TEST_CASE("options lists what a mode sets, and a wrong one is refused") {
  const TorchWorkspace work;
  CHECK(work.json({"options", "--mode", "max-autotune"})["options"]["max_autotune"] == true);
  CHECK_THAT(work.run({"replay", work.entry(Kind::graph).id, "--option", "fastest=1"}).err,
             ContainsSubstring("a name from `kcache options`"));
}

}  // namespace kcache::test
