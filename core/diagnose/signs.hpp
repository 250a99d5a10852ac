#pragma once

#include <re2/re2.h>
#include <re2/set.h>

#include <mutex>
#include <set>

#include "findings/catalogue.hpp"

// The catalogue's signs, ready to be matched.

namespace kcache {

class Signs {
 public:
  using Pattern = int;
  static constexpr Pattern none = -1;

  struct Rule {
    const Cause* cause;
    const Sign* sign;
    Pattern line, close, near, within, anywhere, unless;
  };

  [[nodiscard]] static const Signs& get();

  // Every pattern that the line has, found in one pass.
  [[nodiscard]] std::vector<Pattern> match(std::string_view line) const;

  // The named groups of any pattern of the catalogue. Nothing if it does not match.
  [[nodiscard]] Values groups(const std::string& pattern, std::string_view line) const;

  [[nodiscard]] const std::vector<Rule>& rules() const { return rules_; }
  [[nodiscard]] bool is_line_of_sign(Pattern pattern) const { return lines_.contains(pattern); }
  [[nodiscard]] Pattern harmless() const { return harmless_; }

  [[nodiscard]] static RE2::Options options();

 private:
  Signs();
  Pattern add(const std::string& pattern);
  [[nodiscard]] const RE2& compiled(const std::string& pattern) const;

  RE2::Set set_{options(), RE2::UNANCHORED};
  std::map<std::string, Pattern> numbers_;
  std::vector<Rule> rules_;
  std::set<Pattern> lines_;
  Pattern harmless_ = none;

  mutable std::mutex mutex_;
  mutable std::map<std::string, RE2> compiled_;  // Few are ever needed by themselves.
};

}  // namespace kcache
