#include "diagnose/compile_detail.hpp"
#include "report/cells.hpp"
#include "report/compile_pages.hpp"
#include "report/diagnosis_pages.hpp"
#include "report/history_pages.hpp"
#include "report/model_file.hpp"
#include "report/page_markup.hpp"
#include "report/report_file.hpp"
#include "runs/timeline.hpp"
#include "sys/assets.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {
namespace {

// These keep the file small enough to mail, and quick to open.
constexpr size_t max_opened_compiles = 24;
constexpr size_t max_stage_bytes = 400'000;
constexpr size_t max_bytes_of_stages = 5'000'000;
constexpr size_t max_source_files = 12;
constexpr double least_share_of_lane = 0.001;

constexpr int context_lines = 2;

class HtmlReport {
 public:
  HtmlReport(const Snapshot& cache, const DiagnosedRun& diagnosed)
      : cache_(cache), diagnosed_(diagnosed), run_(diagnosed.run.get()) {
    const auto index = std::make_shared<const ModelIndex>(cache);
    const LineNotes notes = note_lines(diagnosed.findings);
    const std::set<std::string> own_files = files_of_run(*index);
    for (const std::string& path : marked_files(*index, notes)) {
      if (files_.size() < max_source_files && (notes.contains(path) || own_files.contains(path)))
        files_.emplace_back(cache, index, path, notes);
    }
    costs_ = compile_costs(cache, *index);
    for (const auto [position, compile] : std::views::enumerate(diagnosed.compiles))
      compile_anchors_[compile.id] = fmt::format("c{}", position);
  }

  std::string document() {
    const Page diagnosis = findings_page(cache_, run_, diagnosed_.findings, diagnosed_.findings.size());
    add_section("Diagnosis", html_of(diagnosis));
    if (!diagnosed_.compiles.empty()) {
      add_section("Timeline", timeline());
      add_section("Compiles", compiles());
    }
    if (!files_.empty()) add_section("Source", sources());

    return fmt::format(R"(<!doctype html>
<html lang=en><head><meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<title>kcache: {}</title><style>{}</style></head>
<body class=kcache><header><h1>torch.compile, diagnosed by kcache</h1>{}<nav>{}</nav></header>
<main>{}</main></body></html>
)",
                       escape_html(run_ ? run_->title() : "a cache"), asset("report.css"),
                       run_ ? html_of(report_head(*run_)) : "", menu_, sections_);
  }

 private:
  // A cache may also hold other people's models, which are not for this report's readers.
  [[nodiscard]] std::set<std::string> files_of_run(const ModelIndex& index) const {
    const std::vector<EntryIndex> touched = run_ ? touched_entries(cache_, *run_) : std::vector<EntryIndex>();
    const auto is_touched = [&](EntryIndex entry) { return !run_ || std::ranges::binary_search(touched, entry); };
    std::set<std::string> files;
    for (const auto& [path, lines] : index.files()) {
      for (const ModelIndex::Line& line : lines | std::views::values) {
        const bool is_used =
            std::ranges::any_of(line.entries, is_touched) || std::ranges::any_of(line.callees, is_touched);
        if (is_used && owner_of(path) != Owner::pytorch) files.insert(path);
      }
    }
    return files;
  }

  [[nodiscard]] std::string anchor_of(const Link& link) const {
    if (link.to == Link::To::inside_compile) return compile_anchors_.at(link.target);
    const auto file = std::ranges::find(files_, link.target, &ModelFile::path);
    if (link.to != Link::To::model_line || file == files_.end()) return "";
    const int line = file->shown_line({link.target, link.line});
    return line == 0 ? "" : fmt::format("f{}-{}", file - files_.begin(), line);
  }

  [[nodiscard]] std::string html_of(const Page& page) const {
    return page_html(page, [this](const Link& link) { return anchor_of(link); });
  }

  void add_section(std::string_view title, std::string_view html) {
    menu_ += fmt::format(R"(<a href="#{0}">{0}</a>)", title);
    sections_ += fmt::format("<section id={0}><h2>{0}</h2>\n{1}</section>\n", title, html);
  }

  [[nodiscard]] std::string lanes_of(const Trace& trace, const Interval& whole) const {
    const auto placed = [&](const Interval& part) {
      return fmt::format(R"(style="left:{:.2f}%;width:{:.2f}%")", 100 * (part.start - whole.start) / whole.length(),
                         100 * part.length() / whole.length());
    };
    std::string html = "<div class=lane>";
    for (const ListedCompile& compile : diagnosed_.compiles) {
      for (const TracedCompile* pass : {compile.traced, compile.backward}) {
        if (compile.trace != &trace || !pass) continue;
        const std::string label =
            fmt::format("{} {}{}", compile.id, compile.name, pass == compile.traced ? "" : " (backward)");
        html += fmt::format(R"(<a class={0} href="#{1}" tabindex=-1 {2} title="{3}: {4}, {5}">{3}</a>)",
                            class_of(outcome_cell(compile.outcome).tone), compile_anchors_.at(compile.id),
                            placed(*pass), escape_html(label), compile.outcome, format_duration(pass->length()));
      }
    }
    html += R"(</div><div class="lane phases">)";
    // What no other phase covers is Dynamo's.
    for (const TracedCompile& compile : trace.compiles) html += fmt::format("<i class=phase0 {}></i>", placed(compile));
    const PhaseMap phases(trace, run_->journal);
    for (const PhaseMap::Stretch& stretch : phases.stretches()) {
      if (stretch.length() < least_share_of_lane * whole.length()) continue;
      html += fmt::format(R"(<i class=phase{} {} title="{}: {}"></i>)", std::to_underlying(stretch.phase),
                          placed(stretch), name_of(stretch.phase), format_duration(stretch.length()));
    }
    return html + "</div>\n";
  }

  [[nodiscard]] std::string timeline() const {
    Interval whole{Seconds::max(), Seconds::min()};
    for (const auto [trace, compile] : run_->compiles())
      whole = {std::min(whole.start, compile->start), std::max(whole.end, compile->end + Seconds(1e-6))};

    std::string html = fmt::format(R"(<div class="axis dim"><span>0 s</span><span>{}</span><span>{}</span></div>)",
                                   format_duration(whole.length() / 2), format_duration(whole.length()));
    for (const Trace& trace : run_->traces) {
      if (trace.compiles.empty()) continue;
      if (run_->traces.size() > 1) html += fmt::format("<div class=dim>{}</div>", process_name(trace));
      html += lanes_of(trace, whole);
    }
    const TimeReport time = report_time(cache_, run_);
    html += "<div class=wide><table>";
    for (const TimeReport::Item& phase : time.phases) {
      const auto number = std::ranges::find(phase_names, phase.name) - phase_names.begin();
      html += fmt::format(
          R"(<tr><td class=elastic><span class=phase{}>■</span> {}<td class=right>{}<td class="right dim">{:.0f}%)",
          number, phase.name, format_duration(phase.time), 100 * phase.time / time.total);
    }
    return html + "</table></div>";
  }

  std::string stages_of(const CompileDetail& detail) {
    std::string html;
    for (const LinkedText& stage : std::span(detail.stages).first(detail.main_stages)) {
      const std::string_view shown =
          std::string_view(stage.text).substr(0, std::min(max_stage_bytes, room_for_stages_));
      room_for_stages_ -= shown.size();
      const std::string command = fmt::format("kcache compiles '{}' --stage {}", detail.compile->id, stage.name);
      const std::string rest = shown.size() < stage.text.size() ? "\n… `" + command + "` has all of it." : "";
      html += fmt::format("<details><summary>{} <span class=dim>{}</span></summary><pre>{}{}</pre></details>\n",
                          escape_html(stage.name), format_count(split_lines(stage.text).size(), "line"),
                          escape_html(shown), escape_html(rest));
    }
    return html;
  }

  // Those of the first findings, and then the slowest.
  [[nodiscard]] std::vector<const ListedCompile*> compiles_to_open() const {
    std::vector<const ListedCompile*> chosen;
    for (const ListedCompile& compile : diagnosed_.compiles) chosen.push_back(&compile);
    std::ranges::stable_sort(chosen, {}, [&](const ListedCompile* compile) {
      const Finding* first = compile->findings.empty() ? nullptr : compile->findings.front();
      return std::pair(first ? first - diagnosed_.findings.data() : std::ssize(diagnosed_.findings),
                       -compile->phases.total());
    });
    chosen.resize(std::min(chosen.size(), max_opened_compiles));
    return chosen;
  }

  std::string compiles() {
    std::map<const ListedCompile*, std::string> contents;
    for (const CompileDetail& detail : open_compiles(cache_, diagnosed_.compiles, compiles_to_open()))
      contents[detail.compile] = html_of(compile_contents(detail, 30)) + "<div class=gap></div>" + stages_of(detail);

    std::string html;
    const Table table = compiles_table(diagnosed_.compiles);
    for (const auto [compile, row] : std::views::zip(diagnosed_.compiles, table.rows)) {
      html += "<details class=compile><summary>";
      for (const Span& cell : row) html += span_html(cell);
      html += fmt::format("</summary><div id={}>{}{}</div></details>\n", compile_anchors_.at(compile.id),
                          html_of(compile_summary(diagnosed_.compiles, compile)), contents[&compile]);
    }
    if (diagnosed_.compiles.size() <= max_opened_compiles) return html;
    return fmt::format(
        "<p class=dim>The {} that matter most come with their stages. <code>kcache compiles ID</code> opens any.</p>{}",
        max_opened_compiles, html);
  }

  [[nodiscard]] std::string source_line(const ModelFile& file, int line) const {
    constexpr std::array syntax_classes{"plain",  "keyword", "function", "function",
                                        "number", "string",  "comment",  "keyword"};
    const Annotation annotation = file.annotation(line, costs_);
    std::string html = fmt::format("<div id=f{}-{}><span class=dim>{:>4}</span> ", &file - files_.data(), line, line);
    size_t columns = 0;
    for (const Span& mark : annotation.marks) {
      html += span_html(mark);
      columns += display_width(mark.text);
    }
    html.append(ModelFile::margin_columns + 1 - std::min<size_t>(columns, ModelFile::margin_columns), ' ');
    for (const Token& token : file.code.tokens(line))
      html += fmt::format("<span class={}>{}</span>", syntax_classes.at(std::to_underlying(token.syntax)),
                          escape_html(token.text));
    html += "</div>\n";
    return annotation.remark.text.empty()
               ? html
               : fmt::format("{}<div class=remark>{}</div>\n", html, span_html(annotation.remark));
  }

  // Only the marked lines and their neighbours leave the machine.
  [[nodiscard]] std::string listing(const ModelFile& file) const {
    const int context = file.local_path.empty() ? 0 : context_lines;
    std::string html;
    int next = 1;
    for (const int marked : file.marks | std::views::keys) {
      if (marked > file.code.line_count()) break;
      if (marked - context > next && !html.empty()) html += "<div class=dim>   ⋯</div>\n";
      for (next = std::max(next, marked - context); next <= std::min(marked + context, file.code.line_count()); ++next)
        html += source_line(file, next);
    }
    return fmt::format("<div class=listing>{}</div>", html);
  }

  [[nodiscard]] std::string sources() const {
    std::string html = fmt::format("<p class=dim>{} · % of compile time</p>\n", margin_legend);
    for (const ModelFile& file : files_) {
      const bool is_open = owner_of(file.path) == Owner::user || &file == files_.data();
      html += fmt::format("<details{}><summary><b>{}</b> <span class=dim>in {}</span></summary><p>{}</p>{}</details>\n",
                          is_open ? " open" : "", escape_html(file_name(file.path)),
                          escape_html(parent_path(file.path)), span_html(file.notice), listing(file));
    }
    return html;
  }

  const Snapshot& cache_;
  const DiagnosedRun& diagnosed_;
  const Run* run_;
  std::vector<ModelFile> files_;
  LineCosts costs_;
  std::map<std::string, std::string> compile_anchors_;
  size_t room_for_stages_ = max_bytes_of_stages;
  std::string menu_;
  std::string sections_;
};

}  // namespace

std::string html_report(const Snapshot& cache, const DiagnosedRun& diagnosed) {
  return HtmlReport(cache, diagnosed).document();
}

}  // namespace kcache::app
