#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// What a face shows, with no word of how: each table and message is built once as a Page, and every face draws it.

namespace kcache::app {

enum class Tone : uint8_t { plain, dim, strong, accent, good, warn, bad, code };

struct Link {
  enum class To : uint8_t {
    nothing,
    entry,
    model_line,
    generated_line,
    cache,
    run,
    compile,
    inside_compile,
    table,
    search,
    kind,
    problems,
    trials
  };
  To to = To::nothing;
  std::string
      target;  // An entry's, a run's or a compile's id, a model file's recorded path, or what to filter the entries by.
  int line = 0;
};

// Its text is made printable here, so that no face can be handed an escape sequence.
struct Span {
  Span(std::string_view raw = {}, Tone tone = Tone::plain, Link link = {});
  Span(const char* raw) : Span(std::string_view(raw)) {}
  Span(const std::string& raw) : Span(std::string_view(raw)) {}

  std::string text;
  Tone tone;
  Link link;
  std::optional<float> bar;  // From 0 to 1; drawn in place of the text.
};

using Line = std::vector<Span>;

struct Column {
  enum class Fit : uint8_t { left, right, elastic };  // An elastic column gives way where space is short.
  std::string title;
  Fit fit = Fit::left;
};

struct Table {
  std::vector<Column> columns;  // With no titles, there is no header.
  std::vector<Line> rows;
};

struct Heading {
  Span text;
};

struct Paragraph {
  Line spans;
};

// Lines that are never broken or shortened in a terminal, and that a window offers to copy.
struct Verbatim {
  std::string text;
  Tone tone = Tone::code;
  bool is_diff = false;

  [[nodiscard]] Tone tone_of(std::string_view line) const;
};

struct Gap {};

using Block = std::variant<Heading, Paragraph, Table, Verbatim, Gap>;

class Page {
 public:
  void heading(std::string_view text);
  void paragraph(Line spans) { blocks_.emplace_back(Paragraph{std::move(spans)}); }
  void note(std::string_view text) { paragraph({{text, Tone::dim}}); }
  // "and 3 more", and then `hint`, where a list was cut.
  void note_rest(size_t total, size_t shown, std::string_view hint = "");
  void verbatim(std::string_view text, Tone tone = Tone::code);
  void diff(std::string_view patch);
  void table(Table table);
  void gap();
  void append(const Page& other) { blocks_.append_range(other.blocks_); }

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
};

// A table of labels and values, which leaves out those with no value.
[[nodiscard]] Table fields(std::vector<std::pair<std::string_view, Span>> items);

[[nodiscard]] Span bar(uint64_t part, uint64_t whole);
[[nodiscard]] Span bar(double part, double whole);

}  // namespace kcache::app
