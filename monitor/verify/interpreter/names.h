// The pids and references of a model differ only in one number, which can be changed in place.
#pragma once

#include <absl/functional/function_ref.h>

#include "monitor/term/buffer.h"

namespace mcn::verify {

// `number` is not 0.
void put_name(Buffer& out, Kind kind, uint32_t number);

// Calls `visit` with the place of each name's number, four bytes big-endian, in a run of encoded terms.
void for_each_name(Bytes terms, absl::FunctionRef<void(const char*)> visit);

// Whether the order of two terms is decided by pids or references.
bool is_ordered_by_names(Term a, Term b);

}  // namespace mcn::verify
