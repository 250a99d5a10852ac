#include "mapping/run_time.hpp"

#include <re2/re2.h>

#include <ranges>

#include "cache/select.hpp"

namespace kcache {
namespace {

// What is known of one launch.
struct Origin {
  KernelSort sort = KernelSort::uncompiled;
  const Entry* entry = nullptr;
  std::vector<FusedLine> lines;
  Stack stack;
};

// "mlp" of `self.mlp(x)`. Empty for a line that calls several.
std::string module_called(std::string_view code) {
  static const RE2 member_call(R"(self\.(\w+)(?:\[[^\]]*\])?\()");
  static const RE2 any_call(R"((\w+)\()");
  std::string name;
  if (RE2::FindAndConsume(&code, member_call, &name)) return RE2::PartialMatch(code, member_call) ? "" : name;
  RE2::PartialMatch(code, any_call, &name);
  if (name == "super") return "layer";  // A wrapper's __call__, as of a layer that may be checkpointed.
  return is_one_of(name, {"func", "fn"}) || name.contains("forward") ? "" : name;
}

// A stack has no classes, but each line on the way names the module that it calls: "model.layer.mlp".
std::string module_of(const Stack& stack) {
  Strings names;
  const Frame* caller = nullptr;
  for (const Frame& frame : stack | std::views::reverse) {
    if (owner_of(frame.file) == Owner::pytorch) continue;
    if (caller && frame.function == "forward") names.push_back(module_called(caller->code));
    caller = &frame;
  }
  std::erase(names, "");
  if (!names.empty() || !caller) return join(names, ".");
  return fmt::format("{} in {}", parse_function_name(caller->function).function, file_name(caller->file));
}

// Of "train.py(12): step". The profiler knows only where a function starts.
Frame frame_of_function(std::string_view text) {
  return {std::string(text.substr(0, text.rfind('('))),
          parse_number<int>(text_between(text.substr(text.rfind('(')), "(", ")")).value_or(0),
          std::string(text_after(text, "): "))};
}

class OriginFinder {
 public:
  OriginFinder(const Snapshot& cache, const Profile& profile) : cache_(cache) {
    for (const LaunchSite& site : profile.sites | std::views::keys) {
      if (!site.graph.empty() && !maps_.contains(site.graph)) maps_.emplace(site.graph, map_of(site.graph));
    }
  }

  [[nodiscard]] size_t unknown_graphs() const {
    return std::ranges::count_if(maps_ | std::views::values, [](const auto& map) { return !map; });
  }

  // A CUDA graph launches all of its kernels at once, so there only a kernel's own name can tell.
  [[nodiscard]] Origin find(const LaunchSite& site, std::string_view kernel) const {
    const std::string_view name = site.operation.empty() ? kernel : site.operation;
    if (!site.kernel_key.empty() || is_generated_kernel_name(name)) return of_generated(site, name);
    if (site.graph.empty()) return of_uncompiled(site);
    const std::optional<WrapperMap>& map = maps_.at(site.graph);
    const bool is_own_time = site.operation.empty() && kernel.empty();
    Origin origin{is_own_time ? KernelSort::generated : KernelSort::library};
    if (!map) return origin;
    if (is_own_time && map->kernels().empty()) origin.sort = KernelSort::overhead;
    auto calls = map->calls() | std::views::filter([&](const OperatorCall& it) { return it.name == site.operation; });
    for (const MappedCall& call : calls | std::views::drop(site.ordinal) | std::views::take(1)) {
      origin.stack = map->stack_at(call.line);
      origin.lines = call.lines.empty() ? innermost_line(origin.stack) : call.lines;
    }
    return origin;
  }

 private:
  [[nodiscard]] std::optional<WrapperMap> map_of(const std::string& key) const {
    const Entry* graph = cache_.find(key);
    if (!graph || graph->kind != Kind::graph) return std::nullopt;
    const std::vector<const Entry*> wrappers = cache_.used(*graph, Kind::wrapper);
    return wrappers.empty() ? WrapperMap(cache_, *graph) : WrapperMap(cache_, *wrappers.front(), graph);
  }

  [[nodiscard]] static Origin of_uncompiled(const LaunchSite& site) {
    if (site.function.empty()) return {};
    const Frame function = frame_of_function(site.function);
    return {.lines = {{function}}, .stack = {function}};
  }

  [[nodiscard]] const MappedKernel* kernel_in(const WrapperMap& map, const LaunchSite& site,
                                              std::string_view name) const {
    const auto has_key = [&](EntryIndex entry) { return cache_[entry].key == site.kernel_key; };
    const auto found = std::ranges::find_if(map.kernels(), [&](const MappedKernel& kernel) {
      // A C++ kernel's event is "graph_0_cpp_fused_add_0".
      return name == kernel.place.name || name.ends_with("_" + kernel.place.name) ||
             std::ranges::any_of(kernel.entries, has_key);
    });
    return found == map.kernels().end() ? nullptr : &*found;
  }

  [[nodiscard]] Origin of_generated(const LaunchSite& site, std::string_view name) const {
    Origin origin{KernelSort::generated, cache_.find(site.kernel_key)};
    for (const auto& [graph, map] : maps_) {
      if (!map || (!site.graph.empty() && site.graph != graph)) continue;
      const auto& mapped = *map;
      const MappedKernel* kernel = kernel_in(mapped, site, name);
      if (!kernel) continue;
      if (!origin.entry && !kernel->entries.empty()) origin.entry = &cache_[kernel->entries.front()];
      const std::vector<int>& launches = kernel->place.launches;
      if (!launches.empty()) origin.stack = mapped.stack_at(launches[std::min(site.ordinal, launches.size() - 1)]);
      origin.lines = kernel->lines;
      break;
    }
    if (origin.lines.empty() && origin.entry) origin.lines = where(cache_, *origin.entry).lines;
    return origin;
  }

  const Snapshot& cache_;
  std::map<std::string, std::optional<WrapperMap>> maps_;
};

class RunTimeAdder {
 public:
  void add(const LaunchSite& site, const Origin& origin, const std::string& name, const Spent& spent, uint64_t bytes) {
    const bool is_generated = origin.sort == KernelSort::generated;
    const std::string entry = origin.entry ? origin.entry->id : site.kernel_key;
    Row& row = rows_[{name, entry, origin.sort}];
    const bool is_new = row.kernel.name.empty();
    if (is_new) row.kernel = {name, is_generated ? "" : site.operation, origin.sort, entry};
    if (origin.entry) row.kernel.compile_time = origin.entry->compile_time;
    row.kernel.spent.calls += spent.calls;
    row.kernel.spent.time += spent.time;
    row.bytes += is_generated ? bytes : 0;
    merge_lines(row.kernel.lines, origin.lines);

    const Seconds compile_time = is_new ? row.kernel.compile_time.value_or(Seconds(0)) : Seconds(0);
    for (const FusedLine& line : origin.lines) {
      TimedPart& part = lines_[{line.frame.file, line.frame.line}];
      part.line = line.frame;
      part.time += spent.time / origin.lines.size();
      part.compile_time += compile_time / origin.lines.size();
    }
    const std::string module = site.region.empty() ? module_of(origin.stack) : site.region;
    if (module.empty()) return;
    TimedPart& part = modules_[module];
    part.module = module;
    part.time += spent.time;
    part.compile_time += compile_time;
  }

  void finish(RunTimes& times) {
    for (auto& [kernel, bytes] : rows_ | std::views::values) {
      const double seconds = kernel.spent.time.count();
      if (bytes > 0 && seconds > 0) kernel.bytes_per_second = static_cast<double>(bytes) / seconds;
      times.total += kernel.spent.time;
      times.kernels.push_back(std::move(kernel));
    }
    times.lines.assign_range(lines_ | std::views::values);
    times.modules.assign_range(modules_ | std::views::values);
    std::ranges::stable_sort(times.kernels, std::greater(), [](const TimedKernel& it) { return it.spent.time; });
    std::ranges::stable_sort(times.lines, std::greater(), &TimedPart::time);
    std::ranges::stable_sort(times.modules, std::greater(), &TimedPart::time);
  }

 private:
  struct Row {
    TimedKernel kernel;
    uint64_t bytes = 0;
  };
  std::map<std::tuple<std::string, std::string, KernelSort>, Row> rows_;
  std::map<std::pair<std::string, int>, TimedPart> lines_;
  std::map<std::string, TimedPart> modules_;
};

std::string name_on_host(const LaunchSite& site, const Origin& origin, const Snapshot& cache) {
  if (origin.entry) return origin.entry->name;
  if (!site.operation.empty()) return site.operation;
  const Entry* graph = cache.find(site.graph);
  return fmt::format("(the rest of {})", graph ? graph->name : "a graph");
}

}  // namespace

Seconds RunTimes::time_in(KernelSort sort) const {
  Seconds time{};
  for (const TimedKernel& kernel : kernels) time += kernel.sort == sort ? kernel.spent.time : Seconds(0);
  return time;
}

LineCosts RunTimes::by_line() const {
  LineCosts costs{.total = total};
  for (const TimedPart& part : lines) costs.times[{part.line.file, part.line.line}] = part.time;
  return costs;
}

RunTimes join_profile(const Snapshot& cache, const Profile& profile) {
  const OriginFinder finder(cache, profile);
  RunTimes times{.files = profile.files, .is_on_device = profile.has_device, .unknown_graphs = finder.unknown_graphs()};
  RunTimeAdder adder;
  const bool tells_kernels_apart = std::ranges::any_of(profile.sites | std::views::keys, [](const LaunchSite& site) {
    return is_generated_kernel_name(site.operation);
  });
  for (const auto& [site, cost] : profile.sites) {
    for (const auto& [kernel, spent] : cost.on_device)
      adder.add(site, finder.find(site, kernel), kernel, spent, cost.bytes);
    if (profile.has_device || cost.on_host.calls == 0) continue;
    Origin origin = finder.find(site, "");
    const bool may_hide_kernels = site.operation.empty() && origin.sort == KernelSort::generated;
    if (may_hide_kernels && tells_kernels_apart) origin.sort = KernelSort::overhead;
    if (may_hide_kernels && !tells_kernels_apart) times.unsplit += cost.on_host.time;
    adder.add(site, origin, name_on_host(site, origin, cache), cost.on_host, cost.bytes);
  }
  adder.finish(times);
  return times;
}

}  // namespace kcache
