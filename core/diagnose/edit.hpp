// The changes that a fix can make to the user's source. assets/python/edit_source makes them.
#pragma once

#include <optional>
#include <variant>

#include "formats/trace.hpp"

namespace kcache {

// How the caller hands over a value of the compiled function's.
struct ArgumentPath {
  std::string keyword;          // Empty for an item of *args.
  std::optional<int> position;  // Without `self`. Nothing where only the function's source can tell.
  std::string rest;             // `["mel"]` of `batch["mel"]`.
};

// Whether the line that calls the compiled function is in its stack. If not, the source has to show the call.
[[nodiscard]] bool knows_caller(const TracedCompile& compile);

// Nothing unless the user's own line calls the function with that value, outside any compiled code.
[[nodiscard]] std::optional<ArgumentPath> argument_path(const TracedCompile& compile, std::string_view source);

// After the imports, or in place of the line that sets it otherwise.
struct AddSetting {
  std::string code;
  Strings imports;
  bool only_in_place = false;
};

// Before the call: `function(argument, dimension)`, or with no dimension `function(argument)`.
struct MarkArguments {
  struct Mark {
    ArgumentPath argument;
    std::optional<int> dimension;
  };
  std::string function;
  std::vector<Mark> marks;
};

struct MakeContiguous {
  ArgumentPath argument;
};

// Without a trial, only if the function uses that number in nothing but arithmetic with `tensors`.
struct PassAsTensor {
  ArgumentPath argument;
  Strings tensors;  // The parameters that are tensors of at least one dimension.
  bool is_integer = false;
};

// What the program assigns to, in order to change a value that compiled code reads.
struct Variable {
  std::string holder;  // "attribute", "item" or "name".
  std::string name;
};

// By the last step of a source such as "L['self'].scale". Nothing for a numbered item.
[[nodiscard]] std::optional<Variable> variable_of(std::string_view source);

struct KeepInTensor {
  Variable variable;
  bool is_integer = false;
};

struct MarkStatic {
  Variable variable;
};

struct CompileBlocks {
  std::string class_name;
  bool is_pytorchs = false;
  std::string setting;                // That it needs; may be empty.
  std::optional<std::string> parent;  // Only its children count. As `named_modules` has it: "encoder.layers".
};

struct MarkRegion {
  std::string class_name;
};

struct CompileWhole {
  bool is_pytorchs = false;  // The model's class.
};

// One that needs to know nothing but the call. It is named as its function in Python.
struct PlainEdit {
  std::string name;
};

using Edit = std::variant<AddSetting, MarkArguments, MakeContiguous, PassAsTensor, KeepInTensor, MarkStatic,
                          CompileBlocks, MarkRegion, CompileWhole, PlainEdit>;

}  // namespace kcache
