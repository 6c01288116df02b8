// Erlang's term order. Results are negative, zero or positive.
#pragma once

#include <vector>

#include "monitor/term/encode.h"
#include "monitor/term/term.h"

namespace mcn {

// The order of < and ==, in which 1 and 1.0 are equal.
int compare(Term a, Term b);

// The order of map keys: every integer comes before every float, and -0.0 before 0.0.
int compare_exact(Term a, Term b);

struct KeyOrder {
  bool operator()(Term a, Term b) const { return compare_exact(a, b) < 0; }
};

bool equal_lists(Term a, Term b);

// =:=
inline bool equal(Term a, Term b) {
  if (a.kind() != b.kind()) return a.is_cons() && b.is_cons() && compare_exact(a, b) == 0;
  if (a.is(Kind::kInt)) return a.as_int() == b.as_int();
  if (a.is(Kind::kAtom) || a.is(Kind::kPid))
    return a.size() == b.size() && same_bytes(a.data(), b.data(), a.size());
  if (a.is(Kind::kRef) && a.bytes() == b.bytes()) return true;
  return a.is(Kind::kList) ? equal_lists(a, b) : compare_exact(a, b) == 0;
}

// A map's entries in the order of their keys; the wire has them in any order.
std::vector<MapEntry> sorted_entries(Term map);

// The value of `key` in `map`, or Term::error().
Term map_find(Term map, Term key);

}  // namespace mcn
