#include "cnode/recording/replayer.h"

#include <absl/strings/str_cat.h>

#include "monitor/report/describe.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr const char* kIdleMoment = "idle moment at which it could join a running process";

}  // namespace

void Replayer::on_node(size_t node, const std::string& name) {
  if (node == nodes_.size()) nodes_.emplace_back(reporter_, syntax_);
  if (!name.empty()) nodes_[node].checker.set_node(name);
}

void Replayer::on_coverage(size_t node, const Coverage& held) { nodes_[node].next = held; }

void Replayer::take_coverage(Node& node) {
  const Coverage held = *std::exchange(node.next, std::nullopt);
  Program covered;
  node.without_idle_moments.clear();
  for (const auto& property : program_) {
    if (const std::optional<std::string> missing = first_missing(held, *property)) {
      report_missing(node, *property, *missing);
      continue;
    }
    if (property->idle_start != kDone && !was_checked(held, *property))
      node.without_idle_moments.push_back(covered.size());
    covered.push_back(property);
  }
  node.checker.reload(std::move(covered), node.last);
}

void Replayer::report_missing(Node& node, const Property& property, const std::string& missing) {
  if (!node.reported.insert(property.name).second) return;
  ++gaps_;
  reporter_.on_gap({safe_text(node.checker.node()), "unrecorded",
                    absl::StrCat(describe_gap("unrecorded"), ": it has no ", safe_text(missing),
                                 ". Record with this property"),
                    std::nullopt, safe_text(property.name)});
}

void Replayer::on_event(size_t node, const Event& event) {
  Node& state = nodes_[node];
  if (state.next) take_coverage(state);
  state.last.number = event.number;
  state.last.time = event.time;
  const bool may_end_wait = event.kind == EventKind::kExit || event.kind >= EventKind::kGap;
  may_end_wait ? feed_and_watch_waiting(state, event) : state.checker.feed(event);
}

// A process that goes while it is waited for was never checked, though it might have been in a live run.
void Replayer::feed_and_watch_waiting(Node& node, const Event& event) {
  const Engine& engine = node.checker.engine();
  std::vector<uint64_t> before;
  before.reserve(node.without_idle_moments.size());
  for (const size_t index : node.without_idle_moments) before.push_back(engine.stats(index).waiting);
  node.checker.feed(event);
  for (size_t i = 0; i < before.size(); ++i) {
    const size_t index = node.without_idle_moments[i];
    if (engine.stats(index).waiting < before[i]) report_missing(node, *engine.program()[index], kIdleMoment);
  }
}

void Replayer::on_unwatched(Bytes name, Bytes reason) {
  ++gaps_;
  reporter_.on_gap({safe_text(name), safe_text(reason), describe_gap(reason)});
}

void Replayer::finish(Summary& summary) {
  for (Node& node : nodes_) {
    const Engine& engine = node.checker.engine();
    for (const size_t index : node.without_idle_moments) {
      if (engine.stats(index).waiting > 0) report_missing(node, *engine.program()[index], kIdleMoment);
    }
    node.checker.report_unmatched();
    node.checker.add_to(summary);
  }
  summary.gaps += gaps_;
}

}  // namespace mcn
