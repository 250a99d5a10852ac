// A graph or generated code, with the lines of the model that each part of it came from.
#pragma once

#include "cache/snapshot.hpp"
#include "mapping/wrapper_map.hpp"

namespace kcache {

struct LinkedText {
  struct Part {
    int first_line = 0;
    int last_line = 0;
    std::vector<Frame> origins;
  };

  std::string name;
  std::string text;
  std::vector<Part> parts;

  [[nodiscard]] std::vector<Frame> origins_of(int line) const;
  [[nodiscard]] std::vector<int> lines_from(std::span<const Frame> origins) const;
};

// By the comments that PyTorch writes above its nodes.
[[nodiscard]] LinkedText link_graph(std::string name, std::string text);

// A kernel that a wrapper launches, or an operator that it calls.
struct CodeStep {
  enum class Sort : uint8_t { kernel, library_call, fallback };

  Sort sort = Sort::kernel;
  std::string name;
  size_t calls = 0;
  std::vector<FusedLine> lines;
  const Entry* entry = nullptr;
  bool is_backward = false;
};

struct LinkedCode {
  LinkedText text;
  std::vector<CodeStep> steps;
};

// `wrapper` is null when the cache lacks it. The graph then gives the lines alone.
[[nodiscard]] LinkedCode link_code(const Snapshot& cache, const Entry* wrapper, LinkedText code,
                                   std::string_view post_grad_graph);

}  // namespace kcache
