#pragma once

#include "monitor/verify/search/explorer.h"

namespace mcn::verify {

// The stem has one kTrack move. Without a cycle, nothing but a crash can happen after the stem.
struct Lasso {
  Path stem;
  Path cycle;
};

// A run in which an `expect` stays open for ever, though every process that can move for ever does.
// `reachable` holds all states of the system.
std::optional<Lasso> find_starvation(Explorer& explorer, const StateStore& reachable);

}  // namespace mcn::verify
