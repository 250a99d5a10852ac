#include "diagnose/signs.hpp"

#include <stdexcept>

namespace kcache {

const Signs& Signs::get() {
  static const Signs signs;
  return signs;
}

RE2::Options Signs::options() {
  RE2::Options options(RE2::Latin1);
  options.set_max_mem(48 << 20);
  return options;
}

Signs::Signs() {
  for (const Cause& cause : catalogue().causes) {
    for (const Sign& sign : cause.signs) {
      rules_.push_back({&cause, &sign, add(sign.line), add(sign.close), add(sign.near), add(sign.within),
                        add(sign.anywhere), add(sign.unless)});
      lines_.insert(rules_.back().line);
    }
  }
  harmless_ = add(join(catalogue().harmless, "|"));
  if (!set_.Compile()) throw std::logic_error("the patterns of the catalogue are too large");
}

Signs::Pattern Signs::add(const std::string& pattern) {
  if (pattern.empty()) return none;
  const auto [known, is_new] = numbers_.try_emplace(pattern);
  std::string reason;
  if (is_new) known->second = set_.Add(pattern, &reason);
  if (known->second < 0)
    throw std::logic_error(fmt::format("the catalogue has a bad pattern, {}: {}", pattern, reason));
  return known->second;
}

std::vector<Signs::Pattern> Signs::match(std::string_view line) const {
  std::vector<Pattern> patterns;
  set_.Match(line, &patterns);
  return patterns;
}

const RE2& Signs::compiled(const std::string& pattern) const {
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = compiled_.try_emplace(pattern, pattern, options());
  const RE2& expression = place->second;
  if (!expression.ok()) throw std::logic_error(fmt::format("the catalogue has a bad pattern, {}", pattern));
  // RE2 makes them on first use, under a lock that TSan cannot see.
  if (is_new) std::ignore = expression.CapturingGroupNames();
  return expression;
}

Values Signs::groups(const std::string& pattern, std::string_view line) const {
  if (!pattern.contains("(?P<")) return {};
  const RE2& expression = compiled(pattern);
  std::vector<std::string_view> texts(static_cast<size_t>(expression.NumberOfCapturingGroups()) + 1);
  if (!expression.Match(line, 0, line.size(), RE2::UNANCHORED, texts.data(), static_cast<int>(texts.size()))) return {};
  Values values;
  for (const auto& [number, name] : expression.CapturingGroupNames()) {
    const std::string_view text = trim(texts[static_cast<size_t>(number)]);
    if (!text.empty()) values.emplace(name, text);
  }
  return values;
}

}  // namespace kcache
