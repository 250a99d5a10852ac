#include "findings/catalogue.hpp"

#include <re2/re2.h>

#include "findings/wording.hpp"
#include "support/support.hpp"

namespace kcache::test {
namespace {

std::string program_sources() {
  std::string code;
  for (const char* folder : {"core", "probes", "app", "lib"}) {
    for (const auto& item : fs::recursive_directory_iterator(source_folder() / folder)) {
      if (item.is_regular_file()) code += must(read_file(item));
    }
  }
  return code;
}

// The ids among the strings in what `pattern` captures, which may be a choice between several.
std::set<std::string> ids_named(std::string_view code, const RE2& pattern) {
  static const RE2 id(R"re((?:^|[^=] |[({])"([a-z][a-z0-9-]*)")re");
  std::set<std::string> ids;
  for (std::string_view expression; RE2::FindAndConsume(&code, pattern, &expression);) {
    for (std::string name; RE2::FindAndConsume(&expression, id, &name);) ids.insert(name);
  }
  return ids;
}

bool is_form(const std::string& name) {
  return std::ranges::any_of(catalogue().causes, [&](const Cause& cause) { return cause.forms.contains(name); });
}

}  // namespace

TEST_CASE("every id that the code names is in the catalogue") {
  const std::string code = program_sources();
  const auto causes = ids_named(code, R"((?:\bcause =\s|trace_back\(\w+, )([^,;}]*))");
  const auto forms = ids_named(code, R"(\bform =\s([^,;}]*))");
  const auto remarks = ids_named(code, R"(\bremarks(?: = \{|\.\w+_back\()([^;}]*))");
  CHECK(causes.size() > 20);
  CHECK(forms.size() > 20);
  CHECK(remarks.size() > 5);

  Strings unknown;
  std::ranges::remove_copy_if(causes, std::back_inserter(unknown), find_cause);
  std::ranges::remove_copy_if(forms, std::back_inserter(unknown), is_form);
  for (const std::string& id : remarks) {
    if (!catalogue().remarks.contains(id)) unknown.push_back(id);
  }
  for (const std::string& id :
       ids_named(code, R"((?:\bFix\{|\bfixes(?: = \{\{|\.\w+_back\(\{?))(?:\.id = )?([^,;}]*))")) {
    if (!catalogue().fixes.contains(id)) unknown.push_back(id);
  }
  CAPTURE(unknown);
  CHECK(unknown.empty());

  std::string_view rest = code;
  const RE2 cause_with_form(R"re(\.cause = "([\w-]+)",\s*\.form = "([\w-]+)")re");
  for (Finding finding; RE2::FindAndConsume(&rest, cause_with_form, &finding.cause, &finding.form);)
    CHECK_NOTHROW(message_of(finding));
}

// This also finds a misspelt id that is passed on through a function, which the test above cannot see.
TEST_CASE("the code or a sign names every id of the catalogue") {
  const std::string code = program_sources();
  Strings unused;
  const auto need = [&](const std::string& id) {
    if (!code.contains('"' + id + '"')) unused.push_back(id);
  };
  for (const Cause& cause : catalogue().causes) {
    if (cause.signs.empty()) need(cause.id);
    for (const std::string& form : cause.forms | std::views::keys) {
      if (!std::ranges::contains(cause.signs, form, &Sign::form)) need(form);
    }
  }
  std::ranges::for_each(catalogue().remarks | std::views::keys, need);
  std::ranges::for_each(catalogue().fixes | std::views::keys, need);
  CAPTURE(unused);
  CHECK(unused.empty());
}

TEST_CASE("every cause has a message and a remedy, in each of its forms") {
  for (const Cause& cause : catalogue().causes) {
    CAPTURE(cause.id);
    CHECK_FALSE(cause.message.empty());
    CHECK_FALSE(cause.remedy.empty());
    for (const auto& [name, form] : cause.forms) {
      CHECK_FALSE((form.message + form.remedy).empty());
      CHECK_NOTHROW(message_of({.cause = cause.id, .form = name}) + remedy_of({.cause = cause.id, .form = name}));
    }
  }
}

TEST_CASE("a finding from a sign leaves no placeholder open") {
  const RE2 placeholder(R"((?:^|[^$])\{\w+[:}])");
  for (const Cause& cause : catalogue().causes) {
    for (const Sign& sign : cause.signs) {
      Finding finding{.cause = cause.id, .form = sign.form};
      const RE2 line(sign.line, RE2::Latin1);
      for (const std::string& name : line.NamedCapturingGroups() | std::views::keys) finding.arguments[name] = 1;
      const std::string words = message_of(finding) + remedy_of(finding);
      CAPTURE(words);
      CHECK_FALSE(RE2::PartialMatch(words, placeholder));
    }
  }
}

TEST_CASE("an id that is unknown, or defined twice, is the program's own mistake") {
  CHECK_THROWS_AS(message_of({.cause = "no-such-cause"}), std::logic_error);
  CHECK_THROWS_AS(remedy_of({.cause = "disk-full", .form = "no-such-form"}), std::logic_error);
  CHECK_THROWS_AS(message_of({.cause = "disk-full", .remarks = {"no-such-remark"}}), std::logic_error);
  CHECK_THROWS_AS(remedy_with_fixes({.cause = "disk-full", .fixes = {{.id = "no-such-fix"}}}), std::logic_error);
  for (const std::string_view file : {"[[cause]]\nid = 'a'", "[remarks]\na = 'A.'", "[fixes]\na = 'A:'"}) {
    CHECK_NOTHROW(read_catalogue(std::array{file}));
    CHECK_THROWS_AS(read_catalogue(std::array{file, file}), std::logic_error);
  }
}

}  // namespace kcache::test
