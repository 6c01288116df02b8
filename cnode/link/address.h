// From what a user typed to a host and a port.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/status/statusor.h>

#include <string>

namespace mcn {

struct NodeAddress {
  std::string alive;  // the part before @; empty: the only node on the host
  std::string host = "127.0.0.1";
  uint16_t port = 0;  // 0: ask epmd

  std::string label() const;
};

// Takes name, name@host, name@host:port, host:port or nothing.
absl::StatusOr<NodeAddress> parse_node_address(const std::string& text);

// The nodes that are registered in the epmd at an IPv4 address, with their ports. Blocks.
absl::StatusOr<absl::btree_map<std::string, uint16_t>> epmd_names(const std::string& address);

// Fills in the name and the port from epmd. An error's message says what to do about it. Blocks.
absl::Status locate(NodeAddress& node, const std::string& address);

}  // namespace mcn
