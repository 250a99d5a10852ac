#pragma once

#include <stop_token>

#include "build/recipe.hpp"
#include "probes/probe.hpp"
#include "sys/scratch_folder.hpp"

// What checks are written with. To add one, write its file, declare it here, and give it a row in probe.cpp.

namespace kcache {

class CheckContext {
 public:
  CheckContext(const ProbeRequest& request, const std::stop_token& stop)
      : cache(request.cache), python(request.python), options{.monitor = {.stop = stop}} {}

  // A library from C++ text, by the compiler that PyTorch would use.
  [[nodiscard]] Found<fs::path> compile(std::string_view name, std::string_view source, const Strings& flags) const;

  // Loads it in a child process, and gives what its `int test()` returns.
  [[nodiscard]] Found<int64_t> call(const fs::path& library, Runtime runtime = Runtime::none) const;

  // Through the engine itself, into a cache that is thrown away.
  [[nodiscard]] Found<fs::path> build(const BuildRequest& request) const;

  // The finding says why there is no Python with PyTorch.
  [[nodiscard]] Found<PythonInstall> pytorch() const;

  fs::path cache;
  Python python;
  ProcessOptions options;

 private:
  ScratchFolder scratch_;
};

[[nodiscard]] CheckResult passed(std::string detail);
[[nodiscard]] CheckResult warned(Finding finding);
[[nodiscard]] CheckResult failed(Finding finding);
[[nodiscard]] CheckResult skipped(Finding finding);

// For a script of assets/python that raised.
[[nodiscard]] Finding script_finding(const ScriptResult& result);

CheckResult check_cache_dir(const CheckContext& context);
CheckResult check_compiler(const CheckContext& context);
CheckResult check_isa(const CheckContext& context);
CheckResult check_openmp(const CheckContext& context);
CheckResult check_python(const CheckContext& context);
CheckResult check_torch_isa(const CheckContext& context);
CheckResult check_triton(const CheckContext& context);
CheckResult check_cuda(const CheckContext& context);
CheckResult check_cutlass(const CheckContext& context);
CheckResult check_npu(const CheckContext& context);
CheckResult check_remote_cache(const CheckContext& context);

}  // namespace kcache
