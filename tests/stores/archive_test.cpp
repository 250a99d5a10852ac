// Mega-caches, stand-alone artifacts and packages that PyTorch wrote, and copying between stores.
#include <zip.h>
#include <zlib.h>

#include <random>

#include "formats/mega_cache.hpp"
#include "support/pytorch.hpp"
#include "sys/writable_folder.hpp"
#include "tui/terminal.hpp"

namespace kcache::test {
namespace {

std::map<std::string, std::string> pickles_under(const fs::path& root) {
  std::map<std::string, std::string> pickles;
  for (const std::string& path : files_under(root) | std::views::keys) {
    if (path.starts_with("fxgraph/") || path.starts_with("aotautograd/")) pickles[path] = must(read_file(root / path));
  }
  return pickles;
}

fs::path write_mega_cache(const Workspace& work, const std::string& type, const std::string& key) {
  const MegaCache archive{{{type, key, [] { return InputFile::holding("{}"); }}}};
  const WritableFolder folder = must(WritableFolder::open(must(FolderStore::open(work / "")), ""));
  must(folder.write("made.bin", [&](const OutputFile& output) { return archive.write(output); }, 0666));
  return work / "made.bin";
}

void add_to_zip(const fs::path& path, const char* name, std::string_view content) {
  zip_t* archive = zip_open(path.c_str(), 0, nullptr);
  REQUIRE(zip_file_add(archive, name, zip_source_buffer(archive, content.begin(), content.size(), 0), 0) >= 0);
  REQUIRE(zip_close(archive) == 0);
}

}  // namespace

TEST_CASE("a mega-cache shows its graphs by name, with their lines, and unpacks to PyTorch's own files") {
  const Workspace work("archives-2.8");
  const Kcache archive = work.on(work / "warm.bin");
  const Json graphs = archive.json({"ls", "--kind", "graph", "--grep", "token_odds"})["entries"];
  REQUIRE(graphs.size() == 2);
  CHECK(each(graphs, "variant").contains("f32[4, 500] cpu"));
  CHECK(archive.json({"where", graphs[0]["id"]})["lines"] == work.json({"where", graphs[0]["id"]})["lines"]);
  CHECK(archive.json({"why"})["findings"].size() == 1);
  archive.json({"verify"});

  archive.json({"copy", work / "unpacked"});
  CHECK(std::ranges::includes(pickles_under(work.root()), pickles_under(work / "unpacked")));
  CHECK(work.on(work / "unpacked").ids("graph") == archive.ids("graph"));
  CHECK(work.on(work / "artifact.bin").ids("graph").size() == 1);
}

TEST_CASE("a mega-cache that was saved twice is found out, and a copy mends it") {
  const Workspace work("archives-2.8");
  std::string groups = must(read_file(work / "warm.bin")).substr(4);
  groups += must(read_file(write_mega_cache(work, "inductor", "f" + std::string(51, 'a')))).substr(12);
  const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(groups.data()), groups.size());
  for (const unsigned shift : {0U, 8U, 16U, 24U}) groups.insert(groups.begin(), static_cast<char>(sum >> shift));
  fs::permissions(write_text(work / "twice.bin", groups), static_cast<fs::perms>(0666));
  const auto causes = [&] { return each(work.on(work / "twice.bin").json({"verify"}, 1)["findings"], "cause"); };
  CHECK(causes().contains("archive-shadowed"));
  work.on(work / "warm.bin").json({"copy", work / "twice.bin"});
  CHECK_FALSE(causes().contains("archive-shadowed"));
  CHECK(fs::status(work / "twice.bin").permissions() == static_cast<fs::perms>(0666));
}

TEST_CASE("a package shows its kernels, commands and target") {
  const Workspace work("archives-2.8");
  const Kcache package = work.on(work / "norm.pt2");
  const Json model = package.json({"show", "model"});
  CHECK(model["state"] == "ok");
  CHECK(model["target"] == "cpu");
  CHECK_THAT(model["kernels"].dump(), ContainsSubstring("cpp_fused_add_mean"));
  CHECK(each(model["commands"], "basis").contains("stored"));
}

TEST_CASE("a package of another PyTorch does not pass verify --here") {
  const Workspace work("archives-2.8");
  if (!is_file(TorchWorkspace::python())) SKIP("PyTorch is not installed; ./dev test installs it");
  // Its library is made to need a symbol that no PyTorch has. The checksum is mended by storing the member anew.
  const Kcache package = work.on(work / "norm.pt2");
  const SnapshotPtr content = scan({work / "norm.pt2"});
  const std::string path = content->find("model")->file_ending(".so")->path;
  const std::string library = replace_all(must(content->root.read(path)), "libtorch_cpu.so", "libtorch_xyz.so");
  zip_t* archive = zip_open((work / "norm.pt2").c_str(), 0, nullptr);
  zip_file_add(archive, ("norm/" + path).c_str(), zip_source_buffer(archive, library.data(), library.size(), 0),
               ZIP_FL_OVERWRITE);
  REQUIRE(zip_close(archive) == 0);
  package.json({"verify"});
  CHECK(package.json({"verify", "--here", "--python", TorchWorkspace::python()}, 1)["findings"].size() == 1);
}

TEST_CASE("an archive that is cut or changed is refused, and nothing is copied from it") {
  const Workspace work("archives-2.8");
  const std::string name = GENERATE("warm.bin", "artifact.bin", "norm.pt2");
  const std::string whole = must(read_file(work / name));
  std::mt19937 random(name.size());
  for (int round = 0; round < 6; ++round) {
    std::string bytes = whole;
    const size_t at = whole.size() / 2 + random() % (whole.size() / 4);
    if (round % 2 == 0)
      bytes.resize(at);
    else
      bytes[at] = static_cast<char>(~bytes[at]);
    CHECK_THAT(work.on(write_text(work / name, bytes)).error({"copy", work / "out"}),
               ContainsSubstring("cut short") || ContainsSubstring("checksum"));
  }
  CHECK_FALSE(fs::exists(work / "out"));
  CHECK_THAT(work.on(work / "project/model.py").error({"ls"}), ContainsSubstring("is not a folder, a mega-cache"));
}

TEST_CASE("a member that points outside, or expands past the limit, is refused") {
  const Workspace work("archives-2.8");
  for (const char* key : {"../out.best_config", "/tmp/out.best_config", "ab/../../out.best_config"})
    CHECK_THAT(work.on(write_mega_cache(work, "autotune", key)).error({"copy", work / "to"}),
               ContainsSubstring("points outside"));
  CHECK(work.on(write_mega_cache(work, "inductor", "../../f")).ids("other").size() == 1);

  fs::copy(work / "norm.pt2", work / "bomb.pt2");
  add_to_zip(work / "norm.pt2", "norm/../../out.so", "x");
  CHECK_THAT(work.on(work / "norm.pt2").error({"ls"}), ContainsSubstring("points outside"));
  add_to_zip(work / "bomb.pt2", "norm/data/weights/zeros", std::string(max_text_bytes + 1, '\0'));
  CHECK_THAT(work.on(work / "bomb.pt2").error({"ls"}), ContainsSubstring("limit of 256"));
}

TEST_CASE("evicting rewrites a mega-cache, and nothing else writes to an archive") {
  const Workspace work("archives-2.8");
  const Kcache archive = work.on(work / "warm.bin");
  std::multiset<std::string> graphs = archive.ids("graph");
  archive.json({"evict", graphs.extract(graphs.begin()).value(), "--yes"});
  CHECK(archive.ids("graph") == graphs);

  const auto before = files_under(work / "");
  CHECK_THAT(work.on(work / "norm.pt2").error({"evict", "model", "--yes"}), ContainsSubstring("only read"));
  CHECK_THAT(work.on(work / "artifact.bin").error({"prune", "--max-size", "0", "--yes"}),
             ContainsSubstring("only read"));
  CHECK_THAT(work.on(work.root()).error({"copy", work / "artifact.bin"}), ContainsSubstring("only read"));
  for (const Strings& command :
       {Strings{"record", "--", "true"}, {"run", work / "project/model.py"}, {"rebuild", "--all"}})
    CHECK_THAT(archive.error(command), ContainsSubstring("needs a folder"));
  for (const auto& [path, status] : files_under(work / "")) CHECK(before.at(path).modified == status.modified);
}

TEST_CASE("each archive opens in the terminal UI, down to its code") {
  const Workspace work("archives-2.8");
  Terminal terminal(work, 160, 40);
  for (const auto& [name, code] :
       {std::pair("warm.bin", "def call("), {"artifact.bin", "def call("}, {"norm.pt2", "extern \"C\""}}) {
    terminal.type("o" + (work / name).native());
    terminal.press("enter");
    terminal.type(std::string("2/") + (name[0] == 'n' ? "AOT" : "model.py"));
    terminal.press("enter");
    terminal.type("3");
    CHECK_THAT(terminal.text(), ContainsSubstring(code));
    terminal.type("2");
    terminal.press("escape");
  }
}

TEST_CASE("copy takes what an entry needs, moves Triton's paths, and carries on where it stopped") {
  const Workspace work("demo");
  const std::string graph = work.entry(Kind::graph, "Layer.forward (backward)").id;
  const Json first = work.json({"copy", work / "to", graph, "--used-at", "/opt/cache"});
  const Kcache copy = work.on(work / "to");
  CHECK(copy.ids("graph") == std::multiset{graph});
  CHECK(copy.ids("probe") == work.on(work.root()).ids("probe"));
  CHECK(copy.json({"show", graph})["uses"] == work.json({"show", graph})["uses"]);
  copy.json({"verify"});

  const SnapshotPtr there = scan({work / "to"});
  const Entry& build = *there->used(*there->find(graph), Kind::triton_build).at(0);
  const File& group = *std::ranges::find_if(build.files, is_marker);
  for (const Json& path : must(there->root.read(group.path).and_then(parse_json))["child_paths"])
    CHECK(parent_path(path.get<std::string>()) == fmt::format("/opt/cache/{}", parent_path(group.path)));

  fs::remove(there->path_of(group));
  const Json second = work.json({"copy", work / "to", graph, "--used-at", "/opt/cache"});
  CHECK(second["copied"] == Json{build.id});
  CHECK(second["present"].size() + 1 == first["copied"].size());
}

TEST_CASE("copy leaves out what failed or is damaged, and says what a mega-cache cannot hold") {
  const Workspace work("cpu-2.14");
  const Entry kernel = work.entry(Kind::cpp, "softmax");
  fs::resize_file(work.file(kernel, ".so"), 100);
  const Json answer = work.json({"copy", work / "to"}, 1);
  CHECK(answer["findings"].at(0)["entry"] == kernel.id);
  CHECK(work.on(work / "to").json({"ls", "--state", "broken,failed"})["entries"].empty());
  CHECK_THAT(work.on(work / "to").run({"copy", work / "to.bin"}).out,
             ContainsSubstring("a mega-cache holds no libraries"));
}

TEST_CASE("copy follows no link out of its target") {
  const Workspace work("cpu-2.14");
  fs::create_directories(work / "to");
  fs::create_directory_symlink(work / "home", work / "to/fxgraph");
  CHECK_THAT(work.on(work.root()).error({"copy", work / "to"}), ContainsSubstring("fxgraph"));
  CHECK(fs::is_empty(work / "home"));
}

TEST_CASE("PyTorch is warm in a copy of what a run used, and hits in a mega-cache that kcache wrote") {
  TorchWorkspace work;
  const Strings job{"record", "--", TorchWorkspace::python(), TorchWorkspace::job().back()};
  REQUIRE(work.run(job).ok());
  work.json({"copy", work / "shipped", "--run", "last"});
  const Kcache shipped = work.on(work / "shipped");
  REQUIRE(shipped.run(job).ok());
  shipped.json({"check", "--expect-warm"});

  work.json({"copy", work / "warm.bin"});
  shipped.json({"evict", *shipped.ids("autograd").begin(), *shipped.ids("graph").begin(), "--yes"});
  Strings loading = job;
  loading.push_back(
      fmt::format("torch.compiler.load_cache_artifacts(open('{}', 'rb').read())", (work / "warm.bin").native()));
  REQUIRE(shipped.run(loading).ok());
  CHECK(shipped.json({"time"})["fx_graph_cache"]["hit"] == 1);
}

}  // namespace kcache::test
