// An alert, and how each kind of receiver wants it written.
#pragma once

#include <absl/time/time.h>

#include <string>
#include <vector>

namespace mcn {

// All violations of one property on one node, or all of a node's gaps that have one reason.
struct Alert {
  enum class Cause : uint8_t { kViolation, kGap };

  struct Key {
    Cause cause = Cause::kViolation;
    std::string node;
    std::string subject;  // the property, or the reason
    bool is_gap() const { return cause == Cause::kGap; }
    friend auto operator<=>(const Key&, const Key&) = default;
  };

  Key key;
  std::string description;
  std::string payloads;  // traced data, if asked for
  uint64_t count = 0;
  uint64_t settled = 0;  // of `count`: delivered, or refused for good
  absl::Time starts;
  absl::Time ends;

  uint64_t pending() const { return count - settled; }
};

// For POST /api/v2/alerts.
std::string alertmanager_body(const std::vector<Alert>& alerts);
// Slack's `text`, and the same alerts as fields for other receivers.
std::string webhook_body(const std::vector<Alert>& alerts);

}  // namespace mcn
