#include "cnode/session/message_filter.h"

#include <absl/strings/match.h>

#include "monitor/term/print.h"

namespace mcn {
namespace {

// The VM tries the heads one by one, in the application's time.
constexpr size_t kMostHeads = 32;
constexpr size_t kDeepestHead = 8;

bool is_match_variable(Bytes atom) {
  return atom == "_" ||
         (absl::StartsWith(atom, "$") && atom.find_first_not_of("0123456789_$", 1) == Bytes::npos);
}

void write_head(Message& out, const Pattern& pattern, size_t depth = 0) {
  const Term literal = pattern.literal;
  const bool plain = literal.is(Kind::kInt) || literal.is(Kind::kNil) ||
                     (literal.is(Kind::kAtom) && !is_match_variable(literal.bytes()));
  if (pattern.op == Pattern::Op::kLiteral && plain) {
    out.term(literal);
  } else if (pattern.op == Pattern::Op::kBoth) {
    write_head(out, pattern.children[pattern.children[0].op <= Pattern::Op::kSame ? 1 : 0], depth);
  } else if (pattern.op == Pattern::Op::kTuple && depth < kDeepestHead) {
    out.tuple(pattern.children.size());
    for (const Pattern& child : pattern.children) write_head(out, child, depth + 1);
  } else {
    out.atom("_");
  }
}

}  // namespace

void MessageFilter::add(const std::vector<Pattern>& fields) {
  if (fields.empty()) return pass_all();
  widen(shape_, fields.back());
  Message message;
  write_head(message, fields.back());
  if (read(message.bytes().data()).is_atom("_")) return pass_all();
  // The VM matches a send as [To, Message], and a receive as [Node, Sender, Message].
  Message head;
  kind_ == EventKind::kSend ? head.list(2) : head.list(3).atom("_");
  heads_.emplace(head.atom("_").append(message).nil().bytes());
  if (heads_.size() > kMostHeads) pass_all();
}

void MessageFilter::keep_whole_pairs() { shape_.tuples[2].assign(2, {.whole = true}); }

void MessageFilter::keep_everything() { passes_all_ = shape_.whole = true; }

void MessageFilter::widen(Shape& shape, const Pattern& pattern) {
  if (pattern.op == Pattern::Op::kTuple) {
    std::vector<Shape>& elements = shape.tuples[pattern.children.size()];
    elements.resize(pattern.children.size());
    for (size_t i = 0; i < elements.size(); ++i) widen(elements[i], pattern.children[i]);
  } else if (pattern.op == Pattern::Op::kBoth) {
    for (const Pattern& side : pattern.children) widen(shape, side);
  } else if (pattern.op == Pattern::Op::kLiteral) {
    const Term literal = pattern.literal;
    shape.whole =
        shape.whole || !(literal.is_number() || (literal.is(Kind::kAtom) && literal.bytes() != kElided));
  } else {
    shape.whole = shape.whole || pattern.op != Pattern::Op::kAny;
  }
}

void MessageFilter::write_heads(Message& out) const {
  if (passes_all_) {
    out.atom("all");
    return;
  }
  out.list(heads_.size());
  for (const std::string& head : heads_) out.term(read(head.data()));
  out.nil();
}

void MessageFilter::write_shape(Message& out, const Shape& shape) {
  if (shape.whole || shape.tuples.empty()) {
    out.atom(shape.whole ? "all" : "none");
    return;
  }
  out.map(shape.tuples.size());
  for (const auto& [arity, elements] : shape.tuples) {
    out.integer(arity).list(arity);
    for (const Shape& element : elements) write_shape(out, element);
    out.nil();
  }
}

}  // namespace mcn
