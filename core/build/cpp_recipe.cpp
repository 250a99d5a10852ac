#include <algorithm>

#include "build/recipe.hpp"
#include "host/cpu.hpp"
#include "sys/environment.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

// Null for "scalar".
const IsaClass* named_isa(const std::string& name) {
  const auto found = std::ranges::find(isa_classes(), name, &IsaClass::name);
  if (found != isa_classes().end()) return &*found;
  if (name == "scalar") return nullptr;
  const Strings names(std::from_range, isa_classes() | std::views::transform(&IsaClass::name));
  throw Error::format("--isa cannot be '{}'; it is one of scalar, {}", name, join(names, ", "));
}

Strings isa_words(const std::string& name, const Cpu& cpu) {
  const auto available = cpu.isa();
  const IsaClass* best = available.empty() ? nullptr : available.front();
  const IsaClass* isa = name.empty() ? best : named_isa(name);
  Strings words;
  if (name.empty()) words = {"-march=native"};
  if (!isa) return words;
  if (!name.empty()) words = split_words(isa->flags);
  for (const std::string& macro : isa->macros) words.push_back("-D" + macro);
  return words;
}

struct RuntimeWords {
  std::string standard = "-std=c++17";
  Strings compile;
  Strings link;
};

Found<RuntimeWords> runtime_words(const BuildRequest& request, Runtime runtime) {
  if (runtime == Runtime::none) return {};
  const auto install = Python(request.python).install();
  if (!install) return std::unexpected(install.error());
  RuntimeWords words{.compile = {"-I" + install->include}};
  if (runtime == Runtime::python) return words;

  const std::string torch = install->package("torch");
  if (torch.empty()) {
    return std::unexpected(
        Finding{.cause = "python-missing", .form = "for-headers", .arguments = {{"program", request.python}}});
  }
  words.standard = "-std=" + install->cpp_standard();
  words.compile.append_range(Strings{"-I" + torch + "/include", "-I" + torch + "/include/torch/csrc/api/include",
                                     "-DTORCH_INDUCTOR_CPP_WRAPPER", "-DSTANDALONE_TORCH_HEADER",
                                     "-DC10_USING_CUSTOM_GENERATED_MACROS"});
  // conda keeps the headers that PyTorch's include, and its libraries, beside Python's own.
  if (const fs::path shared = fs::path(install->include).parent_path(); is_folder(shared / "ATen"))
    words.compile.push_back("-I" + shared.native());
  words.link = {
      "-L" + torch + "/lib", "-L" + install->libdir, "-Wl,-rpath," + torch + "/lib", "-ltorch", "-ltorch_cpu", "-lc10"};
  return words;
}

}  // namespace

Found<Recipe> cpp_recipe(const BuildRequest& request) {
  if (!request.isa.empty()) named_isa(request.isa);
  const auto compiler = find_cxx();
  if (!compiler) return std::unexpected(compiler.error());
  const Cpu cpu = Cpu::of_this_machine();

  Recipe recipe{.fingerprint = program_identity(*compiler) + " " + cpu.identity()};
  const Runtime needed = runtime_of(request.source);
  if (needed != Runtime::none) recipe.fingerprint += python_fingerprint(request.python);
  recipe.command = [&request, cpu, needed](const std::string& source, const std::string& output) {
    return runtime_words(request, needed).transform([&](const RuntimeWords& runtime) {
      Strings argv{cxx_name(), source, runtime.standard, "-O3", "-DNDEBUG", "-fPIC", "-fopenmp"};
      argv.append_range(isa_words(request.isa, cpu));
      if (!request.source_folder.empty()) argv.append_range(Strings{"-iquote", request.source_folder});
      argv.append_range(runtime.compile);
      argv.append_range(request.flags);
      if (request.emit != Emit::object) argv.append_range(runtime.link);
      if (request.emit != Emit::program) argv.emplace_back(request.emit == Emit::object ? "-c" : "-shared");
      argv.append_range(Strings{"-o", output});
      return argv;
    });
  };
  return recipe;
}

}  // namespace kcache
