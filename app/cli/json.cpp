#include "cli/json.hpp"

#include "findings/wording.hpp"

namespace kcache::cli {
namespace {

Json frame_json(const Snapshot& cache, const Frame& frame) {
  const LineStatus status = check_line(*cache.sources, frame);
  const bool is_here = status.match != LineStatus::Match::file_missing;
  return {{"file", frame.file},
          {"line", frame.line},
          {"function", frame.function},
          {"code", or_null(frame.code)},
          {"library", owner_of(frame.file) != Owner::user},
          {"changed", is_here ? Json(status.match == LineStatus::Match::changed) : Json()},
          {"line_now", or_null(status.line_now)}};
}

Json stack_frame_json(const Frame& frame) {
  return {
      {"file", frame.file}, {"line", frame.line}, {"function", or_null(frame.function)}, {"code", or_null(frame.code)}};
}

Json measurement_json(const std::optional<Measurement>& measurement) {
  if (!measurement) return {{"compile_seconds", nullptr}, {"compiles", nullptr}, {"call_seconds", nullptr}};
  return {{"compile_seconds", measurement->compile_time.count()},
          {"compiles", measurement->compiles},
          {"call_seconds", or_null(measurement->call_time)}};
}

Json trial_json(const Trial& trial) {
  Json json = measurement_json(trial.after);
  json.update({{"cause", trial.cause},
               {"fix", trial.code},
               {"fix_id", trial.fix},
               {"before", measurement_json(trial.before)},
               {"slowdown", or_null(trial.slowdown)},
               {"same_results", or_null(trial.has_same_results)},
               {"other_random_numbers", trial.draws_other_numbers},
               {"kept", trial.is_kept},
               {"verdict", trial.verdict},
               {"reason", reason_of(trial)}});
  return json;
}

Json fix_json(const Finding& finding, const Fix& fix) {
  const std::string advice = advice_of(finding, fix);
  return {{"text", fix.code.empty() ? advice : fix.code},
          {"advice", advice},
          {"patch", fix.patch ? Json(*fix.patch) : Json()},
          {"changes_results", fix.changes_results},
          {"measured", fix.measured ? trial_json(*fix.measured) : Json()}};
}

Json first_safe_code(const Finding& finding) {
  for (const Fix& fix : finding.fixes) {
    const bool was_dropped = fix.measured && !fix.measured->is_kept;
    if (!fix.changes_results && !fix.code.empty() && !was_dropped) return fix.code;
  }
  return {};
}

Json finding_json(const Finding& finding) {
  return {{"cause", finding.cause},
          {"severity", name_of(finding.severity)},
          {"message", message_of(finding)},
          {"remedy", remedy_with_fixes(finding)},
          {"evidence", finding.evidence},
          {"entry", or_null(finding.entry)},
          {"file", or_null(finding.file)},
          {"seconds", or_null(finding.cost)},
          {"count", finding.count > 0 ? Json(finding.count) : Json()},
          {"ranks", finding.ranks.empty() ? Json() : Json(finding.ranks)},
          {"model_file", or_null(finding.place.file)},
          {"model_line", finding.place.line > 0 ? Json(finding.place.line) : Json()},
          {"stack", array_of(finding.stack, stack_frame_json)},
          {"fix", first_safe_code(finding)},
          {"fixes", array_of(finding.fixes, [&](const Fix& fix) { return fix_json(finding, fix); })}};
}

}  // namespace

Json ids_json(const Snapshot& cache, std::span<const EntryIndex> entries) {
  Json ids = Json::array();
  for (const EntryIndex index : entries) ids.push_back(cache[index].id);
  return ids;
}

Json entry_json(const Snapshot& cache, const Entry& entry) {
  Json json;  // Member by member: an initializer list would copy each value twice, for every entry of a cache.
  json["id"] = entry.id;
  json["kind"] = name_of(entry.kind);
  json["name"] = entry.name;
  json["variant"] = or_null(entry.variant);
  json["function"] = entry.function ? Json(cache.functions[*entry.function].label) : Json();
  json["state"] = name_of(entry.state);
  json["bytes"] = entry.bytes;
  json["compile_seconds"] = or_null(entry.compile_time);
  json["last_used"] = unix_seconds(entry.last_used);
  json["uses"] = ids_json(cache, entry.uses);
  Json& files = json["files"] = Json::array();
  for (const File& file : entry.files) files.push_back(file.path);
  return json;
}

Json commands_json(std::span<const Command> commands) {
  Json json = Json::array();
  for (const Command& command : commands) json.push_back({{"argv", command.argv}, {"basis", name_of(command.basis)}});
  return json;
}

Json findings_json(std::span<const Finding> findings) { return array_of(findings, finding_json); }

Json lines_json(std::span<const FusedLine> lines) {
  return array_of(lines, [](const FusedLine& line) { return stack_frame_json(line.frame); });
}

Json cure_json(const Cure& cure) {
  return {{"baseline", measurement_json(cure.baseline)},
          {"result", measurement_json(cure.result)},
          {"slowdown", or_null(cure.slowdown)},
          {"trials", array_of(cure.trials, trial_json)},
          {"patch", or_null(cure.patch)}};
}

Json stats_json(const Snapshot& cache, const Stats& stats, std::span<const OtherCache> others) {
  Json json{{"root", cache.root.path().native()},
            {"entries", stats.all.entries},
            {"files", stats.all.files},
            {"bytes", stats.all.bytes},
            {"compile_seconds", or_null(stats.all.compile_time)}};
  for (const char* list : {"kinds", "sources", "other_caches"}) json[list] = Json::array();
  for (const auto& [kind, total] : stats.kinds) {
    json["kinds"].push_back(
        {{"kind", name_of(kind)}, {"entries", total.entries}, {"files", total.files}, {"bytes", total.bytes}});
  }
  for (const auto& [function, total] : stats.functions) {
    json["sources"].push_back({{"file", function->file},
                               {"function", function->function},
                               {"name", function->label},
                               {"entries", total.entries},
                               {"bytes", total.bytes},
                               {"compile_seconds", or_null(total.compile_time)}});
  }
  for (const OtherCache& other : others)
    json["other_caches"].push_back({{"path", other.place.path.native()}, {"bytes", other.bytes}});
  return json;
}

Json provenance_json(const Snapshot& cache, const Provenance& provenance) {
  Json json{{"frames", Json::array()}, {"lines", Json::array()}, {"why_unknown", or_null(provenance.why_unknown)}};
  for (const Frame& frame : provenance.frames) json["frames"].push_back(frame_json(cache, frame));
  for (const FusedLine& line : provenance.lines) {
    json["lines"].emplace_back(frame_json(cache, line.frame))["basis"] = line.is_guess ? "guessed" : "stored";
  }
  return json;
}

Json detail_json(const Snapshot& cache, const Detail& detail) {
  Json json = entry_json(cache, *detail.entry);
  json.update(provenance_json(cache, detail.provenance));
  json["used_by"] = ids_json(cache, detail.entry->used_by);
  json["commands"] = commands_json(detail.commands);
  Json& compiles = json["compiles"] = Json::array();
  for (const CompileRecord& record : detail.compiles) {
    compiles.push_back({{"argv", record.argv},
                        {"started", unix_seconds(record.started)},
                        {"seconds", record.wall_time.count()},
                        {"peak_bytes", record.peak_bytes > 0 ? Json(record.peak_bytes) : Json()},
                        {"exit_status", or_null(record.exit_status)},
                        {"output", record.output}});
  }
  json["findings"] = findings_json(detail.findings);
  if (detail.package) json.update({{"target", or_null(detail.package->target)}, {"kernels", detail.package->kernels}});
  if (detail.build) {
    const TritonMetadata& metadata = detail.build->metadata;
    json.update({{"registers", or_null(detail.build->registers)},
                 {"shared_bytes", or_null(metadata.shared_bytes)},
                 {"num_warps", or_null(metadata.warps)},
                 {"num_stages", or_null(metadata.stages)},
                 {"arch", or_null(metadata.architecture)}});
  }
  return json;
}

}  // namespace kcache::cli
