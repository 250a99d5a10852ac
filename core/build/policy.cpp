#include "build/policy.hpp"

#include <re2/re2.h>

#include "host/cuda.hpp"
#include "host/npu.hpp"

namespace kcache {
namespace {

// Flags that stand alone, or have their value attached.
bool is_allowed_flag(std::string_view word) {
  static const RE2 allowed(
      R"(-[ILDU].+|-l[\w.+-]+|-O[0-3sgz]?|-Ofast|-g[0-3]?|-w|-c|-shared|-pedantic|-pthread|-lineinfo|-xcce|-t=\d+|-std=[\w+]+)"
      R"(|-W[a-z][a-z0-9+-]*(=[\w-]+)?|-Wl,(-rpath[,=][^,@][^,]*|--(no-)?as-needed)|-rpath=[^,]+)"
      R"(|-m(arch|cpu|tune|sve-vector-bits|prefer-vector-width)=[\w.+-]+|-m(no-)?(avx|amx|sse|ssse|fma|f16c|bmi|vsx|vx|zvector)[\w.-]*)"
      R"(|-f(no-)?(PIC|pic|openmp|iopenmp|fast-math|trapping-math|unsafe-math-optimizations|finite-math-only|signed-zeros|math-errno)"
      R"(|tree-loop-vectorize|tree-vectorize|omit-frame-pointer|strict-aliasing|unroll-loops|exceptions|rtti|wrapv))"
      R"(|-f(excess-precision|fp-contract|visibility)=\w+)"
      R"(|-gencode=arch=compute_\w+,code=[\w,\[\]]+|-arch=\w+|--(expt-relaxed-constexpr|expt-extended-lambda|use_fast_math|resource-usage|lineinfo))"
      R"(|--cce-aicore-arch=[\w-]+)",
      RE2::Latin1);
  return RE2::FullMatch(word, allowed);
}

// What -Xcompiler and -Xlinker pass on is split again at commas and spaces.
bool is_allowed_passed_flag(std::string_view word) {
  return is_allowed_flag(word) && word.find_first_of(", \t'") == std::string_view::npos;
}

Found<std::string> local_compiler(std::string_view named, Kind kind) {
  const auto as_text = [](const fs::path& path) { return path.string(); };
  if (kind == Kind::cuda) return find_nvcc().transform(as_text);
  if (kind == Kind::npu) return find_cann().transform([](const Cann& cann) { return cann.compiler.string(); });
  const bool wants_clang = file_name(named).contains("clang") && !cxx_name().contains("clang");
  return find_cxx(wants_clang ? "clang++" : cxx_name()).transform(as_text);
}

std::unexpected<Finding> refusal(std::string_view word, std::string form, std::string_view flag = {}) {
  return std::unexpected(
      Finding{.cause = "command-refused", .form = std::move(form), .arguments = {{"word", word}, {"flag", flag}}});
}

}  // namespace

Found<Strings> admit(const Strings& argv, const Snapshot& cache, const Entry& entry) {
  const auto compiler = local_compiler(argv.front(), entry.kind);
  if (!compiler) return std::unexpected(compiler.error());
  const File* source = entry.source_file();
  if (!source) return refusal(entry.id, "no-source");
  const fs::path folder = cache.path_of(*source).parent_path();

  Strings admitted{*compiler};
  size_t outputs = 0;
  for (size_t i = 1; i < argv.size(); ++i) {
    const std::string& word = argv[i];
    const std::string& before = argv[i - 1];
    const bool is_value =
        i > 1 && is_one_of(before, {"-D", "-U", "-I", "-L", "-iquote", "-isystem"}) && admitted.back() == before;
    // nvcc hands its arguments to a shell.
    if (entry.kind == Kind::cuda && word.find_first_of("$`\"\\;&|<>(){}\n'") != std::string::npos)
      return refusal(word, "shell-characters");

    if (is_value) {
      if (word.starts_with('@') || word.starts_with('-')) return refusal(word, "bad-value", before);
    } else if (before == "-Xcompiler" || before == "-Xlinker" || word.starts_with("-Xcompiler=")) {
      const std::string_view passed = word.starts_with("-Xcompiler=") ? text_after(word, "=") : word;
      if (!is_allowed_passed_flag(passed) || (before == "-Xlinker" && !passed.starts_with("-rpath=")))
        return refusal(word, "flag");
    } else if (!word.starts_with('-') || before == "-o") {
      const std::string name(file_name(word));
      const std::string ending = fs::path(name).extension();
      const bool fits =
          before == "-o" ? is_one_of(ending, {".so", ".o", ".exe"}) : name == source->name() || ending == ".o";
      if (!fits || !name.starts_with(entry.key + ".")) return refusal(word, "foreign-file");
      outputs += before == "-o" ? 1 : 0;
      admitted.push_back(folder / name);
      continue;
    } else if (!is_one_of(word, {"-o", "-D", "-U", "-I", "-L", "-iquote", "-isystem", "-Xcompiler", "-Xlinker"}) &&
               !is_allowed_flag(word)) {
      return refusal(word, "flag");
    }
    admitted.push_back(word);
  }
  if (outputs != 1 || admitted.back() == "-o") return refusal("-o", "outputs");
  return admitted;
}

}  // namespace kcache
