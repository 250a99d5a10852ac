#include "report/profile_pages.hpp"

#include <ranges>

#include "report/cells.hpp"
#include "report/diagnosis_pages.hpp"
#include "sys/shell_words.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_timed_rows = 12;
constexpr size_t max_kernel_name = 60;  // A library's can run to thousands.

std::string run_time_text(Seconds time) { return format_milliseconds(1000 * time.count()); }

std::string share_text(Seconds part, Seconds whole) {
  return whole > Seconds(0) ? fmt::format("{:.0f}%", 100 * (part / whole)) : "";
}

Span cost_cell(Seconds time) { return time > Seconds(0) ? time_cell(time) : Span(); }

Span lines_cell(std::span<const FusedLine> lines) {
  if (lines.empty()) return {};
  Span cell = place_cell(lines.front().frame);
  if (lines.size() > 1) cell.text += fmt::format(" +{}", lines.size() - 1);
  return cell;
}

Span kernel_cell(const TimedKernel& kernel) {
  const bool has_two_names = !kernel.operation.empty() && kernel.operation != kernel.name;
  const std::string name = has_two_names ? fmt::format("{} {}", kernel.operation, kernel.name) : kernel.name;
  const Link link = kernel.entry.empty() ? Link() : Link{Link::To::entry, kernel.entry};
  return {shorten(name, max_kernel_name), Tone::plain, link};
}

void add_kernel_times(Page& page, const RunTimes& times) {
  using enum Column::Fit;
  Table table{.columns = {{"Kernel", elastic},
                          {"Sort"},
                          {"Calls", right},
                          {"Time", right},
                          {"Share", right},
                          {"GB/s", right},
                          {"Compile", right},
                          {"Line", elastic}}};
  for (const TimedKernel& kernel : times.kernels | std::views::take(max_timed_rows)) {
    table.rows.push_back({kernel_cell(kernel),
                          {kernel_sort_names.at(std::to_underlying(kernel.sort)), Tone::dim},
                          std::to_string(kernel.spent.calls),
                          run_time_text(kernel.spent.time),
                          share_text(kernel.spent.time, times.total),
                          kernel.bytes_per_second ? fmt::format("{:.0f}", *kernel.bytes_per_second / 1e9) : "",
                          cost_cell(kernel.compile_time.value_or(Seconds(0))),
                          lines_cell(kernel.lines)});
  }
  page.gap();
  page.table(std::move(table));
  page.note_rest(times.kernels.size(), max_timed_rows, ", which --json lists");
}

void add_part_times(Page& page, std::span<const TimedPart> parts, const std::string& title, Seconds total) {
  using enum Column::Fit;
  Table table{.columns = {{title, elastic}, {"Time", right}, {"Share", right}, {"Compile", right}, {"", elastic}}};
  for (const TimedPart& part : parts | std::views::take(max_timed_rows)) {
    const Span code(shorten(part.line.code.empty() ? part.line.function : part.line.code, 70), Tone::code);
    table.rows.push_back({part.module.empty() ? place_cell(part.line) : Span(part.module), run_time_text(part.time),
                          share_text(part.time, total), cost_cell(part.compile_time),
                          part.module.empty() ? code : bar(part.time.count(), total.count())});
  }
  page.gap();
  page.table(std::move(table));
}

void add_profile_notes(Page& page, const RunTimes& times) {
  page.gap();
  if (times.unknown_graphs > 0) {
    page.paragraph(
        {{fmt::format("This cache lacks {} that ran, so their time has no line. Name the job's cache with --cache-dir.",
                      format_count(times.unknown_graphs, "graph")),
          Tone::warn}});
  }
  if (times.unsplit > times.total / 10)
    page.note("The profile does not tell C++ kernels apart. It does with TORCHINDUCTOR_CPP_ENABLE_KERNEL_PROFILE=1.");
  const auto lacks_line = [](const TimedKernel& it) { return it.sort == KernelSort::uncompiled && it.lines.empty(); };
  if (times.time_in(KernelSort::uncompiled) > times.total / 10 && std::ranges::any_of(times.kernels, lacks_line))
    page.note("Uncompiled operators have a line only in a forward pass that was profiled with with_stack=True.");
  if (std::ranges::any_of(times.kernels, [](const TimedKernel& it) { return it.bytes_per_second.has_value(); }))
    page.note("GB/s counts each of a kernel's tensors once, so it is too high for one that reads only a part.");
}

void add_reproducer(Page& page, const Bisection& bisection, bool is_wanted) {
  page.gap();
  if (!bisection.reproducer.empty()) {
    page.paragraph({"This shows the fault with nothing of your job, for a report to PyTorch.",
                    {"The inputs.pt beside it holds real values from your job.", Tone::warn}});
    page.verbatim("python " + quote_word(bisection.reproducer.native()), Tone::accent);
  } else if (is_wanted) {
    page.note("No reproducer was written, since the fault does not show without the job's own code.");
  } else if (!bisection.needs_job) {
    page.note("--repro DIR writes a small program that shows it, for a report to PyTorch.");
  }
}

}  // namespace

std::string progress_text(const BisectProgress& progress) {
  const std::string elapsed = fmt::format("{:.0f} s so far", progress.elapsed.count());
  if (progress.compiles > 0)
    return fmt::format("Narrowing down call {}: compile {} of at most 20, {}", progress.calls, progress.compiles,
                       elapsed);
  if (progress.calls > 0) return fmt::format("Comparing call {} with eager: {}", progress.calls, elapsed);
  return "Waiting for the first compiled call: " + elapsed;
}

Page bisection_page(const Bisection& bisection, bool wanted_reproducer) {
  Page page;
  if (bisection.verdict == Bisection::Verdict::same) {
    const size_t judged = bisection.calls - bisection.unjudged_calls;
    page.paragraph(
        {{fmt::format(
              "In {}, compiled code gave what eager code gives, up to rounding: outputs, changed inputs and gradients.",
              format_count(judged, "call")),
          Tone::good}});
    if (bisection.unjudged_calls > 0) {
      page.paragraph(
          {{fmt::format("{} could not be judged: eager code failed, differed from itself, or hangs on rounding.",
                        format_count(bisection.unjudged_calls, "other call")),
            Tone::warn}});
    }
    if (bisection.was_stopped) page.note("The job was stopped there. --calls N compares more.");
    return page;
  }
  if (bisection.compiles == 0)
    page.paragraph({{"The job failed, and not in a way that could be narrowed down.", Tone::bad}});
  for (const Finding& finding : bisection.findings) add_diagnosed(page, finding);
  if (bisection.compiles == 0) return page;
  if (bisection.findings.front().fixes.empty())
    page.paragraph({{"No workaround that was tried gave the right results.", Tone::warn}});
  add_reproducer(page, bisection, wanted_reproducer);
  page.note(fmt::format("Narrowing it down took {}.", format_count(bisection.compiles, "compile")));
  return page;
}

Page run_times_page(const RunTimes& times) {
  using enum KernelSort;
  Page page;
  if (times.kernels.empty()) {
    page.paragraph({{"This profile has no operator and no kernel.", Tone::warn}});
    return page;
  }
  const auto share = [&](KernelSort sort) { return share_text(times.time_in(sort), times.total); };
  const std::string between =
      times.time_in(overhead) > Seconds(0) ? fmt::format(" {} between kernels,", share(overhead)) : "";
  page.paragraph(
      {{fmt::format("{} on the {}:", run_time_text(times.total), times.is_on_device ? "GPU" : "CPU"), Tone::strong},
       fmt::format("{} in generated kernels, {} in library kernels,{} and {} not compiled.", share(generated),
                   share(library), between, share(uncompiled))});
  add_kernel_times(page, times);
  add_part_times(page, times.lines, "Line", times.total);
  add_part_times(page, times.modules, "Module", times.total);
  Table files{.columns = {{"File", Column::Fit::elastic}, {"Time", Column::Fit::right}, {}}};
  for (const auto& [name, time] : times.files)
    files.rows.push_back({name, run_time_text(time), bar(time.count(), times.total.count())});
  page.gap();
  if (times.files.size() > 1) page.table(std::move(files));
  add_profile_notes(page, times);
  return page;
}

Page payback_page(const Payback& payback) {
  using enum Column::Fit;
  Page page;
  if (payback.has_failed) page.paragraph({{"The job failed, so it could not be timed.", Tone::bad}});
  if (payback.payback_calls && payback.findings.empty()) {
    page.paragraph(
        {{fmt::format("Compiled code is {:.2f} times as fast as eager, so its {} of compiling pay back after {}.",
                      payback.speedup(), format_duration(payback.compile_time),
                      format_count(*payback.payback_calls, "call")),
          Tone::good}});
  }
  for (const Finding& finding : payback.findings) add_diagnosed(page, finding);
  if (payback.has_failed) return page;

  Table table{
      .columns = {{"Function", elastic}, {"Calls", right}, {"Compiled", right}, {"Eager", right}, {"Speed-up", right}}};
  for (const TimedFunction& function : payback.functions) {
    table.rows.push_back({function.name, fmt::format("{}{}", function.calls, payback.was_stopped ? "+" : ""),
                          run_time_text(function.compiled), run_time_text(function.eager),
                          fmt::format("{:.2f}×", function.eager / function.compiled)});
  }
  page.gap();
  page.table(std::move(table));
  page.note("Each time is the median of a call with its backward pass, if it has one.");
  page.heading("One compiled call of each, slowed down by the profiler");
  RunTimes times = payback.times;
  times.files.clear();
  page.append(run_times_page(times));
  return page;
}

}  // namespace kcache::app
