#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "cnode/link/address.h"
#include "monitor/term/encode.h"

namespace mcn {

struct Cookie {
  std::string secret;
  std::string origin;  // where it was found, for messages
};

struct Handshake {
  int socket = -1;  // the caller's to close
  OwnedTerm self;   // our pid on this connection
  std::string alive;
};

// Connects as a hidden node. An error's message names the cause and the fix. Blocks.
absl::StatusOr<Handshake> shake_hands(NodeAddress node, const absl::StatusOr<Cookie>& cookie);

}  // namespace mcn
