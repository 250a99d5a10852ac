#include "session/doctor.hpp"

#include "diagnose/complete.hpp"
#include "diagnose/explain.hpp"
#include "diagnose/generated_place.hpp"
#include "report/build_pages.hpp"
#include "report/doctor_pages.hpp"
#include "sys/environment.hpp"

namespace kcache::app {

void Doctor::list_problems(const SnapshotPtr& cache) {
  tasks_.start("problems", "", [this, cache](const Monitor&) -> Tasks::Finish {
    std::vector<Finding> findings = cache->findings;
    for (const Entry& entry : cache->entries) {
      if (has_fault(entry)) findings.append_range(entry.findings);
    }
    complete_findings(findings, cache->root.path());
    return [this, page = problems_page(*cache, findings)] { problems = page; };
  });
}

void Doctor::explain(const std::string& log) {
  tasks_.start("explain", "", [this, log](const Monitor&) -> Tasks::Finish {
    const std::string_view text = trim(log);
    if (text.empty()) return [this] { explanation.reset(); };
    const fs::path path = expand_home(std::string(text));
    const bool is_path = is_file(path) || is_folder(path);
    std::vector<Finding> findings = is_path ? must(find_causes_in_files({&path, 1})) : find_causes(text);
    place_generated_code(findings, fs::path());
    return [this, page = explanation_page(findings)] { explanation = page; };
  });
}

void Doctor::run_probes(ProbeRequest request) {
  tasks_.start("probe", "Probing", [this, request = std::move(request)](const Monitor& monitor) -> Tasks::Finish {
    const std::vector<CheckResult> checks = probe(request, monitor);
    return [this, page = probe_page(checks), markdown = probe_markdown(checks, Python(request.python))] {
      toolchain = page;
      toolchain_markdown = markdown;
    };
  });
}

Page try_source(const fs::path& cache, const fs::path& source, const std::string& symbol, const std::string& python,
                const Monitor& monitor) {
  BuildRequest request = must(request_for_file(source));
  request.python = python;
  BuildResult built = build(cache, request, {}, monitor);
  const LoadResult loaded = built.is_built ? load_output(request, built.output, symbol,
                                                         {.time_limit = default_time_limit, .monitor = monitor})
                                           : LoadResult();
  if (loaded.finding) built.findings.push_back(*loaded.finding);
  complete_findings(built.findings, cache);
  return run_page(request, built, loaded, symbol);
}

}  // namespace kcache::app
