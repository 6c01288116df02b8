// Turns moves back into events, with one pid for each process. Each function takes the same moves again.
#pragma once

#include "monitor/term/print.h"
#include "monitor/verify/search/finding.h"
#include "monitor/verify/search/liveness.h"

namespace mcn::verify {

// The verdict is that of an Engine which is fed the events, as in a replay.
Counterexample tell_violation(Explorer& explorer, const Path& path, const Program& property,
                              const PrintStyle& style);
Counterexample tell_deadlock(Explorer& explorer, const Path& path, const PrintStyle& style);
Counterexample tell_starvation(Explorer& explorer, const Lasso& lasso, const PrintStyle& style);

}  // namespace mcn::verify
