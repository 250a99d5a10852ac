#include "formats/traceback.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "sys/text.hpp"

namespace kcache {
namespace {

constexpr size_t max_exception_lines = 400;
constexpr size_t max_exception_bytes = 16 << 10;

// How many lines of other output may stand among frames.
constexpr int max_strays = 3;
constexpr int max_strays_after_header = 200;

struct TypeLine {
  std::string_view type;
  std::string_view message;
};

// "torch._dynamo.exc.Unsupported: call_method". Below frames, any class's name will do.
std::optional<TypeLine> parse_type_line(std::string_view text, bool follows_frames) {
  static const RE2 shape(R"(((?:[a-z_]\w*\.)*)(_?[A-Z]\w*)(?:: *(.*))?)", RE2::Latin1);
  static const RE2 usual(R"(\wError$|Exception$|Interrupt$|^Unsupported$|^BackendCompilerFailed$|^GuardOnData)");
  static const RE2 two_words(R"([a-z][A-Z])");
  TypeLine line;
  std::string_view module;
  if (!RE2::FullMatch(trim(text), shape, &module, &line.type, &line.message)) return std::nullopt;
  const bool is_type = RE2::PartialMatch(line.type, usual) || module.ends_with(".exc.") ||
                       (follows_frames && (!module.empty() || RE2::PartialMatch(line.type, two_words)));
  return is_type ? std::optional(line) : std::nullopt;
}

// Gives the exception the type and the message of the one that it quotes.
void unwrap(Exception& exception) {
  static const RE2 wrapper(
      "BackendCompilerFailed|InductorError|LoweringException|InternalTorchDynamoError|SubprocException");
  static const RE2 quoted(R"((?s)(?:[^\n]*? raised:?\s+)?(?:[a-z_]\w*\.)*(_?[A-Z]\w+):\s*(.*))", RE2::Latin1);
  std::string type;
  std::string message;
  while (RE2::FullMatch(exception.type, wrapper) && RE2::FullMatch(exception.message, quoted, &type, &message)) {
    exception.type = type;
    exception.message = message;
  }
}

// Code tries these in order to handle them, so that what goes wrong in the handler is the real fault.
bool is_routine(const Exception& exception) {
  return is_one_of(exception.type, {"KeyError", "AttributeError", "IndexError", "StopIteration", "ImportError",
                                    "ModuleNotFoundError", "FileNotFoundError", "Empty"}) ||
         exception.type.starts_with("Observed");
}

// Whether `text` starts like `lead`, but for its digits.
bool starts_like(std::string_view text, std::string_view lead) {
  const auto is_alike = [](unsigned char a, unsigned char b) { return a == b || (isdigit(a) && isdigit(b)); };
  return std::ranges::equal(text.substr(0, lead.size()), lead, is_alike);
}

class TracebackReader {
 public:
  explicit TracebackReader(std::span<const LogLine> lines) : lines_(lines) {
    result_.roles.resize(lines.size(), LineRole::other);
  }

  Tracebacks read() && {
    for (; at_ < lines_.size(); ++at_) {
      if (at_ > 0 && lines_[at_].process != lines_[at_ - 1].process) close_traceback();
      take(lines_[at_].text);
    }
    close_traceback();
    return std::move(result_);
  }

 private:
  enum class State : uint8_t { outside, frames, message, after_message };

  // How an exception is tied to the one that was printed before it.
  enum class Tie : uint8_t { caused_by, raised_while_handling, quoted_by };

  struct Printed {
    Tie tie = Tie::caused_by;
    Exception exception;
    std::optional<size_t> line;  // Of its type.
    Stack frames;                // These two are outermost first.
    Stack named;
  };

  void take(std::string_view text) {
    static const RE2 pytest_mark(R"(\s*E(?:   |\s*$))");
    if (!lead_.empty() && starts_like(text, lead_)) text.remove_prefix(lead_.size());
    is_marked_ = RE2::Consume(&text, pytest_mark);
    if (take_header(text) || take_tie(text)) return;
    if (state_ == State::message && take_message_line(text)) return;
    if (take_frame(text) || take_source(text) || take_type_line(text)) return;
    if (state_ == State::frames && ++strays_ > (has_header_ ? max_strays_after_header : max_strays)) close_traceback();
    if (state_ == State::after_message && ++strays_ > max_strays + 1) close_traceback();
  }

  bool take_header(std::string_view text) {
    static const RE2 pytest_header(R"(\s*_{3,} \S.* _{3,}\s*)", RE2::Latin1);
    static const RE2 quoting(
        R"(Original Traceback|in a subprocess|terminated with the following error|_RemoteTraceback|^\s*Name=)");
    const size_t header = text.find("Traceback (most recent call last)");
    const bool is_forward = text.contains("Traceback of forward call");
    const bool is_pytest = RE2::FullMatch(text, pytest_header);
    if (header == std::string_view::npos && !is_forward && !is_pytest) return false;

    if (state_ == State::message &&
        (RE2::PartialMatch(text, quoting) || RE2::PartialMatch(lines_[at_ - 1].text, quoting))) {
      start_frames(Tie::quoted_by);
    } else if (state_ == State::frames && is_forward_ && !is_forward) {
      printed_.back().named = std::exchange(printed_.back().frames, {});
    } else if (state_ != State::frames || !printed_.back().frames.empty()) {
      close_traceback();
      start_frames(Tie::caused_by);
    }
    has_header_ = true;
    is_forward_ = is_forward;
    is_pytest_ = is_pytest;
    // What stands before the header may be a prefix of every line that kcache does not know.
    if (header != std::string_view::npos && !trim(text.substr(0, header)).empty()) lead_ = text.substr(0, header);
    return true;
  }

  bool take_tie(std::string_view text) {
    const bool is_cause = text.contains("The above exception was the direct cause");
    if (!is_cause && !text.contains("During handling of the above exception")) return false;
    start_frames(is_cause ? Tie::caused_by : Tie::raised_while_handling);
    return true;
  }

  void start_frames(Tie tie) {
    if (printed_.empty()) begin_ = at_;
    printed_.push_back({.tie = tie});
    state_ = State::frames;
    strays_ = 0;
  }

  // rich breaks a long path at the edge of its box.
  std::optional<Frame> parse_boxed_frame(std::string_view text) {
    static const RE2 boxed(R"(\s*│ (\S.*?) *│\s*)", RE2::Latin1);
    std::string piece;
    const bool is_path = RE2::FullMatch(text, boxed, &piece) && !parse_quoted_line(text);
    path_start_ = is_path && path_start_.size() < max_exception_bytes ? path_start_ + piece : "";
    std::optional<Frame> frame = is_path ? parse_frame_line("│ " + path_start_) : std::nullopt;
    if (frame) path_start_.clear();
    return frame;
  }

  bool take_frame(std::string_view text) {
    std::optional<Frame> frame = parse_boxed_frame(text);
    if (!frame) frame = parse_frame_line(text);
    if (!frame) return false;
    // pytest gives the innermost frame below the exception.
    const bool is_last = is_pytest_ && state_ == State::after_message && strays_ == 0;
    if (state_ != State::frames && !is_last) {
      close_traceback();
      start_frames(Tie::caused_by);
    }
    printed_.back().frames.push_back(*std::move(frame));
    note_frame(text);
    return true;
  }

  void note_frame(std::string_view text) {
    frame_indent_ = indent_of(text);
    last_frame_ = at_;
    strays_ = 0;
    note(LineRole::frame);
  }

  bool take_source(std::string_view text) {
    if (state_ != State::frames || is_marked_) return false;
    Stack& frames = printed_.back().frames;
    const std::optional<QuotedLine> quoted = parse_quoted_line(text);
    const bool is_indented = !frames.empty() && indent_of(text) > frame_indent_;
    if (quoted && quoted->is_marked && !frames.empty()) {
      if (frames.back().line == 0) frames.back().line = quoted->number;
      frames.back().code = quoted->code;
    } else if (!quoted && is_indented && !is_pytest_ && frames.back().code.empty()) {
      frames.back().code = trim(text);
    }
    const bool is_boxed = trim(text).starts_with("│");
    if (!quoted && !is_indented && !is_boxed && !is_pytest_) return false;
    note(LineRole::source);
    // A line like pytest's header may head anything.
    if (is_pytest_ && indent_of(text) <= indent_of(lines_[begin_].text) && !trim(text).starts_with('>')) {
      note(LineRole::other);
      return false;
    }
    return true;
  }

  bool take_type_line(std::string_view text) {
    const std::optional<TypeLine> line = parse_type_line(text, state_ == State::frames);
    if (!line) return false;
    if (state_ != State::frames) {
      close_traceback();
      start_frames(Tie::caused_by);
    }
    printed_.back().exception = {std::string(line->type), std::string(line->message)};
    printed_.back().line = at_;
    state_ = State::message;
    is_pytest_ = is_marked_;
    names_frames_ = false;
    note(LineRole::exception);
    take_stack_label(line->message);
    return true;
  }

  // False where the message has ended.
  bool take_message_line(std::string_view text) {
    static const RE2 last_line(R"(^\s*(?:Set TORCH(?:DYNAMO_VERBOSE|_LOGS)=|Set torch\._dynamo\.config\.verbose))"
                               R"(|^\s*(?:You can suppress this exception|The error above occurred when calling))");
    static const RE2 warning(R"(:\d+: \w*Warning: )");
    Printed& last = printed_.back();
    const size_t first_line = last.line.value_or(at_);
    strays_ = 0;
    if (lines_[at_].logger != lines_[first_line].logger || is_marked_ != is_pytest_ ||
        at_ - first_line > max_exception_lines || RE2::PartialMatch(text, warning)) {
      state_ = State::after_message;
      return false;
    }
    if (RE2::PartialMatch(text, last_line)) {
      note(LineRole::exception);
      if (!is_pytest_) state_ = State::after_message;
    } else if (take_stack_label(text)) {
      note(LineRole::exception);
    } else if (std::optional<Frame> frame = parse_frame_line(text)) {
      if (!names_frames_) return false;
      last.named.push_back(*std::move(frame));
      note_frame(text);
    } else if (!last.named.empty() && result_.roles[at_ - 1] == LineRole::frame && indent_of(text) > frame_indent_) {
      last.named.back().code = trim(text);
      note(LineRole::source);
    } else {
      if (last.exception.message.size() < max_exception_bytes) last.exception.message.append("\n").append(text);
      const bool is_quoted_type = trim(lines_[at_ - 1].text).ends_with("raised:");
      note(is_quoted_type ? LineRole::exception : LineRole::other);
    }
    return true;
  }

  // Of several stacks in one message, the last is the model's.
  bool take_stack_label(std::string_view text) {
    static const RE2 label(R"((?:from user code:|Found from ?:|User [Ss]tack.*:|Framework stack:|Original traceback:)"
                           R"(|User code traceback:|Stack trace:|processing the following code)(.*))",
                           RE2::Latin1);
    std::string_view rest;
    if (!RE2::PartialMatch(text, label, &rest)) return false;
    names_frames_ = true;
    printed_.back().named.clear();
    if (std::optional<Frame> frame = parse_frame_line(rest)) printed_.back().named.push_back(*std::move(frame));
    return true;
  }

  void note(LineRole role) {
    result_.roles[at_] = role;
    end_ = at_ + 1;
  }

  void close_traceback() {
    // A paste may end before the exception. IPython has then named it in the header.
    if (state_ == State::frames && has_header_ && !is_pytest_ && !is_forward_ && !printed_.back().frames.empty()) {
      printed_.back().line = last_frame_;
      printed_.back().exception.type = parse_type_line(lead_, true).value_or(TypeLine()).type;
    }
    std::erase_if(printed_, [](const Printed& printed) { return !printed.line; });
    if (!printed_.empty()) result_.all.push_back(make_traceback());
    printed_.clear();
    state_ = State::outside;
    has_header_ = is_forward_ = is_pytest_ = false;
    lead_ = {};
  }

  [[nodiscard]] size_t root_in_chain() const {
    const auto quoted = std::ranges::find_last(printed_, Tie::quoted_by, &Printed::tie);
    if (!quoted.empty() && quoted.size() < printed_.size()) return printed_.size() - quoted.size();
    size_t root = printed_.size() - 1;
    while (root > 0 && (printed_[root].tie == Tie::caused_by || !is_routine(printed_[root - 1].exception))) --root;
    return root;
  }

  // An exception's own frames end where it was caught, so those of the chain's others lead on to the user's.
  [[nodiscard]] Stack stack_of(size_t index) const {
    Stack stack;
    const auto naming = std::ranges::find_if(printed_, [](const Printed& printed) { return !printed.named.empty(); });
    if (naming != printed_.end()) stack.append_range(naming->named | std::views::reverse);
    for (const Printed& printed : printed_ | std::views::drop(index))
      stack.append_range(printed.frames | std::views::reverse);
    if (printed_[index].tie == Tie::quoted_by && index > 0)
      stack.append_range(printed_[index - 1].frames | std::views::reverse);
    return stack;
  }

  Traceback make_traceback() {
    constexpr size_t max_chain = 16;
    if (printed_.size() > max_chain) printed_.erase(printed_.begin() + max_chain - 1, printed_.end() - 1);
    for (Printed& printed : printed_) {
      printed.exception.message = trim(printed.exception.message);
      unwrap(printed.exception);
    }
    Traceback traceback{.root = root_in_chain(), .begin = begin_, .end = end_};
    for (size_t i = 0; i < printed_.size(); ++i) {
      const Exception& exception = printed_[i].exception;
      traceback.chain.push_back({{exception.type, exception.message, stack_of(i)}, printed_[i].line.value_or(0)});
    }
    return traceback;
  }

  std::span<const LogLine> lines_;
  size_t at_ = 0;
  bool is_marked_ = false;  // The line has pytest's "E".
  Tracebacks result_;

  // Of the traceback that is being read.
  State state_ = State::outside;
  std::vector<Printed> printed_;
  size_t begin_ = 0;
  size_t end_ = 0;
  size_t last_frame_ = 0;
  size_t frame_indent_ = 0;
  std::string path_start_;  // Of a frame that rich has wrapped.
  int strays_ = 0;
  std::string_view lead_;
  bool has_header_ = false;
  bool is_pytest_ = false;
  bool is_forward_ = false;  // The frames are those of the forward call, which anomaly mode prints before a traceback.
  bool names_frames_ = false;
};

}  // namespace

std::string headline_of(const Exception& exception) {
  const std::vector<std::string_view> lines = split_lines(exception.message);
  if (lines.empty()) return exception.type;
  std::string headline = exception.type + ": " + std::string(trim(lines[0]));
  const std::string_view second = lines.size() > 1 ? trim(lines[1]) : "";
  if (second.starts_with("Explanation: ")) headline.append(". ").append(text_after(second, ": "));
  // subprocess quotes the whole command, and any of its arguments may be a secret.
  static const RE2 command(R"(Command '(?:[\[(]')?([^\s'=]+).*' (returned|died|timed out))");
  RE2::Replace(&headline, command, "Command '\\1 …' \\2");
  return headline;
}

Tracebacks find_tracebacks(std::span<const LogLine> lines) { return TracebackReader(lines).read(); }

std::optional<Exception> root_exception(std::string_view text) {
  Strings plain;
  for (const std::string_view line : split_lines(text)) plain.push_back(without_escapes(line));
  const std::vector<LogLine> lines = lines_by_process(std::vector<std::string_view>(plain.begin(), plain.end()));
  const Tracebacks tracebacks = find_tracebacks(lines);
  if (tracebacks.all.empty()) return std::nullopt;
  const auto position = [&](const Traceback& traceback) { return lines[traceback.begin].position; };
  const Traceback& last = *std::ranges::max_element(tracebacks.all, {}, position);
  return last.chain[last.root].exception;
}

}  // namespace kcache
