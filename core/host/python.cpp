#include "host/python.hpp"

#include <re2/re2.h>

#include "sys/assets.hpp"
#include "sys/scratch_folder.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {

namespace {

// Python is run on a file, so that the current folder, which may be a cache, is not on its path.
fs::path put_script(const ScratchFolder& scratch, std::string_view script) {
  const fs::path file = scratch / fmt::format("kcache_{}.py", script);
  must(write_file(file, asset(fmt::format("python/{}.py", script))));
  return file;
}

// Gives the name to import it by.
std::string put_module(const ScratchFolder& scratch, std::string_view script) {
  const auto files = assets_in(fmt::format("python/{}", script));
  if (files.empty()) return put_script(scratch, script).stem();
  std::string package = fmt::format("kcache_{}", script);
  fs::create_directory(scratch / package);
  for (const auto& [name, text] : files) must(write_file(scratch / package / name, text));
  return package;
}

// From torch/version.py: `__version__ = '2.14.0'`, or `cuda: Optional[str] = '12.8'`. Empty for None.
std::string assigned_text(std::string_view code, std::string_view variable) {
  std::string text;
  RE2::PartialMatch(code, fmt::format(R"((?m)^{}\b[^=\n]*= *['"]([^'"\n]*))", variable), &text);
  return text;
}

}  // namespace

std::string PythonInstall::package(std::string_view name) const {
  const auto found = packages.find(name);
  return found == packages.end() ? "" : found->second;
}

std::string ScriptResult::error() const {
  const auto lines = split_lines(trim(process.err));
  const bool raised = process.ending == ProcessResult::Ending::exited && !lines.empty();
  return raised ? std::string(trim(lines.back())) : "Python " + process.describe_ending();
}

Found<PythonInstall> Python::install() const {
  const ScratchFolder scratch;
  const ScriptResult result{
      run_process({program_, put_script(scratch, "paths"), scratch / "answer"},
                  {.environment = {{"PYTHONDONTWRITEBYTECODE", "1"}}, .time_limit = Seconds(30)})};
  const Result<std::string> answer = read_file(scratch / "answer");
  if (!answer || !result.process.ok())
    return std::unexpected(Finding{
        .cause = "python-missing", .form = "broken", .arguments = {{"program", program_}, {"error", result.error()}}});

  Values facts;
  for (const std::string_view pair : split(*answer, '\0'))
    facts.emplace(pair.substr(0, pair.find('=')), text_after(pair, "="));
  PythonInstall install{facts["version"], facts["include"], facts["libdir"], facts["extension_suffix"]};
  for (const auto& [name, folder] : facts) {
    if (name.starts_with("package ")) install.packages.emplace(text_after(name, " "), folder);
  }
  if (const std::string torch = install.package("torch"); !torch.empty()) {
    const std::string versions = read_file(torch + "/version.py").value_or("");
    install.torch_version = assigned_text(versions, "__version__");
    install.torch_cuda = assigned_text(versions, "cuda");
  }
  return install;
}

ScriptResult Python::run(std::string_view script, const Strings& arguments, ProcessOptions options) const {
  const ScratchFolder scratch;

  options.environment.insert({{"TMPDIR", scratch.path()},
                              {"TORCHINDUCTOR_CACHE_DIR", scratch / "inductor"},
                              {"TRITON_CACHE_DIR", scratch / "triton"},
                              {"TORCH_TRACE", ""},
                              {"PYTHONDONTWRITEBYTECODE", "1"}});
  if (!options.time_limit) options.time_limit = std::chrono::minutes(5);
  Strings argv{program_, put_script(scratch, "runner"), put_module(scratch, script), scratch / "answer.json"};
  argv.append_range(arguments);

  ScriptResult result{run_process(argv, options), {}};
  if (auto answer = read_file(scratch / "answer.json").and_then(parse_json); answer && result.process.ok())
    result.answer = *std::move(answer);
  return result;
}

}  // namespace kcache
