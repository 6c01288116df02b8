#pragma once

#include <absl/container/btree_map.h>

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "cnode/session/decoder.h"
#include "cnode/session/shim.h"

namespace mcn {

using Clock = std::chrono::steady_clock;

// Asks the shim for what silence cannot tell: ticks of the node's clock, and idle moments of the processes
// that wait to be joined. It asks only while something depends on the answer.
class Pacer {
 public:
  Pacer(Decoder& decoder, Engine& engine, AskShim ask);

  // Call it every few milliseconds while the shim is tracing.
  void poll();
  // Calls `then` once everything that has happened on the node so far is checked, unless a reset comes first.
  void catch_up(std::function<void()> then);
  // Looks at each waiting process once, then catches up.
  void probe_all(std::function<void()> then);
  void on_probed();
  void reset();
  // Starts to time a catch-up, unless one is being timed.
  void measure_lag();
  // How long the last one took, or the age of the one under way if that is more.
  Clock::duration lag() const;

 private:
  void request_tick();
  void probe_some();

  Decoder& decoder_;
  Engine& engine_;
  AskShim ask_;
  int64_t last_token_ = 0;
  size_t ticks_outstanding_ = 0;
  absl::btree_map<int64_t, std::function<void()>> waiters_;
  Time seen_time_ = 0;
  Clock::time_point seen_at_;
  Clock::time_point next_tick_;
  std::optional<Clock::time_point> lag_since_;
  Clock::duration lag_{};

  std::vector<Slot> to_probe_;
  std::function<void()> after_probes_;
  bool probing_ = false;
  Clock::time_point waiting_since_;
  Clock::time_point next_probe_;
};

}  // namespace mcn
