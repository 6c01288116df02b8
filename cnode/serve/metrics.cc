#include "cnode/serve/metrics.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <prometheus/text_serializer.h>

namespace mcn {
namespace {

class Families {
 public:
  void label_next(std::vector<prometheus::ClientMetric::Label> labels) { labels_ = std::move(labels); }

  void add(const char* name, double value, const char* help) {
    prometheus::MetricFamily& family = families_[name];
    if (family.metric.empty()) {
      family = {
          absl::StrCat("monitor_cnode_", name), help,
          absl::EndsWith(name, "_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge};
    }
    family.metric.push_back({.label = labels_, .counter = {value}, .gauge = {value}});
  }
  void add(const char* name, uint64_t count, const char* help) {
    add(name, static_cast<double>(count), help);
  }
  void add(const char* name, absl::Time time, const char* help) {
    add(name, absl::ToDoubleSeconds(time - absl::UnixEpoch()), help);
  }

  std::string text() && {
    std::vector<prometheus::MetricFamily> all;
    for (auto& [name, family] : families_) all.push_back(std::move(family));
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  std::vector<prometheus::ClientMetric::Label> labels_;
  absl::btree_map<Bytes, prometheus::MetricFamily> families_;
};

void add_node_metrics(Families& out, const NodeRow& node) {
  if (!node.left)
    out.add("node_connected", node.summary.connected ? 1.0 : 0.0, "1 while the node is attached and traced.");
  out.add("node_lag_seconds", node.summary.lag, "Time from an event on the node to its check.");
  out.add("node_events_total", node.summary.events, "Events received from the node.");
  out.add("node_gaps_total", node.summary.gaps, "Times that events of the node went unchecked.");
  out.add("node_last_gap_timestamp_seconds", node.last_gap, "When the latest gap began, or 0.");
}

void add_property_metrics(Families& out, const PropertyRow& row) {
  out.add("events_total", row.stats.events, "Events checked against the property.");
  out.add("violations_total", row.stats.violations, "Violations of the property.");
  out.add("last_violation_timestamp_seconds", row.last_violation, "When it was last violated, or 0.");
  out.add("matched_processes_total", row.stats.matched, "Processes that the property selected.");
  out.add("active_instances", row.stats.active, "Instances that are checking, or waiting to.");
  out.add("waiting_instances", row.stats.waiting, "Instances that wait for a busy process to be idle.");
  out.add("stopped_instances_total", row.stats.stopped, "Instances that stopped checking a living process.");
  out.add("gaps_total", row.gaps, "Gaps of the property or of its whole node.");
}

void add_delivery_metrics(Families& out, const Delivery& delivery) {
  out.add("alerts_delivered_total", delivery.delivered, "Violations and gaps that the receiver was told of.");
  out.add("alerts_pending", delivery.pending, "Violations and gaps that it has yet to be told of.");
  out.add("alerts_refused_total", delivery.refused, "Violations and gaps whose alert it refused.");
  out.add("alert_request_failures_total", delivery.failures, "Requests to it that failed.");
}

}  // namespace

std::string render_metrics(const Snapshot& snapshot) {
  Families out;
  out.add("last_status_timestamp_seconds", snapshot.taken, "When these figures were taken.");
  for (const auto& [name, node] : snapshot.nodes) {
    out.label_next({{"node", name}});
    add_node_metrics(out, node);
    for (const auto& [property, row] : node.properties) {
      out.label_next({{"node", name}, {"property", property}});
      add_property_metrics(out, row);
    }
  }
  for (const Delivery& delivery : snapshot.deliveries) {
    out.label_next({{"receiver", delivery.receiver}});
    add_delivery_metrics(out, delivery);
  }
  return std::move(out).text();
}

}  // namespace mcn
