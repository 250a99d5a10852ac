#include "formats/kernel_source.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "sys/error.hpp"
#include "sys/text.hpp"

namespace kcache {
namespace {

constexpr std::string_view bindings_comment = "// Python bindings to call";

// 'config_args': {'EVEN_K': True, 'ACC_TYPE': 'tl.float32', 'BLOCK_M': 64}, as names and the text of their values.
std::map<std::string_view, std::string_view> config_arguments(std::string_view code) {
  std::map<std::string_view, std::string_view> arguments;
  for (const std::string_view item : split(text_between(code, "'config_args': {", "}"), ',')) {
    arguments.emplace(text_between(item, "'", "'"), text_after(item, "': "));
  }
  return arguments;
}

std::string tile_of(std::string_view code) {
  Strings sizes;
  for (const char* name : {"BLOCK_M", "BLOCK_N", "BLOCK_K"}) {
    const std::string_view size = leading_identifier(text_after(code, fmt::format(" {} : tl.constexpr = ", name)));
    if (!size.empty()) sizes.emplace_back(size);
  }
  return join(sizes, "×");
}

// The last word before the parenthesis in `extern "C"  void  kernel(const float* in_ptr0,`.
std::string_view declared_function(std::string_view code, std::string_view introducer) {
  const std::string_view head = trim(text_between(code, introducer, "("));
  const std::string_view name = head.substr(head.find_last_of(" *\n") + 1);
  return leading_identifier(name);
}

}  // namespace

std::optional<TritonModule> TritonModule::read(std::string_view code) {
  // Helper functions may come first; the kernel is the one under a heuristic.
  const std::string_view decorated = text_after(code, "\n@triton_heuristics.");
  const std::string_view function = text_after(decorated.empty() ? code : decorated, "@triton.jit");
  const std::string_view name = leading_identifier(text_after(function, "def "));
  if (name.empty()) return std::nullopt;

  TritonModule module{.name = std::string(name),
                      .heuristic = std::string(leading_identifier(decorated)),
                      .is_benchmark = has_text(function, "\ndef get_args("),
                      .function_digest = std::hash<std::string_view>()(function) ^
                                         std::hash<std::string_view>()(text_between(code, "triton_meta=", "\n"))};
  if (module.heuristic == "template") module.tile = tile_of(function);
  return module;
}

std::string template_key_extra(std::string_view code) {
  std::string extra;
  for (const auto& [name, value] : config_arguments(code)) extra += fmt::format("{}={}-", name, value);
  if (extra.empty()) return extra;
  for (const std::string_view line : split_lines(text_between(code, "@triton_heuristics.template(", "triton_meta="))) {
    const std::string_view setting = trim(line);
    if (setting.starts_with("num_") && setting.ends_with(','))
      extra += fmt::format("{}-", setting.substr(0, setting.size() - 1));
  }
  return extra;
}

Values template_parameters(std::string_view code) {
  Values parameters;
  for (const auto& [name, value] : config_arguments(code)) parameters.emplace(name, value);
  const bool has_config = !parameters.empty();
  for (const std::string_view line : split_lines(text_after(code, "@triton_heuristics.template("))) {
    const std::string_view name = leading_identifier(trim(line));
    const std::string_view rest = trim(line).substr(name.size());
    if (name.starts_with("num_") && rest.starts_with('=')) parameters.emplace(name, text_between(rest, "=", ","));
    if (!has_config && rest.starts_with(" : tl.constexpr = ")) parameters.emplace(name, text_after(rest, "= "));
  }
  return parameters;
}

NativeSource NativeSource::read(std::string_view code) {
  NativeSource source{.has_bindings = has_text(code, bindings_comment)};
  const std::string_view exported = declared_function(code, "PT_EXPORT int");
  source.name = exported.empty() ? declared_function(code, "extern \"C\"") : exported;
  if (source.name.contains("_chk_kernel")) source.role = Role::isa_probe;
  if (has_text(code, "acl/acl.h") || has_text(code, "\"catlass/")) source.role = Role::npu_kernel;
  if (const size_t at = find_text(code, "cutlass3x_"); at != std::string_view::npos) {
    source.operation = replace_all(leading_identifier(code.substr(at)), "_epilogue", "");
  }
  return source;
}

uint64_t kernel_body_digest(std::string_view code) {
  for (const std::string_view appended :
       std::to_array<std::string_view>({bindings_comment, "\n// CUDA Compil", "\n// CUDA Linking cmd"})) {
    code = code.substr(0, find_text(code, appended));
  }
  return std::hash<std::string_view>()(trim(code));
}

}  // namespace kcache
