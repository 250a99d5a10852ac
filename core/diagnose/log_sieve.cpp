#include "diagnose/log_sieve.hpp"

#include <re2/filtered_re2.h>

#include <algorithm>
#include <numeric>

#include "diagnose/signs.hpp"
#include "formats/log_line.hpp"
#include "formats/secrets.hpp"
#include "formats/wrapped_text.hpp"
#include "sys/word_filter.hpp"

namespace kcache {
namespace {

constexpr size_t max_waiting_bytes = 2 << 20;
constexpr size_t max_waiting_lines = 40'000;
constexpr size_t surrounding_lines = 200;
constexpr size_t overlapping_lines = 3000;

// Words of which a line must have one to match. None, if the pattern has a way to match without any.
Strings words_needed_by(const std::string& pattern) {
  re2::FilteredRE2 filter(WordFilter::min_word_bytes);
  int number = 0;
  // An empty group stops RE2 from splitting off the start that alternatives share, which would shorten their words.
  filter.Add(replace_all(pattern, "|", "|()"), Signs::options(), &number);
  Strings words;
  filter.Compile(&words);
  return words;
}

// The lines that a finding can start from, or that hold a traceback together.
class TellingLines {
 public:
  static const TellingLines& get() {
    static const TellingLines lines;
    return lines;
  }

  [[nodiscard]] bool contain(std::string_view line) const { return filter_.matches(line) && set_.Match(line, nullptr); }

 private:
  TellingLines() {
    add(R"(Traceback \(most recent|", line \d|torch[/\\]_\w+[/\\]\S+\.py(?::\d+,?)? in |torch\._\w+\.exc\.)");
    for (const Signs::Rule& rule : Signs::get().rules()) {
      const Sign& sign = *rule.sign;
      if (!sign.is_raised && !add(sign.line) && !add(sign.close))
        throw std::logic_error("this sign can match without a fixed word: " + sign.line);
    }
    if (!set_.Compile()) throw std::logic_error("the patterns of the catalogue are too large");
  }

  bool add(const std::string& pattern) {
    const Strings words = words_needed_by(pattern);
    for (const std::string& word : words) filter_.add(word);
    return !words.empty() && set_.Add(pattern, nullptr) >= 0;
  }

  WordFilter filter_;
  RE2::Set set_{Signs::options(), RE2::UNANCHORED};
};

}  // namespace

void LogSieve::take(std::string_view line) {
  text_ += line;
  ends_.push_back(static_cast<uint32_t>(text_.size()));
  if (text_.size() < max_waiting_bytes && ends_.size() < max_waiting_lines) return;
  is_long_ = true;
  const size_t count = ends_.size();
  const auto half_of_bytes = static_cast<size_t>(std::ranges::lower_bound(ends_, text_.size() / 2) - ends_.begin());
  const size_t first_kept = std::max({half_of_bytes, own_begin_, count - std::min(count, overlapping_lines)});
  const size_t own_end = std::midpoint(first_kept, count);
  sift(own_end);
  keep_from(first_kept);
  own_begin_ = own_end - first_kept;
}

void LogSieve::finish() {
  if (is_long_)
    sift(ends_.size());
  else
    hand_on(unwrapped(plain_lines({0, ends_.size()})), {0, ends_.size()});
  keep_from(ends_.size());
  own_begin_ = 0;
  is_long_ = false;
}

std::string_view LogSieve::line(size_t index) const {
  const size_t begin = index == 0 ? 0 : ends_[index - 1];
  return {text_.data() + begin, ends_[index] - begin};
}

std::vector<size_t> LogSieve::telling_lines() const {
  const TellingLines& telling = TellingLines::get();
  const bool is_all_plain = !may_have_escapes(text_);
  std::vector<size_t> found;
  for (size_t index = 0; index < ends_.size(); ++index) {
    const std::string_view text = line(index);
    const bool is_plain = is_all_plain || !may_have_escapes(text);
    if (is_plain ? telling.contain(text) : telling.contain(without_escapes(text))) found.push_back(index);
  }
  return found;
}

Strings LogSieve::plain_lines(LineRange range) const {
  Strings plain;
  for (size_t index = range.begin; index < range.end; ++index)
    plain.push_back(without_environment_values(without_escapes(line(index))));
  return plain;
}

void LogSieve::hand_on(const Strings& lines, LineRange own) const {
  take_passage_(std::vector<std::string_view>(lines.begin(), lines.end()), own);
}

void LogSieve::sift(size_t own_end) const {
  const auto are_together = [](size_t a, size_t b) { return b - a <= 2 * surrounding_lines; };
  const std::vector<size_t> telling = telling_lines();
  for (const auto group : telling | std::views::chunk_by(are_together)) {
    const size_t begin = group.front() - std::min(group.front(), surrounding_lines);
    const size_t end = std::min(ends_.size(), group.back() + surrounding_lines);
    if (end <= own_begin_ || begin >= own_end) continue;
    hand_on(plain_lines({begin, end}), {std::max(begin, own_begin_) - begin, own_end - begin});
  }
}

void LogSieve::keep_from(size_t first) {
  const uint32_t dropped_bytes = first == 0 ? 0 : ends_[first - 1];
  text_.erase(0, dropped_bytes);
  ends_.erase(ends_.begin(), ends_.begin() + static_cast<ptrdiff_t>(first));
  for (uint32_t& end : ends_) end -= dropped_bytes;
}

}  // namespace kcache
