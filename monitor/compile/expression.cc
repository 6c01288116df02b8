#include "monitor/compile/expression.h"

#include <absl/container/inlined_vector.h>

#include <array>

#include "monitor/term/compare.h"

namespace mcn {
namespace {

using ExpressionOp = Expression::Op;

Term evaluate_rare(const Expression& expression, Frame& frame);

[[gnu::always_inline]] inline Term leaf(const Expression& expression, Frame& frame) {
  if (expression.op == ExpressionOp::kVariable) return frame.values[expression.variable];
  return expression.op == ExpressionOp::kConstant ? expression.constant : evaluate(expression, frame);
}

[[gnu::noinline]] Term call_on_pair(const Expression& expression, Term a, Term b, Frame& frame) {
  if (!a.is_value()) return a;
  const std::array<Term, 2> arguments = {a, b};
  return b.is_value() ? expression.builtin->call(arguments.data(), frame.arena) : b;
}

// evaluate(), with no call for a variable, a constant, or a small sum of two of them.
[[gnu::always_inline]] inline Term operand(const Expression& expression, Frame& frame) {
  if (expression.op == ExpressionOp::kVariable) return frame.values[expression.variable];
  if (expression.op == ExpressionOp::kConstant) return expression.constant;
  const bool adds = expression.op == ExpressionOp::kAdd;
  if (!adds && expression.op != ExpressionOp::kSubtract) return evaluate_rare(expression, frame);
  const Term a = leaf(expression.operands[0], frame);
  const Term b = leaf(expression.operands[1], frame);
  int64_t result = 0;
  if (!a.is(Kind::kInt) || !b.is(Kind::kInt) ||
      (adds ? __builtin_add_overflow(a.as_int(), b.as_int(), &result)
            : __builtin_sub_overflow(a.as_int(), b.as_int(), &result))) {
    return call_on_pair(expression, a, b, frame);
  }
  return Term::integer(result);
}

Term call_builtin(const Expression& expression, Frame& frame) {
  std::array<Term, 3> arguments;
  for (size_t i = 0; i < expression.builtin->arity; ++i) {
    arguments[i] = leaf(expression.operands[i], frame);
    if (!arguments[i].is_value()) return arguments[i];
  }
  return expression.builtin->call(arguments.data(), frame.arena);
}

Term short_circuit(const Expression& expression, Frame& frame) {
  const bool decisive = expression.op == ExpressionOp::kOrElse;
  const Term left = leaf(expression.operands[0], frame);
  if (!left.is_value() || equal(left, Term::boolean(decisive))) return left;
  return equal(left, Term::boolean(!decisive)) ? leaf(expression.operands[1], frame) : Term::error();
}

Term build_sequence(const Expression& expression, Frame& frame) {
  absl::InlinedVector<Term, 8> elements;
  for (const Expression& element : expression.operands) {
    elements.push_back(leaf(element, frame));
    if (!elements.back().is_value()) return elements.back();
  }
  if (expression.op == ExpressionOp::kTuple) return frame.arena.tuple(elements);
  return frame.arena.list(absl::MakeSpan(elements).first(elements.size() - 1), elements.back());
}

Term build_map(const Expression& expression, Frame& frame) {
  const Term base = leaf(expression.operands[0], frame);
  if (!base.is(Kind::kMap)) return base.is_value() ? Term::error() : base;
  absl::InlinedVector<MapEntry, 4> entries;
  for (const Expression& entry : absl::MakeSpan(expression.operands).subspan(1)) {
    const Term key = leaf(entry.operands[0], frame);
    const Term value = leaf(entry.operands[1], frame);
    if (!key.is_value() || !value.is_value()) return key.is_value() ? value : key;
    const auto has_key = [&](const MapEntry& old) { return equal(old.first, key); };
    if (entry.op == ExpressionOp::kReplace && !map_find(base, key).is_value() &&
        std::ranges::none_of(entries, has_key))
      return Term::error();
    entries.emplace_back(key, value);
  }
  return frame.arena.updated_map(base, entries);
}

Term build_binary(const Expression& expression, Frame& frame) {
  Buffer bits;
  BitWriter writer(bits);
  for (const Expression& segment : expression.operands) {
    const Term value = leaf(segment.operands[0], frame);
    if (!value.is_value()) return value;
    SegmentSize size;
    if (segment.operands.size() > 1) size = leaf(segment.operands[1], frame);
    if (size && !size->is_value()) return *size;
    if (!writer.append_segment(value, segment.type, size)) return Term::error();
  }
  return frame.arena.finish(encode(frame.arena.draft(), Term::bits(bits.data(), 0, writer.size())));
}

[[gnu::noinline]] Term evaluate_rare(const Expression& expression, Frame& frame) {
  switch (expression.op) {
    case ExpressionOp::kAndAlso:
    case ExpressionOp::kOrElse:
      return short_circuit(expression, frame);
    case ExpressionOp::kSelf:
      return frame.self;
    case ExpressionOp::kNode:
      return Term::atom(frame.node);
    case ExpressionOp::kTuple:
    case ExpressionOp::kList:
      return build_sequence(expression, frame);
    case ExpressionOp::kUpdate:
      return build_map(expression, frame);
    case ExpressionOp::kBinary:
      return build_binary(expression, frame);
    default:
      return call_builtin(expression, frame);
  }
}

[[gnu::noinline]] Truth truth_of(Term result) {
  if (result.is(Kind::kUnknown)) return Truth::kUnknown;
  return result.is_atom("true") ? Truth::kTrue : Truth::kFalse;
}

[[gnu::always_inline]] inline Truth test(const Expression& expression, Frame& frame) {
  if (expression.op < ExpressionOp::kSame || expression.op > ExpressionOp::kAtLeast)
    return truth_of(evaluate(expression, frame));
  const Term a = leaf(expression.operands[0], frame);
  const Term b = operand(expression.operands[1], frame);
  if (!a.is(Kind::kInt) || !b.is(Kind::kInt)) return truth_of(call_on_pair(expression, a, b, frame));
  // For each comparison, from kSame on: whether it holds when a is less, equal and greater.
  static constexpr std::array<uint8_t, 6> kHolds = {0b010, 0b101, 0b100, 0b001, 0b110, 0b011};
  const unsigned order = a.as_int() == b.as_int() ? 0b010 : (a.as_int() < b.as_int() ? 0b100 : 0b001);
  const size_t comparison = static_cast<size_t>(expression.op) - static_cast<size_t>(ExpressionOp::kSame);
  return (kHolds[comparison] & order) != 0 ? Truth::kTrue : Truth::kFalse;
}

}  // namespace

Term evaluate(const Expression& expression, Frame& frame) { return operand(expression, frame); }

Truth holds(const Guard& guard, Frame& frame) {
  Truth any = guard.empty() ? Truth::kTrue : Truth::kFalse;
  for (const std::vector<Expression>& clause : guard) {
    Truth all = Truth::kTrue;
    for (const Expression& expression : clause) {
      const Truth result = test(expression, frame);
      if (result != Truth::kTrue) all = result;
      if (result == Truth::kFalse) break;
    }
    if (all == Truth::kTrue) return all;
    if (all == Truth::kUnknown) any = all;
  }
  return any;
}

}  // namespace mcn
