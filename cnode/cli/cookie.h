#pragma once

#include "cnode/cli/options.h"
#include "cnode/link/handshake.h"

namespace mcn {

// From --cookie, --cookie-file, the environment or the home folder, in that order.
absl::StatusOr<Cookie> find_cookie(const Options& options);

}  // namespace mcn
