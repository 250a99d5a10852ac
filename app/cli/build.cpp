#include "cli/build.hpp"

#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "cure/export.hpp"
#include "diagnose/complete.hpp"
#include "report/build_pages.hpp"
#include "sys/shell_words.hpp"
#include "sys/unicode.hpp"

namespace kcache::cli {
BuildRequest request_for(const RunArguments& arguments, const std::string& python) {
  BuildRequest request = must(request_for_file(arguments.source));
  request.backend = arguments.backend.value_or(request.backend);
  request.emit = arguments.emit;
  request.architecture = arguments.architecture;
  request.isa = arguments.isa;
  request.is_mixed = arguments.is_mixed;
  request.flags = arguments.flags;
  request.python = python;

  const bool is_cpp = request.backend == Backend::cpp;
  if (is_cpp && !request.architecture.empty())
    throw Error("--arch is for the cuda and npu back ends; for C++, use --isa");
  if (!is_cpp && !request.isa.empty()) throw Error("--isa is for the cpp back end; use --arch");
  if (request.is_mixed && request.backend != Backend::npu) throw Error("--mixed is for the npu back end");
  if (!arguments.symbol.empty() && (request.emit == Emit::object || arguments.skips_load))
    throw Error("--call needs a library or a program that is loaded");
  if (request.emit == Emit::program && !is_one_of(arguments.symbol, {"", "main"}))
    throw Error("in a program, only main can be called");
  return request;
}

namespace {

// Of all that a build prints, a person at a terminal needs only to know why nothing is happening.
Monitor building(Monitor monitor) {
  monitor.output = [](std::string_view text) {
    if (text.starts_with("Waiting for a lock")) write(printable(text), stderr);
  };
  return monitor;
}

}  // namespace

Exit run_command(Context& context, const RunArguments& arguments) {
  const BuildRequest request = request_for(arguments, context.python());
  const Seconds time_limit = arguments.time_limit.value_or(default_time_limit);
  const Interrupt interrupt;
  BuildResult built =
      build(context.root(), request, {time_limit, arguments.is_dry_run}, building({.stop = interrupt.token()}));

  LoadResult loaded;
  if (built.is_built && !arguments.is_dry_run && !arguments.skips_load) {
    loaded = load_output(request, built.output, arguments.symbol,
                         {.time_limit = time_limit, .monitor = {.stop = interrupt.token()}});
    if (loaded.finding) built.findings.emplace_back(*loaded.finding).entry = built.id;
  }
  complete_findings(built.findings, context.root());

  app::Page page = app::run_page(request, built, loaded, arguments.symbol);
  if (arguments.is_dry_run && built.is_built) app::add_commands(page, built.commands);
  context.answer({{"id", or_null(built.id)},
                  {"hit", built.is_hit},
                  {"loaded", loaded.is_loaded},
                  {"library", built.is_built || arguments.is_dry_run ? or_null(built.output.native()) : Json()},
                  {"returned", or_null(loaded.returned)},
                  {"output", or_null(loaded.output)},
                  {"compile_seconds", or_null(built.compile_time)},
                  {"commands", commands_json(built.commands)},
                  {"findings", findings_json(built.findings)}},
                 page);
  return built.findings.empty() ? Exit::done : Exit::at_fault;
}

Exit rebuild_command(Context& context, const RebuildArguments& arguments) {
  if (static_cast<int>(!arguments.selectors.empty()) + static_cast<int>(arguments.missing) +
          static_cast<int>(arguments.all) !=
      1) {
    throw Error("rebuild takes either ids, or --missing, or --all");
  }
  const Snapshot& cache = context.cache();
  const std::vector<EntryIndex> kernels = arguments.selectors.empty()
                                              ? kernels_to_rebuild(cache, arguments.all ? Which::all : Which::missing)
                                              : kernels_to_rebuild(cache, context.select(arguments.selectors));
  if (kernels.empty() && !arguments.selectors.empty())
    throw Error("nothing there is compiled: name a kernel, or a graph or wrapper that has some");

  CommandFinder finder{Python(context.python())};
  const Interrupt interrupt;
  RebuildResult result =
      rebuild(cache, kernels, finder,
              {arguments.jobs.value_or(usable_cores()), arguments.time_limit.value_or(default_time_limit)},
              building(context.progress("Compiled", interrupt.token())));
  context.end_progress();
  complete_findings(result.findings, cache.root.path());
  context.answer({{"built", ids_json(cache, result.built)},
                  {"failed", ids_json(cache, result.failed)},
                  {"cancelled", ids_json(cache, result.cancelled)},
                  {"compile_seconds", result.compile_time.count()},
                  {"findings", findings_json(result.findings)}},
                 app::rebuild_page(cache, result));
  return result.built.size() == kernels.size() ? Exit::done : Exit::at_fault;
}

Exit export_command(Context& context, const ExportArguments& arguments) {
  const Snapshot& cache = context.cache();
  const Entry& entry = *must(select_entry(cache, arguments.selector));
  CommandFinder finder{Python(context.python())};
  const Strings files = must(export_entry(cache, entry, finder, arguments.folder));
  context.answer({{"id", entry.id}, {"folder", fs::absolute(arguments.folder).native()}, {"files", files}},
                 app::export_page(entry, arguments.folder, files));
  return Exit::done;
}

}  // namespace kcache::cli
