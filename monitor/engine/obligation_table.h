// Obligations that skip most events, indexed by the values that an event must carry to concern them. An event
// then costs about the same with a hundred thousand of them as with ten.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include <deque>
#include <vector>

#include "monitor/engine/stepper.h"

namespace mcn {

class ObligationTable {
 public:
  // Does nothing if an equal one is here. False if the obligation cannot be found by value: it needs every
  // event, or holds an unknown value.
  bool insert(Obligation obligation, Stepper& stepper);
  void step(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome);

  bool empty() const { return pool_.size() == free_.size(); }
  size_t bytes() const { return bytes_; }
  Time next_deadline() const;

 private:
  struct Entry;
  // An open `or` has an entry for each of its plain obligations, and is stepped whole if one of them is
  // found.
  struct Parts {
    absl::InlinedVector<Entry*, 2> entries;
    uint64_t visited = 0;
  };
  using Disjunctions = absl::node_hash_map<std::string, Parts>;
  using KeyHashes = std::array<size_t, State::kMaxKeys>;
  struct Link {
    Entry* previous = nullptr;
    Entry* next = nullptr;
    size_t hash = 0;
  };
  struct Entry {
    absl::InlinedVector<char, 56> bytes;
    bool in_identities = false;
    uint32_t group = 0;
    Disjunctions::value_type* whole = nullptr;
    Time deadline = kNever;
    uint64_t visited = 0;
    Link in_state;  // in order of deadline; its hash is that of the identity
    std::array<Link, State::kMaxKeys> in_key;

    Obligation obligation() const { return Obligation(bytes.data()); }
  };
  struct ByIdentity {
    size_t operator()(const Entry* entry) const { return entry->in_state.hash; }
    bool operator()(const Entry* a, const Entry* b) const {
      return a == b || a->obligation().identity() == b->obligation().identity();
    }
  };
  struct Group {
    const State* state = nullptr;
    Entry* first = nullptr;
    Entry* last = nullptr;
    std::array<absl::flat_hash_map<size_t, Entry*>, State::kMaxKeys> chains = {};
  };

  // Term::error() or Term::unknown() if a value is; otherwise the hash, as an integer.
  Term hash_of(const std::vector<Expression>& values, Frame& frame);
  std::optional<KeyHashes> hash_keys(Obligation obligation, Stepper& stepper);
  bool insert_disjunction(Obligation disjunction, Stepper& stepper);
  Entry* insert_plain(Obligation obligation, const KeyHashes& hashes, const Property& property,
                      Disjunctions::value_type* whole);
  bool look_up(const Group& group, const Trigger& trigger, Frame& frame);
  void add_candidate(Entry* entry) {
    if (std::exchange(entry->visited, round_) != round_) candidates_.push_back(entry);
  }
  void find_candidates(const Group& group, Stepper& stepper, const Stimulus& stimulus);
  void find_by_event(const Group& group, const Event& event, Frame& frame);
  bool note_identity(Entry* entry);
  static void prefetch_oldest(const Group& group);
  void erase(Entry* entry);
  void step_group(const Group& group, Stepper& stepper, const Stimulus& stimulus, Outcome& outcome);
  void step_disjunctions(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome);

  std::vector<Group> groups_;
  // By state, and by whether its entries are parts of an `or`.
  absl::flat_hash_map<std::pair<StateId, bool>, uint32_t> group_of_;
  Disjunctions disjunctions_;
  std::vector<Disjunctions::value_type*> found_disjunctions_;
  // An entry that is alone with its first key cannot equal another, and is left out of this.
  absl::flat_hash_set<Entry*, ByIdentity, ByIdentity> identities_;
  std::deque<Entry> pool_;
  std::vector<Entry*> free_;
  std::vector<Entry*> candidates_;
  Buffer key_bytes_;
  uint64_t round_ = 0;
  size_t bytes_ = 0;
};

}  // namespace mcn
