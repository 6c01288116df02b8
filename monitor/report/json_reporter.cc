#include "monitor/report/json_reporter.h"

#include <nlohmann/json.hpp>

namespace mcn {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

// Assigning fields one by one is several times faster than an initializer list, which copies each twice.
Json object_of_type(const char* type) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(20);
  object["type"] = type;
  return object;
}

std::string json_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

void JsonReporter::on_attached(const std::string& node) {
  Json object = object_of_type("attached");
  object["node"] = node;
  writer_.write(json_line(object));
}

void JsonReporter::on_verdict(const VerdictReport& verdict) {
  Json object = object_of_type("verdict");
  object["verdict"] = std::string(verdict_name(verdict.kind));
  object["property"] = verdict.property;
  object["pid"] = or_null(verdict.pid);
  object["event"] = verdict.event;
  object["node"] = verdict.node;
  if (verdict.pid) object["signature"] = verdict.signature;
  object["late"] = verdict.late;
  object["cause"] = verdict.cause;
  object["file"] = verdict.file;
  object["line"] = verdict.line;
  if (verdict.kind == Verdict::Kind::kNo) {
    object["stopped"] = verdict.stopped;
    Json& bindings = object["bindings"] = Json::object();
    for (const auto& [name, value] : *verdict.bindings) bindings[name] = value;
  }
  if (!verdict.last_events->empty()) object["last_events"] = *verdict.last_events;
  writer_.write(json_line(object));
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
