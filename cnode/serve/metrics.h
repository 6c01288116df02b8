#pragma once

#include <string>

#include "cnode/serve/snapshot.h"

namespace mcn {

// In Prometheus's text format. Labels name nodes, properties and receivers, and nothing that was traced.
std::string render_metrics(const Snapshot& snapshot);

}  // namespace mcn
