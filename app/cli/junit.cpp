#include "cli/junit.hpp"

#include <algorithm>

#include "report/page_markup.hpp"
#include "sys/text.hpp"

namespace kcache::cli {
std::string junit_report(std::string_view suite, std::span<const TestCase> cases) {
  using enum TestCase::Outcome;
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" "
      "skipped=\"{}\">\n",
      suite, cases.size(), std::ranges::count(cases, failed, &TestCase::outcome),
      std::ranges::count(cases, skipped, &TestCase::outcome));
  for (const TestCase& test : cases) {
    xml += fmt::format(R"(  <testcase classname="{}" name="{}" time="{:.3f}">)", suite, app::escape_html(test.name),
                       test.time.count());
    if (test.outcome == passed)
      xml += fmt::format("<system-out>{}</system-out>", app::escape_html(trim(test.message + "\n" + test.body)));
    else
      xml += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", test.outcome == failed ? "failure" : "skipped",
                         app::escape_html(test.message), app::escape_html(test.body));
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n";
}

}  // namespace kcache::cli
