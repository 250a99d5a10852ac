#include "sys/passwords.hpp"

#include "sys/text.hpp"

namespace kcache {
namespace {

using Passwords = std::vector<std::string_view>;

// `address` is what follows "://". In "host/repo@branch" the '@' ends no credentials.
std::string_view credentials_of(std::string_view address) {
  const size_t last_at = address.rfind('@');
  if (last_at == std::string_view::npos) return {};
  const std::string_view before = address.substr(0, last_at);
  const size_t mark = before.find_first_of(":/");
  if (mark == std::string_view::npos) return before;
  if (before[mark] == ':') return before.substr(mark + 1);
  return before.substr(0, mark).contains('@') ? before : std::string_view();
}

void add_query_values(std::string_view address, Passwords& passwords) {
  const std::string_view rest = text_after(address, "?");
  const std::string_view query = rest.substr(0, rest.find_first_of("'\\"));
  for (const std::string_view pair : split(query, '&')) {
    const std::string_view value = text_after(pair, "=");
    if (!value.empty()) passwords.push_back(value);
  }
}

void add_passwords(std::string_view address, Passwords& passwords) {
  const std::string_view credentials = credentials_of(address);
  if (credentials.empty()) return add_query_values(address, passwords);
  // Where the '@' may as well stand in the value of a query, all that follows it goes too.
  if (credentials.contains('?') && credentials.contains('=')) {
    const std::string_view rest(credentials.begin(), address.end());
    passwords.push_back(rest.substr(0, rest.find_first_of("'\\", credentials.size())));
    return;
  }
  passwords.push_back(credentials);
  add_query_values({credentials.end(), address.end()}, passwords);
}

std::string with_stars_for(const Passwords& passwords, std::string_view text) {
  std::string shown;
  for (const std::string_view password : passwords) {
    shown.append(text.begin(), password.begin()).append("***");
    text = {password.end(), text.end()};
  }
  return shown.append(text);
}

}  // namespace

std::vector<std::string_view> passwords_in(std::string_view text) {
  constexpr std::string_view url_ends = " \t\r\n\"";
  Passwords passwords;
  for (text = text_after(text, "://"); !text.empty(); text = text_after(text, "://")) {
    const std::string_view address = text.substr(0, text.find_first_of(url_ends));
    add_passwords(address, passwords);
    text.remove_prefix(address.size());
  }
  return passwords;
}

std::string without_passwords(std::string_view text) { return with_stars_for(passwords_in(text), text); }

std::vector<std::string_view> passwords_in_word(std::string_view word) {
  const size_t colon = word.find(':');
  if (colon == std::string_view::npos) return {};
  const bool is_url = word.substr(colon).starts_with("://");
  const std::string_view address = word.substr(colon + (is_url ? 3 : 1));

  Passwords passwords;
  const size_t last_at = address.rfind('@');
  if (is_url) add_passwords(address, passwords);
  if (passwords.empty() && last_at != std::string_view::npos && last_at > 0) {
    const std::string_view before = address.substr(0, last_at);
    const std::string_view after_user = text_after(before, ":");
    passwords.push_back(before);
    if (!after_user.empty()) passwords.push_back(after_user);
  }
  if (passwords.empty()) add_query_values(address, passwords);
  return passwords;
}

std::string without_passwords_of(std::string_view word, std::string_view message) {
  constexpr size_t min_length = 4;  // What is shorter would also be found in the message's own words.
  std::string shown(message);
  for (const std::string_view password : passwords_in_word(word)) {
    if (password.size() >= min_length) shown = replace_all(shown, password, "***");
  }
  return without_passwords(shown);
}

}  // namespace kcache
