#include "cure/cutlass.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "host/cutlass.hpp"
#include "sys/environment.hpp"
#include "sys/hash.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

struct DataType {
  std::string_view name;
  std::string_view element;  // CUTLASS's name for it.
  int bits;
  bool is_float;

  [[nodiscard]] bool is(std::string_view other) const {
    return other == element || (element == "f32" && other == "tf32");
  }
};

constexpr auto data_types = std::to_array<DataType>({{"float32", "f32", 32, true},
                                                     {"float16", "f16", 16, true},
                                                     {"bfloat16", "bf16", 16, true},
                                                     {"float8_e4m3fn", "e4m3", 8, true},
                                                     {"float8_e5m2", "e5m2", 8, true},
                                                     {"int32", "s32", 32, false},
                                                     {"int8", "s8", 8, false},
                                                     {"uint8", "u8", 8, false}});

const DataType& data_type(std::string_view name) {
  if (name.starts_with("torch.")) name.remove_prefix(6);
  const auto found = std::ranges::find(data_types, name, &DataType::name);
  if (found != data_types.end()) return *found;
  throw Error::format("CUTLASS has no type '{}'; it is one of {}", name,
                      fmt::join(data_types | std::views::transform(&DataType::name), ", "));
}

int generator_architecture(int gpu) {
  if (gpu < 70) throw Error::format("CUTLASS needs architecture 70 or newer, and this is {}", gpu);
  if (gpu > 107) return gpu;
  constexpr std::array known{70, 75, 80, 90, 100, 103, 107};
  return *std::prev(std::ranges::upper_bound(known, gpu));
}

struct Types {
  const DataType& a;
  const DataType& b;
  const DataType& accumulator;
  const DataType& output;
};

Types types_of(std::string_view text) {
  const DataType& a = data_type(text.substr(0, text.find(',')));
  const DataType& b = text.contains(',') ? data_type(text_after(text, ",")) : a;
  const auto& [narrow, wide] = std::ranges::minmax(a, b, {}, &DataType::bits);
  if (a.name == "int8" && b.name == "int8") return {a, b, data_type("int32"), data_type("int32")};
  if (a.is_float && b.is_float && wide.bits == 8) return {a, b, data_type("float32"), data_type("bfloat16")};
  if ((&a == &b && a.is_float) || (wide.is_float && wide.bits == 16 && !narrow.is_float && narrow.bits == 8))
    return {a, b, data_type("float32"), wide};
  throw Error::format("PyTorch has no CUTLASS accumulator for {} times {}", a.name, b.name);
}

// Rows of A and columns of B are K long, and rows of the result N. The widest access is 16 bytes.
int best_alignment(const Types& types, std::string_view shape) {
  std::vector<int64_t> sizes;
  for (const std::string_view size : split(shape, 'x')) sizes.push_back(parse_number<int64_t>(size).value_or(0));
  if (!shape.empty() && (sizes.size() != 3 || std::ranges::min(sizes) < 1))
    throw Error::format("--shape cannot be '{}'; write it like 512x512x64", shape);
  int alignment = 128 / std::max(types.a.bits, types.b.bits);
  while (!sizes.empty() && (sizes[1] % alignment != 0 || sizes[2] % alignment != 0)) alignment /= 2;
  return alignment;
}

// The lines of assets/python/cutlass_operations.py.
Found<std::string> operation_list(int architecture, const Python& python, const Monitor& monitor) {
  const auto cutlass = find_cutlass(python);
  if (!cutlass) return std::unexpected(cutlass.error());
  std::string cuda = python.install().value_or(PythonInstall()).torch_cuda;
  if (cuda.empty()) cuda = "13.0";

  const std::string generator = read_file(cutlass->generator / "cutlass_library/generator.py").value_or("");
  const std::string name = fmt::format("cutlass-sm{}-cuda{}-{}.txt", architecture, cuda,
                                       sha256_hex(generator + cutlass->generator.native()).substr(0, 16));
  const fs::path folder = user_cache_folder() / "kcache";
  if (auto kept = read_file(folder / name)) return *std::move(kept);

  const ScriptResult result =
      python.run("cutlass_operations", {cutlass->generator, std::to_string(architecture), cuda}, {.monitor = monitor});
  if (!result.answer)
    return std::unexpected(
        Finding{.cause = "cutlass-missing", .form = "generator-fails", .arguments = {{"error", result.error()}}});
  std::string list = join(texts_of(*result.answer), "\n");
  // With no writable home, the generator runs each time.
  std::ignore = make_folder(folder)
                    .and_then([](const FolderStore& root) { return WritableFolder::open(root, ""); })
                    .and_then([&](const WritableFolder& kept) { return kept.write(name, list); });
  return list;
}

Strings fitting_operations(std::string_view list, const Types& types, const CutlassFit& fit) {
  const RE2 allowed(environment_variable("TORCHINDUCTOR_CUTLASS_ALLOWLIST").value_or(""), RE2::Quiet);
  const RE2 denied(environment_variable("TORCHINDUCTOR_CUTLASS_DENYLIST").value_or("^$"), RE2::Quiet);
  if (!allowed.ok() || !denied.ok())
    throw Error::format("CUTLASS's allow-list or deny-list is no pattern: {}{}", allowed.error(), denied.error());

  enum Field : uint8_t { name, kind, opcode, a, a_layout, b, b_layout, output, accumulator, alignment, count };
  const bool is_3x = fit.architecture >= 90;
  Strings names;
  for (const std::string_view line : split_lines(list)) {
    const auto field = split(line, ' ');
    if (field.size() != count || field[kind] != (is_3x ? "Universal3x" : "Universal") || field[opcode] == "Simt")
      continue;
    if (field[a_layout] != "RowMajor" || field[b_layout] != "ColumnMajor") continue;
    if (!types.a.is(field[a]) || !types.b.is(field[b]) || !types.output.is(field[output]) ||
        !types.accumulator.is(field[accumulator]))
      continue;
    if (is_3x && parse_number<int>(field[alignment]) > fit.alignment)
      continue;  // Before SM90, PyTorch lowers an operation's alignment to fit.
    if (RE2::PartialMatch(field[name], allowed) && !RE2::PartialMatch(field[name], denied))
      names.emplace_back(field[name]);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

CutlassFit fit_cutlass(const GemmProblem& problem, const Python& python, const Monitor& monitor) {
  const Types types = types_of(problem.dtype);
  CutlassFit fit{.architecture = generator_architecture(problem.architecture),
                 .accumulator = std::string(types.accumulator.name),
                 .alignment = best_alignment(types, problem.shape)};
  const auto list = operation_list(fit.architecture, python, monitor);
  if (list)
    fit.operations = fitting_operations(*list, types, fit);
  else
    fit.finding = list.error();
  return fit;
}

}  // namespace kcache
