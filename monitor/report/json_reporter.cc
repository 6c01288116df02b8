#include "monitor/report/json_reporter.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

namespace mcn {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Json object_of_type(const char* type) { return {{"type", type}}; }

// For text that is safe to show, and so is UTF-8 without control characters.
std::string escaped(Bytes text) { return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}); }

std::string json_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

void JsonReporter::on_attached(const std::string& node) {
  Json object = object_of_type("attached");
  object["node"] = node;
  writer_.write(json_line(object));
}

// Verdicts can come by the hundred thousand, and building a Json for each takes longer than all else.
void JsonReporter::on_verdict(const VerdictReport& verdict) {
  line_.clear();
  absl::StrAppend(&line_, R"({"type":"verdict","verdict":")", verdict_name(verdict.kind), R"(","property":")",
                  escaped(verdict.property), R"(","pid":)",
                  verdict.pid ? '"' + escaped(*verdict.pid) + '"' : "null", R"(,"event":)", verdict.event,
                  R"(,"node":")", escaped(verdict.node), "\"");
  if (verdict.pid) absl::StrAppend(&line_, R"(,"signature":")", escaped(verdict.signature), "\"");
  absl::StrAppend(&line_, R"(,"late":)", verdict.late ? "true" : "false", R"(,"cause":")", verdict.cause,
                  R"(","file":")", escaped(verdict.file), R"(","line":)", verdict.line);
  if (verdict.kind == Verdict::Kind::kNo) {
    absl::StrAppend(&line_, R"(,"stopped":)", verdict.stopped ? "true" : "false", R"(,"bindings":{)");
    for (const auto& [name, value] : *verdict.bindings)
      absl::StrAppend(&line_, line_.back() == '{' ? "\"" : ",\"", name, R"(":")", escaped(value), "\"");
    line_ += '}';
  }
  for (const std::string& event : *verdict.last_events) {
    const bool first = &event == verdict.last_events->data();
    absl::StrAppend(&line_, first ? R"(,"last_events":[")" : ",\"", escaped(event), "\"");
  }
  line_ += verdict.last_events->empty() ? "}\n" : "]}\n";
  writer_.write(line_);
}

void JsonReporter::on_gap(const GapReport& gap) {
  Json object = object_of_type("gap");
  object["reason"] = gap.reason;
  object["node"] = gap.node;
  object["pid"] = or_null(gap.pid);
  if (gap.property) object["property"] = *gap.property;
  object["message"] = gap.message;
  writer_.write(json_line(object));
}

void JsonReporter::on_notice(const Notice& notice) {
  Json object = object_of_type("notice");
  object["topic"] = notice.topic;
  if (notice.property) object["property"] = *notice.property;
  object["message"] = notice.message;
  writer_.write(json_line(object));
  writer_.log(notice.message + "\n");
}

void JsonReporter::on_summary(const Summary& summary) {
  Json object = object_of_type("summary");
  object["events"] = summary.events;
  object["gaps"] = summary.gaps;
  object["violations"] = summary.total(&PropertyStats::violations);
  Json& properties = object["properties"] = Json::array();
  for (const auto& [node, name, stats] : summary.properties) {
    properties.push_back({{"property", name},
                          {"node", node},
                          {"matched", stats.matched},
                          {"events", stats.events},
                          {"active", stats.active},
                          {"waiting", stats.waiting},
                          {"violations", stats.violations},
                          {"satisfied", stats.satisfied},
                          {"stopped", stats.stopped},
                          {"exited", stats.exited}});
  }
  writer_.write(json_line(object));
}

}  // namespace mcn
