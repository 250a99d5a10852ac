#include "formats/guard_dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace kcache {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string_view line_from(std::string_view text, size_t start) {
  return start == npos ? std::string_view() : text.substr(start, text.find('\n', start) - start);
}

// "transformers.models.bert.BertLayer"
std::string_view qualified_class(std::string_view line) { return text_between(line, "type=<class '", "'"); }

std::string_view last_name(std::string_view qualified) { return qualified.substr(qualified.rfind('.') + 1); }

// How far the first item of a list of modules reaches into a source: up to "._modules['0']". Nothing if there is none.
std::optional<size_t> end_of_list_item(std::string_view source, size_t from = 0) {
  constexpr std::string_view opening = "._modules['";
  for (size_t at = source.find(opening, from); at != npos; at = source.find(opening, at + 1)) {
    const std::string_view key = text_between(source.substr(at), "'", "'");
    const size_t last_word = key.find_last_not_of("0123456789") + 1;
    // torchvision names them "encoder_layer_0".
    const bool is_numbered = last_word < key.size() && (last_word == 0 || key[last_word - 1] == '_');
    if (is_numbered) return at + opening.size() + key.size() + 2;
  }
  return std::nullopt;
}

struct ListItem {
  std::string_view qualified_class;
  std::multiset<std::string_view> sizes;
  std::multiset<std::string_view> integers;
};

// By source. Items of a list within an item are there too.
using ListItems = std::map<std::string_view, ListItem>;

void for_items_around(ListItems& items, std::string_view source, const std::function<void(ListItem&)>& take) {
  for (auto end = end_of_list_item(source); end; end = end_of_list_item(source, *end))
    take(items[source.substr(0, *end)]);
}

bool is_known_by_list(const ListItem& item) {
  return item.qualified_class.empty() || item.qualified_class == "torch.nn.modules.container.Sequential";
}

// A single layer of PyTorch's is no block.
bool can_be_block(const ListItem& item) {
  if (is_known_by_list(item)) return item.sizes.size() > 2;
  return !item.qualified_class.starts_with("torch.nn.modules.") || item.qualified_class.contains(".transformer.");
}

RepeatedBlocks summary_of(std::span<const ListItems::value_type* const> blocks, size_t all_tensors) {
  std::set<std::multiset<std::string_view>> sizes;
  std::set<std::multiset<std::string_view>> integers;
  size_t tensors = 0;
  for (const auto* block : blocks) {
    sizes.insert(block->second.sizes);
    integers.insert(block->second.integers);
    tensors += block->second.sizes.size();
  }
  const auto& [source, first] = *blocks.front();
  return {.class_name = std::string(last_name(first.qualified_class)),
          .list = std::string(source.substr(0, source.rfind("._modules["))),
          .count = blocks.size(),
          .variants = sizes.size(),
          .share = static_cast<double>(tensors) / static_cast<double>(std::max<size_t>(all_tensors, 1)),
          .reads_index = integers.size() > sizes.size(),
          .is_pytorchs = first.qualified_class.starts_with("torch.nn.")};
}

}  // namespace

double RepeatedBlocks::spared_share() const {
  if (count == 0) return 0;
  return share * static_cast<double>(count - variants) / static_cast<double>(count);
}

GuardDump GuardDump::read(std::string_view text) {
  GuardDump dump;
  std::string_view called_class;
  constexpr std::string_view local = "\n| +- GuardManager: source=L['";
  for (size_t at = find_text(text, local); at != npos; at = find_text(text, local, at + 1)) {
    const std::string_view line = line_from(text, at + local.size());
    const std::string name(leading_identifier(line));
    if (const auto position = parse_number<int>(text_between(line, "framelocals_idx=", ")")))
      dump.local_positions[name] = *position;

    const std::string_view type = qualified_class(line);
    if (name == "self") dump.class_name = last_name(type);
    if (!is_one_of(name, {"fn", "func", "f", "function", "forward", "method", "model_forward", "module"})) continue;
    if (type.contains('.') && !type.starts_with("functools.")) called_class = last_name(type);
    const size_t code = find_text(text, fmt::format("___check_obj_id(L['{}'].__code__", name), at);
    const std::string_view called = text_between(line_from(text, code), "<code object ", " at ");
    if (!called.empty()) dump.wrapped_function = called;
  }
  if (dump.class_name.empty()) dump.class_name = called_class;
  return dump;
}

RepeatedBlocks find_repeated_blocks(std::string_view dump) {
  ListItems items;
  size_t all_tensors = 0;
  for (const std::string_view whole_line : split_lines(dump)) {
    const std::string_view line = text_after(whole_line, "+- ");
    if (line.starts_with("TENSOR_MATCH: ")) {
      ++all_tensors;
      const std::string_view size = text_between(line, "size=[", "]");
      for_items_around(items, text_between(line, "(", ", "), [&](ListItem& item) { item.sizes.insert(size); });
    } else if (line.starts_with("EQUALS_MATCH: ")) {
      const std::string_view value = leading_identifier(text_after(line, " == "));
      for_items_around(items, text_between(line, ": ", " == "), [&](ListItem& item) { item.integers.insert(value); });
    } else if (const std::string_view source = text_between(line, "source=", ", "); source.ends_with("']")) {
      const size_t last_step = source.rfind("._modules['");
      if (last_step != npos && end_of_list_item(source, last_step) == source.size())
        items[source].qualified_class = qualified_class(line);
    }
  }

  // Classes come first.
  std::map<std::pair<bool, std::string_view>, std::vector<const ListItems::value_type*>> families;
  for (const auto& item : items) {
    const std::string_view list = item.first.substr(0, item.first.rfind("._modules["));
    const bool is_by_list = is_known_by_list(item.second);
    if (can_be_block(item.second))
      families[{is_by_list, is_by_list ? list : item.second.qualified_class}].push_back(&item);
  }
  RepeatedBlocks best;
  for (const auto& blocks : families | std::views::values) {
    RepeatedBlocks candidate = summary_of(blocks, all_tensors);
    // What is repeated within each block, such as an expert, spares a little more but leaves the rest uncompiled.
    const bool is_inner = best.count > 0 && candidate.list.starts_with(best.list + "._modules[");
    const bool is_outer = best.list.starts_with(candidate.list + "._modules[");
    const bool must_be_far_better = is_inner || (candidate.is_container() && !best.is_container());
    const double margin = must_be_far_better ? 1.5 : (is_outer ? 1 / 1.5 : 1);
    if (candidate.spared_share() > margin * best.spared_share()) best = std::move(candidate);
  }
  return best;
}

}  // namespace kcache
