#pragma once

#include "monitor/compile/property.h"

namespace mcn {

// Sets the trigger's probe and lookups. The variables below `bound` are those that the state's obligations
// hold.
void add_probe(State& state, Trigger& trigger, size_t bound);

}  // namespace mcn
