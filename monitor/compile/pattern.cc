#include "monitor/compile/pattern.h"

#include <algorithm>

#include "monitor/term/compare.h"

namespace mcn {

bool Matcher::match_tuple(const Pattern& tuple, Term term) {
  const Pattern* child = tuple.children.data();
  const Pattern* end = child + tuple.children.size();
  if (end != child + term.size()) return false;
  for (const char* at = term.data(); child != end;) {
    const Pattern& pattern = *child++;
    const bool last = child == end;
    if (pattern.op == Pattern::Op::kAny) {
      if (!last) at = skip(at);
    } else if (pattern.op == Pattern::Op::kBind) {
      values_[pattern.variable] = last ? read(at) : take(at);
    } else if (pattern.op == Pattern::Op::kLiteral && load8(at) == tag::kAtom) {
      if (!pattern.literal.is_atom({at + 2, load8(at + 1)})) return false;
      at += 2 + load8(at + 1);
    } else if (pattern.op == Pattern::Op::kTuple && load8(at) == tag::kSmallTuple && last) {
      // Going on in this loop saves a call for most messages.
      child = pattern.children.data();
      end = child + pattern.children.size();
      if (end != child + load8(at + 1)) return false;
      at += 2;
    } else {
      if (!match(pattern, read(at))) return false;
      if (!last) at = skip(at);
    }
  }
  return true;
}

bool Matcher::match_other(const Pattern& pattern, Term term) {
  if (term.is(Kind::kUnknown) && pattern.op != Pattern::Op::kBoth) return give_up(pattern);
  switch (pattern.op) {
    case Pattern::Op::kSame:
      return values_[pattern.variable].is(Kind::kUnknown) ? give_up(pattern)
                                                          : equal(values_[pattern.variable], term);
    case Pattern::Op::kLiteral:
      return equal(pattern.literal, term);
    case Pattern::Op::kList:
      return match_list(pattern, term);
    case Pattern::Op::kMap:
      return term.is(Kind::kMap) && match_map(pattern, term);
    case Pattern::Op::kBinary:
      return term.is(Kind::kBits) && match_binary(pattern, term);
    case Pattern::Op::kBoth:
      return match(pattern.children[0], term) && match(pattern.children[1], term);
    case Pattern::Op::kSoleList:
      return match_sole_list(pattern.children[0], term);
    default:
      return false;
  }
}

bool Matcher::give_up(const Pattern& pattern) {
  unknown_ = true;
  if (pattern.op == Pattern::Op::kBind) values_[pattern.variable] = Term::unknown();
  for (const Pattern& child : pattern.children) give_up(child);
  return true;
}

bool Matcher::match_list(const Pattern& pattern, Term list) {
  for (size_t i = 0; i + 1 < pattern.children.size(); ++i, list = list.tail()) {
    if (!list.is_cons() || !match(pattern.children[i], list.head())) return false;
  }
  return match(pattern.children.back(), list);
}

bool Matcher::match_sole_list(const Pattern& list, Term arguments) {
  if (!arguments.is_cons()) return match(list, arguments);
  const Term first = arguments.head();
  if (arguments.tail().is(Kind::kNil) && (first.is_list() || !first.is_value())) return match(list, first);
  // A list of unknown values would pass for a known one, so no variable may hold it.
  const Pattern& tail = list.children.back();
  const bool takes_tail =
      tail.op != Pattern::Op::kAny && (tail.op != Pattern::Op::kLiteral || !tail.literal.is(Kind::kNil));
  return !first.is_value() && takes_tail ? give_up(list) : match(list, arguments);
}

bool Matcher::match_map(const Pattern& pattern, Term map) {
  constexpr size_t kMostKeysScannedFor = 32;
  std::vector<MapEntry> index;
  if (pattern.children.size() > kMostKeysScannedFor) index = sorted_entries(map);
  const auto value_of = [&](Term key) {
    if (index.empty()) return map_find(map, key);
    const auto found = std::ranges::lower_bound(index, key, KeyOrder(), &MapEntry::first);
    return found != index.end() && equal(found->first, key) ? found->second : Term::error();
  };
  for (size_t i = 0; i < pattern.children.size(); ++i) {
    const Term key = evaluate(pattern.expressions[i], frame_);
    const Term value = key.is_value() ? value_of(key) : key;
    if (value.is(Kind::kError)) return false;
    if (value.is(Kind::kUnknown)) unknown_ = true;
    if (!match(pattern.children[i], value)) return false;
  }
  return true;
}

bool Matcher::match_binary(const Pattern& pattern, Term bits) {
  for (const Pattern& segment : pattern.children) {
    SegmentSize size;
    if (!segment.expressions.empty()) size = evaluate(segment.expressions[0], frame_);
    if (size && size->is(Kind::kUnknown)) return give_up(pattern);
    const Term value = take_segment(bits, segment.type, size, frame_.arena);
    if (!value.is_value() || !match(segment.children[0], value)) return false;
  }
  return bits.size() == 0;
}

}  // namespace mcn
