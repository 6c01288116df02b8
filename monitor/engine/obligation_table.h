// Obligations that skip most events, indexed by the values that an event must carry to concern them. An event
// then costs about the same with a hundred thousand of them as with ten.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <deque>
#include <vector>

#include "monitor/engine/stepper.h"

namespace mcn {

class ObligationTable {
 public:
  // Does nothing if an equal one is here. False if the obligation cannot be found by value, because it
  // holds an unknown one.
  bool insert(Obligation obligation, Stepper& stepper);
  void step(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome);

  size_t size() const { return pool_.size() - free_.size(); }
  size_t bytes() const { return bytes_; }
  Time next_deadline() const;

 private:
  struct Entry;
  struct Link {
    Entry* previous = nullptr;
    Entry* next = nullptr;
    size_t hash = 0;
  };
  struct Entry {
    absl::InlinedVector<char, 56> bytes;
    bool in_identities = false;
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

  std::optional<size_t> hash_key(const std::vector<VariableIndex>& key, const Frame& frame);
  void find_candidates(const Group& group, Stepper& stepper, const Stimulus& stimulus);
  void find_by_event(const Group& group, const Event& event, Frame& frame);
  bool note_identity(Entry* entry);
  void erase(Group& group, Entry* entry);

  std::vector<Group> groups_;
  absl::flat_hash_map<StateId, size_t> group_of_;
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
