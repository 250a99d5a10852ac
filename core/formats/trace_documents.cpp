#include "formats/trace_documents.hpp"

#include "formats/secrets.hpp"
#include "formats/trace_payloads.hpp"

namespace kcache {
namespace {

std::string document_name(const TraceRecord& record) {
  static const Values stage_of_record{{"dynamo_output_graph", "dynamo"},      {"aot_joint_graph", "joint"},
                                      {"aot_forward_graph", "forward"},       {"aot_inference_graph", "forward"},
                                      {"aot_backward_graph", "backward"},     {"inductor_post_grad_graph", "post-grad"},
                                      {"after_post_grad_graph", "post-grad"}, {"inductor_output_code", "code"},
                                      {"dynamo_cpp_guards_str", "guards"}};
  const bool has_own_name = is_one_of(record.event, {"artifact", "graph_dump", "dump_file"});
  std::string name = has_own_name ? record.members.text("name") : std::string(record.event);
  const auto stage = stage_of_record.find(name);
  if (stage == stage_of_record.end()) return name;

  const bool takes_gradients = text_between(record.payload, "def forward(", "\n").contains("tangents_");
  if (stage->second == "post-grad" && takes_gradients) return "backward-post-grad";
  const bool is_backward_code = text_between(record.payload, "# AOT ID: ", "\n").contains("_backward");
  return stage->second == "code" && is_backward_code ? "backward-code" : stage->second;
}

std::string indented_if_json(std::string_view text) {
  const Json json = text.starts_with('{') || text.starts_with('[') ? parse_json(text).value_or(Json()) : Json();
  return json.is_null() ? std::string(text) : json.dump(2, ' ', false, Json::error_handler_t::replace);
}

// The lists of settings are left out: they are long, and `kcache diff` compares them.
std::string metrics_text(const Json& metrics) {
  std::string text;
  for (const auto& [name, value] : metrics.items()) {
    if (!value.is_null() && !name.ends_with("_config")) text += fmt::format("{} = {}\n", name, dump_json(value));
  }
  return text;
}

// Empty for a record that is not about a symbolic size.
std::string shape_text(const TraceRecord& record) {
  const LazyJson& members = record.members;
  std::string text;
  if (record.event == "create_symbol") {
    text = fmt::format("{} = {}, which is {} here, in {}", members.text("symbol"), members.text("source"),
                       members.text("val"), members.text("vr"));
  } else if (record.event == "create_unbacked_symbol") {
    text = fmt::format("{} depends on data, in {}", members.text("symbol"), members.text("vr"));
  } else if (record.event == "symbolic_shape_specialization") {
    text = fmt::format("{} is fixed to {}", join(texts_of(members["sources"]), ", "), members.text("value"));
  } else if (record.event == "guard_added_fast" || record.event == "guard_added") {
    text = "guard " + members.text("expr");
  } else {
    return "";
  }
  const Json stack = members["user_stack"];
  const std::string code = stack.is_array() && !stack.empty() ? text_member(stack.back(), "loc") : "";
  return code.empty() ? text + "\n" : fmt::format("{}  # {}\n", text, code);
}

class DocumentReader {
 public:
  explicit DocumentReader(const std::set<CompileTag>& wanted) : wanted_(wanted) {}

  [[nodiscard]] bool is_wanted(const TraceRecord& record) const {
    return !is_one_of(record.event, {"chromium_event", "str"}) && !tags_of(record).empty();
  }

  void take(const TraceRecord& record) {
    if (record.event == "dynamo_start") ++starts_[compile_id(record.members)];
    if (!is_wanted(record)) return;
    for (const CompileTag& tag : tags_of(record)) add(documents[tag], record);
  }

  TraceDocuments documents;

 private:
  [[nodiscard]] std::vector<CompileTag> tags_of(const TraceRecord& record) const {
    const std::string id = compile_id(record.members);
    const auto starts = starts_.find(id);
    std::vector<CompileTag> tags{{id, starts == starts_.end() ? 0 : starts->second - 1}};
    if (id.empty()) tags.append_range(std::array{CompileTag{"aot"}, CompileTag{"direct"}});
    std::erase_if(tags, [&](const CompileTag& tag) { return !wanted_.contains(tag); });
    return tags;
  }

  static void append_to(std::vector<TraceDocument>& list, const std::string& name, const std::string& text) {
    const auto document = std::ranges::find(list, name, &TraceDocument::name);
    (document == list.end() ? list.emplace_back(name) : *document).text += text;
  }

  static void add(std::vector<TraceDocument>& list, const TraceRecord& record) {
    if (record.event.ends_with("compilation_metrics")) {
      const std::string name = record.event.starts_with("bwd_") ? "backward-metrics" : "metrics";
      append_to(list, name, without_environment_values(metrics_text(record.members[record.event])));
    } else if (const std::string shape = shape_text(record); !shape.empty()) {
      append_to(list, "shapes", shape);
    } else if (!trim(record.payload).empty()) {
      const std::string file = record.event == "inductor_output_code" ? record.members.text("filename") : "";
      const std::string text = indented_if_json(without_environment_values(record.payload));
      list.push_back({document_name(record), text, fs::path(file).stem()});
    }
  }

  const std::set<CompileTag>& wanted_;
  std::map<std::string, int> starts_;
};

}  // namespace

Result<TraceDocuments> read_documents(const fs::path& trace, const std::set<CompileTag>& wanted,
                                      const Monitor& monitor) {
  DocumentReader reader(wanted);
  const auto is_wanted = [&](const TraceRecord& record) { return reader.is_wanted(record); };
  const auto take = [&](const TraceRecord& record) {
    monitor.throw_if_stopped();
    reader.take(record);
  };
  return read_trace_records(trace, is_wanted, take).transform([&] { return std::move(reader.documents); });
}

}  // namespace kcache
