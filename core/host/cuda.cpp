#include "host/cuda.hpp"

#include <algorithm>
#include <cstdlib>

#include "sys/environment.hpp"
#include "sys/platform.hpp"
#include "sys/process.hpp"

namespace kcache {
namespace {

std::optional<int> parse_architecture(std::string_view text) {
  if (text.starts_with("sm_")) text.remove_prefix(3);
  if (text.ends_with('a')) text.remove_suffix(1);
  const auto number = parse_number<int>(replace_all(text, ".", ""));
  return number >= 10 && number < 1000 ? number : std::nullopt;
}

}  // namespace

Found<fs::path> find_nvcc() {
  for (const std::string& name : {environment_variable("CUDACXX").value_or("nvcc"), std::string("nvcc")}) {
    if (auto path = find_program(name)) return *std::move(path);
  }
  Finding finding{.cause = "nvcc-missing", .form = "not-on-path"};
  const fs::path home = environment_variable("CUDA_HOME").value_or("/usr/local/cuda");
  if (is_file(home / "bin/nvcc")) {
    finding.remarks = {"nvcc-elsewhere"};
    finding.arguments["cuda_home"] = home;
  }
  return std::unexpected(std::move(finding));
}

std::vector<fs::path> cuda_library_folders(const fs::path& nvcc) {
  std::error_code ignored;
  const fs::path home = fs::canonical(nvcc, ignored).parent_path().parent_path();
  const std::string platform = platform_name();
  for (const std::string& name : Strings{"targets/" + platform + "/lib", "lib64", "lib/" + platform + "-gnu", "lib"}) {
    if (is_file(home / name / "libcudart.so")) return {home / name, home / name / "stubs"};
  }
  return {};
}

std::vector<Gpu> find_gpus() {
  if (!find_program("nvidia-smi")) return {};
  const ProcessResult result =
      run_process({"nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"},
                  {.time_limit = Seconds(20)});
  std::vector<Gpu> all;
  for (const std::string_view line : split_lines(result.out)) {
    const auto fields = split(line, ',');
    if (result.ok() && fields.size() == 3)
      all.push_back({std::string(trim(fields[0])), parse_architecture(trim(fields[1])).value_or(0),
                     std::string(trim(fields[2]))});
  }

  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // Set and empty hides them all.
  if (!visible || std::string_view(visible).contains("GPU-") || std::string_view(visible).contains("MIG-")) return all;
  std::vector<Gpu> chosen;
  for (const std::string_view word : split(visible, ',')) {
    const size_t index = parse_number<size_t>(trim(word)).value_or(all.size());
    if (index >= all.size()) break;
    chosen.push_back(all[index]);
  }
  return chosen;
}

Result<int> cuda_architecture(std::string_view text) {
  if (!text.empty()) {
    if (const auto number = parse_architecture(text)) return *number;
    return fail("'{}' is not a CUDA architecture; write it like 80 or 90", text);
  }
  const std::vector<Gpu> gpus = find_gpus();
  if (gpus.empty()) return fail("there is no GPU to take the architecture from; give --arch, such as --arch 90");
  return gpus.front().architecture;
}

std::string nvcc_architecture(int architecture) {
  constexpr std::array specific{90, 100, 101, 103, 107, 110, 120, 121};
  return fmt::format("{}{}", architecture, std::ranges::contains(specific, architecture) ? "a" : "");
}

}  // namespace kcache
