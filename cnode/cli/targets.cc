#include "cnode/cli/targets.h"

#include <absl/strings/str_cat.h>

#include "cnode/cli/cookie.h"
#include "cnode/session/cluster.h"

namespace mcn {

absl::StatusOr<std::vector<NodeAddress>> target_addresses(const Options& options) {
  if (options.nodes.size() > kMostNodes)
    return absl::InvalidArgumentError(absl::StrCat("one monitor watches at most ", kMostNodes, " nodes"));
  if (options.nodes.size() > 1 && options.port != 0)
    return absl::InvalidArgumentError("--port is for one node; give each of several as name@host:port");
  std::vector<NodeAddress> addresses;
  for (const std::string& node : options.nodes.empty() ? std::vector<std::string>(1) : options.nodes) {
    absl::StatusOr<NodeAddress> address = parse_node_address(node);
    if (!address.ok()) return address.status();
    if (options.port != 0) address->port = options.port;
    addresses.push_back(*std::move(address));
  }
  return addresses;
}

absl::StatusOr<SessionOptions> session_options(const Options& options) {
  const absl::StatusOr<std::vector<NodeAddress>> addresses = target_addresses(options);
  if (!addresses.ok()) return addresses.status();
  absl::StatusOr<Cookie> cookie = find_cookie(options);
  if (!cookie.ok() && !absl::IsUnauthenticated(cookie.status())) return cookie.status();
  // A recording is for properties that are yet to be written, too.
  const bool unfiltered = options.unfiltered || !options.record.empty();
  return SessionOptions{addresses->front(),
                        std::move(cookie),
                        {options.node_memory, unfiltered},
                        options.notify,
                        options.syntax};
}

}  // namespace mcn
