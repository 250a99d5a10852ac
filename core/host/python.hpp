#pragma once

#include <optional>
#include <string>

#include "host/compiler.hpp"
#include "sys/json.hpp"
#include "sys/process.hpp"

namespace kcache {

struct PythonInstall {
  std::string version;
  std::string include;
  std::string libdir;
  std::string extension_suffix;  // ".cpython-313-x86_64-linux-gnu.so"
  std::string torch_version;     // Empty without PyTorch.
  std::string torch_cuda;
  Values packages;  // The folders of those among assets/python/paths.py's that it has.

  [[nodiscard]] std::string package(std::string_view name) const;

  // What its PyTorch compiles kernels as, and its headers need.
  [[nodiscard]] std::string cpp_standard() const {
    return version_numbers(torch_version) >= std::vector{2, 12} ? "c++20" : "c++17";
  }
};

struct ScriptResult {
  ProcessResult process;
  std::optional<Json> answer;

  // The last line of its error output, which names the exception; else how it ended.
  [[nodiscard]] std::string error() const;
};

// The user's Python. kcache needs none, and asks it only what a cache cannot say.
class Python {
 public:
  explicit Python(std::string program) : program_(std::move(program)) {}

  [[nodiscard]] const std::string& program() const { return program_; }

  // Does not import PyTorch.
  [[nodiscard]] Found<PythonInstall> install() const;

  // Runs assets/python/<script>.py, or that package. Unless `options` says otherwise, its caches and temporary files
  // are thrown away.
  [[nodiscard]] ScriptResult run(std::string_view script, const Strings& arguments = {},
                                 ProcessOptions options = {}) const;

 private:
  std::string program_;
};

}  // namespace kcache
