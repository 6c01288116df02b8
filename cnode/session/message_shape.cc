#include "cnode/session/message_shape.h"

#include "cnode/session/message_filter.h"
#include "monitor/term/print.h"

namespace mcn {

MessageShape& MessageShape::element(size_t arity, size_t index) {
  return tuples_.try_emplace(arity, arity).first->second[index];
}

void MessageShape::add(const Pattern& pattern) {
  const std::vector<Pattern>& children = pattern.children;
  if (pattern.op == Pattern::Op::kTuple) {
    tuples_.try_emplace(children.size(), children.size());
    for (size_t i = 0; i < children.size(); ++i) element(children.size(), i).add(children[i]);
  } else if (pattern.op == Pattern::Op::kMap) {
    add_map(pattern);
  } else if (pattern.op == Pattern::Op::kBoth) {
    for (const Pattern& side : children) add(side);
  } else if (pattern.op == Pattern::Op::kLiteral) {
    const Term literal = pattern.literal;
    if (!literal.is_number() && (!literal.is(Kind::kAtom) || literal.bytes() == kElided)) keep_whole();
  } else if (pattern.op != Pattern::Op::kAny) {
    keep_whole();
  }
}

void MessageShape::add_map(const Pattern& map) {
  const auto value_of = [&](Term key) { return &values_[std::string(OwnedTerm(key).bytes())]; };
  // Reports name an Elixir struct by this.
  value_of(Term::atom("__struct__"));
  for (size_t i = 0; i < map.children.size(); ++i) {
    const Term key = map.expressions[i].constant;
    if (map.expressions[i].op != Expression::Op::kConstant || !is_portable_constant(key) ||
        key.is_atom(kElided))
      return keep_whole();
    value_of(key)->add(map.children[i]);
  }
}

void MessageShape::write(Message& out) const {
  if (whole_) {
    out.atom("all");
    return;
  }
  out.map(tuples_.size() + (values_.empty() ? 0 : 1));
  for (const auto& [arity, elements] : tuples_) {
    out.integer(arity).list(arity);
    for (const MessageShape& shape : elements) shape.write(out);
    out.nil();
  }
  if (values_.empty()) return;
  out.atom("map").list(values_.size());
  for (const auto& [key, shape] : values_) shape.write(out.tuple(2).term(read(key.data())));
  out.nil();
}

}  // namespace mcn
