#include "findings/wording.hpp"

#include "diagnose/complete.hpp"
#include "formats/diagnostics.hpp"
#include "support/support.hpp"

namespace kcache::test {

TEST_CASE("an argument is worded by its type") {
  const auto worded = [](const Argument& argument) { return fill_text("{it}", {{"it", argument}}); };
  CHECK(worded(Seconds(4.2)) == "4.2 s");
  CHECK(worded(ByteCount{3 << 19}) == "1.5 MiB");
  CHECK(worded(Frame{"/home/ann/model.py", 8}) == "model.py:8");
  CHECK(worded(Strings{"a", "b"}) == "a and b");
  CHECK(worded(Strings{"a", "b", "c", "d", "e"}) == "a, b, c and 2 more");
  CHECK(fill_text("{a:compile}, {b:miss/misses}", {{"a", 1}, {"b", 1200}}) == "1 compile, 1,200 misses");
  CHECK(fill_text("{a:byte}, {b:byte}", {{"a", "4096"}, {"b", "s0"}}) == "4,096 bytes, s0 bytes");
}

TEST_CASE("an optional part needs each of its own arguments") {
  constexpr std::string_view text = "It broke[[ at {place}[[ in {function}]]]].";
  CHECK(fill_text(text, {{"place", "a.py"}, {"function", "f"}}) == "It broke at a.py in f.");
  CHECK(fill_text(text, {{"place", "a.py"}, {"function", ""}}) == "It broke at a.py.");
  CHECK(fill_text(text, {{"function", "f"}}) == "It broke.");
  CHECK(fill_text("[[dimension {n}]]", {{"n", 0}}) == "dimension 0");
}

TEST_CASE("an argument is never read as a text of the catalogue, and is quoted in a command") {
  CHECK(fill_text("{a} {b}", {{"a", "[[{b}"}, {"b", "]]"}}) == "[[{b} ]]");
  CHECK(fill_text("In {p}:\n    ls {p} {q}", {{"p", "a $(b)"}}, {{"q", "$HOME"}}) ==
        "In a $(b):\n    ls 'a $(b)' $HOME");
  CHECK(fill_text("    ls[[ -d {p}]] {q}", {{"p", ""}, {"q", Strings{"a b", "c"}}}) == "    ls 'a b' c");
}

TEST_CASE("a cause that the log shows brings its remedy, and the compiler's error stays the message") {
  Finding finding = compile_finding("k.cpp:1:10: fatal error: Python.h: No such file or directory", "g++ failed");
  finding.remarks = {"error-is-stored"};
  for (int round = 0; round < 2; ++round) {
    complete_findings({&finding, 1});
    CHECK(finding.cause == "python-headers-missing");
    CHECK(message_of(finding).starts_with("Python.h: No such file or directory. PyTorch raises this again"));
    CHECK_THAT(remedy_of(finding), ContainsSubstring("python3-dev"));
  }
}

}  // namespace kcache::test
