#pragma once

#include <absl/status/statusor.h>
#include <netinet/in.h>

#include <optional>
#include <string>

#include "monitor/term/term.h"

namespace mcn {

// A host's addresses, as text. Blocks.
struct HostAddresses {
  std::optional<std::string> v4;
  std::optional<std::string> v6;
};
HostAddresses resolve(const std::string& host);

// Connects, sends `request`, and reads until the peer closes, `enough` bytes are there or a few seconds have
// passed. The status is unavailable if the port is closed, and deadline exceeded if nothing answers. Blocks.
absl::StatusOr<std::string> exchange(const std::string& address, uint16_t port, Bytes request, size_t enough);

}  // namespace mcn
