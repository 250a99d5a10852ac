#include "probes/check.hpp"

namespace kcache {
namespace {

// Like the bindings of a kernel, it needs Python's headers and the parts of libstdc++ that change between releases.
constexpr std::string_view source = R"(#include <Python.h>
#include <iostream>
#include <sstream>
extern "C" int test() noexcept {
  std::ostringstream text;
  text << PY_MAJOR_VERSION << '.' << PY_MINOR_VERSION << '.';
  return std::string(Py_GetVersion()).rfind(text.str(), 0) == 0;
}
)";

}  // namespace

CheckResult check_python(const CheckContext& context) {
  const auto install = context.pytorch();
  if (!install) return skipped(install.error());
  if (const auto compiler = find_cxx(); !compiler) return skipped(compiler.error());

  const auto same_version =
      context.compile("python", source, {"-O1", "-I" + install->include}).and_then([&](const fs::path& library) {
        return context.call(library, Runtime::torch);
      });
  if (same_version == 1)
    return passed(fmt::format("Python {} with PyTorch {} loads an extension that was built for it", install->version,
                              install->torch_version));

  Finding finding =
      same_version.error_or({.cause = "python-headers-missing",
                             .form = "other-version",
                             .arguments = {{"folder", install->include}, {"python_version", install->version}}});
  finding.arguments["python"] = install->version.substr(0, install->version.rfind('.'));
  return failed(std::move(finding));
}

}  // namespace kcache
