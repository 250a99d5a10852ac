#include "formats/triton_build.hpp"

#include <algorithm>

#include "formats/key.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"

namespace kcache {

constexpr std::string_view group_prefix = "__grp__";

TritonFile triton_file_role(std::string_view name) {
  const std::string_view extension = name.substr(std::min(name.rfind('.'), name.size()));
  if (extension == ".json") {
    if (name.starts_with(group_prefix)) return TritonFile::group;
    return name.ends_with(".autotune.json") ? TritonFile::timings : TritonFile::metadata;
  }
  if (extension == ".ttir") return TritonFile::first_ir;
  if (is_one_of(extension, {".source", ".ttgir", ".glir", ".llir", ".ptx", ".amdgcn", ".ttadapter", ".sass"})) {
    return TritonFile::later_ir;
  }
  if (is_one_of(extension, {".cubin", ".hsaco", ".npubin", ".spv", ".zebin"})) return TritonFile::binary;
  return extension == ".so" ? TritonFile::launcher : TritonFile::foreign;
}

std::string_view triton_file_stem(std::string_view name) {
  if (name.starts_with(group_prefix)) name.remove_prefix(group_prefix.size());
  return name.substr(0, name.find('.'));
}

bool is_triton_build_name(std::string_view name) {
  if (name.size() == key_length) {
    return std::ranges::all_of(name, [](char c) { return (c >= 'A' && c <= 'Z') || (c >= '2' && c <= '7'); });
  }
  if (name.size() == 43) return std::ranges::all_of(name, [](char c) { return is_identifier_char(c) || c == '-'; });
  return is_hex(name, 32) || is_hex(name, 64);
}

// Its `child_paths` maps names to paths, or in some releases only lists the names.
Result<std::string> group_without_later_ir(std::string_view group) {
  Result<Json> json = parse_json(group);
  if (!json) return std::unexpected(json.error());
  if (!member(*json, "child_paths").is_structured()) return fail("it lists no files");

  Json& children = (*json)["child_paths"];
  for (auto child = children.begin(); child != children.end();) {
    std::string name;
    if (children.is_object())
      name = child.key();
    else if (child->is_string())
      name = child->get<std::string>();
    child = triton_file_role(name) == TritonFile::later_ir ? children.erase(child) : std::next(child);
  }
  return dump_json(*json);
}

std::optional<Frame> triton_source_location(std::string_view ttir) {
  const size_t end = ttir.find(".py\":");
  const size_t start = ttir.rfind("loc(\"", end);
  if (end == std::string_view::npos || start == std::string_view::npos) return std::nullopt;
  return Frame{.file = std::string(ttir.substr(start + 5, end + 3 - (start + 5))),
               .line = parse_number<int>(text_between(ttir.substr(end), ":", ":")).value_or(0)};
}

Result<TritonMetadata> TritonMetadata::read(std::string_view text) {
  return parse_json(text).transform([](const Json& json) {
    const Json& target = member(json, "target");
    const auto number = integer_member(target, "arch");
    return TritonMetadata{.backend = text_member(target, "backend"),
                          .architecture = number ? fmt::format("sm_{}", *number) : text_member(target, "arch"),
                          .triton_version = text_member(json, "triton_version"),
                          .warps = integer_member(json, "num_warps"),
                          .stages = integer_member(json, "num_stages"),
                          .shared_bytes = integer_member(json, "shared")};
  });
}

}  // namespace kcache
