#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "monitor/event/event.h"

namespace mcn {

struct Trigger;

// Narrows many patterns down to the few that an event could match, by the one place in them where atoms,
// integers or short binaries tell them apart best: the `add` of {_, {add, A, B}} or #{op := add}.
class Sieve {
 public:
  struct Candidate {
    uint32_t id;
    const Trigger* trigger;
  };
  // From a term to one of its parts.
  struct Step {
    Kind into = Kind::kTuple;  // or kList, or kMap
    Term key;                  // a position, or a map's key
  };

  Sieve() = default;
  // In order of id. An id may have several triggers.
  explicit Sieve(const std::vector<Candidate>& candidates);

  // In order, each once.
  const std::vector<uint32_t>& passing(const Event& event) const {
    return place_.empty() ? all_ : look_up(event);
  }

 private:
  const std::vector<uint32_t>& look_up(const Event& event) const;

  std::vector<uint32_t> all_;
  std::vector<Step> place_;  // the first leads to a field
  absl::flat_hash_map<size_t, std::vector<uint32_t>> by_hash_;
  std::vector<uint32_t> others_;  // those with no literal at that place
};

}  // namespace mcn
