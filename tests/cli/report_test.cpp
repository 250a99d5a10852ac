// What leaves the machine: reports, and what `check` tells a CI system.
#include <re2/re2.h>

#include "report/page_markup.hpp"
#include "report/page_text.hpp"
#include "support/diagnosis.hpp"
#include "sys/packed_file.hpp"
#include "sys/unicode.hpp"

namespace kcache::test {
namespace {

std::string report_of(const Workspace& work, const std::string& name) {
  CHECK(work.json({"report", work / name, "--trace", work / "trace"})["path"] == (work / name).native());
  return must(read_file(work / name));
}

void edit_traces(const Workspace& work, std::string_view old, std::string_view replacement) {
  size_t changed = 0;
  for (const auto& log : fs::directory_iterator(work / "trace")) {
    const std::string text = must(read_file(log));
    changed += text.contains(old) ? 1 : 0;
    write_text(log, replace_all(text, old, replacement));
  }
  REQUIRE(changed > 0);
}

// The fixture's run, with the compile that fails in it taken for one that worked.
Strings check_of_sound_run(const Workspace& work, const Strings& flags) {
  for (const auto& log : fs::directory_iterator(work / "trace")) {
    std::string text = must(read_file(log));
    RE2::GlobalReplace(&text, R"("fail_type": "[^"]*")", R"("fail_type": null)");
    write_text(log, text);
  }
  Strings arguments{"check", "--trace", work / "trace"};
  arguments.append_range(flags);
  return arguments;
}

}  // namespace

TEST_CASE("a page has the diagnosis first, keeps a job's text as text, and has no dead link") {
  const Workspace work("demo");
  edit_traces(work, "token_odds", "<img src=x onerror=alert(1)>");
  const std::string html = report_of(work, "run.html");
  CHECK_THAT(html, ContainsSubstring("&lt;img src=x") && !ContainsSubstring("<img") && !ContainsSubstring("<script"));
  CHECK(html.find("id=Diagnosis") < html.find("id=Timeline"));
  CHECK(html.find("id=Compiles") < html.find("id=Source"));
  std::string_view rest = html;
  for (std::string anchor; RE2::FindAndConsume(&rest, R"re(href="#([^"]+)")re", &anchor);) {
    CAPTURE(anchor);
    CHECK(html.contains(fmt::format("id={}>", anchor)));
  }
  CHECK_THAT(work.on(work.root()).error({"report", work / "run.pdf"}), ContainsSubstring(".html, .md or .zip"));
}

TEST_CASE("a real browser shows the page, with no element of the job's making") {
  if (!find_program("chromium")) SKIP("chromium is not installed");
  const Workspace work("demo");
  edit_traces(work, "token_odds", "</pre><blink>odds");
  report_of(work, "run.html");
  const ProcessResult browser =
      work.run_program({"chromium", "--headless", "--no-sandbox", "--disable-background-networking",
                        "--user-data-dir=" + (work / "browser").native(), "--dump-dom", work / "run.html"});
  CHECK_THAT(browser.out, ContainsSubstring("went from 4 to 12") && ContainsSubstring("&lt;blink&gt;odds") &&
                              !ContainsSubstring("<blink"));
}

TEST_CASE("Markdown fits an issue, and no text of a job's formats it") {
  const Workspace work("demo");
  const std::string markdown = report_of(work, "issue.md");
  CHECK(markdown.size() < 65'536);
  CHECK_THAT(markdown, ContainsSubstring("went from 4 to 12") && ContainsSubstring("```diff"));

  app::Page page;
  page.paragraph({"![x](y) <b> @someone"});
  page.verbatim("```\n# heading");
  page.table({.columns = {{"A"}}, .rows = {{{"a|b", app::Tone::code}}}});
  CHECK(app::page_markdown(page) ==
        "\\!\\[x\\](y) \\<b\\> @&#8203;someone\n\n````\n```\n# heading\n````\n\n| A |\n|---|\n| `a\\|b` |\n\n");
}

TEST_CASE("a bug report says what it holds, and has no secret") {
  const Workspace work("demo");
  edit_traces(work, "\timport os\n", "\timport os\n\tos.environ['TORCH_SERVICE_TOKEN'] = 'hunter2hunter2'\n");
  write_text(work / "project/steps.py", must(read_file(work / "project/steps.py")) + "login('hunter2hunter2')\n");
  report_of(work, "bug.zip");
  Values members;
  must(read_members(work / "bug.zip", [&](const PackedMember& member) {
    std::string& text = members[std::string(file_name(member.header().path))];
    for (std::string_view block; !(block = member.next_block()).empty();) text += block;
  }));
  CHECK_THAT(members["README.md"], ContainsSubstring("trace/") && ContainsSubstring("environment.txt"));
  CHECK_THAT(members["environment.txt"], ContainsSubstring("PyTorch = 2.11"));
  CHECK_THAT(members["dynamo.txt"], ContainsSubstring("def forward"));
  for (const auto& [name, text] : members) CHECK_FALSE(text.contains("hunter2"));
  CHECK_THAT(work.run({"why", "--trace", work / "trace"}).out, ContainsSubstring("went from 4 to 12"));
}

TEST_CASE("check counts graph breaks, and beside a baseline fails only for what is new") {
  const Workspace work("cpu-2.14");
  const Json over = work.json(check_of_sound_run(work, {"--max-graph-breaks", "0"}), 1);
  CHECK(each(over["causes"], "cause") == std::multiset<std::string>{"graph-break"});
  work.json(check_of_sound_run(work, {"--max-graph-breaks", "1"}));

  const fs::path file = work / "baseline.txt";
  work.json(check_of_sound_run(work, {"--save-baseline", file}));
  const std::string saved = must(read_file(file));
  write_text(file, "\xef\xbb\xbf" + replace_all(saved, "\n", "\r\n"));
  work.json(check_of_sound_run(work, {"--baseline", file}));

  write_text(file, replace_all(saved, "1 shape-changed", "0 shape-changed"));
  CHECK(each(work.json(check_of_sound_run(work, {"--baseline", file}), 1)["causes"], "cause") ==
        std::multiset<std::string>{"shape-changed"});
  write_text(file, "<<<<<<< HEAD\n");
  CHECK_THAT(work.on(work.root()).error(check_of_sound_run(work, {"--baseline", file})),
             ContainsSubstring("line 1 of"));
  CHECK_THAT(work.on(work.root()).error(check_of_sound_run(work, {"--save-baseline", file})),
             ContainsSubstring("is no baseline"));
  CHECK(must(read_file(file)) == "<<<<<<< HEAD\n");
}

TEST_CASE("on GitHub, a failing check annotates the user's line and writes a summary") {
  Workspace work("cpu-2.14");
  work.environment["GITHUB_ACTIONS"] = "true";
  work.environment["GITHUB_WORKSPACE"] = work / "project";
  work.environment["GITHUB_STEP_SUMMARY"] = work / "summary.md";
  const ProcessResult result = work.run(check_of_sound_run(work, {"--max-graph-breaks", "0"}));
  CHECK(RE2::PartialMatch(result.err,
                          R"(::error file=model\.py,line=\d+,title=kcache%3A graph-break::[^\n]*the graph breaks)"));
  CHECK(result.out.starts_with("::stop-commands::"));
  CHECK_THAT(must(read_file(work / "summary.md")), ContainsSubstring("the graph breaks"));
}

TEST_CASE("a table fits any terminal, and --run is refused where it would be ignored") {
  using enum app::Column::Fit;
  app::Page page;
  page.table({.columns = {{"Name"}, {"Time", right}, {}, {"Why", elastic}},
              .rows = {{std::string(90, 'n'), "12.5 s", app::bar(1.0, 1.0), std::string(150, 'w')}}});
  const size_t width = GENERATE(40, 80, 120);
  for (const app::TextLine& line : app::page_text(page, width)) {
    std::string text;
    for (const app::Span& span : line.spans) text += span.text;
    CHECK(display_width(text.substr(0, text.find_last_not_of(' ') + 1)) <= width);
  }
  const Workspace work("demo");
  CHECK_THAT(work.on(work.root()).error({"verify", "--run", "last"}), ContainsSubstring("takes no --run"));
}

}  // namespace kcache::test
