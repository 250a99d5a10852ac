#include "cure/results.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "findings/wording.hpp"

namespace kcache {
namespace {

constexpr double single_rounding = 1e-4;
constexpr double gpu_rounding = 1e-3;  // Products may run in TF32, and sums in any order.
constexpr double half_rounding = 4e-3;
constexpr double brain_rounding = 3e-2;

// Training carries each step's rounding into the next.
constexpr double max_growth = 10;
constexpr double max_tolerance = 0.1;

// A gradient that should be zero, such as that of a bias before a norm, is all rounding.
constexpr double floor_share = 0.01;

double rounding_of_text(std::string_view text) {
  if (has_text(text, "bfloat16")) return brain_rounding;
  if (has_text(text, "float16")) return half_rounding;
  return has_text(text, "torch.cuda.") ? gpu_rounding : single_rounding;
}

bool is_exact(const Fingerprint& fingerprint) { return fingerprint.type.contains("int") || fingerprint.type == "bool"; }

// A graph gives one to what feeds only its unused outputs, such as a pooler. Eager code gives none.
bool is_zero_gradient(std::string_view name, const Fingerprint& fingerprint) {
  return name.ends_with(".grad") && fingerprint.norm == 0 && fingerprint.not_finite == 0;
}

double distance_between(const Fingerprint& one, const Fingerprint& other) {
  double squares = 0;
  for (const auto [a, b] : std::views::zip(one.sums, other.sums)) squares += (a - b) * (a - b);
  return std::max(std::sqrt(squares), std::abs(one.norm - other.norm));
}

double largest_norm(const Fingerprints& fingerprints) {
  double largest = 0;
  for (const Fingerprint& fingerprint : fingerprints | std::views::values) {
    if (!is_exact(fingerprint)) largest = std::max(largest, fingerprint.norm);
  }
  return largest;
}

class CallComparison {
 public:
  CallComparison(size_t number, double rounding) : number_(number), rounding_(rounding) {}

  // What only `after` has does not count: a fix may turn a number into a tensor.
  [[nodiscard]] std::optional<std::string> compare(const Fingerprints& before, const Fingerprints& after,
                                                   double floor) const {
    for (const auto& [name, fingerprint] : before) {
      const auto other = after.find(name);
      if (other == after.end() && is_zero_gradient(name, fingerprint)) continue;
      if (other == after.end()) return worded("is-missing", name);
      if (auto difference = compare(name, fingerprint, other->second, floor)) return difference;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<std::string> compare(const std::string& name, const Fingerprint& before,
                                                   const Fingerprint& after, double floor) const {
    if (before.type != after.type || before.shape != after.shape) return worded("has-other-form", name);
    if (before.not_finite != after.not_finite) return worded("has-other-infinities", name);
    const double distance = distance_between(before, after);
    const double size = std::max(before.norm, floor);
    if (distance <= tolerance_for(before) * size) return std::nullopt;
    return worded("has-other-values", name,
                  size > 0 ? fmt::format("{:.2g}%", std::min(100 * distance / size, 99.0)) : "");
  }

  [[nodiscard]] double tolerance_for(const Fingerprint& fingerprint) const {
    if (is_exact(fingerprint)) return 0;
    const double growth = std::min(static_cast<double>(number_), max_growth);
    return std::min(std::max(rounding_, rounding_of_text(fingerprint.type)) * growth, max_tolerance);
  }

  [[nodiscard]] std::string worded(std::string_view id, const std::string& name, const std::string& amount = "") const {
    return verdict_text(id, {{"name", name}, {"call", number_}, {"amount", amount}});
  }

  size_t number_;  // From 1.
  double rounding_;
};

std::optional<std::string> difference_in_call(const ObservedCall& before, const ObservedCall& after,
                                              const CallComparison& comparison) {
  if (!before.outputs || !after.outputs) return std::nullopt;
  if (auto difference = comparison.compare(*before.outputs, *after.outputs, 0)) return difference;
  if (before.changed && after.changed) {
    const double floor = floor_share * largest_norm(*before.changed);
    if (auto difference = comparison.compare(*before.changed, *after.changed, floor)) return difference;
  }
  return comparison.compare(before.gradients, after.gradients, floor_share * largest_norm(before.gradients));
}

}  // namespace

double rounding_of(const Snapshot& cache) {
  double rounding = single_rounding;
  for (const Entry& entry : cache.entries) {
    const File* source = entry.kind == Kind::wrapper ? entry.source_file() : nullptr;
    if (source) rounding = std::max(rounding, rounding_of_text(cache.text_of(*source)));
  }
  return rounding;
}

std::optional<std::string> first_difference(const ObservedCalls& before, const ObservedCalls& after, double rounding) {
  for (const auto& [process, calls] : before) {
    const auto others = after.find(process);
    if (others == after.end()) continue;
    for (size_t i = 0; i < std::min(calls.size(), others->second.size()); ++i) {
      if (auto difference = difference_in_call(calls[i], others->second[i], {i + 1, rounding})) return difference;
    }
  }
  return std::nullopt;
}

}  // namespace kcache
