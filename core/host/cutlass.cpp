#include "host/cutlass.hpp"

#include "sys/environment.hpp"

namespace kcache {

Found<CutlassInstall> find_cutlass(const Python& python) {
  if (const auto chosen = environment_variable("TORCHINDUCTOR_CUTLASS_DIR")) {
    const fs::path folder = fs::absolute(*chosen);
    if (is_folder(folder / "python/cutlass_library") || is_folder(folder / "include/cutlass"))
      return CutlassInstall{folder, folder / "python"};
    return std::unexpected(
        Finding{.cause = "cutlass-missing", .form = "bad-variable", .arguments = {{"folder", *chosen}}});
  }
  const PythonInstall install = python.install().value_or(PythonInstall());
  if (const fs::path package = install.package("cutlass_library"); !package.empty())
    return CutlassInstall{package / "source", package.parent_path()};
  const fs::path bundled = fs::path(install.package("torch")).parent_path() / "third_party/cutlass";
  if (bundled.is_absolute() && is_folder(bundled / "python/cutlass_library"))
    return CutlassInstall{bundled, bundled / "python"};
  return std::unexpected(Finding{.cause = "cutlass-missing", .form = "not-installed"});
}

}  // namespace kcache
