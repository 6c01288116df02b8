#include "monitor/compile/sieve.h"

#include <absl/container/btree_map.h>
#include <absl/hash/hash.h>

#include <algorithm>

#include "monitor/compile/property.h"
#include "monitor/term/compare.h"

namespace mcn {
namespace {

// Fewer are quicker to try than to look up.
constexpr size_t kFewestSieved = 5;
constexpr size_t kDeepestPlace = 5;
constexpr size_t kMostSieveEntries = 1'000'000;
constexpr size_t kLongestKeyBits = 2048;

using Place = std::vector<Sieve::Step>;

struct PlaceOrder {
  bool operator()(const Place& a, const Place& b) const {
    return std::ranges::lexicographical_compare(a, b, [](const Sieve::Step& x, const Sieve::Step& y) {
      return x.into != y.into ? x.into < y.into : compare_exact(x.key, y.key) < 0;
    });
  }
};

// For each place: the literal's hash there, by the index of the candidate.
using Literals = absl::btree_map<Place, absl::flat_hash_map<size_t, size_t>, PlaceOrder>;

// The fields of an event are whole terms, so their binaries start on a byte.
bool is_sieve_key(Term term) {
  return term.is(Kind::kAtom) || term.is(Kind::kInt) || (term.is_binary() && term.size() <= kLongestKeyBits);
}

size_t hash_of_key(Term term) {
  if (term.is(Kind::kInt)) return static_cast<size_t>(term.as_int());
  return absl::Hash<Bytes>()(term.is(Kind::kAtom) ? term.bytes() : term.binary_bytes());
}

// The constant that `test` makes a variable equal to, if any.
std::optional<Term> fixed_value(const Expression& test, VariableIndex variable) {
  using Op = Expression::Op;
  // Not the right side of andalso: if the left one needs an unknown value, that decides.
  if (test.op == Op::kAndAlso) return fixed_value(test.operands.front(), variable);
  for (size_t side = 0; side < 2 && test.operands.size() == 2; ++side) {
    const Expression& one = test.operands[side];
    const Expression& other = test.operands[1 - side];
    if (one.op == Op::kVariable && one.variable == variable && other.op == Op::kConstant &&
        (test.op == Op::kSame || (test.calls("==") && !other.constant.is_number()))) {
      return other.constant;
    }
  }
  return std::nullopt;
}

struct LiteralFinder {
  const Guard& guard;
  size_t candidate;
  Literals& literals;
  Place place = {};

  void note(Term literal) {
    if (is_sieve_key(literal) && literal.extra() == 0) literals[place][candidate] = hash_of_key(literal);
  }

  void enter(Sieve::Step step, const Pattern& pattern) {
    place.push_back(step);
    if (place.size() <= kDeepestPlace) search(pattern);
    place.pop_back();
  }

  void enter_each(Kind into, absl::Span<const Pattern> patterns) {
    for (size_t i = 0; i < patterns.size(); ++i)
      enter({into, Term::integer(static_cast<int64_t>(i))}, patterns[i]);
  }

  void search(const Pattern& pattern) {
    using Op = Pattern::Op;
    const absl::Span<const Pattern> children = pattern.children;
    if (pattern.op == Op::kLiteral) return note(pattern.literal);
    if (pattern.op == Op::kTuple) return enter_each(Kind::kTuple, children);
    if (pattern.op == Op::kList) return enter_each(Kind::kList, children.first(children.size() - 1));
    for (size_t i = 0; i < children.size(); ++i) {
      if (pattern.op == Op::kBoth) search(children[i]);
      if (pattern.op == Op::kMap && pattern.expressions[i].op == Expression::Op::kConstant)
        enter({Kind::kMap, pattern.expressions[i].constant}, children[i]);
    }
    if (pattern.op != Op::kBind || guard.size() != 1) return;
    for (const Expression& test : guard.front()) {
      if (const std::optional<Term> value = fixed_value(test, pattern.variable)) note(*value);
    }
  }
};

// Term::error() if there is no such part.
Term part_of(Term term, const Sieve::Step& step) {
  if (step.into == Kind::kMap) return term.is(Kind::kMap) ? map_find(term, step.key) : Term::error();
  auto position = static_cast<size_t>(step.key.as_int());
  if (step.into == Kind::kTuple)
    return term.is(Kind::kTuple) && position < term.size() ? term.element(position) : Term::error();
  for (; position > 0 && term.is_cons(); --position) term = term.tail();
  if (term.is_cons()) return term.head();
  return term.is(Kind::kUnknown) ? term : Term::error();
}

void add_once(std::vector<uint32_t>& ids, uint32_t id) {
  if (ids.empty() || ids.back() != id) ids.push_back(id);
}

}  // namespace

Sieve::Sieve(const std::vector<Candidate>& candidates) {
  for (const Candidate& candidate : candidates) add_once(all_, candidate.id);
  if (all_.size() < kFewestSieved) return;
  Literals literals;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Trigger& trigger = *candidates[i].trigger;
    LiteralFinder{trigger.guard, i, literals}.enter_each(Kind::kTuple, trigger.pattern.fields);
  }
  size_t fewest_left = candidates.size() / 2 + 1;
  for (const auto& [place, hashes] : literals) {
    absl::flat_hash_map<size_t, size_t> counts;
    size_t commonest = 0;
    for (const auto& [candidate, hash] : hashes) commonest = std::max(commonest, ++counts[hash]);
    const size_t others = candidates.size() - hashes.size();
    if (others + commonest >= fewest_left || others * counts.size() > kMostSieveEntries) continue;
    fewest_left = others + commonest;
    place_ = place;
  }
  if (place_.empty()) return;
  const auto& hashes = literals[place_];
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (const auto hash = hashes.find(i); hash != hashes.end()) {
      add_once(by_hash_.try_emplace(hash->second, others_).first->second, candidates[i].id);
      continue;
    }
    add_once(others_, candidates[i].id);
    for (auto& [hash, ids] : by_hash_) add_once(ids, candidates[i].id);
  }
}

const std::vector<uint32_t>& Sieve::look_up(const Event& event) const {
  Term term = event.fields[static_cast<size_t>(place_.front().key.as_int())];
  for (size_t level = 1; level < place_.size() && term.is_value(); ++level)
    term = part_of(term, place_[level]);
  if (term.is(Kind::kUnknown)) return all_;
  const auto found = is_sieve_key(term) ? by_hash_.find(hash_of_key(term)) : by_hash_.end();
  return found == by_hash_.end() ? others_ : found->second;
}

}  // namespace mcn
