#include "build/load.hpp"

#include <csignal>

#include "host/cuda.hpp"
#include "sys/environment.hpp"

namespace kcache {
namespace {

Finding failure(const ProcessResult& process, std::string form, std::string_view symbol = {}) {
  const auto lines = split_lines(trim(process.err));
  Finding finding{.cause = "load-failed",
                  .form = std::move(form),
                  .arguments = {{"symbol", symbol}, {"ending", process.describe_ending()}},
                  .log = process.err};
  if (!lines.empty()) finding.evidence = {std::string(lines.back())};
  if (process.ending == ProcessResult::Ending::signalled)
    trace_back(finding, process.code == SIGBUS ? "cache-corrupt" : "kernel-crashed");
  return finding;
}

Strings with_timing(Strings arguments, Calls calls) {
  if (calls == Calls::timed) arguments.emplace_back("time");
  return arguments;
}

LoadResult load_in_python(const fs::path& library, const std::string& symbol, Runtime runtime, const Python& python,
                          const ProcessOptions& options, Calls calls) {
  const ScriptResult result = python.run(
      "load", with_timing({library, symbol, runtime == Runtime::torch ? "torch" : "python"}, calls), options);
  if (!result.answer) return {.output = result.process.out, .finding = failure(result.process, "in-python", symbol)};
  return {.is_loaded = true,
          .returned = integer_member(*result.answer, "returned"),
          .output = result.process.output(),
          .milliseconds = number_member(*result.answer, "milliseconds")};
}

bool has_device_for(Backend backend) {
  return backend == Backend::cpp || (backend == Backend::cuda ? !find_gpus().empty() : !find_npu_chip().empty());
}

}  // namespace

LoadResult load_library(const fs::path& library, const std::string& symbol, Runtime runtime, const Python& python,
                        const ProcessOptions& options, Calls calls) {
  if (runtime != Runtime::none) return load_in_python(library, symbol, runtime, python, options, calls);

  // app/main/kcache_load.cpp describes what it prints.
  const fs::path loader = install_prefix() / "libexec/kcache-load";
  if (!is_file(loader)) throw Error::format("kcache is not installed whole: {} is missing", loader.native());
  const ProcessResult process = run_process(with_timing({loader, library, symbol}, calls), options);
  LoadResult result{.is_loaded = process.out.starts_with("loaded\n"),
                    .returned = parse_number<int64_t>(text_between(process.out, "returned ", "\n")),
                    .milliseconds = parse_number<double>(text_between(process.out, "milliseconds ", "\n"))};
  if (process.ok() && result.is_loaded && (symbol.empty() || result.returned))
    result.output = process.err;
  else
    result.finding = failure(process, result.is_loaded ? "calling" : "loading", symbol);
  return result;
}

LoadResult load_output(const BuildRequest& request, const fs::path& output, const std::string& symbol,
                       const ProcessOptions& options, Calls calls) {
  if (request.emit == Emit::object) return {};
  if (request.emit == Emit::program) {
    if (symbol.empty()) return {.note = "Add --call main to run it."};
    const ProcessResult process = run_process({output}, options);
    if (process.ending != ProcessResult::Ending::exited)
      return {.output = process.out, .finding = failure(process, "running")};
    return {.is_loaded = true, .returned = process.code, .output = process.output()};
  }
  if (symbol.empty() && !has_device_for(request.backend))
    return {.note = "It was not loaded, since this machine has no such device."};
  const Runtime runtime = request.backend == Backend::cpp ? runtime_of(request.source) : Runtime::none;
  return load_library(output, symbol, runtime, Python(request.python), options, calls);
}

}  // namespace kcache
