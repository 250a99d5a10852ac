#include "cli/numbers.hpp"

#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "report/profile_pages.hpp"
#include "sys/writable_folder.hpp"

namespace kcache::cli {
namespace {

void check_reproducer_folder(const fs::path& folder) {
  if (folder.empty()) return;
  if (!fs::exists(folder)) return must(check_writable(folder.has_filename() ? folder : folder.parent_path()));
  if (!is_folder(folder) || !names_in(folder, 1).empty())
    throw Error::format("--repro needs a new or empty folder, and {} is none", folder.native());
}

Json timed_kernel_json(const TimedKernel& kernel) {
  return {{"name", kernel.name},
          {"operator", or_null(kernel.operation)},
          {"sort", kernel_sort_names.at(std::to_underlying(kernel.sort))},
          {"entry", or_null(kernel.entry)},
          {"calls", kernel.spent.calls},
          {"seconds", kernel.spent.time.count()},
          {"compile_seconds", or_null(kernel.compile_time)},
          {"bytes_per_second", or_null(kernel.bytes_per_second)},
          {"lines", lines_json(kernel.lines)}};
}

Json timed_part_json(const TimedPart& part) {
  Json json{{"seconds", part.time.count()}, {"compile_seconds", part.compile_time.count()}};
  json.update(part.module.empty()
                  ? Json{{"file", part.line.file}, {"line", part.line.line}, {"code", or_null(part.line.code)}}
                  : Json{{"name", part.module}});
  return json;
}

Json run_times_json(const RunTimes& times) {
  const auto file_json = [](const auto& file) -> Json {
    return {{"path", file.first}, {"seconds", file.second.count()}};
  };
  return {{"device", times.is_on_device ? "gpu" : "cpu"},
          {"seconds", times.total.count()},
          {"kernels", array_of(times.kernels, timed_kernel_json)},
          {"lines", array_of(times.lines, timed_part_json)},
          {"modules", array_of(times.modules, timed_part_json)},
          {"files", array_of(times.files, file_json)},
          {"unknown_graphs", times.unknown_graphs}};
}

Json timed_function_json(const TimedFunction& function) {
  return {{"name", function.name},
          {"calls", function.calls},
          {"compiled_seconds", function.compiled.count()},
          {"eager_seconds", function.eager.count()}};
}

Exit profile_files(Context& context, const Strings& files) {
  if (std::error_code ignored; files.size() > 1 && !fs::exists(files.front(), ignored)) {
    throw Error::format("there is no profile at {}. To profile a command, put -- before it", files.front());
  }
  Profile profile;
  for (const fs::path file : files) {
    context.show_status("Reading " + file.native());
    profile.read(file);
  }
  context.end_progress();
  const RunTimes times = join_profile(context.cache(), profile);
  context.answer(run_times_json(times), app::run_times_page(times));
  return Exit::done;
}

}  // namespace

Exit bisect_command(Context& context, const BisectArguments& arguments) {
  check_reproducer_folder(arguments.reproducer);
  agree_to_run(arguments, app::as_often_as_bisect, context.wants_json());
  const Interrupt interrupt;
  const BisectRequest request{arguments.job, arguments.reproducer, context.source_root(), context.python()};
  const auto show = [&](const BisectProgress& progress) { context.show_status(app::progress_text(progress)); };
  const Bisection bisection = bisect_job(request, {.stop = interrupt.token()}, show);
  context.end_progress();
  context.answer({{"verdict", bisect_verdict_names.at(std::to_underlying(bisection.verdict))},
                  {"stage", or_null(bisection.stage)},
                  {"operator", or_null(bisection.operation)},
                  {"pass", or_null(bisection.pass)},
                  {"needs_job", bisection.needs_job},
                  {"repro", or_null(bisection.reproducer.native())},
                  {"calls", bisection.calls},
                  {"unjudged_calls", bisection.unjudged_calls},
                  {"compiles", bisection.compiles},
                  {"findings", findings_json(bisection.findings)}},
                 app::bisection_page(bisection, !arguments.reproducer.empty()));
  return bisection.verdict == Bisection::Verdict::same ? Exit::done : Exit::at_fault;
}

Exit profile_command(Context& context, const ProfileArguments& arguments) {
  if (!arguments.has_command) return profile_files(context, arguments.job.command);
  agree_to_run(arguments, app::as_often_as_bisect, context.wants_json());
  const Interrupt interrupt;
  const auto show = [&](const Json& status) {
    const std::optional<int64_t> calls = integer_member(status, "calls");
    context.show_status(calls ? fmt::format("Timing call {}", *calls) : "Waiting for the first compiled call");
  };
  const Payback payback =
      profile_job(arguments.job, context.source_root(), context.python(), {.stop = interrupt.token()}, show);
  context.end_progress();
  Json json = run_times_json(payback.times);
  json.erase("files");
  json.update({{"speedup", payback.has_failed ? Json() : Json(payback.speedup())},
               {"payback_calls", or_null(payback.payback_calls)},
               {"compile_seconds", payback.compile_time.count()},
               {"functions", array_of(payback.functions, timed_function_json)},
               {"findings", findings_json(payback.findings)}});
  context.answer(std::move(json), app::payback_page(payback));
  return payback.has_failed ? Exit::at_fault : Exit::done;
}

}  // namespace kcache::cli
