#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "monitor/event/event.h"

namespace mcn {

struct EventPattern;

// Narrows many patterns down to the few that an event could match, by the one place in them where atoms or
// integers tell them apart best: the `add` of {_, {add, A, B}}.
class Sieve {
 public:
  struct Candidate {
    uint32_t id;
    const EventPattern* pattern;
  };

  Sieve() = default;
  // In order of id. An id may have several patterns.
  explicit Sieve(const std::vector<Candidate>& candidates);

  // In order, each once.
  const std::vector<uint32_t>& passing(const Event& event) const {
    return place_.empty() ? all_ : look_up(event);
  }

 private:
  const std::vector<uint32_t>& look_up(const Event& event) const;

  std::vector<uint32_t> all_;
  std::vector<uint32_t> place_;  // a field, then positions in tuples
  absl::flat_hash_map<size_t, std::vector<uint32_t>> by_hash_;
  std::vector<uint32_t> others_;  // those with no literal at that place
};

}  // namespace mcn
