#include <set>

#include "probes/check.hpp"

namespace kcache {
namespace {

constexpr int wanted_threads = 3;

constexpr std::string_view openmp_source = R"(#include <omp.h>
extern "C" int test() {
  int threads = 0;
  omp_set_dynamic(0);
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += 1;
  return threads;
}
)";

}  // namespace

CheckResult check_openmp(const CheckContext& context) {
  if (const auto compiler = find_cxx(); !compiler) return skipped(compiler.error());
  const auto library = context.compile("openmp", openmp_source, {"-fopenmp", "-lgomp"});
  if (!library) return failed(library.error());
  const auto threads = context.call(*library);
  if (!threads) return failed(threads.error());
  if (*threads != wanted_threads) {
    return warned({.cause = "check-failed",
                   .form = "few-threads",
                   .arguments = {{"threads", *threads}, {"wanted", wanted_threads}}});
  }
  if (!context.pytorch()) return passed("It compiles, links and runs on several threads");

  const ScriptResult result = context.python.run("openmp_runtimes", {*library}, context.options);
  if (!result.answer) return failed(script_finding(result));
  const Strings runtimes = texts_of(*result.answer);
  // Two copies of GNU's are common and harmless. Those of two makers each start a full set of threads.
  std::set<std::string_view> makers;
  for (const std::string& path : runtimes) makers.insert(leading_identifier(file_name(path)));
  if (makers.size() > 1)
    return warned({.cause = "openmp-runtime-conflict", .form = "two-runtimes", .evidence = runtimes});
  return passed(fmt::format("It compiles, links and runs on several threads, and shares PyTorch's {}",
                            join(Strings(makers.begin(), makers.end()), "")));
}

}  // namespace kcache
