#include "probes/check.hpp"

namespace kcache {
namespace {

// It needs the compiler proper, the standard headers, the linker and the C++ runtime.
constexpr std::string_view source = R"(#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 9
#error This is a too old version of GCC: PyTorch needs 9 or newer
#endif
#include <optional>
#include <stdexcept>
extern "C" int test() {
  try {
    return std::optional<int>().value();
  } catch (const std::exception&) {
    return 1;
  }
}
)";

}  // namespace

CheckResult check_compiler(const CheckContext& context) {
  const auto compiler = find_cxx();
  if (!compiler) return failed(compiler.error());
  const auto version = program_version(*compiler, context.options.monitor);
  if (!version)
    return failed({.cause = "cxx-compiler-missing", .form = "error", .arguments = {{"error", version.error().what()}}});

  const std::string standard = context.pytorch().value_or(PythonInstall()).cpp_standard();
  const auto returned =
      context.compile("compiler", source, {"-std=" + standard}).and_then([&](const fs::path& library) {
        return context.call(library);
      });
  if (!returned) return failed(returned.error());
  return passed(fmt::format("{} builds {}: {}", compiler->native(), standard, *version));
}

}  // namespace kcache
