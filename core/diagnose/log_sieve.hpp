#pragma once

#include <functional>
#include <span>

#include "formats/log_line.hpp"
#include "sys/text.hpp"

namespace kcache {

// Cuts a log of any size into passages that fit in memory. A short log is one passage. Of a long one, nearly all is
// progress reports, so only the surroundings of a sign or a traceback are handed on.
class LogSieve {
 public:
  // Passages overlap, so that nothing is judged without what surrounds it. Each line is one passage's own.
  using TakePassage = std::function<void(std::span<const std::string_view> lines, LineRange own)>;

  explicit LogSieve(TakePassage take_passage) : take_passage_(std::move(take_passage)) {}

  void take(std::string_view line);
  void finish();

 private:
  [[nodiscard]] std::string_view line(size_t index) const;
  [[nodiscard]] std::vector<size_t> telling_lines() const;
  [[nodiscard]] Strings plain_lines(LineRange range) const;
  void hand_on(const Strings& lines, LineRange own) const;
  void sift(size_t own_end) const;
  void keep_from(size_t first);

  TakePassage take_passage_;
  std::string text_;            // The lines that wait, with nothing between them.
  std::vector<uint32_t> ends_;  // Of each in the text.
  size_t own_begin_ = 0;        // The lines before it have been judged.
  bool is_long_ = false;
};

}  // namespace kcache
