#include "monitor/term/builtin.h"

#include <absl/container/btree_map.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "monitor/term/bits.h"
#include "monitor/term/compare.h"
#include "monitor/term/identifier.h"
#include "monitor/term/number.h"

namespace mcn {
namespace {

using Args = const Term*;

Term count_if(bool valid, size_t count) {
  return valid ? Term::integer(static_cast<int64_t>(count)) : Term::error();
}

bool is_boolean(Term term) { return term.is_atom("true") || term.is_atom("false"); }

template <Arithmetic kOperation>
Term arithmetic(Args a, Arena& arena) {
  return calculate(kOperation, a[0], a[1], arena);
}

template <typename Relation>
Term ordered(Args a, Arena& /*arena*/) {
  return Term::boolean(Relation()(compare(a[0], a[1]), 0));
}

template <typename Connective>
Term logical(Args a, Arena& /*arena*/) {
  if (!is_boolean(a[0]) || !is_boolean(a[1])) return Term::error();
  return Term::boolean(Connective()(a[0].is_atom("true"), a[1].is_atom("true")));
}

template <Kind kKind>
Term has_kind(Args a, Arena& /*arena*/) {
  return Term::boolean(a[0].is(kKind));
}

template <double (*kRound)(double)>
Term rounded(Args a, Arena& arena) {
  if (a[0].is(Kind::kFloat)) return integer_from_float(kRound(a[0].as_float()), arena);
  return a[0].is_integer() ? a[0] : Term::error();
}

Term negate(Args a, Arena& arena) {
  if (a[0].is(Kind::kFloat)) return Term::real(-a[0].as_float());
  return calculate(Arithmetic::kSubtract, Term::integer(0), a[0], arena);
}

Term absolute(Args a, Arena& arena) {
  if (a[0].is(Kind::kFloat)) return Term::real(std::abs(a[0].as_float()));
  if (!a[0].is_integer()) return Term::error();
  return compare(a[0], Term::integer(0)) < 0 ? negate(a, arena) : a[0];
}

Term concatenate(Args a, Arena& arena) {
  if (!list_length(a[0]).is_value()) return Term::error();
  Buffer& out = arena.draft();
  ListWriter writer(out);
  if (is_sized_list(a[0])) {
    writer.append({a[0].data(), a[0].extra() - 1}, a[0].size());
    return arena.finish(writer.finish(a[1]));
  }
  for (Term rest = a[0]; rest.is_cons(); rest = rest.tail()) {
    writer.next();
    if (!encode(out, rest.head(), Form::kCanonical, 1)) return arena.finish(false);
  }
  return arena.finish(writer.finish(a[1]));
}

// `List -- [One]` is how a property takes from a set.
Term without_one(Term sized, Term unwanted, Arena& arena) {
  const char* at = sized.data();
  for (size_t index = 0; index < sized.size(); ++index) {
    const Bytes before(sized.data(), static_cast<size_t>(at - sized.data()));
    if (!equal(take(at), unwanted)) continue;
    const size_t left = sized.size() - index - 1;
    ListWriter writer(arena.draft());
    writer.append(before, index);
    writer.append({at, static_cast<size_t>(sized.data() + sized.extra() - 1 - at)}, left);
    return arena.finish(writer.finish());
  }
  return sized;
}

Term subtract_lists(Args a, Arena& arena) {
  if (!list_length(a[0]).is_value() || !list_length(a[1]).is_value()) return Term::error();
  if (is_sized_list(a[0]) && list_length(a[1]).as_int() == 1) return without_one(a[0], a[1].head(), arena);
  absl::btree_map<Term, size_t, KeyOrder> to_remove;
  for (Term rest = a[1]; rest.is_cons(); rest = rest.tail()) ++to_remove[rest.head()];
  std::vector<Term> kept;
  Term rest = a[0];
  for (; rest.is_cons() && !to_remove.empty(); rest = rest.tail()) {
    const auto found = to_remove.find(rest.head());
    if (found == to_remove.end()) {
      kept.push_back(rest.head());
    } else if (--found->second == 0) {
      to_remove.erase(found);
    }
  }
  return arena.list(kept, rest);
}

Term tuple_element(Args a, Arena& /*arena*/) {
  if (!a[0].is(Kind::kInt) || !a[1].is(Kind::kTuple)) return Term::error();
  const uint64_t index = static_cast<uint64_t>(a[0].as_int()) - 1;
  return index < a[1].size() ? a[1].element(index) : Term::error();
}

Term binary_part(Term binary, Term start, Term length) {
  if (!binary.is(Kind::kBits) || !start.is(Kind::kInt) || !length.is(Kind::kInt)) return Term::error();
  int64_t end = 0;
  if (__builtin_add_overflow(start.as_int(), length.as_int(), &end)) return Term::error();
  const int64_t low = std::min(start.as_int(), end);
  const int64_t high = std::max(start.as_int(), end);
  if (low < 0 || static_cast<size_t>(high) > binary.size() / 8) return Term::error();
  return slice_bits(binary, static_cast<size_t>(low) * 8, static_cast<size_t>(high - low) * 8);
}

Term node_of(Args a, Arena& /*arena*/) {
  const bool has_node = a[0].is(Kind::kPid) || a[0].is(Kind::kPort) || a[0].is(Kind::kRef);
  return has_node ? Term::atom(identifier_of(a[0]).node) : Term::error();
}

Term has_arity(Args a, Arena& /*arena*/) {
  if (!a[1].is_integer() || compare(a[1], Term::integer(0)) < 0) return Term::error();
  return Term::boolean(a[0].is(Kind::kFun) && equal(a[1], Term::integer(fun_parts(a[0]).arity)));
}

Term is_tagged_tuple(Args a, Arena& /*arena*/) {
  if (!a[1].is(Kind::kAtom) || !a[2].is(Kind::kInt)) return Term::error();
  return Term::boolean(a[2].as_int() > 0 && a[0].is_tuple(static_cast<size_t>(a[2].as_int())) &&
                       equal(a[0].element(0), a[1]));
}

Term is_integer_between(Args a, Arena& /*arena*/) {
  if (!a[1].is_integer() || !a[2].is_integer()) return Term::error();
  return Term::boolean(a[0].is_integer() && compare(a[1], a[0]) <= 0 && compare(a[0], a[2]) <= 0);
}

const auto kBuiltins = std::to_array<Builtin>({
    {"+", 2, arithmetic<Arithmetic::kAdd>},
    {"-", 2, arithmetic<Arithmetic::kSubtract>},
    {"*", 2, arithmetic<Arithmetic::kMultiply>},
    {"/", 2, arithmetic<Arithmetic::kDivide>},
    {"div", 2, arithmetic<Arithmetic::kDiv>},
    {"rem", 2, arithmetic<Arithmetic::kRem>},
    {"band", 2, arithmetic<Arithmetic::kAnd>},
    {"bor", 2, arithmetic<Arithmetic::kOr>},
    {"bxor", 2, arithmetic<Arithmetic::kXor>},
    {"bsl", 2, arithmetic<Arithmetic::kLeft>},
    {"bsr", 2, arithmetic<Arithmetic::kRight>},
    {"+", 1, [](Args a, Arena&) { return a[0].is_number() ? a[0] : Term::error(); }},
    {"-", 1, negate},
    {"bnot", 1, [](Args a, Arena& arena) { return calculate(Arithmetic::kXor, a[0], Term::integer(-1), arena); }},
    {"=:=", 2, [](Args a, Arena&) { return Term::boolean(equal(a[0], a[1])); }},
    {"=/=", 2, [](Args a, Arena&) { return Term::boolean(!equal(a[0], a[1])); }},
    {"==", 2, ordered<std::equal_to<>>},
    {"/=", 2, ordered<std::not_equal_to<>>},
    {"<", 2, ordered<std::less<>>},
    {"=<", 2, ordered<std::less_equal<>>},
    {">", 2, ordered<std::greater<>>},
    {">=", 2, ordered<std::greater_equal<>>},
    {"and", 2, logical<std::logical_and<>>},
    {"or", 2, logical<std::logical_or<>>},
    {"xor", 2, logical<std::not_equal_to<>>},
    {"not", 1, [](Args a, Arena&) { return is_boolean(a[0]) ? Term::boolean(a[0].is_atom("false")) : Term::error(); }},
    {"++", 2, concatenate},
    {"--", 2, subtract_lists},
    {"abs", 1, absolute},
    {"ceil", 1, rounded<::ceil>},
    {"floor", 1, rounded<::floor>},
    {"round", 1, rounded<::round>},
    {"trunc", 1, rounded<::trunc>},
    {"float", 1, [](Args a, Arena&) { return to_float(a[0]); }},
    {"min", 2, [](Args a, Arena&) { return compare(a[0], a[1]) > 0 ? a[1] : a[0]; }},
    {"max", 2, [](Args a, Arena&) { return compare(a[0], a[1]) < 0 ? a[1] : a[0]; }},
    {"hd", 1, [](Args a, Arena&) { return a[0].is_cons() ? a[0].head() : Term::error(); }},
    {"tl", 1, [](Args a, Arena&) { return a[0].is_cons() ? a[0].tail() : Term::error(); }},
    {"length", 1, [](Args a, Arena&) { return list_length(a[0]); }},
    {"element", 2, tuple_element},
    {"tuple_size", 1, [](Args a, Arena&) { return count_if(a[0].is(Kind::kTuple), a[0].size()); }},
    {"map_size", 1, [](Args a, Arena&) { return count_if(a[0].is(Kind::kMap), a[0].size()); }},
    {"bit_size", 1, [](Args a, Arena&) { return count_if(a[0].is(Kind::kBits), a[0].size()); }},
    {"byte_size", 1, [](Args a, Arena&) { return count_if(a[0].is(Kind::kBits), (a[0].size() + 7) / 8); }},
    {"size", 1,
     [](Args a, Arena&) {
       return a[0].is(Kind::kBits) ? count_if(true, a[0].size() / 8) : count_if(a[0].is(Kind::kTuple), a[0].size());
     }},
    {"map_get", 2, [](Args a, Arena&) { return a[1].is(Kind::kMap) ? map_find(a[1], a[0]) : Term::error(); }},
    {"is_map_key", 2,
     [](Args a, Arena&) {
       return a[1].is(Kind::kMap) ? Term::boolean(map_find(a[1], a[0]).is_value()) : Term::error();
     }},
    {"binary_part", 2,
     [](Args a, Arena&) {
       return a[1].is_tuple(2) ? binary_part(a[0], a[1].element(0), a[1].element(1)) : Term::error();
     }},
    {"binary_part", 3, [](Args a, Arena&) { return binary_part(a[0], a[1], a[2]); }},
    {"node", 1, node_of},
    {"is_atom", 1, has_kind<Kind::kAtom>},
    {"is_bitstring", 1, has_kind<Kind::kBits>},
    {"is_float", 1, has_kind<Kind::kFloat>},
    {"is_function", 1, has_kind<Kind::kFun>},
    {"is_map", 1, has_kind<Kind::kMap>},
    {"is_pid", 1, has_kind<Kind::kPid>},
    {"is_port", 1, has_kind<Kind::kPort>},
    {"is_record", 1, has_kind<Kind::kRecord>},
    {"is_reference", 1, has_kind<Kind::kRef>},
    {"is_tuple", 1, has_kind<Kind::kTuple>},
    {"is_binary", 1, [](Args a, Arena&) { return Term::boolean(a[0].is_binary()); }},
    {"is_boolean", 1, [](Args a, Arena&) { return Term::boolean(is_boolean(a[0])); }},
    {"is_integer", 1, [](Args a, Arena&) { return Term::boolean(a[0].is_integer()); }},
    {"is_list", 1, [](Args a, Arena&) { return Term::boolean(a[0].is_list()); }},
    {"is_number", 1, [](Args a, Arena&) { return Term::boolean(a[0].is_number()); }},
    {"is_function", 2, has_arity},
    {"is_integer", 3, is_integer_between},
    {"is_record", 3, is_tagged_tuple},
});

}  // namespace

absl::Span<const Builtin> builtins() { return kBuiltins; }

const Builtin* find_builtin(Bytes name, size_t arity) {
  const auto* found = std::ranges::find_if(
      kBuiltins, [&](const Builtin& builtin) { return builtin.name == name && builtin.arity == arity; });
  return found == kBuiltins.end() ? nullptr : found;
}

Term list_length(Term list) {
  if (is_sized_list(list)) return count_if(true, list.size());
  size_t length = 0;
  for (; list.is(Kind::kList); list = read(detail::skip_many(list.data(), list.size())))
    length += list.size();
  if (list.is(Kind::kString)) return count_if(true, length + list.size());
  return count_if(list.is(Kind::kNil), length);
}

}  // namespace mcn
