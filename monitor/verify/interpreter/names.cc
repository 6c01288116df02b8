#include "monitor/verify/interpreter/names.h"

#include "monitor/term/compare.h"
#include "monitor/term/identifier.h"

namespace mcn::verify {
namespace {

constexpr size_t kNumberFromEnd = 12;

// Where the children of the term at `at` start, or where it ends if it has none.
const char* past_head(const char* at) {
  const Term term = read(at);
  if (term.is(Kind::kTuple) || term.is(Kind::kList) || term.is(Kind::kMap)) return term.data();
  return load8(at) == tag::kFun ? fun_parts(term).free_values : skip(at);
}

Term with_names_reversed(Term term, Buffer& out) {
  encode(out, term);
  for_each_name(out.view(), [&](const char* at) {
    out.patch32(static_cast<size_t>(at - out.data()), UINT16_MAX - load32(at));
  });
  return read(out.data());
}

}  // namespace

void put_name(Buffer& out, Kind kind, uint32_t number) {
  Identifier identifier = {.node = kNoNode, .words = {0, number}};
  if (kind == Kind::kRef) identifier.words = {0, 0, number};
  put_identifier(out, kind, identifier);
}

void for_each_name(Bytes terms, absl::FunctionRef<void(const char*)> visit) {
  for (const char* at = terms.begin(); at < terms.end();) {
    const bool is_name = load8(at) == tag::kPid || load8(at) == tag::kRef;
    at = past_head(at);
    if (is_name) visit(at - kNumberFromEnd);
  }
}

bool is_ordered_by_names(Term a, Term b) {
  if (a.kind() != b.kind() || a.kind() <= Kind::kAtom) return false;
  Buffer left;
  Buffer right;
  return (compare(a, b) < 0) != (compare(with_names_reversed(a, left), with_names_reversed(b, right)) < 0);
}

}  // namespace mcn::verify
