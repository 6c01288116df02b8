#include "cnode/serve/page_data.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/clock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "monitor/term/utf8.h"

namespace mcn {
namespace {

using nlohmann::json;

// Long enough for someone who watches the page to see it.
constexpr absl::Duration kBlindAfterGap = absl::Minutes(1);
constexpr size_t kSpecLinesAround = 40;
constexpr size_t kLongestSpecLine = 1000;

const char* health_of(const NodeRow& node, const PropertyRow& row, absl::Time now) {
  if (node.left) return "left";
  if (!node.summary.connected || now - row.last_gap < kBlindAfterGap) return "blind";
  if (row.stats.matched == 0) return "unmatched";
  if (row.stats.active > row.stats.waiting) return "checking";
  if (row.stats.waiting > 0) return "waiting";
  return row.stats.stopped > 0 ? "stopped" : "idle";
}

json samples_json(const std::deque<Sample>& samples) {
  json all = json::array();
  for (const Sample& sample : samples) {
    all.push_back({absl::ToUnixMillis(sample.time), std::llround(sample.events_per_second), sample.violations,
                   sample.gaps});
  }
  return all;
}

void add_node_json(json& state, const std::string& name, const NodeRow& node, absl::Time now) {
  json& out = state["nodes"].emplace_back();
  out["name"] = name;
  out["connected"] = node.summary.connected;
  out["left"] = node.left;
  out["lag"] = node.summary.lag;
  for (const auto& [property, row] : node.properties) {
    json& line = state["properties"].emplace_back();
    line["name"] = property;
    line["node"] = name;
    line["health"] = health_of(node, row, now);
    line["matched"] = row.stats.matched;
    line["checking"] = row.stats.active - row.stats.waiting;
    line["waiting"] = row.stats.waiting;
    line["stopped"] = row.stats.stopped;
    line["violations"] = row.stats.violations;
    line["gaps"] = row.gaps;
    line["samples"] = samples_json(row.samples);
  }
}

json violation_heading(const KeptViolation& violation) {
  json out;
  out["id"] = violation.id;
  out["time"] = absl::ToUnixMillis(violation.time);
  out["property"] = violation.report.property;
  out["node"] = violation.report.node;
  if (violation.report.pid) out["pid"] = *violation.report.pid;
  return out;
}

// Pairs of a number and a text.
json spec_lines(const Property& property, size_t failing) {
  const Source& source = property.source();
  const size_t first =
      std::max(std::min(source.line(property.span), failing), failing - std::min(failing, kSpecLinesAround));
  const size_t last = std::clamp(source.line({property.span.offset + property.span.length}), failing,
                                 failing + kSpecLinesAround);
  const std::string text = absl::StrReplaceAll(source.text(), {{"\r\n", "\n"}, {"\r", "\n"}, {"\t", "    "}});
  json lines = json::array();
  size_t number = 0;
  for (const Bytes line : absl::StrSplit(text, '\n')) {
    if (++number > last) break;
    if (number < first) continue;
    lines.push_back({number, safe_text(line.substr(0, kLongestSpecLine)) +
                                 (line.size() > kLongestSpecLine ? "..." : "")});
  }
  return lines;
}

std::string response_body(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace

std::string render_state(const Snapshot& snapshot) {
  json state;
  state["started"] = absl::ToUnixMillis(snapshot.started);
  state["taken"] = absl::ToUnixMillis(snapshot.taken);
  state["now"] = absl::ToUnixMillis(absl::Now());
  state["events"] = snapshot.events;
  state["violation_count"] = snapshot.violation_count;
  state["gap_count"] = snapshot.gap_count;
  state["samples"] = samples_json(snapshot.samples);
  for (const char* list : {"nodes", "properties", "violations", "gaps", "receivers"})
    state[list] = json::array();
  for (const auto& [name, node] : snapshot.nodes) add_node_json(state, name, node, snapshot.taken);
  for (const auto& [property, kept] : snapshot.violations) {
    for (const auto& violation : kept) state["violations"].push_back(violation_heading(*violation));
  }
  for (const auto& [time, gap] : snapshot.gaps) {
    json& out = state["gaps"].emplace_back();
    out["time"] = absl::ToUnixMillis(time);
    out["node"] = gap.node;
    out["message"] = gap.message;
  }
  for (const Delivery& delivery : snapshot.deliveries) {
    json& out = state["receivers"].emplace_back();
    out["name"] = delivery.receiver;
    out["problem"] = delivery.problem;
  }
  return response_body(state);
}

std::optional<std::string> render_violation(const Snapshot& snapshot, uint64_t id) {
  for (const auto& [property, kept] : snapshot.violations) {
    const auto found = std::ranges::find(kept, id, &KeptViolation::id);
    if (found == kept.end()) continue;
    const KeptViolation& violation = **found;
    const VerdictReport& report = violation.report;
    json out = violation_heading(violation);
    out["signature"] = report.signature;
    out["cause"] = report.cause;
    out["message"] = report.message;
    out["late"] = report.late;
    out["stopped"] = report.stopped;
    out["file"] = report.file;
    out["line"] = report.line;
    out["spec"] = violation.property ? spec_lines(*violation.property, report.line) : json::array();
    out["bindings"] = *report.bindings;
    out["events"] = *report.last_events;
    out["arrows"] = json::array();
    for (const Arrow& arrow : *report.arrows) {
      json& step = out["arrows"].emplace_back();
      step["kind"] = arrow.kind;
      step["from"] = arrow.from;
      step["to"] = arrow.to;
      step["label"] = arrow.label;
    }
    return response_body(out);
  }
  return std::nullopt;
}

}  // namespace mcn
