#pragma once

#include <vector>

#include "monitor/engine/obligation.h"

namespace mcn {

inline constexpr size_t kMaxAlternatives = 10'000;

// Puts an `or` into normal form: a sorted set of alternatives, each a sorted set of plain obligations, none
// containing another. Recursion through `or` would otherwise grow without bound.
class Disjunction {
 public:
  // `conjuncts` may hold disjunctions, and must outlive this object. False past kMaxAlternatives.
  bool add(Bytes conjuncts);

  bool violated() const { return alternatives_.empty(); }
  // Appends nothing if it is done, plain obligations if one alternative is left, and otherwise one
  // obligation.
  void write(Buffer& out);

 private:
  using Alternative = std::vector<Obligation>;
  static void minimise(std::vector<Alternative>& alternatives);

  std::vector<Alternative> alternatives_;
};

}  // namespace mcn
