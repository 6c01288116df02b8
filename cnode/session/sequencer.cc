#include "cnode/session/sequencer.h"

#include <algorithm>

namespace mcn {
namespace {

// Over ten times the longest delay that was seen on a loaded node.
constexpr Time kHoleWait = 250'000;
constexpr size_t kTicksOfWait = 5;

}  // namespace

void Sequencer::push(const Record& record) {
  // A reply from a process that we do not watch has no order: it goes behind all that came before it.
  if (record.kind == RecordKind::kDelegated && record.order == 0 && holding()) return hold(record, highest_);
  highest_ = std::max(highest_, record.order);
  if (record.order == 0) {
    // Without a stamp, a record belongs straight after its process's last one.
    const auto backlog = record.has_process() ? backlogs_.find(record.slot) : backlogs_.end();
    return backlog == backlogs_.end() ? sink_(record, false) : hold(record, backlog->second.last_order);
  }
  if (record.kind == RecordKind::kTick) {
    ticks_.push_back(record.time);
    if (ticks_.size() > kTicksOfWait) ticks_.pop_front();
    if (ticks_.size() == kTicksOfWait) settled_ = std::min(ticks_.front(), record.time - kHoleWait);
  }
  if (record.order > next_) {
    hold(record, record.order);
  } else {
    const bool late = record.order < next_;
    if (!late) ++next_;
    sink_(record, late);
  }
  if (!held_.empty()) release();
}

void Sequencer::hold(const Record& record, int64_t order) {
  if (free_.empty()) {
    free_.push_back(static_cast<uint32_t>(store_.size()));
    store_.emplace_back();
  }
  Stored& stored = store_[free_.back()];
  stored.record = record;
  stored.fields.assign(record.fields.begin(), record.fields.end());
  held_.push_back({order, ++arrivals_, free_.back()});
  std::ranges::push_heap(held_, std::greater());
  free_.pop_back();
  if (!record.has_process()) return;
  Backlog& backlog = backlogs_[record.slot];
  backlog = {backlog.count + 1, std::max(backlog.last_order, order)};
}

void Sequencer::release() {
  constexpr size_t kLargestReused = 1024;
  while (!held_.empty()) {
    const Held first = held_.front();
    Stored& stored = store_[first.index];
    if (first.order > next_ && stored.record.time > settled_) return;
    std::ranges::pop_heap(held_, std::greater());
    held_.pop_back();
    next_ = std::max(next_, first.order + 1);
    if (stored.record.has_process() && --backlogs_[stored.record.slot].count == 0)
      backlogs_.erase(stored.record.slot);
    stored.record.fields = stored.fields;
    sink_(stored.record, false);
    if (stored.fields.capacity() > kLargestReused) std::string().swap(stored.fields);
    free_.push_back(first.index);
  }
  // One long wait must not keep its memory for good.
  constexpr size_t kMostReused = 4096;
  if (store_.size() <= kMostReused) return;
  store_ = std::vector<Stored>();
  free_ = std::vector<uint32_t>();
  held_.shrink_to_fit();
}

void Sequencer::restart() { *this = Sequencer(std::move(sink_)); }

}  // namespace mcn
