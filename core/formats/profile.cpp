#include "formats/profile.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "formats/profile_events.hpp"
#include "sys/folder_store.hpp"
#include "sys/packed_file.hpp"
#include "sys/text.hpp"

namespace kcache {
namespace {

constexpr uint32_t no_launch = UINT32_MAX;
constexpr size_t max_nesting = 1000;

Seconds from_microseconds(double microseconds) { return Seconds(microseconds / 1e6); }

bool is_launch(const ProfileEvent& event) {
  if (event.sort != ProfileEvent::Sort::operation) return false;
  const bool is_operator = event.name.contains("::") && !event.name.contains("autograd::");
  return is_operator || !event.kernel_key.empty() || is_generated_kernel_name(event.name);
}

bool is_of_model(std::string_view function) {
  return function.contains(".py(") && !function.starts_with("torch/") && !function.contains("/torch/") &&
         !function.contains("kcache_guest/") && !function.starts_with("contextlib.py");
}

// Gives each distinct value a number.
template <class Value>
class Numbering {
 public:
  uint32_t number_of(const auto& value) {
    auto found = numbers_.find(value);
    if (found != numbers_.end()) return found->second;
    found = numbers_.emplace(value, static_cast<uint32_t>(values_.size())).first;
    values_.push_back(&found->first);
    return found->second;
  }
  [[nodiscard]] const Value& operator[](uint32_t number) const { return *values_[number]; }

 private:
  std::map<Value, uint32_t, std::less<>> numbers_;
  std::vector<const Value*> values_;
};

// PyTorch writes each thread's operations in the order of their start, and Python's calls and the kernels after them.
class ProfileGatherer {
 public:
  void take(const ProfileEvent& event) {
    if (event.sort == ProfileEvent::Sort::kernel)
      kernels_.push_back({static_cast<uint32_t>(event.link), names_.number_of(event.name), event.duration});
    else if (event.sort != ProfileEvent::Sort::python)
      take_operation(event);
    else if (is_of_model(event.name))
      functions_[event.thread].push_back(
          {event.start, static_cast<float>(event.duration), names_.number_of(event.name)});
  }

  // Gives the time in its kernels.
  Seconds add_to(Profile& profile) {
    name_functions();
    Seconds on_host{};
    for (const Launch& launch : launches_) {
      Spent& spent = profile.sites[sites_[launch.site]].on_host;
      ++spent.calls;
      spent.time += from_microseconds(launch.duration);
      on_host += from_microseconds(launch.duration);
    }
    for (const auto& [site, bytes] : bytes_) profile.sites[sites_[site]].bytes += bytes;

    std::ranges::sort(links_);
    Seconds on_device{};
    for (const Kernel& kernel : kernels_) {
      const auto link = std::ranges::lower_bound(links_, std::pair(kernel.link, 0U));
      const bool is_linked = link != links_.end() && link->first == kernel.link;
      const uint32_t site = is_linked ? launches_[link->second].site : sites_.number_of(LaunchSite());
      Spent& spent = profile.sites[sites_[site]].on_device[names_[kernel.name]];
      ++spent.calls;
      spent.time += from_microseconds(kernel.duration);
      on_device += from_microseconds(kernel.duration);
    }
    profile.has_device |= !kernels_.empty();
    return kernels_.empty() ? on_host : on_device;
  }

 private:
  struct Launch {
    double start;
    float duration;
    uint32_t site;
  };
  struct Kernel {
    uint32_t link;
    uint32_t name;
    double duration;
  };
  struct Function {
    double start;
    float duration;
    uint32_t name;
  };
  struct Open {
    double start = 0;
    double end = 0;
    uint32_t launch = no_launch;  // That it is or lies in. A graph's own time counts as one.
    bool is_in_operator = false;
    uint32_t region = 0;
  };
  struct Thread {
    std::vector<Open> open;
    std::map<std::string, size_t, std::less<>> ordinals;  // In the graph that is running.
    std::deque<uint32_t> uncompiled;                      // Its launches outside any graph.
  };

  uint32_t add_launch(const ProfileEvent& event, const LaunchSite& site) {
    launches_.push_back({event.start, static_cast<float>(event.duration), sites_.number_of(site)});
    if (event.argument_bytes > 0 && !site.graph.empty()) bytes_[launches_.back().site] += event.argument_bytes;
    return static_cast<uint32_t>(launches_.size() - 1);
  }

  uint32_t add_operator(const ProfileEvent& event, const Open& outer, Thread& thread) {
    LaunchSite site{.operation = std::string(event.name), .kernel_key = std::string(event.kernel_key)};
    if (outer.launch == no_launch) {
      site.region = names_[outer.region];
      return thread.uncompiled.emplace_back(add_launch(event, site));
    }
    Launch& graph = launches_[outer.launch];
    graph.duration = std::max(graph.duration - static_cast<float>(event.duration), 0.0F);
    site.graph = sites_[graph.site].graph;
    site.ordinal = thread.ordinals[site.operation]++;
    return add_launch(event, site);
  }

  void take_operation(const ProfileEvent& event) {
    Thread& thread = threads_[event.thread];
    std::vector<Open>& open = thread.open;
    while (!open.empty() && (event.start >= open.back().end || event.start < open.back().start)) open.pop_back();
    Open inner = open.empty() ? Open{.region = no_region_} : open.back();
    const std::string_view graph = text_between(event.name, "## Call CompiledFxGraph ", " ");
    if (inner.is_in_operator) {
      // It is a part of that one's work.
    } else if (!graph.empty()) {
      thread.ordinals.clear();
      inner.launch = add_launch(event, {.graph = std::string(graph)});
    } else if (is_launch(event)) {
      inner.launch = add_operator(event, inner, thread);
      inner.is_in_operator = true;
    } else if (event.sort == ProfileEvent::Sort::annotation && !event.name.starts_with("ProfilerStep#")) {
      inner.region = names_.number_of(event.name);
    }
    if (inner.launch != no_launch && event.link != 0) links_.emplace_back(event.link, inner.launch);
    inner.start = event.start;
    inner.end = event.start + event.duration;
    if (open.size() < max_nesting) open.push_back(inner);
  }

  // Gives each uncompiled launch the innermost function of the model that was running.
  void name_functions() {
    for (auto& [thread, functions] : functions_) {
      std::ranges::sort(functions, {}, [](const Function& it) { return std::pair(it.start, -it.duration); });
      std::vector<const Function*> running;
      auto next = functions.begin();
      for (const uint32_t index : threads_[thread].uncompiled) {
        Launch& launch = launches_[index];
        for (; next != functions.end() && next->start <= launch.start; ++next) running.push_back(&*next);
        while (!running.empty() && running.back()->start + running.back()->duration < launch.start) running.pop_back();
        if (running.empty()) continue;
        LaunchSite site = sites_[launch.site];
        site.function = names_[running.back()->name];
        launch.site = sites_.number_of(site);
      }
    }
  }

  Numbering<std::string> names_;
  Numbering<LaunchSite> sites_;
  uint32_t no_region_ = names_.number_of(std::string_view());
  std::map<int64_t, Thread> threads_;
  std::map<uint32_t, uint64_t> bytes_;  // By site.

  // These grow with the file, and a deque does so without copying.
  std::deque<Launch> launches_;
  std::deque<std::pair<uint32_t, uint32_t>> links_;  // To the launches.
  std::deque<Kernel> kernels_;
  std::map<int64_t, std::deque<Function>> functions_;
};

}  // namespace

bool is_generated_kernel_name(std::string_view name) {
  return name.starts_with("triton_") || name.contains("cpp_fused");
}

void Profile::read(const std::string& name, const std::function<std::string_view()>& next_block) {
  ProfileGatherer gatherer;
  ProfileParser parser([&](const ProfileEvent& event) { gatherer.take(event); });
  const auto naming_file = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      throw Error::format("cannot read {}: {}", name, error.what());
    }
  };
  for (std::string_view block; !(block = next_block()).empty();) naming_file([&] { parser.feed(block); });
  naming_file([&] { parser.finish(); });
  files.emplace_back(name, gatherer.add_to(*this));
}

void Profile::read(const fs::path& path, const Monitor& monitor) {
  if (is_folder(path)) {
    Strings names = names_in(path, SIZE_MAX);
    std::erase_if(names, [](const std::string& name) { return !name.contains(".json"); });
    if (names.empty()) throw Error::format("{} has no .json file", path.native());
    std::ranges::sort(names);
    for (const std::string& name : names) read(path / name, monitor);
    return;
  }
  const auto read_member = [&](const PackedMember& member) {
    const std::string& inner = member.header().path;
    if (!inner.empty() && (!S_ISREG(member.header().mode) || !inner.contains(".json") || inner.contains("/._"))) return;
    read(inner.empty() ? path.native() : inner, [&] {
      monitor.throw_if_stopped();
      return member.next_block();
    });
  };
  must(read_members(path, read_member, Nesting::unpack, UINT64_MAX));
}

}  // namespace kcache
