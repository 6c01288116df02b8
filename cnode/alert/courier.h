// Delivers alerts to one receiver, on a thread of its own.
//
// There is no queue to overflow. Repeats raise the count of one alert, which stays pending until the receiver
// takes or refuses it, so an outage of any length costs one entry for each node and property.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "cnode/alert/alert.h"
#include "cnode/alert/poster.h"

namespace mcn {

// Counts violations and gaps, not requests, except in `failures`.
struct Delivery {
  std::string receiver;
  uint64_t delivered = 0;
  uint64_t pending = 0;
  uint64_t refused = 0;
  uint64_t failures = 0;
  std::string problem = {};  // of the last request
};

class Courier {
 public:
  enum class Kind : uint8_t { kAlertmanager, kWebhook };

  // An alert fires for `hold` after its last cause, and is sent again 15 times meanwhile.
  Courier(Kind kind, std::string name, Poster poster, absl::Duration hold);

  const std::string& host() const { return poster_.host(); }
  Delivery delivery() const;

  // Counts one more. `describe` runs if it is the first since the last delivery.
  void raise(const Alert::Key& key, absl::FunctionRef<void(Alert&)> describe);
  // Keeps an alert firing, if it is.
  void prolong(const Alert::Key& key);

  // From now on nothing pending is held back.
  void hurry();
  void wait_until_settled(absl::Time deadline);

 private:
  struct Entry {
    Alert alert;
    absl::Time sent = absl::InfinitePast();
  };

  void run(const std::stop_token& stop);
  std::vector<Alert> take_due(absl::Time now);
  void settle(const std::vector<Alert>& batch, const absl::Status& status);

  const Kind kind_;
  const absl::Duration hold_;
  Poster poster_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  absl::btree_map<Alert::Key, Entry> entries_;
  Delivery delivery_;
  bool hurried_ = false;
  std::jthread thread_;
};

}  // namespace mcn
