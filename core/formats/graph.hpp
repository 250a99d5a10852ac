#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/pickle.hpp"
#include "formats/stack.hpp"
#include "sys/text.hpp"

// The two pickles of PyTorch's graph caches, seen from 2.3 to 2.14:
//   fxgraph/xx/KEY/NAME     a CompiledFxGraph (torch/_inductor/output_code.py)
//   aotautograd/KEY/NAME    the forward and backward graphs of one function (torch/_functorch/_aot_autograd)

namespace kcache {

// From `line` of the wrapper on, up to the next such start, the code came from `stack`.
struct LineStart {
  int line = 0;
  Stack stack;
};

class GraphFile {
 public:
  [[nodiscard]] static Result<GraphFile> read(InputFile file);

  [[nodiscard]] std::string wrapper_key() const { return text("cache_key"); }
  [[nodiscard]] std::string wrapper_source() const { return text("source_code"); }
  [[nodiscard]] std::string post_grad_graph() const { return text("inductor_post_grad_graph_str"); }
  [[nodiscard]] std::string guards() const { return text("guards_expr"); }
  [[nodiscard]] std::optional<Seconds> compile_time() const;
  [[nodiscard]] bool is_backward() const;
  [[nodiscard]] std::vector<LineStart> linemap() const;

  // The positions of its inputs that are weights, in order.
  [[nodiscard]] std::vector<int64_t> weight_inputs() const;

  // The function that was compiled, with a line inside it.
  [[nodiscard]] std::optional<Frame> origin() const;

  // Those of its wrapper. A hit writes none of them again.
  [[nodiscard]] Strings loaded_binaries() const;

  // The Triton builds of which the graph holds a copy.
  [[nodiscard]] Strings bundled_builds() const;
  // Names and contents.
  [[nodiscard]] Values bundled_files(std::string_view build, bool (*is_wanted)(std::string_view name) = nullptr) const;

  // All stacks of each kernel, by its name. PyTorch stores them only under INDUCTOR_PROVENANCE=1.
  [[nodiscard]] std::map<std::string, std::vector<Stack>> kernel_stacks() const;

  // One part of the graph's key, such as "inductor_config[cpp.cxx]". Empty before PyTorch 2.8.
  struct KeyComponent {
    std::string hash;
    std::string text;
  };
  [[nodiscard]] KeyComponent key_component(std::string_view name) const;

  [[nodiscard]] Strings key_lines() const;  // All of them, for a KeyPartPool.

  // A script that compiles the graph again, without the values of the environment that it was compiled in.
  [[nodiscard]] std::string runnable_script() const;

  // Empty before 2.8, and from 2.14 on unless the compile was traced.
  [[nodiscard]] std::string pytorch_version() const {
    return std::string(text_between(text("runnable_graph_str"), "# torch version: ", "\n"));
  }

 private:
  explicit GraphFile(Pickle pickle) : pickle_(std::move(pickle)) {}
  [[nodiscard]] std::string text(std::string_view field) const { return pickle_.root()[field].text().value_or(""); }

  [[nodiscard]] std::vector<Pickle::Value> bundle() const;

  Pickle pickle_;
};

struct AutogradFile {
  Strings keys;             // Of its graphs, forward first; of their wrappers, where it holds the graphs itself.
  Strings loaded_binaries;  // Of the graphs that it holds itself.
  std::optional<Seconds> compile_time;  // Includes that of its graphs.

  [[nodiscard]] static Result<AutogradFile> read(InputFile file);
};

}  // namespace kcache
