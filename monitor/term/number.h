// Erlang's arithmetic: 64-bit integers first, GMP when they overflow. Whatever raises gives Term::error().
#pragma once

#include <string>

#include "monitor/term/arena.h"
#include "monitor/term/term.h"

namespace mcn {

enum class Arithmetic : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kDiv,
  kRem,
  kAnd,
  kOr,
  kXor,
  kLeft,
  kRight
};

Term calculate(Arithmetic operation, Term a, Term b, Arena& arena);

// Compares exactly, also an integer with a float.
int compare_numbers(Term a, Term b);

Term to_float(Term number);
// `whole` has no fraction.
Term integer_from_float(double whole, Arena& arena);
// `digits` are valid in `base`.
Term integer_from_digits(Bytes digits, int base, Arena& arena);
// `magnitude` is big-endian.
Term integer_from_bytes(Bytes magnitude, Arena& arena);
// The lowest `count` bytes of the two's complement, big-endian.
std::string integer_to_bytes(Term integer, size_t count);
std::string integer_to_string(Term integer);

}  // namespace mcn
