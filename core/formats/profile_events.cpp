#include "formats/profile_events.hpp"

#include <simdjson.h>

#include "sys/text.hpp"
#include "sys/units.hpp"

namespace kcache {
namespace {

using EventMember = simdjson::simdjson_result<simdjson::dom::element>;

template <class Value>
Value member_or(const EventMember& member, Value otherwise) {
  Value value;
  return member.get(value) == simdjson::SUCCESS ? value : otherwise;
}

// A tool that rewrote the file may have made it 7.0.
int64_t whole_member(const EventMember& member) {
  return static_cast<int64_t>(std::clamp(member_or<double>(member, 0), -9e18, 9e18));
}

std::optional<ProfileEvent::Sort> sort_of_category(std::string_view category) {
  using enum ProfileEvent::Sort;
  if (category == "cpu_op") return operation;
  if (category == "user_annotation") return annotation;
  if (category == "python_function") return python;
  if (category == "kernel") return kernel;
  return std::nullopt;
}

// By C++'s name for it. Zero for what is no tensor.
double element_bytes(std::string_view type) {
  if (is_one_of(type, {"double", "long int", "long", "c10::complex<float>"})) return 8;
  if (is_one_of(type, {"float", "int", "unsigned int"})) return 4;
  if (is_one_of(type, {"c10::Half", "c10::BFloat16", "short int"})) return 2;
  return type == "bool" || type.ends_with(" char") || type.starts_with("c10::Float8") ? 1 : 0;
}

uint64_t bytes_of_arguments(const EventMember& arguments) {
  simdjson::dom::array all_sizes;
  simdjson::dom::array types;
  if (arguments["Input Dims"].get(all_sizes) || arguments["Input type"].get(types)) return 0;
  double total = 0;
  auto type = types.begin();
  for (auto sizes = all_sizes.begin(); sizes != all_sizes.end() && type != types.end(); ++sizes, ++type) {
    double bytes = element_bytes(member_or<std::string_view>(*type, ""));
    if (bytes == 0 || !(*sizes).is_array()) continue;
    for (const simdjson::dom::element size : simdjson::dom::array(*sizes))
      bytes *= member_or<double>(simdjson::dom::element(size), 0);
    total += bytes;
  }
  return total > 0 && total < 1e15 ? static_cast<uint64_t>(total) : 0;
}

}  // namespace

struct ProfileParser::Decoder {
  TakeProfileEvent take;
  simdjson::dom::parser parser;

  // PyTorch writes some names without escaping them. Such an event is passed over.
  void decode(const std::string& text) {
    const EventMember event = parser.parse(text);
    const auto sort = sort_of_category(member_or<std::string_view>(event["cat"], ""));
    if (!sort) return;
    if (event["dur"].is_string()) throw Error("its events have their times as texts, and not as numbers");
    const EventMember arguments = event["args"];
    take({.sort = *sort,
          .name = member_or<std::string_view>(event["name"], ""),
          .thread = whole_member(event["tid"]),
          .start = member_or<double>(event["ts"], 0),
          .duration = std::clamp(member_or<double>(event["dur"], 0), 0.0, 1e13),
          .link = whole_member(arguments["External id"]),
          .kernel_key = member_or<std::string_view>(arguments["kernel_hash"], ""),
          .argument_bytes = *sort == ProfileEvent::Sort::operation ? bytes_of_arguments(arguments) : 0});
  }
};

ProfileParser::ProfileParser(TakeProfileEvent take) : decoder_(std::make_unique<Decoder>(std::move(take))) {}
ProfileParser::~ProfileParser() = default;

// The list of events is the value of "traceEvents", or all that there is.
void ProfileParser::open(char bracket) {
  const bool is_list = bracket == '[' && (depth_ == 0 || (depth_ == 1 && last_text_ == "traceEvents"));
  ++depth_;
  if (!is_list || has_events_) return;
  events_depth_ = depth_;
  has_events_ = depth_ > 1;  // A bare list may be anything, until it shows an event.
}

void ProfileParser::feed(std::string_view block) {
  const auto is_in_event = [&] { return events_depth_ > 0 && depth_ > events_depth_; };
  size_t start = 0;
  for (size_t at = 0; at < block.size(); ++at) {
    const char c = block[at];
    if (is_in_text_) {
      is_in_text_ = is_escaped_ || (c != '"' && c != '\n');
      is_escaped_ = !is_escaped_ && c == '\\';
      if (is_in_text_ && depth_ == 1 && last_text_.size() < 32) last_text_ += c;
    } else if (c == '"') {
      is_in_text_ = true;
      last_text_.clear();
    } else if (c == '{' || c == '[') {
      if (!is_in_event()) start = at;
      open(c);
    } else if ((c == '}' || c == ']') && depth_ > 0) {
      if (--depth_ < events_depth_) events_depth_ = 0;
      if (depth_ != events_depth_ || depth_ == 0) continue;
      decoder_->decode(event_ += block.substr(start, at + 1 - start));
      has_events_ = has_events_ || event_.contains("\"ph\"");
      event_.clear();
    }
  }
  if (is_in_event()) event_ += block.substr(start);
  if (event_.size() > max_profile_event_bytes)
    throw Error::format("it has an event of more than {}", format_bytes(max_profile_event_bytes));
}

void ProfileParser::finish() const {
  if (!has_events_) throw Error("it is no profile: `export_chrome_trace` of torch.profiler writes one");
  if (depth_ > 0) throw Error("it is cut short, as when a job ends or a disk fills while it is written");
}

}  // namespace kcache
