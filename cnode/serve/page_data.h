// The JSON that page/page.js reads.
#pragma once

#include <optional>
#include <string>

#include "cnode/serve/snapshot.h"

namespace mcn {

std::string render_state(const Snapshot& snapshot);
// None if it is no longer kept.
std::optional<std::string> render_violation(const Snapshot& snapshot, uint64_t id);

}  // namespace mcn
