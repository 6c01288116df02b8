#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>

#include "cnode/link/link.h"
#include "cnode/session/plan.h"

namespace mcn {

// Sends a request to the shim's keeper.
using AskShim = std::function<void(const Message& request)>;

// Loads the shim unless this very version is there already, and starts it. `named` is called first, before
// any batch can arrive.
void start_shim(Link& link, const Program& program, const PlanOptions& options,
                std::function<void(std::string node)> named,
                std::function<void(absl::StatusOr<OwnedTerm> keeper)> started);

}  // namespace mcn
