#include "build/proof.hpp"

#include <algorithm>

#include "formats/python_text.hpp"
#include "host/cpu.hpp"
#include "sys/assets.hpp"
#include "sys/toml.hpp"

namespace kcache {
namespace {

std::string fill_fully(std::string text, const Values& values) {
  for (std::string before; before != text;) before = std::exchange(text, fill(text, values));
  return text;
}

std::vector<HashedCommand> read_recipes() {
  const Json data = parse_toml(asset("recipes.toml"));
  std::vector<HashedCommand> commands;
  for (const Json& recipe : data.at("recipe")) {
    std::vector<Values> combinations{data.at("parts")};
    for (const std::string& choice : texts_of(recipe.at("choices"))) {
      for (const Values& so_far : std::exchange(combinations, {})) {
        for (const Json& alternative : data.at("choices").at(choice))
          combinations.emplace_back(so_far).merge(alternative.get<Values>());
      }
    }
    const auto rule = recipe.at("key") == "repr" ? HashedCommand::Rule::repr : HashedCommand::Rule::prefixed;
    for (const Values& values : combinations) {
      std::string text = fill_fully(recipe.at("command"), values);
      if (!std::ranges::contains(commands, text, &HashedCommand::text)) commands.push_back({std::move(text), rule});
    }
  }
  return commands;
}

const std::vector<Values>& isa_spellings() {
  static const std::vector<Values> spellings = [] {
    std::vector<Values> all{{{"isa_macros", ""}, {"isa_flags", ""}, {"isa_macro", ""}}};
    for (const IsaClass& isa : isa_classes()) {
      Strings flag_sets = isa.spellings;
      flag_sets.push_back(isa.flags);
      for (const std::string& flags : flag_sets) {
        all.push_back({{"isa_macros", "-D " + join(isa.macros, " -D ") + " "},
                       {"isa_flags", fill(flags, {{"flags", isa.flags}}) + " "},
                       {"isa_macro", isa.macros.front()}});
      }
    }
    return all;
  }();
  return spellings;
}

}  // namespace

const std::vector<HashedCommand>& known_commands() {
  static const std::vector<HashedCommand> commands = read_recipes();
  return commands;
}

KeyProver::KeyProver(std::string key, std::string_view source, std::string_view split_part)
    : key_(std::move(key)),
      prefix_(std::string(split_part.empty() ? "None" : split_part) + " "),
      stripped_(python_strip(source)),
      raw_(source) {}

bool KeyProver::proves(const HashedCommand& command) const {
  if (command.rule == HashedCommand::Rule::repr) {
    const std::string extra = python_repr(command.text);
    return stripped_.key(extra) == key_ || raw_.key(extra) == key_;
  }
  // The optimised half of a split source has no prefix.
  return stripped_.key(prefix_ + command.text) == key_ ||
         (command.text.ends_with("o.o") && stripped_.key(command.text) == key_);
}

std::optional<HashedCommand> KeyProver::search(std::span<const HashedCommand> patterns,
                                               std::span<const Values> installs) const {
  for (const HashedCommand& pattern : patterns) {
    for (const Values& install : installs) {
      const std::string text = fill(pattern.text, install);
      for (const Values& isa : isa_spellings()) {
        if (HashedCommand candidate{fill(text, isa), pattern.rule}; proves(candidate)) return candidate;
      }
    }
  }
  return std::nullopt;
}

HashedCommand scalar_command(const HashedCommand& pattern, const Values& install) {
  return {fill(fill(pattern.text, install), isa_spellings().front()), pattern.rule};
}

}  // namespace kcache
