#pragma once

#include <vector>

#include "monitor/term/term.h"

namespace mcn {

// The number of single-byte edits between two names.
size_t edit_distance(Bytes a, Bytes b);

// "did you mean ...?" if one of `known` is a slip of the finger away from `written`, otherwise `fallback`.
std::string suggestion(Bytes written, const std::vector<Bytes>& known, Bytes fallback);

}  // namespace mcn
