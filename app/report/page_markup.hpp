// A page as HTML or Markdown. Whatever its texts hold, they stay text.
#pragma once

#include "report/page.hpp"

namespace kcache::app {

// Also for XML, and for the value of an attribute.
[[nodiscard]] std::string escape_html(std::string_view text);

// The id of the element that a link leads to, or "" when the document has none.
using AnchorOf = std::function<std::string(const Link&)>;

[[nodiscard]] std::string_view class_of(Tone tone);  // In assets/report.css.
[[nodiscard]] std::string span_html(const Span& span, const AnchorOf& anchor_of = {});
[[nodiscard]] std::string page_html(const Page& page, const AnchorOf& anchor_of = {});

[[nodiscard]] std::string page_markdown(const Page& page);

}  // namespace kcache::app
