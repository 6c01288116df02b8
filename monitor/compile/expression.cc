#include "monitor/compile/expression.h"

#include <absl/container/inlined_vector.h>

#include <array>

#include "monitor/term/compare.h"

namespace mcn {
namespace {

using ExpressionOp = Expression::Op;

[[gnu::always_inline]] inline Term operand(const Expression& expression, Frame& frame) {
  if (expression.op == ExpressionOp::kVariable) return frame.values[expression.variable];
  return expression.op == ExpressionOp::kConstant ? expression.constant : evaluate(expression, frame);
}

Term call_builtin(const Expression& expression, Frame& frame) {
  std::array<Term, 3> arguments;
  for (size_t i = 0; i < expression.builtin->arity; ++i) {
    arguments[i] = operand(expression.operands[i], frame);
    if (!arguments[i].is_value()) return arguments[i];
  }
  return expression.builtin->call(arguments.data(), frame.arena);
}

[[gnu::noinline]] Term call_on_pair(const Expression& expression, Term a, Term b, Frame& frame) {
  if (!a.is_value()) return a;
  const std::array<Term, 2> arguments = {a, b};
  return b.is_value() ? expression.builtin->call(arguments.data(), frame.arena) : b;
}

Term short_circuit(const Expression& expression, Frame& frame) {
  const bool decisive = expression.op == ExpressionOp::kOrElse;
  const Term left = operand(expression.operands[0], frame);
  if (!left.is_value() || equal(left, Term::boolean(decisive))) return left;
  return equal(left, Term::boolean(!decisive)) ? operand(expression.operands[1], frame) : Term::error();
}

Term build_sequence(const Expression& expression, Frame& frame) {
  absl::InlinedVector<Term, 8> elements;
  for (const Expression& element : expression.operands) {
    elements.push_back(operand(element, frame));
    if (!elements.back().is_value()) return elements.back();
  }
  if (expression.op == ExpressionOp::kTuple) return frame.arena.tuple(elements);
  return frame.arena.list(absl::MakeSpan(elements).first(elements.size() - 1), elements.back());
}

Term build_map(const Expression& expression, Frame& frame) {
  const Term base = operand(expression.operands[0], frame);
  if (!base.is(Kind::kMap)) return base.is_value() ? Term::error() : base;
  std::vector<MapEntry> entries = sorted_entries(base);
  for (const Expression& entry : absl::MakeSpan(expression.operands).subspan(1)) {
    const Term key = operand(entry.operands[0], frame);
    const Term value = operand(entry.operands[1], frame);
    if (!key.is_value() || !value.is_value()) return key.is_value() ? value : key;
    const auto has_key = [&](const MapEntry& old) { return equal(old.first, key); };
    if (entry.op == ExpressionOp::kReplace && std::ranges::none_of(entries, has_key)) return Term::error();
    entries.emplace_back(key, value);
  }
  return frame.arena.map(absl::MakeSpan(entries));
}

Term build_binary(const Expression& expression, Frame& frame) {
  Buffer bits;
  BitWriter writer(bits);
  for (const Expression& segment : expression.operands) {
    const Term value = operand(segment.operands[0], frame);
    if (!value.is_value()) return value;
    SegmentSize size;
    if (segment.operands.size() > 1) size = operand(segment.operands[1], frame);
    if (size && !size->is_value()) return *size;
    if (!writer.append_segment(value, segment.type, size)) return Term::error();
  }
  return frame.arena.finish(encode(frame.arena.draft(), Term::bits(bits.data(), 0, writer.size())));
}

[[gnu::noinline]] Term evaluate_rare(const Expression& expression, Frame& frame) {
  switch (expression.op) {
    case ExpressionOp::kConstant:
      return expression.constant;
    case ExpressionOp::kVariable:
      return frame.values[expression.variable];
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

Truth test(const Expression& expression, Frame& frame) {
  Term result;
  if (expression.op == ExpressionOp::kSame || expression.op == ExpressionOp::kDifferent) {
    const Term a = operand(expression.operands[0], frame);
    const Term b = operand(expression.operands[1], frame);
    if (a.is_value() && b.is_value()) {
      return equal(a, b) == (expression.op == ExpressionOp::kSame) ? Truth::kTrue : Truth::kFalse;
    }
    result = a.is_value() ? b : a;
  } else {
    result = evaluate(expression, frame);
  }
  if (result.is(Kind::kUnknown)) return Truth::kUnknown;
  return result.is_atom("true") ? Truth::kTrue : Truth::kFalse;
}

}  // namespace

Term evaluate(const Expression& expression, Frame& frame) {
  if (expression.op != ExpressionOp::kAdd && expression.op != ExpressionOp::kSubtract) {
    return evaluate_rare(expression, frame);
  }
  const Term a = operand(expression.operands[0], frame);
  const Term b = operand(expression.operands[1], frame);
  if (a.is(Kind::kInt) && b.is(Kind::kInt)) {
    int64_t result = 0;
    const bool overflow = expression.op == ExpressionOp::kAdd
                              ? __builtin_add_overflow(a.as_int(), b.as_int(), &result)
                              : __builtin_sub_overflow(a.as_int(), b.as_int(), &result);
    if (!overflow) return Term::integer(result);
  }
  return call_on_pair(expression, a, b, frame);
}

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
