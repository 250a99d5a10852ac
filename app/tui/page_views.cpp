// The views that are one or two pages: overview, problems and toolchain.

#include "tui/view.hpp"

namespace kcache::tui {
namespace {

using TitledPage = std::pair<std::string, app::Page>;

// A second page stands beside the first where there is room, and else follows it.
class PagesView : public View {
 public:
  using Pages = std::function<std::vector<TitledPage>(app::Session&)>;
  PagesView(app::Session& session, Pages pages)
      : View(session), pages_(std::move(pages)), panes_{PagePane(session), PagePane(session)} {}

  void draw(Canvas& canvas, Area area) override {
    std::vector<TitledPage> pages = pages_(session);
    if (pages.size() > 1 && area.width < wide_width) {
      pages.front().second.heading(pages.back().first);
      pages.front().second.append(pages.back().second);
      pages.pop_back();
    }
    pane_count = static_cast<int>(pages.size());
    focus = std::min(focus, pane_count - 1);
    for (int i = 0; i < pane_count; ++i)
      panes_.at(i).draw(canvas, i + 1 < pane_count ? canvas.take_column(area, area.width * 11 / 20) : area,
                        pages[i].second, pages[i].first, focus == i);
  }

  bool take(const Key& key) override { return panes_.at(focus).take(key); }
  [[nodiscard]] std::vector<std::pair<Key, std::string>> hints() const override {
    return {{"Enter", "Follow or copy"}};
  }

 private:
  Pages pages_;
  std::array<PagePane, 2> panes_;
};

app::Page page_of(const app::Notice& notice) {
  app::Page page;
  page.paragraph({{notice.title, app::Tone::strong}, {notice.explanation, app::Tone::dim}});
  return page;
}

}  // namespace

std::unique_ptr<View> make_overview(app::Session& session) {
  return std::make_unique<PagesView>(session, [](app::Session& it) -> std::vector<TitledPage> {
    app::Page costs = it.analysis()->costs;
    costs.gap();
    costs.append(it.analysis()->size_table);
    costs.gap();
    costs.append(it.analysis()->elsewhere);
    return {{"What happened", it.analysis()->answers}, {"What it cost", costs}};
  });
}

std::unique_ptr<View> make_problems(app::Session& session) {
  return std::make_unique<PagesView>(session, [](app::Session& it) {
    std::vector<TitledPage> pages;
    if (it.doctor.explanation) pages.emplace_back("In the log", *it.doctor.explanation);
    if (const auto failures = it.analysis() ? it.analysis()->failures : std::nullopt)
      pages.emplace_back("In this run", *failures);
    pages.emplace_back("In this cache", it.doctor.problems.value_or(page_of(app::no_cache_for_problems)));
    return pages;
  });
}

std::unique_ptr<View> make_toolchain(app::Session& session) {
  return std::make_unique<PagesView>(session, [](app::Session& it) -> std::vector<TitledPage> {
    return {{"Will compiles work on this machine?",
             app::why_no_probes(it).transform(page_of).value_or(it.doctor.toolchain.value_or(app::Page()))}};
  });
}

}  // namespace kcache::tui
