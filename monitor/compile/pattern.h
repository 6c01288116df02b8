// Compiled patterns. They match on a term's bytes and bind views of them: nothing is copied.
#pragma once

#include <vector>

#include "monitor/compile/expression.h"

namespace mcn {

struct Pattern {
  enum class Op : uint8_t {
    kAny,
    kBind,
    kSame,  // a variable that is bound already
    kLiteral,
    kTuple,
    kList,     // the last child is the tail
    kMap,      // one key in `expressions` for each child
    kBinary,   // kSegment children
    kSegment,  // one child, and its size, if any, in `expressions`
    kBoth,     // P = Q
    // The argument list of m:f([...]). Its child matches the sole argument if that is a list, and otherwise
    // the whole argument list.
    kSoleList,
  };
  Op op = Op::kAny;
  VariableIndex variable = 0;
  Term literal = {};
  std::vector<Pattern> children = {};
  std::vector<Expression> expressions = {};
  SegmentType type = {};
};

// A match goes on past an unknown value, because a later part may settle that it fails.
class Matcher {
 public:
  explicit Matcher(Frame& frame) : frame_(frame), values_(frame.values.data()) {}

  // False if it cannot match.
  [[gnu::always_inline]] bool match(const Pattern& pattern, Term term) {
    if (pattern.op == Pattern::Op::kAny) return true;
    if (pattern.op == Pattern::Op::kTuple && term.is(Kind::kTuple)) return match_tuple(pattern, term);
    if (pattern.op != Pattern::Op::kBind) return match_other(pattern, term);
    values_[pattern.variable] = term;
    return true;
  }

  void restart() { unknown_ = false; }

  // After the matches succeeded: whether they really did, and `guard` holds.
  Truth conclude(const Guard& guard) const {
    const Truth result = guard.empty() ? Truth::kTrue : holds(guard, frame_);
    return unknown_ && result == Truth::kTrue ? Truth::kUnknown : result;
  }

 private:
  bool match_tuple(const Pattern& tuple, Term term);
  bool match_other(const Pattern& pattern, Term term);
  bool match_list(const Pattern& pattern, Term list);
  bool match_sole_list(const Pattern& list, Term arguments);
  bool match_map(const Pattern& pattern, Term map);
  bool match_binary(const Pattern& pattern, Term bits);
  bool give_up(const Pattern& pattern);

  Frame& frame_;
  Term* values_;
  bool unknown_ = false;
};

}  // namespace mcn
