// The changes that a fix can make to the user's source. assets/python/edit_source.py makes them.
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

// Only if the function uses that float in nothing but arithmetic with `tensors`.
struct PassAsTensor {
  ArgumentPath argument;
  Strings tensors;  // The parameters that are tensors of at least one dimension.
};

struct MakeLearningRateTensor {};

struct CompileBlocks {
  std::string class_name;
  std::string setting;  // That it needs; may be empty.
};

struct DropAutotuning {};

using Edit = std::variant<AddSetting, MarkArguments, MakeContiguous, PassAsTensor, MakeLearningRateTensor,
                          CompileBlocks, DropAutotuning>;

}  // namespace kcache
