#include "diagnose/specifics.hpp"

#include <algorithm>

#include "formats/diagnostics.hpp"
#include "sys/line_reader.hpp"
#include "sys/unicode.hpp"

namespace kcache {
namespace {

constexpr size_t max_evidence_columns = 400;
constexpr size_t max_argument_columns = 300;
constexpr size_t tool_output_reach = 60;

std::string as_quotation(std::string_view text, size_t columns) { return shorten(printable_line(trim(text)), columns); }

void add_evidence(Strings& evidence, std::string_view text, size_t columns = max_evidence_columns) {
  std::string line = as_quotation(text, columns);
  if (!std::ranges::contains(evidence, line)) evidence.push_back(std::move(line));
}

// Where no sign tells the cause, a compiler's first error and its command are what there is to go on.
void add_tool_output(Strings& evidence, const Passage& passage, const Clue& clue) {
  static const RE2 error(R"(error(?: C\d+)? *:|fatal +:|ld: )");
  // Of the commands that Python quotes, only a compiler's is evidence. Any other may have a password among its words.
  static const RE2 command(R"(Repro command: |Command '\['[^']*)"
                           R"((?:\+\+|cc|clang|icp?x|cl|ptxas|bisheng|ninja|ld)(?:-[\d.]+|\.exe)?')");
  const LineRange range{clue.scope.begin - std::min(clue.scope.begin, tool_output_reach),
                        std::min(clue.scope.end + tool_output_reach, passage.size())};
  const std::span<const LogLine> lines = passage.lines(range);
  const auto first_error = std::ranges::find_if(lines, [](const LogLine& line) {
    return RE2::PartialMatch(line.text, error) && !parse_errors(line.text).empty();
  });
  if (first_error != lines.end()) add_evidence(evidence, first_error->text);
  for (const auto& [above, line] : lines | std::views::pairwise) {
    const bool is_announced = above.text.starts_with("FAILED: ") || trim(above.text).ends_with("Command:");
    if (is_announced || RE2::PartialMatch(line.text, command)) return add_evidence(evidence, line.text, max_line_bytes);
  }
}

Strings evidence_for(const Passage& passage, const Clue& clue) {
  Strings evidence;
  for (const size_t line : clue.lines | std::views::take(max_evidence_lines)) {
    add_evidence(evidence, passage[line].text);
    if (trim(passage[line].text).ends_with("raised:") && line + 1 < clue.scope.end)
      add_evidence(evidence, passage[line + 1].text);
  }
  if (clue.rule->cause->is_vague || clue.rule->cause->is_for_generated_code) add_tool_output(evidence, passage, clue);
  return evidence;
}

// The exception whose message has the sign; else the one that the others follow from.
const Exception* exception_for(const Clue& clue) {
  if (!clue.traceback) return nullptr;
  const std::vector<Traceback::Link>& chain = clue.traceback->chain;
  const auto next = std::ranges::upper_bound(chain, clue.lines.front(), {}, &Traceback::Link::line);
  if (next == chain.begin() || clue.rule->cause->is_vague) return &chain[clue.traceback->root].exception;
  return &std::prev(next)->exception;
}

Values named_values(const Passage& passage, const Clue& clue) {
  const Signs& signs = Signs::get();
  Values values = signs.groups(clue.rule->sign->line, passage[clue.lines.front()].whole);
  for (const std::string& pattern : clue.rule->cause->details) {
    for (size_t line = clue.scope.begin; line < clue.scope.end; ++line) {
      if (passage.role(line) != LineRole::source) values.merge(signs.groups(pattern, passage[line].text));
    }
  }
  return values;
}

// "FakeTensor(..., device='cuda:0', size=(32, s27), dtype=torch.int64)" is "int64[32, s27] on cuda:0".
Strings operands_in(std::string_view call) {
  static const RE2 tensor(R"(FakeTensor\(\.\.\., (?:device='([^']+)', )?size=\(((?:[^()]|\([^()]*\))*?),?\))"
                          R"((?:,\s*dtype=torch\.(\w+))?)",
                          RE2::Latin1);
  Strings operands;
  std::string_view device, sizes, dtype;
  while (RE2::FindAndConsume(&call, tensor, &device, &sizes, &dtype))
    operands.push_back(printable_line(fmt::format("{}[{}]{}{}", dtype, sizes, device.empty() ? "" : " on ", device)));
  return operands;
}

Argument typed_argument(std::string_view name, const std::string& text) {
  const std::optional<int64_t> number = parse_number<int64_t>(text);
  if (name == "operands") return operands_in(text);
  if (number && name.ends_with("_bytes")) return ByteCount{static_cast<uint64_t>(*number)};
  if (number && std::to_string(*number) == text) return *number;
  // A path is pasted into commands, so it must stay whole.
  return as_quotation(text, text.starts_with('/') ? max_line_bytes : max_argument_columns);
}

Stack whole_stack(const Passage& passage, const Clue& clue, const Values& values) {
  const Exception* exception = exception_for(clue);
  Stack stack = exception ? exception->stack : Stack();
  const size_t line = clue.lines.front();
  if (!exception && clue.severity != Severity::error) stack = stack_in(passage.lines(clue.scope));
  // The text of an exception without its traceback, or a dump of a hanging process.
  if (!exception && clue.severity == Severity::error)
    stack = stack_in(passage.lines({line, std::min(line + tool_output_reach, passage.size())}));

  const auto value = [&](std::string_view name) { return values.contains(name) ? values.find(name)->second : ""; };
  const Frame named{value("file"), parse_number<int>(value("line")).value_or(0), value("function")};
  if (named.line > 0 && !std::ranges::contains(stack, named.file, &Frame::file)) stack.push_back(named);
  return stack;
}

std::optional<Frame> generated_frame(const Strings& evidence, const Stack& stack) {
  static const RE2 place(R"(([^\s'"(]*c[a-z2-7]{51}\.[\w.]+)[:(](\d+))", RE2::Latin1);
  for (const std::string& line : evidence) {
    if (Frame frame; RE2::PartialMatch(line, place, &frame.file, &frame.line)) return frame;
  }
  const auto found = std::ranges::find_if(stack, is_generated_file, &Frame::file);
  return found == stack.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

Values facts_in(const Passage& passage) {
  Values facts;
  for (const std::string& pattern : catalogue().facts | std::views::reverse) {
    Values found;
    for (size_t line = 0; line < passage.size() && found.empty(); ++line)
      found = Signs::get().groups(pattern, passage[line].text);
    facts.merge(found);
  }
  return facts;
}

Finding finding_from(const Passage& passage, const Clue& clue, const Values& facts) {
  Finding finding{.cause = clue.rule->cause->id, .form = clue.rule->sign->form, .severity = clue.severity};
  finding.evidence = evidence_for(passage, clue);
  if (clue.is_suppressed) finding.remarks.emplace_back("error-suppressed");
  if (const std::optional<int> rank = passage[clue.lines.front()].rank) finding.ranks = {*rank};

  Values values = named_values(passage, clue);
  const Stack stack = whole_stack(passage, clue, values);
  finding.stack = model_frames(stack);
  finding.place = place_in(stack);

  values.insert_range(facts);
  if (const Exception* exception = exception_for(clue)) values.emplace("exception", headline_of(*exception));
  for (const auto& [name, text] : values) {
    if (!is_one_of(name, {"file", "line"})) finding.arguments.emplace(name, typed_argument(name, text));
  }
  if (std::optional<Frame> frame = generated_frame(finding.evidence, stack))
    finding.arguments.emplace("generated", *std::move(frame));
  return finding;
}

}  // namespace kcache
