#include "formats/wrapper.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>

#include "formats/key.hpp"
#include "formats/python_text.hpp"

namespace kcache {
namespace {

constexpr size_t npos = std::string_view::npos;

size_t line_start(std::string_view code, size_t offset) { return offset == 0 ? 0 : code.rfind('\n', offset - 1) + 1; }

size_t comment_block_start(std::string_view code, size_t statement) {
  while (statement > 0 && code[line_start(code, statement - 1)] == '#') statement = line_start(code, statement - 1);
  return statement;
}

size_t find_triple_quotes(std::string_view code, size_t from, size_t to) {
  const std::string_view stretch = code.substr(0, to);
  return std::min(stretch.find("'''", from), stretch.find(R"(""")", from));
}

std::string short_dtype(std::string_view dtype) {
  return replace_all(replace_all(replace_all(dtype, "float", "f"), "uint", "u"), "int", "i");
}

// The benchmark at the end makes each input:
//   x = rand_strided((32, 64), (64, 1), device='cuda:0', dtype=torch.float32)
std::vector<WrapperInput> read_inputs(std::string_view code) {
  constexpr std::string_view marker = " = rand_strided((";
  std::vector<WrapperInput> inputs;
  for (size_t at = 0; (at = find_text(code, marker, at)) != npos; at += marker.size()) {
    const size_t start = line_start(code, at);
    const std::string_view line = trim(code.substr(start, code.find('\n', at) - start));
    std::string_view sizes = trim(text_between(line, marker, ")"));
    if (sizes.ends_with(',')) sizes.remove_suffix(1);
    const std::string_view name = leading_identifier(line);  // arg0_1, primals_1 or tangents_1.
    const auto primal = parse_number<int>(text_after(name, "primals_"));
    inputs.push_back(
        {.position = primal ? int64_t{*primal} - 1 : parse_number<int64_t>(text_between(name, "arg", "_")),
         .is_gradient = name.starts_with("tangents_"),
         .rank = sizes.empty() ? 0 : std::ranges::count(sizes, ',') + 1,
         .text = fmt::format("{}[{}] {}", short_dtype(leading_identifier(text_after(line, "dtype=torch."))), sizes,
                             leading_identifier(text_after(line, "device='")))});
  }
  return inputs;
}

// "extern_kernels.mm(a, b, out=buf0)", "buf1 = torch.ops.aten.sort.stable(buf0)", "aten.index_put_(buf2, ...)"
std::string operator_called(std::string_view statement) {
  static const RE2 call(R"(^(?:\w+ = )?(?:extern_kernels\.(?:bias_)?(\w+)|(?:torch\.ops\.(\w+)|aten)\.(\w+))[.(])");
  std::string external;
  std::string space;
  std::string name;
  if (!RE2::PartialMatch(statement, call, &external, &space, &name) || space == "inductor") return "";
  return fmt::format("{}::{}{}", space.empty() ? "aten" : space, external, name);
}

}  // namespace

bool OperatorCall::is_library_kernel() const {
  static const RE2 library(R"((?:^|_)(?:add|b|baddb|addb|ge)?mm(?:_|$)|convolution|conv\dd|attention|linear|rnn)");
  return RE2::PartialMatch(text_after(name, "::"), library);
}

// Capitals are rare in a kernel, so `contains` is quicker here than `has_text`.
bool is_wrapper(std::string_view code) {
  return code.starts_with("# AOT ID: ") || code.contains("AsyncCompile()") || code.contains("CppWrapperCodeCache");
}

Result<Wrapper> read_wrapper(std::string_view code) {
  Wrapper wrapper{.phase = std::string(text_after(text_between(code, "# AOT ID: ['", "'"), "_"))};
  size_t resume = 0;
  const auto add_kernel = [&](std::string_view name, bool is_triton, size_t statement, size_t quotes) {
    auto literal = read_triple_quoted(code, quotes);
    if (!literal) return false;
    resume = literal->end;
    wrapper.kernels.push_back(
        {std::string(name), is_triton, std::move(literal->value), comment_block_start(code, statement), resume});
    return true;
  };

  constexpr std::string_view assignment = " = async_compile.";
  for (size_t at = 0; (at = find_text(code, assignment, resume)) != npos;) {
    const size_t statement = line_start(code, at);
    resume = std::min(code.find('\n', at), code.size());
    const size_t quotes = find_triple_quotes(code, at, resume);
    const bool is_triton = leading_identifier(code.substr(at + assignment.size())) == "triton";
    if (quotes != npos && !add_kernel(trim(code.substr(statement, at - statement)), is_triton, statement, quotes)) {
      return fail("it ends inside a kernel");
    }
  }
  for (const auto& [variable, name] :
       {std::pair{"\ncpp_wrapper_src = (", "C++ wrapper"}, {"\nkernel_src = (", "C++ wrapper kernels"}}) {
    const size_t at = find_text(code, variable);
    const size_t quotes = at == npos ? npos : find_triple_quotes(code, at, at + 40);
    if (quotes == npos) continue;
    if (!add_kernel(name, false, at + 1, quotes)) return fail("it ends inside its C++ source");
    wrapper.launches_from_cpp = true;
    const std::string_view key = text_between(code.substr(resume), "'inductor_entry_cpp', '", "'");
    if (is_key(key)) wrapper.kernels.back().stated_key = key;
  }

  const std::string_view rest = code.substr(resume);
  if (!has_text(rest, "def call(") && !has_text(rest, "\ncall = ")) return fail("it ends before its `call` function");
  wrapper.inputs = read_inputs(rest);
  if (wrapper.phase.empty() && has_text(rest, "tangents_1")) wrapper.phase = "backward";
  return wrapper;
}

Strings mentioned_keys(std::string_view code) {
  Strings keys;
  for (size_t at = 3; (at = code.find("/c", at)) != npos; ++at) {
    const std::string_view key = code.substr(at + 1, key_length);
    if (is_key(key) && code.substr(at - 2, 2) == key.substr(1, 2)) keys.emplace_back(key);
  }
  return keys;
}

Strings loaded_binaries(std::string_view code) {
  Strings paths;
  for (const std::string& key : mentioned_keys(code)) {
    for (const std::string_view ending : {"cubin", "hsaco", "spv"}) {
      std::string path = fmt::format("{}/{}.{}", key_folder(key), key, ending);
      if (has_text(code, path + '"') && !std::ranges::contains(paths, path)) paths.push_back(std::move(path));
    }
  }
  return paths;
}

WrapperOutline outline_wrapper(std::string_view code, const Wrapper& wrapper) {
  const auto lines = split_lines(code);
  const auto line_at = [&](size_t offset) {
    const auto after =
        std::ranges::upper_bound(lines, code.begin() + offset, {}, [](auto line) { return line.begin(); });
    return static_cast<int>(after - lines.begin());
  };

  WrapperOutline outline{.last_call_line = static_cast<int>(lines.size())};
  std::unordered_multimap<std::string_view, size_t> launched_as;
  for (const KernelDefinition& kernel : wrapper.kernels) {
    launched_as.emplace(kernel.name, outline.kernels.size());
    KernelPlace& place =
        outline.kernels.emplace_back(kernel.name, line_at(kernel.comment_offset), line_at(kernel.end_offset));
    for (auto line = lines.begin() + place.first_line - 1; line != lines.end() && line->starts_with('#'); ++line) {
      if (line->contains("= call_function[")) place.nodes.emplace_back(leading_identifier(text_after(*line, "%")));
    }
  }

  std::string_view chooser;  // A multi-kernel, which picks among the kernels that it lists, one to a line.
  for (int number = 1; std::cmp_less_equal(number, lines.size()); ++number) {
    const std::string_view line = lines[static_cast<size_t>(number - 1)];
    if (line.starts_with("runner = ") || line.starts_with("def get_args(") ||
        line.starts_with("def benchmark_compiled_module(")) {
      outline.last_call_line = number - 1;
      break;
    }
    if (!line.starts_with(' ')) {
      chooser = line.contains("async_compile.multi_kernel(") ? leading_identifier(line) : "";
      continue;
    }
    const std::string_view statement = trim(line);
    if (has_text(statement, "extern_kernels.") || has_text(statement, "torch.ops.") || statement.starts_with("aten.")) {
      if (std::string called = operator_called(statement); !called.empty())
        outline.calls.push_back({std::move(called), number});
    }
    const std::string_view name = leading_identifier(statement);
    const std::string_view tail = statement.substr(name.size());
    if (const auto member = launched_as.find(name); member != launched_as.end() && !chooser.empty()) {
      launched_as.emplace(chooser, member->second);
    } else if (tail.starts_with('(') || tail.starts_with('.')) {
      for (auto [kernel, end] = launched_as.equal_range(name); kernel != end; ++kernel) {
        outline.kernels[kernel->second].launches.push_back(number);
      }
    }
  }
  return outline;
}

}  // namespace kcache
