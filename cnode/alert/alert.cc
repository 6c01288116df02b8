#include "cnode/alert/alert.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

namespace mcn {
namespace {

using nlohmann::json;

std::string headline(const Alert::Key& key) {
  return key.is_gap() ? absl::StrCat("Events on ", key.node, " went unchecked: ", key.subject)
                      : absl::StrCat("Property ", key.subject, " is violated on ", key.node);
}

std::string rfc3339(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

json as_json(const std::vector<Alert>& alerts) {
  json all = json::array();
  for (const Alert& alert : alerts) {
    json& one = all.emplace_back();
    json& labels = one["labels"];
    labels["alertname"] = alert.key.is_gap() ? "MonitorCnodeBlind" : "MonitorCnodeViolation";
    labels["severity"] = alert.key.is_gap() ? "warning" : "critical";
    labels["source"] = "monitor_cnode";
    labels["node"] = alert.key.node;
    labels[alert.key.is_gap() ? "reason" : "property"] = alert.key.subject;
    json& annotations = one["annotations"];
    annotations["summary"] = headline(alert.key);
    annotations["description"] = alert.description;
    annotations["count"] = absl::StrCat(alert.count);
    if (!alert.payloads.empty()) annotations["payloads"] = alert.payloads;
    one["startsAt"] = rfc3339(alert.starts);
    one["endsAt"] = rfc3339(alert.ends);
  }
  return all;
}

// In a code block a chat makes no markup or mention of anything, provided that nothing closes the block.
std::string chat_block(const std::string& text) {
  return absl::StrCat("```\n",
                      absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"`", "'"}}),
                      "\n```\n");
}

std::string request_body(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace

std::string alertmanager_body(const std::vector<Alert>& alerts) { return request_body(as_json(alerts)); }

std::string webhook_body(const std::vector<Alert>& alerts) {
  std::string text;
  for (const Alert& alert : alerts) {
    text += chat_block(absl::StrCat(
        headline(alert.key), alert.pending() > 1 ? absl::StrCat(" (", alert.pending(), " times)") : "", "\n",
        alert.description, alert.payloads.empty() ? "" : "\n", alert.payloads));
  }
  json body;
  body["text"] = text;
  body["alerts"] = as_json(alerts);
  return request_body(body);
}

}  // namespace mcn
