// Tells the shim what to trace: as little as gives the same verdicts as everything would.
#pragma once

#include "cnode/link/message.h"
#include "monitor/compile/property.h"

namespace mcn {

struct PlanOptions {
  size_t budget = size_t{64} << 20U;
  // Forward every send and receive of the selected processes, whole.
  bool unfiltered = false;
};

// Appends the map that monitor_cnode_keeper:plan() describes.
void write_plan(Message& out, const Program& program, const PlanOptions& options);

bool watches_replies(const Program& program);
// Whether events need stamps: for a deadline, or to be ordered across processes.
bool needs_order(const Program& program);

}  // namespace mcn
