// A process that is joined late may be past a formula's opening phase. This tells such a phase from the
// recursions that last.
#pragma once

#include <vector>

#include "monitor/spec/ast.h"

namespace mcn {

// Whether the recursion variable `name` is free in `formula`.
bool mentions(const ast::Formula& formula, Bytes name);

// Whether the formula can leave the recursion `max` for good, for another. `opening` names the recursions
// around it that can be left.
bool is_left_for_good(const ast::Formula& max, const std::vector<Bytes>& opening);

// [_], without a guard.
bool matches_anything(const ast::Action& action);

}  // namespace mcn
