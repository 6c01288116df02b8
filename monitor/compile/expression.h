// Compiled guard expressions and their evaluation.
#pragma once

#include <vector>

#include "monitor/term/arena.h"
#include "monitor/term/bits.h"
#include "monitor/term/builtin.h"
#include "monitor/term/identifier.h"

namespace mcn {

// A variable's place among the values in scope.
using VariableIndex = uint32_t;

// What a pattern binds into and a guard reads from.
struct Frame {
  std::vector<Term> values;
  Arena arena;
  Term self;
  Bytes node = kNoNode;
};

// kUnknown: the answer depends on a value from before a late join.
enum class Truth : uint8_t { kFalse, kTrue, kUnknown };

struct Expression {
  enum class Op : uint8_t {
    kConstant,
    kVariable,
    kBuiltin,
    // Builtins that are common enough to be worth doing in place for small integers.
    kAdd,
    kSubtract,
    kSame,
    kDifferent,
    kLess,
    kGreater,
    kAtMost,
    kAtLeast,
    kAndAlso,
    kOrElse,
    kSelf,
    kNode,
    kTuple,
    kList,     // the last operand is the tail
    kUpdate,   // a map, then kPut and kReplace operands
    kPut,      // =>
    kReplace,  // :=
    kBinary,   // kSegment operands
    kSegment,  // a value and perhaps a size
  };
  Op op = Op::kConstant;
  VariableIndex variable = 0;
  Term constant = {};
  const Builtin* builtin = nullptr;
  SegmentType type = {};
  std::vector<Expression> operands = {};

  // Whether this is that builtin, and has no Op of its own.
  bool calls(Bytes name) const { return op == Op::kBuiltin && builtin != nullptr && builtin->name == name; }
};

// Any of the clauses; all of the tests in a clause. Without clauses it holds.
using Guard = std::vector<std::vector<Expression>>;

// Term::error() if it raises, Term::unknown() if it needs an unknown value.
Term evaluate(const Expression& expression, Frame& frame);

// A test that raises is false.
Truth holds(const Guard& guard, Frame& frame);

}  // namespace mcn
