#include "cli/browse.hpp"

#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "report/browse_pages.hpp"
#include "report/plan_pages.hpp"
#include "sys/parallel.hpp"

namespace kcache::cli {
namespace {

// The listing of a large cache is tens of megabytes: it is made on all cores, a batch at a time.
void stream_entries(const Snapshot& cache, std::span<const EntryIndex> entries, Json other_members) {
  constexpr size_t batch_size = 2048;
  other_members["schema"] = json_schema;
  std::string opening = dump_json(other_members);
  opening.back() = ',';
  write(opening + R"("entries":[)");
  for (size_t start = 0; start < entries.size(); start += batch_size) {
    Strings texts(std::min(batch_size, entries.size() - start));
    parallel_for(texts.size(), usable_cores(), {},
                 [&](size_t i) { texts[i] = dump_json(entry_json(cache, cache[entries[start + i]])); });
    for (size_t i = 0; i < texts.size(); ++i) {
      write(start + i == 0 ? "\n" : ",\n");
      write(texts[i]);
    }
  }
  write("]}\n");
}

Exit machine_stats(Context& context) {
  const std::vector<MachineCache> caches = machine_caches(context.location(), context.progress("Scanning"));
  context.end_progress();
  uint64_t total = 0;
  for (const MachineCache& each : caches) total += each.bytes;
  const auto cache_json = [](const MachineCache& each) -> Json {
    return {{"path", each.place.path.native()},
            {"description", each.place.description},
            {"bytes", each.bytes},
            {"entries", each.cache ? Json(each.cache->entries.size()) : Json()}};
  };
  context.answer({{"caches", array_of(caches, cache_json)}, {"bytes", total}}, app::machine_page(caches));
  context.hint("To hold them to one budget: kcache prune --all --max-size 20G");
  return Exit::done;
}

Exit where_in_model(Context& context, const Place& place) {
  const Snapshot& cache = context.cache();
  const ModelIndex index(cache, context.progress("Mapping the model"));
  context.end_progress();
  const auto lines = index.lines_at(place);
  if (index.lines_at({place.name, {}}).empty())
    throw Error::format("'{}' is neither an entry nor a model file that this cache knows", place.name);

  Provenance provenance;
  std::vector<EntryIndex> entries;
  for (const ModelIndex::Line* line : lines) {
    provenance.lines.push_back({line->frame});
    entries.append_range(line->entries);
    entries.append_range(line->callees);
  }
  put_in_order(entries);
  Json json = provenance_json(cache, provenance);
  json["entries"] = ids_json(cache, entries);

  app::Page page = app::model_lines_page(cache, lines);
  if (lines.empty())
    page.note("Nothing in the cache came from that line. Leave the number out to see those that made something.");
  context.answer(std::move(json), page);
  return Exit::done;
}

}  // namespace

Exit list_command(Context& context, const ListArguments& arguments) {
  const Snapshot& cache = context.cache();
  std::vector<EntryIndex> entries = filter_entries(cache, arguments.filter);
  if (!context.run_choice().id.empty()) {
    const std::vector<EntryIndex> touched = touched_entries(cache, *context.run());
    std::erase_if(entries, [&](EntryIndex index) { return !std::ranges::binary_search(touched, index); });
  }
  if (arguments.sort || !context.wants_json()) sort_entries(cache, entries, arguments.sort.value_or(SortKey::size));
  if (context.wants_json()) {
    stream_entries(cache, entries, context.about_run());
    return Exit::done;
  }

  context.answer({}, app::listing_page(cache, entries));
  Total total;
  for (const EntryIndex index : entries) total.add(cache[index]);
  if (cache.entries.empty())
    context.hint(fmt::format("{} is empty. It fills when a program runs torch.compile.", cache.root.path().native()));
  else if (entries.empty())
    context.hint("No entry fits.");
  else
    context.hint(app::summary_line(total) + ". Next: " + context.command_line("show ID"));
  return Exit::done;
}

Exit stats_command(Context& context, const bool& wants_all) {
  if (wants_all) return machine_stats(context);
  const Snapshot& cache = context.cache();
  const Stats stats = compute_stats(cache);
  const std::vector<OtherCache> others = other_caches(cache.root.path());
  context.answer(stats_json(cache, stats, others), app::stats_page(cache, stats, others));
  if (stats.all.compile_time) context.hint("Next: " + context.command_line("ls --kind graph --sort time"));
  return Exit::done;
}

Exit show_command(Context& context, const std::string& selector) {
  context.must_read(selector);
  const Snapshot& cache = context.cache();
  CommandFinder finder{Python(context.python())};
  const Detail detail = describe(cache, *must(select_entry(cache, selector)), finder);
  app::Page page = app::title_page(*detail.entry);
  page.gap();
  page.append(app::detail_page(cache, detail));
  context.answer(detail_json(cache, detail), page);
  return Exit::done;
}

Exit where_command(Context& context, const std::string& place_text) {
  const Place place = Place::parse(place_text);
  context.must_read(place.name.ends_with(".py") ? "" : place.name);
  const Snapshot& cache = context.cache();
  const auto entry = select_entry(cache, place.name);
  if (!entry && place.name.ends_with(".py")) return where_in_model(context, place);

  const Provenance provenance = where(cache, *must(entry), place.line);
  Json json = provenance_json(cache, provenance);
  json["id"] = (*entry)->id;
  app::Page page = app::title_page(**entry);
  page.gap();
  page.append(app::provenance_page(cache, provenance));
  context.answer(std::move(json), page);
  return Exit::done;
}

}  // namespace kcache::cli
