// A run at one moment. It never changes, so the server's thread reads it without holding the run up.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/time/time.h>

#include <deque>
#include <memory>

#include "cnode/alert/courier.h"
#include "monitor/report/reporter.h"

namespace mcn {

// What happened between two statuses.
struct Sample {
  absl::Time time;
  double events_per_second = 0;
  uint64_t violations = 0;
  uint64_t gaps = 0;
};

struct PropertyRow {
  PropertyStats stats;
  absl::Time last_violation = absl::UnixEpoch();
  uint64_t gaps = 0;  // its own, and those of its whole node
  absl::Time last_gap = absl::UnixEpoch();
  std::deque<Sample> samples;
};

struct NodeRow {
  NodeSummary summary;
  absl::Time listed;  // when a status last had it
  bool left = false;  // the cluster
  absl::Time last_gap = absl::UnixEpoch();
  absl::btree_map<std::string, PropertyRow> properties;
};

struct KeptViolation {
  uint64_t id = 0;
  absl::Time time;
  VerdictReport report;
  std::shared_ptr<const Property> property;  // as it read then
};

struct KeptGap {
  absl::Time time;
  GapReport report;
};

struct Snapshot {
  absl::Time started;
  absl::Time taken;
  absl::btree_map<std::string, NodeRow> nodes;
  std::deque<Sample> samples;
  uint64_t events = 0;
  uint64_t violation_count = 0;
  uint64_t gap_count = 0;
  // The latest of each property, so that a flood from one does not push the others out.
  absl::btree_map<std::string, std::deque<std::shared_ptr<const KeptViolation>>> violations;
  std::deque<KeptGap> gaps;
  std::vector<Delivery> deliveries;
};

}  // namespace mcn
