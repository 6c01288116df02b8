#include "cnode/serve/board.h"

#include <absl/container/btree_set.h>
#include <absl/time/clock.h>

#include <ranges>

#include "monitor/term/identifier.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kSamplesOfRun = 300;
constexpr size_t kSamplesOfProperty = 60;
constexpr size_t kViolationsOfProperty = 50;
// Keeping a violation puts all of its data into words, so a flood is only sampled.
constexpr uint64_t kViolationsBeforeFlood = 1000;
constexpr uint64_t kSampledInFlood = 101;
constexpr size_t kKeptGaps = 20;
// So that a scrape still finds what a node did just before it left.
constexpr absl::Duration kKeptAfterLeaving = absl::Minutes(5);

template <typename T>
void keep_latest(std::deque<T>& kept, T item, size_t most) {
  kept.push_back(std::move(item));
  if (kept.size() > most) kept.pop_front();
}

// A reload starts the counts of a changed property again.
uint64_t growth(uint64_t before, uint64_t after) { return after >= before ? after - before : after; }

}  // namespace

Board::Board(std::function<std::vector<Delivery>()> deliveries) : deliveries_(std::move(deliveries)) {
  draft_.started = draft_.taken = since_status_.time = absl::Now();
  publish();
}

std::shared_ptr<const Snapshot> Board::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return published_;
}

void Board::publish() {
  draft_.deliveries = deliveries_();
  auto next = std::make_shared<const Snapshot>(draft_);
  const std::scoped_lock lock(mutex_);
  published_.swap(next);
}

NodeRow& Board::node_row(const std::string& name) {
  const auto [found, added] = draft_.nodes.try_emplace(name);
  if (added) {
    found->second.listed = absl::Now();
    for (const auto& [property, source] : properties_) found->second.properties.try_emplace(property);
  }
  return found->second;
}

void Board::on_program(const Program& program) {
  properties_.clear();
  for (const auto& property : program) properties_[safe_text(property->name)] = property;
  for (auto& [name, node] : draft_.nodes)
    absl::erase_if(node.properties, [&](const auto& row) { return !properties_.contains(row.first); });
}

void Board::on_attached(const std::string& node) {
  node_row(node).summary.connected = true;
  publish();
}

void Board::on_verdict(const VerdictReport& verdict) {
  if (verdict.kind != Verdict::Kind::kNo) return;
  const absl::Time now = absl::Now();
  ++since_status_.violations;
  node_row(verdict.node).properties[verdict.property].last_violation = now;
  ++draft_.violation_count;
  const uint64_t recent = ++violations_since_status_[verdict.property];
  if (recent > kViolationsBeforeFlood && recent % kSampledInFlood != 0) return;
  const auto found = properties_.find(verdict.property);
  keep_latest(
      draft_.violations[verdict.property],
      std::make_shared<const KeptViolation>(KeptViolation{
          draft_.violation_count, now, verdict, found == properties_.end() ? nullptr : found->second}),
      kViolationsOfProperty);
}

void Board::on_gap(const GapReport& gap) {
  const absl::Time now = absl::Now();
  ++since_status_.gaps;
  ++draft_.gap_count;
  keep_latest(draft_.gaps, {now, gap}, kKeptGaps);
  if (gap.node == kNoNode) return;
  NodeRow& node = node_row(gap.node);
  node.last_gap = now;
  for (auto& [name, row] : node.properties) {
    if (gap.property && gap.property != name) continue;
    ++row.gaps;
    row.last_gap = now;
  }
}

void Board::on_status(const Summary& so_far) {
  const absl::Time now = draft_.taken = absl::Now();
  Sample sample = std::exchange(since_status_, {now});
  violations_since_status_.clear();
  const double seconds = std::max(absl::ToDoubleSeconds(now - sample.time), 0.1);
  const auto rate = [&](uint64_t before, uint64_t after) {
    return static_cast<double>(growth(before, after)) / seconds;
  };
  sample.time = now;
  sample.events_per_second = rate(std::exchange(draft_.events, so_far.events), so_far.events);
  keep_latest(draft_.samples, sample, kSamplesOfRun);

  for (const NodeSummary& node : so_far.nodes) {
    NodeRow& row = node_row(node.name);
    row.summary = node;
    row.listed = now;
  }
  absl::erase_if(draft_.nodes,
                 [&](const auto& node) { return now - node.second.listed > kKeptAfterLeaving; });
  for (auto& [name, node] : draft_.nodes) {
    node.left = node.listed != now;
    node.summary.connected = node.summary.connected && !node.left;
  }
  // A node that left and came back is listed twice, and the later entry is the current one.
  absl::btree_set<std::pair<Bytes, Bytes>> updated;
  for (const auto& [node, name, stats] : std::views::reverse(so_far.properties)) {
    if (!draft_.nodes.contains(node) || !properties_.contains(name) || !updated.emplace(node, name).second)
      continue;
    PropertyRow& row = node_row(node).properties[name];
    const PropertyStats before = std::exchange(row.stats, stats);
    keep_latest(row.samples,
                {now, rate(before.events, stats.events), growth(before.violations, stats.violations)},
                kSamplesOfProperty);
  }
  publish();
}

}  // namespace mcn
