#include "build/installs.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "formats/graph.hpp"
#include "formats/stored_commands.hpp"
#include "formats/triton_build.hpp"
#include "sys/platform.hpp"

namespace kcache {
namespace {

// They multiply, and a cache can name any number.
constexpr size_t max_clues = 4;
constexpr uint64_t max_library_bytes = 8 << 20;

void add(Strings& clues, std::string_view clue) {
  if (!clue.empty() && clues.size() < max_clues && !std::ranges::contains(clues, clue)) clues.emplace_back(clue);
}

}  // namespace

InstallClues::InstallClues(const Snapshot& cache, const Entry& entry) {
  const auto take_library = [&](const Entry& holder) {  // Its debug information and assertions name headers.
    const File* library = holder.file_ending(".so");
    if (library && library->status.bytes < max_library_bytes) take_paths(cache.text_of(*library));
  };
  take_library(entry);

  std::map<Kind, size_t> seen;
  for (const Entry& other : cache.entries) {
    if (const File* ninja = other.file_ending("build.ninja")) take_paths(cache.text_of(*ninja));
    if (other.state != State::ok || ++seen[other.kind] > max_clues) continue;
    if (other.kind == Kind::cpp || other.kind == Kind::probe) take_library(other);
    for (const File& file : other.files) {
      if (other.kind == Kind::aoti && file.path.ends_with(".cpp")) {
        for (const Strings& argv : trailer_commands(cache.text_of(file))) {
          add(compilers_, argv.front());
          take_paths(join(argv, " "));
        }
      } else if (other.kind == Kind::graph) {  // (None, '/usr/bin/g++')
        const auto graph = cache.read_graph(file);
        if (graph) add(compilers_, text_between(graph->key_component("inductor_config[cpp.cxx]").text, "'", "'"));
      } else if (other.kind == Kind::triton_build && triton_file_role(file.name()) == TritonFile::metadata) {
        take_paths(cache.text_of(file));
      }
    }
  }
}

InstallClues::InstallClues(const PythonInstall& python) {
  add(python_includes_, python.include);
  add(torch_folders_, python.package("torch"));
  add(library_folders_, python.libdir);
}

void InstallClues::take_paths(std::string_view text) {
  static const RE2 python_include(R"((?:^|[\x00 "]|-I)((?:/[\w.@+][\w.@+-]*)*/include/python3\.\d+t?))", RE2::Latin1);
  static const RE2 packages(
      R"((?:^|[\x00 "]|-I)(((?:/[\w.@+][\w.@+-]*)*)/lib/(python3\.\d+t?)/(?:site|dist)-packages)/(?:torch|triton)/)",
      RE2::Latin1);
  std::string_view rest = text;
  for (std::string_view path; RE2::FindAndConsume(&rest, python_include, &path);) add(python_includes_, path);

  rest = text;
  for (std::string folder, prefix, python; RE2::FindAndConsume(&rest, packages, &folder, &prefix, &python);) {
    add(torch_folders_, folder + "/torch");
    add(python_includes_, prefix + "/include/" + python);
    add(python_includes_,
        "/usr/include/" + python);  // The headers of a virtual environment are its base interpreter's.
  }
}

std::vector<Values> InstallClues::candidates() const {
  std::vector<Values> candidates;
  for (const std::string& include : python_includes_) {
    const std::string prefix(parent_path(parent_path(include)));
    Strings torch_folders = torch_folders_;
    add(torch_folders, fmt::format("{}{}/lib/{}/{}-packages/torch", prefix, prefix == "/usr" ? "/local" : "",
                                   file_name(include), prefix == "/usr" ? "dist" : "site"));
    Strings libdirs = library_folders_;
    if (prefix == "/usr") libdirs.append_range(Strings{"/usr/lib/" + platform_name() + "-gnu", "/usr/lib64"});
    add(libdirs, prefix + "/lib");

    const std::set<std::string> compilers(compilers_.begin(), compilers_.end());
    for (const auto& [compiler, torch, libdir] : std::views::cartesian_product(compilers, torch_folders, libdirs)) {
      candidates.push_back(
          {{"cxx", compiler}, {"pyinc", include}, {"prefix", prefix}, {"torch", torch}, {"libdir", libdir}});
    }
  }
  return candidates;
}

}  // namespace kcache
