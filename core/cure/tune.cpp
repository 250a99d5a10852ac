#include "cure/tune.hpp"

#include "build/load.hpp"
#include "cure/tables.hpp"
#include "diagnose/complete.hpp"
#include "formats/key.hpp"
#include "sys/hash.hpp"

namespace kcache {
namespace {

struct Variant {
  Strings settings;  // "TILE=32"
  BuildRequest request;
  std::string name;
  BuildResult built;
  bool is_known = false;
};

std::vector<Variant> variants_of(const TuneRequest& request) {
  std::vector<Variant> variants{{.request = request.build}};
  for (const std::string& define : request.defines) {
    const std::string_view name = leading_identifier(define);
    const auto values = split(text_after(define, "="), ',');
    if (name.empty() || values.empty() || define[name.size()] != '=')
      throw Error::format("--define cannot be '{}'; write it like TILE=32,64", define);
    if (variants.size() * values.size() > max_variants)
      throw Error::format("the defines make more than {} variants", max_variants);
    std::vector<Variant> longer;
    for (const auto& [variant, value] : std::views::cartesian_product(variants, values)) {
      Variant& next = longer.emplace_back(variant);
      next.settings.push_back(fmt::format("{}={}", name, trim(value)));
      next.request.flags.push_back("-D" + next.settings.back());
    }
    variants = std::move(longer);
  }
  return variants;
}

class OwnTable {
 public:
  OwnTable(const fs::path& root, std::string operation, std::string inputs)
      : root_(must(make_folder(root))), operation_(std::move(operation)), inputs_(std::move(inputs)) {}

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] Json choices() const { return member(member(member(read(), "cache"), operation_), inputs_); }

  // Under a lock, and from the file as it is now, since another `tune` may write too.
  void store(const std::string& choice, std::optional<double> milliseconds) const {
    const FileLock lock = must(FileLock::acquire(root_, key_lock(code_hash(id_)), default_time_limit));
    Json table = read();
    table["system"] = {{"device", {{"name", system_}}}, {"hash", id_}};
    table["cache"][operation_][inputs_][choice] = milliseconds ? Json(*milliseconds) : Json();
    must(must(WritableFolder::open(root_, folder, WritableFolder::IfMissing::create)).write(id_, dump_json(table)));
  }

 private:
  [[nodiscard]] Json read() const {
    const auto text = root_.read(fmt::format("{}/{}", folder, id_));
    return text.and_then(TimingTable::read) ? must(text.and_then(parse_json)) : Json::object();
  }

  static constexpr std::string_view folder = "kcache/tuning";

  FolderStore root_;
  std::string operation_;
  std::string inputs_;
  std::string system_ = own_system_name();
  std::string id_ = sha256_hex(system_);
};

}  // namespace

TuneResult tune(const fs::path& root, const TuneRequest& request, const Monitor& monitor) {
  std::vector<Variant> variants = variants_of(request);
  const BuildResult plain = build(root, request.build, {.is_dry_run = true});
  TuneResult result{.operation = request.symbol,
                    .inputs = fmt::format("{} ({:.8})", request.build.source_name, plain.id)};
  if (!plain.findings.empty()) {
    result.findings = plain.findings;
    complete_findings(result.findings, root);
    return result;
  }
  const OwnTable table(root, result.operation, result.inputs);
  const Json known = table.choices();
  result.table_id = table.id();

  parallel_for(variants.size(), request.jobs, monitor, [&](size_t i) {
    Variant& variant = variants[i];
    const std::string key = build(root, variant.request, {.is_dry_run = true}).id;
    variant.name = fmt::format("{}-{}-{}", request.symbol, join(variant.settings, "-"), key);
    const bool has_failed = known.contains(variant.name) && known[variant.name].is_null();
    if (!has_failed) variant.built = build(root, variant.request, {request.time_limit}, {.stop = monitor.stop});
    variant.is_known = has_failed || (known.contains(variant.name) && variant.built.is_hit);
  });

  for (Variant& variant : variants) {
    monitor.throw_if_stopped();
    ++(variant.is_known ? result.known : result.measured);
    monitor.progress(result.known + result.measured, variants.size());
    if (variant.is_known) continue;
    LoadResult loaded;
    if (variant.built.is_built)
      loaded = load_output(variant.request, variant.built.output, request.symbol,
                           {.time_limit = request.time_limit, .monitor = {.stop = monitor.stop}}, Calls::timed);
    monitor.throw_if_stopped();
    if (loaded.finding) variant.built.findings.push_back(*loaded.finding);
    table.store(variant.name, loaded.milliseconds);
    for (Finding& finding : variant.built.findings) {
      finding.arguments["settings"] = join(variant.settings, " ");
      finding.remarks.emplace_back("in-variant");
      result.findings.push_back(std::move(finding));
    }
  }
  complete_findings(result.findings, root);
  return result;
}

}  // namespace kcache
