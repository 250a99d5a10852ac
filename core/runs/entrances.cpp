#include "runs/entrances.hpp"

#include <algorithm>

namespace kcache {
namespace {

void add_entrance(TracedCompile& compile, const EntranceRecord& entrance) {
  if (compile.names.class_name.empty()) compile.names.class_name = entrance.class_name;
  compile.instance = entrance.instance;
  if (compile.stack.empty() || compile.has_all_callers) return;
  const size_t known = compile.stack.size() - 1;
  if (known > entrance.depth || entrance.depth - known > entrance.callers.size()) return;
  compile.stack.insert_range(compile.stack.begin() + 1, std::span(entrance.callers).first(entrance.depth - known));
  compile.has_all_callers = true;
}

}  // namespace

void add_entrances(std::span<Trace> traces, const Journal& journal) {
  std::map<std::pair<int, std::string_view>, const EntranceRecord*> entrances;
  for (const EntranceRecord& entrance : journal.entrances)
    entrances.try_emplace({entrance.pid, entrance.compile_id}, &entrance);
  for (Trace& trace : traces) {
    std::map<std::string_view, const TracedCompile*> latest_of_frame;
    for (TracedCompile& compile : trace.compiles) {
      const auto found = entrances.find({trace.pid, compile.id});
      const TracedCompile* earlier = std::exchange(latest_of_frame[compile.frame_id()], &compile);
      if (found != entrances.end()) {
        add_entrance(compile, *found->second);
      } else if (earlier && compile.failure && compile.failure->is_limit()) {
        compile.stack = earlier->stack;
        compile.has_all_callers = earlier->has_all_callers;
        compile.names = earlier->names;
      }
      std::erase_if(compile.stack, [](const Frame& frame) { return is_guest_file(frame.file); });
    }
  }
}

}  // namespace kcache
