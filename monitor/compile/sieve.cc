#include "monitor/compile/sieve.h"

#include <absl/container/btree_map.h>
#include <absl/hash/hash.h>

#include <algorithm>

#include "monitor/compile/property.h"

namespace mcn {
namespace {

// Fewer are quicker to try than to look up.
constexpr size_t kFewestSieved = 5;
constexpr size_t kDeepestPlace = 5;
constexpr size_t kMostSieveEntries = 1'000'000;

using Place = std::vector<uint32_t>;
// For each place: the literal's hash there, by the index of the candidate.
using Literals = absl::btree_map<Place, absl::flat_hash_map<size_t, size_t>>;

bool is_sieve_key(Term term) { return term.is(Kind::kAtom) || term.is(Kind::kInt); }

size_t hash_of_key(Term term) {
  return term.is(Kind::kAtom) ? absl::Hash<Bytes>()(term.bytes()) : static_cast<size_t>(term.as_int());
}

void find_literals(const std::vector<Pattern>& patterns, size_t candidate, Place& place, Literals& literals) {
  for (uint32_t position = 0; position < patterns.size(); ++position) {
    const Pattern& pattern = patterns[position];
    place.push_back(position);
    if (pattern.op == Pattern::Op::kLiteral && is_sieve_key(pattern.literal)) {
      literals[place][candidate] = hash_of_key(pattern.literal);
    } else if (pattern.op == Pattern::Op::kTuple && place.size() < kDeepestPlace) {
      find_literals(pattern.children, candidate, place, literals);
    }
    place.pop_back();
  }
}

void add_once(std::vector<uint32_t>& ids, uint32_t id) {
  if (ids.empty() || ids.back() != id) ids.push_back(id);
}

}  // namespace

Sieve::Sieve(const std::vector<Candidate>& candidates) {
  for (const Candidate& candidate : candidates) add_once(all_, candidate.id);
  if (all_.size() < kFewestSieved) return;
  Literals literals;
  Place start;
  for (size_t i = 0; i < candidates.size(); ++i)
    find_literals(candidates[i].pattern->fields, i, start, literals);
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
  Term term = event.fields[place_.front()];
  for (size_t level = 1; level < place_.size() && term.is_value(); ++level) {
    if (!term.is(Kind::kTuple) || place_[level] >= term.size()) return others_;
    term = term.element(place_[level]);
  }
  if (!term.is_value()) return all_;
  const auto found = is_sieve_key(term) ? by_hash_.find(hash_of_key(term)) : by_hash_.end();
  return found == by_hash_.end() ? others_ : found->second;
}

}  // namespace mcn
