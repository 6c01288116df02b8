// Puts records into the order in which their events happened.
//
// The VM stamps each trace message from one counter, and the shim forwards every stamp, so a record whose
// order is the next one can go at once. A hole is either a message that is still on its way or a number that
// other code drew. It is waited for until the node has both answered several ticks and moved its clock on;
// a record that comes later still is reported as late.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "cnode/session/protocol.h"

namespace mcn {

class Sequencer {
 public:
  using Sink = std::function<void(const Record&, bool late)>;

  explicit Sequencer(Sink sink) : sink_(std::move(sink)) {}

  void push(const Record& record);
  // Whether anything waits behind a hole. Only ticks end that wait.
  bool holding() const { return !held_.empty(); }
  // Drops what is held, and expects orders from 1 again.
  void restart();

 private:
  struct Held {
    int64_t order;
    uint64_t arrival;
    uint32_t index;
    friend auto operator<=>(const Held&, const Held&) = default;
  };
  struct Stored {
    Record record;
    std::string fields;
  };
  struct Backlog {
    size_t count = 0;
    int64_t last_order = 0;
  };

  void hold(const Record& record, int64_t order);
  void release();

  Sink sink_;
  int64_t next_ = 1;
  int64_t highest_ = 0;
  uint64_t arrivals_ = 0;
  std::vector<Held> held_;  // a heap
  std::vector<Stored> store_;
  std::vector<uint32_t> free_;
  absl::flat_hash_map<Slot, Backlog> backlogs_;
  std::deque<Time> ticks_;
  Time settled_ = -1;  // no hole is waited for before a record up to this time
};

}  // namespace mcn
