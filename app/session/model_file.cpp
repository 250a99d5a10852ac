#include "session/model_file.hpp"

#include <algorithm>

#include "report/browse_pages.hpp"

namespace kcache::app {
namespace {

constexpr int max_recorded_line = 200'000;

std::string recorded_text(const ModelIndex::FileLines& index) {
  std::string text;
  int at = 1;
  for (const auto& [number, line] : index) {
    if (number < at || number > max_recorded_line) continue;
    text += std::string(static_cast<size_t>(number - at), '\n') + line.frame.code;
    at = number;
  }
  return text;
}

}  // namespace

ModelFile::ModelFile(const Snapshot& cache, std::shared_ptr<const ModelIndex> model, const std::string& recorded_path)
    : index(std::move(model)), path(recorded_path), compile_times(compile_costs(cache, *index)) {
  const auto found = index->files().find(path);
  const ModelIndex::FileLines no_lines;  // Such as the script that calls the model.
  const ModelIndex::FileLines& lines = found == index->files().end() ? no_lines : found->second;

  const auto source = cache.sources->find(path);
  code = Code(source ? source->text : recorded_text(lines), Code::Language::python);
  if (source) local_path = source->path;
  if (!source) notice = {missing_file_notice(path), Tone::dim};

  for (const auto& [number, line] : lines) {
    const LineStatus status = check_line(*cache.sources, line.frame);
    if (status.match == LineStatus::Match::changed)
      notice = {changed_file_notice(path) + " Marks follow the lines that moved.", Tone::warn};
    const auto kernels =
        std::ranges::count_if(line.entries, [&](EntryIndex entry) { return is_kernel(cache[entry].kind); });
    marks.try_emplace(status.line_now.value_or(number), &line, static_cast<size_t>(kernels));
  }
}

int ModelFile::shown_line(const Frame& frame) const {
  const auto mark =
      std::ranges::find_if(marks, [&](const auto& item) { return item.second.line->frame.same_place(frame); });
  return mark == marks.end() ? 0 : mark->first;
}

}  // namespace kcache::app
