#include "gui/screen.hpp"

namespace kcache::test {

TEST_CASE("a search and a click on a kernel show its lines of the model") {
  const Workspace work("demo");
  Screen screen(work);
  CHECK(screen.shows("model.py: Layer.forward"));
  screen.type("/");
  screen.type("per_fused_add_mean");
  CHECK_FALSE(screen.shows("model.py: token_odds"));
  screen.click("triton_per_fused_add_mean");
  CHECK(screen.shows("power = x.square().mean(-1, keepdim=True)"));
}

TEST_CASE("in the source view each side lights the other") {
  const Workspace work("demo");
  const SnapshotPtr cache = work.scan();
  const std::string wrapper = cache->users(work.entry(Kind::triton, "per_fused_add_mean"), Kind::wrapper).at(0)->id;
  Screen screen(
      {.cache_dir = work.root(), .source_root = work / "project", .view = app::View::source, .select = wrapper});
  const app::SourceLink& source = screen.session().source;
  screen.click("power = x.square()");
  CHECK(source.model_highlight().lines == std::vector{13});
  CHECK_FALSE(source.code_highlight().lines.empty());
  CHECK(screen.shows("Made by line 13"));

  screen.click("capped = 30");
  CHECK_THAT(screen.session().focus()->name, ContainsSubstring("softmax"));
  CHECK(source.model_highlight().lines == std::vector{41, 42});
}

TEST_CASE("a click on a header sorts, and the arrows move the selection") {
  const Workspace work("demo");
  Screen screen(work);
  screen.click("Flat");
  screen.click("Compile Used");
  const auto& rows = screen.session().list.rows();
  CHECK(std::ranges::is_sorted(rows, std::greater(), [](const auto& row) { return row.entry->compile_time; }));
  screen.press(ImGuiKey_DownArrow);
  CHECK(screen.session().focus() == rows[1].entry);
}

TEST_CASE("a failed compile shows its command and errors, and recompiles") {
  const Workspace work;
  write_text(work / "project/n.h", "");
  work.json({"run", write_text(work / "project/late.cpp", "#include \"n.h\"\n\nint value = N;\n")}, 1);
  Screen screen(work);
  CHECK(screen.shows("Command recorded"));
  screen.click("line 3");
  CHECK(screen.session().view == app::View::source);
  CHECK(screen.session().source.code_highlight().lines == std::vector{3});

  write_text(work / "project/n.h", "#define N 1\n");
  screen.click("Entries");
  screen.click("Recompile");
  CHECK(screen.shows("Compiling late.cpp"));
  CHECK(screen.shows("Built 1 kernel"));
  CHECK(screen.session().focus()->state == State::ok);
}

TEST_CASE("the problems view leads to a failed entry, and explains a pasted log") {
  const Workspace work("demo");
  Screen screen(work);
  screen.click("Problems");
  screen.session().doctor.explain("RuntimeError: Failed to find C compiler.");
  screen.click("In a log");
  CHECK(screen.shows("apt-get install build-essential"));
  screen.click("cpp_fused_relu_sub_0");
  CHECK(screen.session().view == app::View::entries);
  CHECK(screen.session().focus()->state == State::failed);
}

TEST_CASE("the toolchain view probes, and compiles a file") {
  const Workspace work;
  Screen screen({.cache_dir = work.root(), .python = "/no/python", .view = app::View::toolchain});
  CHECK(!screen.shows("✓ pass openmp"));
  screen.click("Run the probes");
  CHECK(screen.shows("✓ pass openmp"));
  screen.click("The source's path");
  screen.type(write_text(work / "project/nine.cpp", "extern \"C\" int nine() { return 9; }\n").c_str());
  screen.click("An int f(void)");
  screen.type("nine");
  screen.click("Compile and load");
  CHECK(screen.shows("nine() returned 9"));
}

TEST_CASE("evicting, pruning and repairing show their plan, and change nothing until it is confirmed") {
  const Workspace work("demo");
  const Entry kernel = work.entry(Kind::triton, "per_fused_add_mean");
  const Entry library = work.entry(Kind::cpp);
  fs::resize_file(work.file(library, ".so"), 100);
  Screen screen({.cache_dir = work.root(), .select = kernel.id});

  screen.click("Evict…");
  CHECK(screen.shows("This would remove 1 entry"));
  screen.press(ImGuiKey_Escape);
  CHECK(is_file(work.file(kernel, ".py")));
  screen.type("d");
  screen.click("Evict now");
  CHECK(screen.shows("removed 1 entry"));
  CHECK(screen.session().cache()->find(kernel.id) == nullptr);

  screen.type("p");
  CHECK(screen.shows("There is nothing to change"));
  screen.click("Unused kernels");
  screen.click("Prune now");
  CHECK(work.json({"ls", "--grep", "triton_mm"})["entries"].empty());

  screen.click("Problems");
  screen.click("Repair all…");
  screen.click("Repair now");
  CHECK(screen.session().cache()->find(library.id)->state == State::unbuilt);
}

TEST_CASE("the overview leads from the slowest kernel to its model line, and from a finding to its compile") {
  const Workspace work("demo");
  Screen screen({.cache_dir = work.root(), .source_root = work / "project", .trace = work / "trace"});
  const std::string slowest = work.json({"time", "--trace", work / "trace"})["kernels"].at(0)["name"];
  screen.click(slowest.substr(0, 20));
  CHECK(screen.session().focus()->name == slowest);
  screen.click("Show source");
  CHECK_FALSE(screen.session().source.model_highlight().lines.empty());

  screen.type("[");
  screen.type("[");
  CHECK(screen.shows("mark_dynamic(logits, 0)"));
  screen.click("compile›its graph");
  CHECK(screen.session().view == app::View::timeline);
  const Seconds before = screen.session().timeline.window().length();
  screen.click("Zoom in");
  CHECK(screen.session().timeline.window().length() < before);
}

TEST_CASE("a timing table sorts by a click on a header, and a choice leads to its kernel") {
  const Workspace work("demo");
  Screen screen({.cache_dir = work.root(), .view = app::View::autotune});
  const app::AutotuneState& state = screen.session().autotune;
  const std::string fastest = state.rows().rows.front()[1].text;
  screen.click("Time▴");
  CHECK(state.rows().rows.back()[1].text == fastest);
  CHECK(state.rows().rows.front()[1].text != fastest);
  screen.click("triton_mm");
  CHECK(screen.session().focus()->name.starts_with("triton_mm"));
  screen.type(":");
  screen.type("its timing table");
  screen.press(ImGuiKey_Enter);
  CHECK(screen.session().view == app::View::autotune);
}

TEST_CASE("two graphs stand side by side, under what differs in their keys") {
  const Workspace work("cpu-2.14");
  Screen screen({.cache_dir = work.root(), .select = work.entry(Kind::graph, "token_odds").id});
  screen.type("w");
  REQUIRE(screen.session().comparison);
  CHECK(screen.shows("the shape of input"));
  screen.press(ImGuiKey_Escape);
  CHECK_FALSE(screen.session().comparison);
}

TEST_CASE("a real window under Xvfb takes keys, and evicts after its preview") {
  if (!find_program("xvfb-run") || !find_program("xdotool")) SKIP("Xvfb and xdotool are not installed");
  const Workspace work("demo");
  const Entry kernel = work.entry(Kind::triton, "per_fused_add_mean");
  // Keys that come before the scan has ended are refused, so they are typed until they work.
  const fs::path script = write_script(work / "user", R"(file=$1; shift
"$@" &
trap 'kill $!' EXIT
for _ in {1..120}; do
  [[ -e $file ]] || exit 0
  xdotool mousemove 700 500 key d sleep 0.5 key y sleep 0.5
done
exit 1)");
  const ProcessResult result =
      work.run_program({"xvfb-run", "-a", "-s", "-screen 0 1500x900x24", script, work.file(kernel, ".py"),
                        program("kcache-ui"), "--cache-dir", work.root(), "--select", kernel.id});
  INFO(result.output());
  CHECK(result.ok());
}

TEST_CASE("text that looks like a format or a label is drawn as it is") {
  const Workspace work;
  write_text(work.root() / "100%s%n##hidden", "x");
  Screen screen(work);
  screen.click("Flat");
  CHECK(screen.shows("100%s%n##hidden"));
}

TEST_CASE("with no cache the window says where it looked") {
  const Workspace work;
  Screen screen({.cache_dir = work / "absent"});
  CHECK(screen.shows("No cache is open"));
  CHECK(screen.shows("torchinductor_"));
  CHECK(screen.shows("No such file or directory"));
  CHECK(screen.shows("Open the demo"));
}

TEST_CASE("the real program draws a screenshot of each view and theme") {
  const fs::path mesa = source_folder() / ".pixi/envs/gl";
  if (!is_folder(mesa)) SKIP("there is no software renderer; ./dev test installs it");
  Workspace work;
  work.environment["__EGL_VENDOR_LIBRARY_DIRS"] = mesa / "share/glvnd/egl_vendor.d";
  work.environment["LD_LIBRARY_PATH"] = mesa / "lib";

  work.environment["LSAN_OPTIONS"] = "detect_leaks=0";  // Mesa's renderer leaks.
  std::set<std::string> pictures;
  for (const auto& [view, theme] : {std::pair{"entries", "dark"},
                                    {"entries", "light"},
                                    {"overview", "dark"},
                                    {"timeline", "dark"},
                                    {"autotune", "light"}}) {
    const ProcessResult result = work.run_program(
        {program("kcache-ui"), "--demo", "--view", view, "--theme", theme, "--screenshot", work / "view.png"});
    INFO(result.err);
    REQUIRE(result.ok());
    CHECK(pictures.insert(must(read_file(work / "view.png"))).first->starts_with("\x89PNG"));
  }
  CHECK(pictures.size() == 5);
  CHECK_THAT(work.run_program({program("kcache-ui"), "--demo"}).err, ContainsSubstring("no display"));
}

}  // namespace kcache::test
