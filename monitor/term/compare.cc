#include "monitor/term/compare.h"

#include <algorithm>
#include <cmath>

#include "monitor/term/bits.h"
#include "monitor/term/identifier.h"
#include "monitor/term/indexed_map.h"
#include "monitor/term/number.h"

namespace mcn {
namespace {

template <typename T>
int order(const T& a, const T& b) {
  if (a < b) return -1;
  return b < a ? 1 : 0;
}

Kind rank(Term term, bool exact) {
  if (term.is(Kind::kBig) || (term.is(Kind::kFloat) && !exact)) return Kind::kInt;
  return term.is(Kind::kString) ? Kind::kList : term.kind();
}

int compare_terms(Term a, Term b, bool exact);

// Moves past the terms if they are equal, so that no level of nesting walks them again.
int compare_onwards(const char*& a, const char*& b, size_t count, bool exact) {
  for (; count > 0; --count) {
    const Term left = read(a);
    const Term right = read(b);
    const bool alike = left.kind() == right.kind() && left.size() == right.size();
    int result = 0;
    if (alike && (left.is(Kind::kTuple) || left.is(Kind::kList))) {
      a = left.data();
      b = right.data();
      result = compare_onwards(a, b, left.size() + (left.is(Kind::kList) ? 1 : 0), exact);
    } else {
      result = compare_terms(take(a), take(b), exact);
    }
    if (result != 0) return result;
  }
  return 0;
}

int compare_sequences(const char* a, const char* b, size_t count, bool exact) {
  return compare_onwards(a, b, count, exact);
}

int compare_lists(Term a, Term b, bool exact) {
  if (a.is(Kind::kList) && b.is(Kind::kList) && a.size() == b.size()) {
    return compare_sequences(a.data(), b.data(), a.size() + 1, exact);
  }
  for (; a.is_cons() && b.is_cons(); a = a.tail(), b = b.tail()) {
    if (a.is(Kind::kString) && b.is(Kind::kString)) return a.bytes().compare(b.bytes());
    if (const int result = compare_terms(a.head(), b.head(), exact)) return result;
  }
  return compare_terms(a, b, exact);
}

int compare_maps(Term a, Term b, bool exact) {
  if (a.size() != b.size()) return order(a.size(), b.size());
  const std::vector<MapEntry> left = sorted_entries(a);
  const std::vector<MapEntry> right = sorted_entries(b);
  for (size_t i = 0; i < left.size(); ++i) {
    if (const int result = compare_exact(left[i].first, right[i].first)) return result;
  }
  for (size_t i = 0; i < left.size(); ++i) {
    if (const int result = compare_terms(left[i].second, right[i].second, exact)) return result;
  }
  return 0;
}

int compare_identifiers(Term a, Term b) {
  if (a.bytes() == b.bytes()) return 0;
  Identifier left = identifier_of(a);
  Identifier right = identifier_of(b);
  const size_t width = std::max(left.words.size(), right.words.size());
  left.words.insert(left.words.begin(), width - left.words.size(), 0);
  right.words.insert(right.words.begin(), width - right.words.size(), 0);
  const int by_node = order(std::pair(left.node, left.creation), std::pair(right.node, right.creation));
  const int by_number = order(left.words, right.words);
  // The VM orders pids by number first, but ports and references by node first.
  if (a.is(Kind::kPid)) return by_number != 0 ? by_number : by_node;
  return by_node != 0 ? by_node : by_number;
}

int compare_funs(Term a, Term b, bool exact) {
  const FunParts left = fun_parts(a);
  const FunParts right = fun_parts(b);
  if (left.external != right.external) return order(left.external, right.external);
  if (const int result = compare_exact(left.module, right.module)) return result;
  if (const int result = compare_exact(left.name, right.name)) return result;
  if (const int result = order(std::tuple(left.unique, left.free_count, left.arity),
                               std::tuple(right.unique, right.free_count, right.arity))) {
    return result;
  }
  return compare_sequences(left.free_values, right.free_values, left.free_count, exact);
}

int compare_records(Term a, Term b, bool exact) {
  const RecordParts left = record_parts(a);
  const RecordParts right = record_parts(b);
  if (const int result = compare_exact(left.module, right.module)) return result;
  if (const int result = compare_exact(left.name, right.name)) return result;
  if (left.flags != right.flags) return order(left.flags, right.flags);
  if (const int result = compare_exact(left.field_names, right.field_names)) return result;
  return compare_terms(left.values, right.values, exact);
}

int compare_terms(Term a, Term b, bool exact) {
  const Kind kind = rank(a, exact);
  if (kind != rank(b, exact)) return order(kind, rank(b, exact));
  switch (kind) {
    case Kind::kInt:
      return compare_numbers(a, b);
    case Kind::kFloat:
      return order(std::pair(a.as_float(), !std::signbit(a.as_float())),
                   std::pair(b.as_float(), !std::signbit(b.as_float())));
    case Kind::kAtom:
      return a.bytes().compare(b.bytes());
    case Kind::kRef:
    case Kind::kPort:
    case Kind::kPid:
      return compare_identifiers(a, b);
    case Kind::kFun:
      return compare_funs(a, b, exact);
    case Kind::kTuple:
      if (a.size() != b.size()) return order(a.size(), b.size());
      return compare_sequences(a.data(), b.data(), a.size(), exact);
    case Kind::kRecord:
      return compare_records(a, b, exact);
    case Kind::kMap:
      return compare_maps(a, b, exact);
    case Kind::kList:
      return compare_lists(a, b, exact);
    case Kind::kBits:
      return compare_bits(a, b);
    default:
      return 0;
  }
}

}  // namespace

int compare(Term a, Term b) { return compare_terms(a, b, false); }

int compare_exact(Term a, Term b) { return compare_terms(a, b, true); }

bool equal_lists(Term a, Term b) {
  if (is_sized_list(a) && is_sized_list(b)) {
    if (a.size() != b.size()) return false;
    if (Bytes(a.data(), a.extra()) == Bytes(b.data(), b.extra())) return true;
  }
  return compare_exact(a, b) == 0;
}

std::vector<MapEntry> sorted_entries(Term map) {
  std::vector<MapEntry> entries(map.size());
  const char* at = map.data();
  for (auto& [key, value] : entries) {
    key = take(at);
    value = take(at);
  }
  if (!std::ranges::is_sorted(entries, KeyOrder(), &MapEntry::first)) {
    std::ranges::stable_sort(entries, KeyOrder(), &MapEntry::first);
  }
  return entries;
}

Term map_find(Term map, Term key) {
  if (is_indexed_map(map)) return find_in_indexed(map, key);
  const char* at = map.data();
  for (size_t i = 0; i < map.size(); ++i) {
    if (equal(take(at), key)) return read(at);
    at = skip(at);
  }
  return Term::error();
}

}  // namespace mcn
