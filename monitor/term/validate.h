// The one bounds-checked pass over the external term format. Bytes that pass are safe for term.h.
#pragma once

#include "monitor/term/limits.h"
#include "monitor/term/term.h"

namespace mcn {

// Where the term at `at` ends, or null if it is malformed, cut short at `end` or nested too deeply.
const char* validate(const char* at, const char* end);

// The same for `count` terms, one after the other.
const char* validate_sequence(const char* start, const char* end, size_t count);

// The term that `bytes` hold after a version byte, as term_to_binary writes it; otherwise Term::error().
Term read_external(Bytes bytes);

}  // namespace mcn
