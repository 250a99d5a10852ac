// Compiles a kernel at run time, through the cache, and calls it. The second run does not compile.

#include <kcache/kernel.hpp>

#include <iostream>
#include <vector>

constexpr const char* source = R"(
extern "C" void scale(float* values, long count) {
#pragma omp parallel for simd
  for (long i = 0; i < count; ++i) values[i] *= FACTOR;
})";

int main() try {
  kcache::KernelOptions options;
  options.flags = {"-DFACTOR=2.5f"};
  const kcache::CompiledKernel kernel = kcache::compile_kernel(source, options);
  const kcache::KernelLibrary library(kernel.library);

  std::vector<float> values(1000, 4);
  library.function<void(float*, long)>("scale")(values.data(), static_cast<long>(values.size()));
  std::cout << (kernel.was_cached ? "hit" : "compiled") << ": 4 became " << values.back() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
