// A property as it was written. Patterns and guards share one tree, as in Erlang; compile/ tells them apart.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/event/event.h"
#include "monitor/spec/source.h"
#include "monitor/term/bits.h"

namespace mcn::ast {

struct Expr {
  enum class Kind : uint8_t {
    kLiteral,   // value
    kString,    // name holds the UTF-8
    kVariable,  // name
    kTuple,     // operands
    kList,      // operands; the last is the tail
    kMap,       // kEntry operands
    kUpdate,    // a map, then kEntry operands
    kEntry,     // key and value; name is => or :=
    kBinary,    // kSegment operands
    kSegment,   // type; a value and perhaps a size
    kApply,     // name is an operator or a function
  };
  Kind kind = Kind::kLiteral;
  Span span;
  Bytes name = {};
  Term value = {};
  SegmentType type = {};
  std::vector<Expr> operands = {};
};

// Any of the clauses; all of the tests in a clause.
using Guard = std::vector<std::vector<Expr>>;

// One side of `a | b`.
struct Alternative {
  Span span;
  std::optional<EventKind> kind;  // none for _
  Expr subject;
  std::vector<Expr> fields;  // in the order of the event's; those left out match anything
  Guard guard;
};

struct Action {
  Span span;
  std::vector<Alternative> alternatives;  // none for else
};

struct Formula {
  enum class Kind : uint8_t {
    kTrue,
    kFalse,
    kNecessity,
    kPossibility,
    kAnd,
    kOr,
    kMax,
    kVariable,
    kEvery,  // also never, whose operand is kFalse
    kExpect,
  };
  Kind kind = Kind::kTrue;
  Span span;
  Action action = {};
  std::vector<Formula> operands = {};
  Bytes name = {};
  std::vector<Expr> parameters = {};  // of kMax
  std::vector<Expr> arguments = {};   // of kMax and kVariable
  std::optional<Action> until = {};
  std::optional<Time> within = {};
};

struct Selector {
  Span span;
  std::optional<Bytes> name;    // a registered name, in place of a signature
  std::optional<Bytes> module;  // none for _
  Bytes function;
  Expr arguments;  // a list
  Guard guard;
};

struct Property {
  Span span;
  std::optional<Bytes> name;
  bool resumable = false;
  bool across = false;
  bool gives_yes = false;  // check, not monitor
  std::vector<Selector> selectors;
  Formula formula;
};

}  // namespace mcn::ast
