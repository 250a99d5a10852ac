// What assets/python/guest/measure.py noted of a job's calls.
#pragma once

#include "runs/rehearsal.hpp"

namespace kcache {

// A tensor in a few numbers. The sums of two tensors lie about as far apart as the tensors do.
struct Fingerprint {
  std::string type;  // "float32"
  Json shape;
  double norm = 0;
  std::vector<double> sums;
  double not_finite = 0;  // How many elements are.
};
using Fingerprints = std::map<std::string, Fingerprint>;  // By the name that the user would write.

// An outermost call of compiled code, with the backward passes that followed it.
struct ObservedCall {
  std::string function;
  Seconds time{};
  bool has_compiled = false;
  bool draws_random = false;

  // Only some calls are sampled.
  std::optional<Fingerprints> outputs;
  std::optional<Fingerprints> changed;
  Fingerprints gradients;
};
using ObservedCalls = std::map<std::string, std::vector<ObservedCall>>;  // By process.

[[nodiscard]] ObservedCalls observed_calls(const Rehearsal& rehearsal);

}  // namespace kcache
