#pragma once

#include <expected>
#include <string>

#include "findings/finding.hpp"
#include "sys/file.hpp"
#include "sys/monitor.hpp"

namespace kcache {

// A tool on this machine, or the finding that says why there is none.
template <class Tool>
using Found = std::expected<Tool, Finding>;

// As PyTorch names it in its commands: $CXX, else g++.
[[nodiscard]] std::string cxx_name();
[[nodiscard]] Found<fs::path> find_cxx(const std::string& name = cxx_name());

// Changes when the program is replaced. Runs nothing.
[[nodiscard]] std::string program_identity(const fs::path& program);

// The line of `PROGRAM --version` that has the number, or the reason why there is none.
[[nodiscard]] Result<std::string> program_version(const fs::path& program, const Monitor& monitor = {});

// The first number with a dot in such a line, as its parts. They compare as versions do.
[[nodiscard]] std::vector<int> version_numbers(std::string_view text);

}  // namespace kcache
