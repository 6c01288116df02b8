#include "cnode/alert/courier.h"

#include <absl/time/clock.h>

#include <algorithm>

namespace mcn {
namespace {

constexpr int kSendsInHold = 15;
constexpr size_t kMostInAlertmanagerRequest = 64;
constexpr size_t kMostInChatMessage = 8;
constexpr absl::Duration kIdlePause = absl::Milliseconds(100);
// Slack refuses a hook that is called more often.
constexpr absl::Duration kPauseAfterRequest = absl::Seconds(1);
constexpr absl::Duration kLongestRetryPause = absl::Seconds(10);
constexpr absl::Duration kLongestRequest = absl::Seconds(10);

}  // namespace

Courier::Courier(Kind kind, std::string name, Poster poster, absl::Duration hold)
    : kind_(kind),
      hold_(hold),
      poster_(std::move(poster)),
      delivery_{std::move(name)},
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Delivery Courier::delivery() const {
  const std::scoped_lock lock(mutex_);
  return delivery_;
}

void Courier::raise(const Alert::Key& key, absl::FunctionRef<void(Alert&)> describe) {
  const absl::Time now = absl::Now();
  const std::scoped_lock lock(mutex_);
  Alert& alert = entries_[key].alert;
  if (alert.count == 0) alert = {.key = key, .starts = now};
  if (alert.pending() == 0) describe(alert);
  ++alert.count;
  ++delivery_.pending;
  alert.ends = now + hold_;
}

void Courier::prolong(const Alert::Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end())
    found->second.alert.ends = absl::Now() + hold_;
}

void Courier::hurry() {
  const std::scoped_lock lock(mutex_);
  hurried_ = true;
  changed_.notify_all();
}

void Courier::wait_until_settled(absl::Time deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, absl::ToChronoTime(deadline), [this] { return delivery_.pending == 0; });
}

std::vector<Alert> Courier::take_due(absl::Time now) {
  absl::erase_if(entries_, [&](const auto& item) {
    return item.second.alert.pending() == 0 && item.second.alert.ends < now;
  });
  const bool chat = kind_ == Kind::kWebhook;
  std::vector<Entry*> due;
  for (auto& [key, entry] : entries_) {
    const bool news = entry.alert.pending() > 0;
    const bool stale = now - entry.sent >= hold_ / kSendsInHold;
    // An Alertmanager forgets its alerts when it restarts. People need no repeats.
    if (chat ? news && (stale || hurried_) : news || stale) due.push_back(&entry);
  }
  // Longest unsent first, or a few busy properties could keep the others out of every request.
  std::ranges::stable_sort(due, {}, &Entry::sent);
  due.resize(std::min(due.size(), chat ? kMostInChatMessage : kMostInAlertmanagerRequest));
  std::vector<Alert> batch;
  for (Entry* entry : due) {
    // An alert that had ended when it arrived would reach nobody.
    if (entry->alert.pending() > 0) entry->alert.ends = now + hold_;
    batch.push_back(entry->alert);
  }
  return batch;
}

void Courier::settle(const std::vector<Alert>& batch, const absl::Status& status) {
  delivery_.problem = std::string(status.message());
  if (!status.ok()) ++delivery_.failures;
  if (absl::IsUnavailable(status)) return;
  for (const Alert& sent : batch) {
    Entry& entry = entries_.at(sent.key);
    entry.sent = absl::Now();
    entry.alert.settled = sent.count;
    delivery_.pending -= sent.pending();
    (status.ok() ? delivery_.delivered : delivery_.refused) += sent.pending();
  }
  changed_.notify_all();
}

void Courier::run(const std::stop_token& stop) {
  const auto limit = absl::ToChronoMilliseconds(std::min(kLongestRequest, hold_ / 2));
  absl::Duration retry_pause = kPauseAfterRequest;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const bool hurried = hurried_;
    absl::Duration pause = kIdlePause;
    if (const std::vector<Alert> batch = take_due(absl::Now()); !batch.empty()) {
      lock.unlock();
      const absl::Status status =
          poster_.post(kind_ == Kind::kWebhook ? webhook_body(batch) : alertmanager_body(batch), limit, stop);
      lock.lock();
      settle(batch, status);
      pause = absl::IsUnavailable(status) && !hurried ? retry_pause : kPauseAfterRequest;
      retry_pause = absl::IsUnavailable(status) ? std::min(2 * pause, kLongestRetryPause) : pause;
    }
    changed_.wait_for(lock, stop, absl::ToChronoMilliseconds(pause),
                      [&] { return hurried_ != hurried && pause > kPauseAfterRequest; });
  }
}

}  // namespace mcn
