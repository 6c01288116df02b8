#pragma once

#include "cnode/cli/options.h"
#include "cnode/session/session.h"

namespace mcn {

// The nodes that the options name; at least one.
absl::StatusOr<std::vector<NodeAddress>> target_addresses(const Options& options);

// For the first of those nodes. An error is bad usage: a cookie that is merely absent is found out on
// attaching.
absl::StatusOr<SessionOptions> session_options(const Options& options);

}  // namespace mcn
