#include "host/cuda.hpp"

#include "probes/check.hpp"

namespace kcache {
namespace {

// Without a GPU to ask, one that every toolkit from CUDA 11 to 13 knows.
constexpr int common_architecture = 80;

constexpr std::string_view cuda_source = R"(#include <cstdio>
#include <cstdlib>
__device__ int total;
__global__ void count() { atomicAdd(&total, 1); }
extern "C" int test() {
  count<<<1, 64>>>();
  int result = 0;
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) status = cudaMemcpyFromSymbol(&result, total, sizeof result);
  if (status == cudaSuccess) return result == 64;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}
)";

}  // namespace

CheckResult check_cuda(const CheckContext& context) {
  const std::vector<Gpu> gpus = find_gpus();
  const std::string gpu =
      gpus.empty() ? "" : fmt::format("{} (sm_{}, driver {})", gpus[0].name, gpus[0].architecture, gpus[0].driver);
  if (!gpus.empty() && gpus[0].architecture < 70)
    return failed({.cause = "gpu-too-old", .form = "before-triton", .arguments = {{"gpu", gpu}}});

  const auto nvcc = find_nvcc();
  if (!nvcc) {
    Finding finding = nvcc.error();
    finding.remarks.emplace_back("nvcc-is-optional");
    return skipped(std::move(finding));
  }
  const auto version = program_version(*nvcc, context.options.monitor);
  if (!version)
    return failed({.cause = "nvcc-missing", .form = "error", .arguments = {{"error", version.error().what()}}});

  // One compile has nvcc, the host compiler and ptxas agree on the architecture, and one launch has the driver agree
  // too.
  const int architecture = gpus.empty() ? common_architecture : gpus[0].architecture;
  const auto library = context.build({.source = std::string(cuda_source),
                                      .source_name = "probe.cu",
                                      .backend = Backend::cuda,
                                      .architecture = std::to_string(architecture)});
  if (!library) return failed(library.error());
  const std::string toolkit = fmt::format("nvcc {}", text_between(*version, "release ", ","));
  if (gpus.empty())
    return passed(fmt::format("{} builds for sm_{}; there is no GPU to run a kernel on", toolkit, architecture));

  const auto is_right = context.call(*library);
  if (is_right == 1) return passed(fmt::format("{} built a kernel that ran on {}", toolkit, gpu));
  return failed(is_right.error_or({.cause = "check-failed", .form = "wrong-sum", .arguments = {{"gpu", gpu}}}));
}

}  // namespace kcache
