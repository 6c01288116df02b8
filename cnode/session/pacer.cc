#include "cnode/session/pacer.h"

#include <algorithm>

namespace mcn {
namespace {

constexpr std::chrono::milliseconds kBetweenTicks(20);
constexpr std::chrono::milliseconds kLongestProbeRest(100);
constexpr size_t kProbedAtOnce = 10000;

}  // namespace

Pacer::Pacer(Decoder& decoder, Engine& engine, AskShim ask)
    : decoder_(decoder), engine_(engine), ask_(std::move(ask)) {
  decoder.hooks().tick_arrived = [this] { ticks_outstanding_ -= std::min<size_t>(ticks_outstanding_, 1); };
  decoder.hooks().tick_passed = [this](int64_t token) {
    if (auto waiter = waiters_.extract(token)) waiter.mapped()();
  };
}

void Pacer::reset() {
  ticks_outstanding_ = 0;
  waiters_.clear();
  lag_since_.reset();
  lag_ = {};
  to_probe_.clear();
  after_probes_ = {};
  probing_ = false;
}

void Pacer::request_tick() {
  ++ticks_outstanding_;
  next_tick_ = Clock::now() + kBetweenTicks;
  ask_(Message().tuple(2).atom("tick").integer(static_cast<uint64_t>(++last_token_)));
}

void Pacer::catch_up(std::function<void()> then) {
  request_tick();
  waiters_[last_token_] = std::move(then);
}

void Pacer::measure_lag() {
  if (lag_since_) return;
  lag_since_ = Clock::now();
  catch_up([this] { lag_ = Clock::now() - *std::exchange(lag_since_, std::nullopt); });
}

Clock::duration Pacer::lag() const { return lag_since_ ? std::max(lag_, Clock::now() - *lag_since_) : lag_; }

void Pacer::poll() {
  const Clock::time_point now = Clock::now();
  if (std::exchange(seen_time_, decoder_.time()) != decoder_.time()) seen_at_ = now;
  // Only a guess, to know when to ask. A deadline passes by the node's own stamps alone.
  const Time node_time =
      seen_time_ + std::chrono::duration_cast<std::chrono::microseconds>(now - seen_at_).count();
  const bool needed = decoder_.holding() || engine_.next_deadline() <= node_time;
  if (needed && ticks_outstanding_ == 0 && now >= next_tick_) request_tick();
  if (!probing_ && now >= next_probe_) probe_all({});
}

void Pacer::probe_all(std::function<void()> then) {
  after_probes_ = std::move(then);
  to_probe_ = engine_.waiting_processes();
  if (to_probe_.empty()) waiting_since_ = Clock::now();
  if (!probing_ && (!to_probe_.empty() || after_probes_)) probe_some();
}

void Pacer::on_probed() {
  if (probing_) probe_some();
}

void Pacer::probe_some() {
  probing_ = !to_probe_.empty();
  if (!probing_) {
    // A process that has been busy for long is looked at less often.
    const Clock::time_point now = Clock::now();
    next_probe_ = now + std::min<Clock::duration>((now - waiting_since_) / 20, kLongestProbeRest);
    if (after_probes_) catch_up(std::exchange(after_probes_, {}));
    return;
  }
  Message pids;
  size_t count = 0;
  for (; count < kProbedAtOnce && !to_probe_.empty(); to_probe_.pop_back()) {
    const Term pid = decoder_.pid(to_probe_.back());
    if (!pid.is(Kind::kPid)) continue;
    pids.term(pid);
    ++count;
  }
  ask_(Message().tuple(2).atom("probe").list(count).append(pids).nil());
}

}  // namespace mcn
