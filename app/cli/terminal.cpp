#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "report/page_text.hpp"
#include "sys/environment.hpp"
#include "sys/text.hpp"

namespace kcache::cli {
namespace {

using namespace app;

std::string coloured(const Span& span) {
  constexpr std::array<std::string_view, 8> codes{"", "2", "1", "36", "32", "33", "1;31", ""};
  const std::string_view code = span.text.empty() ? "" : codes.at(std::to_underlying(span.tone));
  return code.empty() ? span.text : fmt::format("\x1b[{}m{}\x1b[0m", code, span.text);
}

}  // namespace

TerminalStyle TerminalStyle::of(std::FILE* stream) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return {};
  return {size.ws_col > 0 ? size.ws_col : 80,
          !environment_variable("NO_COLOR") && environment_variable("TERM") != "dumb"};
}

std::string render(const Page& page, const TerminalStyle& style) {
  std::string text;
  for (const TextLine& line : page_text(page, style.width)) {
    for (const Span& span : line.spans) text += style.has_colour ? coloured(span) : span.text;
    while (text.ends_with(' ')) text.pop_back();
    text += '\n';
  }
  return text;
}

void print(const Page& page, std::FILE* stream) { write(render(page, TerminalStyle::of(stream)), stream); }

void write(std::string_view text, std::FILE* stream) { std::fwrite(text.begin(), 1, text.size(), stream); }

}  // namespace kcache::cli
