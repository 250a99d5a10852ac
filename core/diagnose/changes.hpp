// How the keys of two graphs differ, with what merely follows from another difference left out or put last.
#pragma once

#include "cache/snapshot.hpp"
#include "formats/key_parts.hpp"
#include "sys/monitor.hpp"

namespace kcache {

struct Change {
  // A root cause comes before what it may bring with it.
  enum class Sort : uint8_t { version, system, setting, option, input, graph, derived };

  Sort sort = Sort::derived;
  std::string name;  // Starts with the part's: "example_inputs[0].dtype".
  std::string before;
  std::string after;
  std::string subject;  // In words: "the dtype of input 0".
  std::string aspect;   // An input's field, or an option's name.
  size_t alike = 0;     // Further inputs that changed in the same way.

  // Then it is the same for every graph.
  [[nodiscard]] bool is_of_process() const {
    return sort != Sort::input && sort != Sort::graph && sort != Sort::derived;
  }
};

// A graph with the parts of its key, or a hash directory of vLLM's with its factors.
struct KeyedGraph {
  std::string key;
  KeyParts parts;
  std::string pytorch_version;  // May be empty.
  std::string function;         // Equal for the graphs of one function and pass; may be empty.
  const Entry* entry = nullptr;
  Moment made;
  int definition_line = 0;  // Only a trace has it. It tells the `forward`s of one file apart when the file is not here.
};

[[nodiscard]] std::vector<Change> compare_keys(const KeyedGraph& before, const KeyedGraph& after);

// Those graphs of a cache that list the parts of their keys, oldest first.
[[nodiscard]] std::vector<KeyedGraph> keyed_graphs(const Snapshot& cache, KeyPartPool& pool,
                                                   const Monitor& monitor = {},
                                                   const std::function<bool(const Entry&)>& is_wanted = {});
[[nodiscard]] KeyedGraph keyed_graph(const Snapshot& cache, const Entry& graph, KeyPartPool& pool);

struct Neighbour {
  const KeyedGraph* graph = nullptr;
  std::vector<Change> changes;
};

// Finds what a graph would have hit, had little been different. It looks among the graphs with the same operations, and
// those of the same function.
class Neighbours {
 public:
  void add(const KeyedGraph& graph);  // It must stay where it is.
  [[nodiscard]] Neighbour nearest(const KeyedGraph& graph) const;

 private:
  std::unordered_map<std::string, std::vector<const KeyedGraph*>> families_;
};

}  // namespace kcache
