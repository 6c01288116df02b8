// The canonical form of a map with many entries, so that a model held by a property is searched by halves,
// and is skipped, copied and updated without a walk: its tag, its count, its entries' length in bytes, where
// each entry ends, and the entries in the order of their keys.
#pragma once

#include "monitor/term/buffer.h"

namespace mcn {

inline constexpr size_t kFewestIndexedEntries = 17;

inline bool is_indexed_map(Term term) { return term.is(Kind::kMap) && term.extra() != 0; }

// Adds the index to the ordered map that runs from `start` to the end of `out`. False if it is too large.
bool index_map(Buffer& out, size_t start);

// The whole encoding.
Bytes bytes_of_indexed(Term map);

// As map_find().
Term find_in_indexed(Term map, Term key);

// Writes `map` with `key` set to `value`. False if a limit is passed.
bool put_in_indexed(Buffer& out, Term map, Term key, Term value);

}  // namespace mcn
