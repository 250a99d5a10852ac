#include "report/model_file.hpp"

#include <algorithm>

#include "report/browse_pages.hpp"

namespace kcache::app {
namespace {

constexpr int max_recorded_line = 200'000;
constexpr double hot_share = 0.2;
constexpr double warm_share = 0.05;

using Marks = std::map<int, ModelFile::Mark>;

Marks recorded_marks(const Snapshot& cache, const ModelIndex& index, const std::string& path, const LineNotes& notes) {
  Marks marks;
  if (const auto own = notes.find(path); own != notes.end()) {
    for (const LineNote& note : own->second)
      marks.try_emplace(note.line.line, note.line).first->second.notes.push_back(note);
  }
  const auto lines = index.files().find(path);
  if (lines == index.files().end()) return marks;
  for (const auto& [number, line] : lines->second) {
    ModelFile::Mark& mark = marks.try_emplace(number, line.frame).first->second;
    mark.has_code = true;
    mark.kernels = std::ranges::count_if(line.entries, [&](EntryIndex entry) { return is_kernel(cache[entry].kind); });
    if (line.fallbacks.empty()) continue;
    const std::string operators = join(Strings(std::from_range, line.fallbacks), ", ");
    mark.notes.push_back({LineNote::Sort::fallback, line.frame, "Inductor makes no code for " + operators});
  }
  return marks;
}

std::string recorded_text(const Marks& marks) {
  std::string text;
  int at = 1;
  for (const auto& [number, mark] : marks) {
    if (number < at || number > max_recorded_line) continue;
    text += std::string(static_cast<size_t>(number - at), '\n') + mark.frame.code.substr(0, mark.frame.code.find('\n'));
    at = number;
  }
  return text;
}

Span letter_of(LineNote::Sort sort) {
  const std::array<Span, 5> letters{
      {{"E", Tone::bad}, {"B", Tone::warn}, {"R", Tone::warn}, {"F", Tone::accent}, {"!", Tone::warn}}};
  return letters.at(std::to_underlying(sort));
}

}  // namespace

ModelFile::ModelFile(const Snapshot& cache, std::shared_ptr<const ModelIndex> model, const std::string& recorded_path,
                     const LineNotes& all_notes)
    : index(std::move(model)), path(recorded_path) {
  const Marks recorded = recorded_marks(cache, *index, path, all_notes);
  const auto source = cache.sources->find(path);
  code = Code(source ? source->text : recorded_text(recorded), Code::Language::python);
  if (source) local_path = source->path;
  if (!source) notice = {missing_file_notice(path), Tone::dim};

  for (const auto& [number, mark] : recorded) {
    const LineStatus status = check_line(*cache.sources, mark.frame);
    if (status.match == LineStatus::Match::changed)
      notice = {changed_file_notice(path) + " Marks follow the lines that moved.", Tone::warn};
    const auto [shown, is_new] = marks.try_emplace(status.line_now.value_or(number), mark);
    if (!is_new) shown->second.notes.append_range(mark.notes);
  }
}

int ModelFile::shown_line(const Frame& frame) const {
  const auto mark = std::ranges::find_if(marks, [&](const auto& item) { return item.second.frame.same_place(frame); });
  return mark == marks.end() ? 0 : mark->first;
}

Annotation ModelFile::annotation(int shown_line, const LineCosts& costs) const {
  const auto found = marks.find(shown_line);
  if (found == marks.end()) return {};
  const Mark& mark = found->second;

  constexpr size_t max_letters = 2;
  Annotation annotation;
  const std::set sorts(std::from_range, mark.notes | std::views::transform(&LineNote::sort));
  for (const LineNote::Sort sort : sorts | std::views::take(max_letters)) annotation.marks.push_back(letter_of(sort));
  annotation.marks.emplace_back(std::string(max_letters + 1 - annotation.marks.size(), ' '));
  if (!mark.notes.empty()) {
    const LineNote& first = *std::ranges::min_element(mark.notes, {}, &LineNote::sort);
    annotation.remark = {"◂ " + first.text, letter_of(first.sort).tone};
  }

  if (mark.kernels > 0)
    annotation.marks.emplace_back(fmt::format("●{:<3}", std::min<size_t>(mark.kernels, 999)), Tone::good);
  else
    annotation.marks.emplace_back(mark.has_code ? "○   " : "    ", Tone::dim);

  const double share = costs.share_of(mark.frame);
  if (share <= 0) return annotation;
  const std::string percent = share < 0.01 ? "<1%" : fmt::format("{:.0f}%", 100 * share);
  annotation.marks.emplace_back(fmt::format("{:>4}", percent), share >= warm_share ? Tone::strong : Tone::dim);
  annotation.heat = static_cast<float>(std::min(share / hot_share, 1.0));
  return annotation;
}

Strings marked_files(const ModelIndex& index, const LineNotes& notes) {
  std::set<std::string> paths(std::from_range, notes | std::views::keys);
  paths.insert_range(index.files() | std::views::keys);
  Strings files(std::from_range, paths);
  std::ranges::stable_sort(files, {}, [&](const std::string& path) {
    const auto lines = index.files().find(path);
    return std::tuple(owner_of(path), !notes.contains(path),
                      lines == index.files().end() ? 0 : -std::ssize(lines->second));
  });
  return files;
}

}  // namespace kcache::app
