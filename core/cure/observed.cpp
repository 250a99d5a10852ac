#include "cure/observed.hpp"

namespace kcache {
namespace {

Fingerprint read_fingerprint(const Json& json) {
  Fingerprint fingerprint{.type = text_member(json, "type"),
                          .shape = member(json, "shape"),
                          .norm = number_member(json, "norm").value_or(0),
                          .not_finite = number_member(json, "not_finite").value_or(0)};
  for (const Json& sum : member(json, "sums")) fingerprint.sums.push_back(sum.is_number() ? sum.get<double>() : 0);
  return fingerprint;
}

std::optional<Fingerprints> read_fingerprints(const Json& json) {
  if (!json.is_object()) return std::nullopt;
  Fingerprints fingerprints;
  for (const auto& [name, fingerprint] : json.items()) {
    if (fingerprint.is_object()) fingerprints[name] = read_fingerprint(fingerprint);
  }
  return fingerprints;
}

void take_note(std::vector<ObservedCall>& calls, const Json& note) {
  const std::string type = text_member(note, "type");
  if (type == "call") {
    calls.push_back({.function = text_member(note, "function"),
                     .draws_random = member(note, "random") == true,
                     .outputs = read_fingerprints(member(note, "outputs")),
                     .changed = read_fingerprints(member(note, "changed"))});
  }
  if (calls.empty()) return;
  ObservedCall& call = calls.back();
  call.time += Seconds(number_member(note, "seconds").value_or(0));
  call.has_compiled |= member(note, "compiled") == true;
  call.gradients.merge(read_fingerprints(member(note, "gradients")).value_or(Fingerprints()));
}

}  // namespace

ObservedCalls observed_calls(const Rehearsal& rehearsal) {
  ObservedCalls calls;
  for (const auto& [process, notes] : rehearsal.notes) {
    for (const Json& note : notes) take_note(calls[process], note);
  }
  std::erase_if(calls, [](const auto& process) { return process.second.empty(); });
  return calls;
}

}  // namespace kcache
