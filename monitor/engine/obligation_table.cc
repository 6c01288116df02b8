#include "monitor/engine/obligation_table.h"

#include <absl/hash/hash.h>

namespace mcn {
namespace {

constexpr size_t kIndexBytesPerEntry = 220;
constexpr size_t kLargestReusedEntry = 512;

}  // namespace

std::optional<size_t> ObligationTable::hash_key(const std::vector<VariableIndex>& key, const Frame& frame) {
  key_bytes_.clear();
  for (const VariableIndex index : key) {
    if (!frame.values[index].is_value() || !encode(key_bytes_, frame.values[index])) return std::nullopt;
  }
  return absl::Hash<Bytes>()(key_bytes_.view());
}

// False if an equal entry is known.
bool ObligationTable::note_identity(Entry* entry) {
  if (entry->in_identities) return true;
  entry->in_state.hash = absl::Hash<Bytes>()(entry->obligation().identity());
  return entry->in_identities = identities_.insert(entry).second;
}

bool ObligationTable::insert(Obligation obligation, Stepper& stepper) {
  const State& state = stepper.property().states[obligation.state()];
  stepper.load(obligation, state);
  for (const Variable& variable : state.live) {
    if (!stepper.frame().values[variable.index].is_value()) return false;
  }
  if (free_.empty()) free_.push_back(&pool_.emplace_back());
  Entry* entry = free_.back();
  entry->bytes.assign(obligation.bytes().begin(), obligation.bytes().end());
  entry->in_identities = false;
  const size_t index = group_of_.try_emplace(obligation.state(), groups_.size()).first->second;
  if (index == groups_.size()) groups_.push_back({&state});
  Group& group = groups_[index];
  std::array<Entry**, State::kMaxKeys> heads = {};
  for (size_t key = 0; key < state.keys.size(); ++key) {
    entry->in_key[key].hash = hash_key(state.keys[key], stepper.frame()).value_or(0);
    // If an equal obligation is here, so are all of these chains.
    heads[key] = &group.chains[key][entry->in_key[key].hash];
  }
  Entry* rival = state.keys.empty() ? group.first : *heads[0];
  if (rival != nullptr) {
    note_identity(rival);
    if (!note_identity(entry)) return true;
  }
  free_.pop_back();
  bytes_ += entry->bytes.size() + kIndexBytesPerEntry;
  entry->deadline = obligation.deadline(stepper.property());

  Entry* before = group.last;
  while (before != nullptr && before->deadline > entry->deadline) before = before->in_state.previous;
  Entry* after = std::exchange(before != nullptr ? before->in_state.next : group.first, entry);
  (after != nullptr ? after->in_state.previous : group.last) = entry;
  entry->in_state.previous = before;
  entry->in_state.next = after;

  for (size_t key = 0; key < state.keys.size(); ++key) {
    Entry* next = std::exchange(*heads[key], entry);
    entry->in_key[key] = {nullptr, next, entry->in_key[key].hash};
    if (next != nullptr) next->in_key[key].previous = entry;
  }
  return true;
}

void ObligationTable::erase(Group& group, Entry* entry) {
  const Link& link = entry->in_state;
  (link.previous != nullptr ? link.previous->in_state.next : group.first) = link.next;
  (link.next != nullptr ? link.next->in_state.previous : group.last) = link.previous;
  for (size_t key = 0; key < group.state->keys.size(); ++key) {
    const auto& [previous, next, hash] = entry->in_key[key];
    if (next != nullptr) next->in_key[key].previous = previous;
    if (previous != nullptr) {
      previous->in_key[key].next = next;
    } else if (next != nullptr) {
      group.chains[key][hash] = next;
    } else {
      group.chains[key].erase(hash);
    }
  }
  if (entry->in_identities) identities_.erase(entry);
  bytes_ -= entry->bytes.size() + kIndexBytesPerEntry;
  if (entry->bytes.capacity() > kLargestReusedEntry) entry->bytes.clear();
  free_.push_back(entry);
}

void ObligationTable::find_by_event(const Group& group, const Event& event, Frame& frame) {
  const auto add = [&](Entry* entry) {
    if (std::exchange(entry->visited, round_) != round_) candidates_.push_back(entry);
  };
  for (const uint32_t index : group.state->triggers_for(event)) {
    const Trigger& trigger = group.state->triggers[index];
    Matcher matcher(frame);
    if (trigger.independent ? test_trigger(trigger, event, frame) == Truth::kFalse && !frame.arena.exhausted()
                            : !trigger.probe.match(matcher, event)) {
      continue;
    }
    const auto hash =
        trigger.key == Trigger::kNoKey ? std::nullopt : hash_key(group.state->keys[trigger.key], frame);
    if (!hash) {
      for (Entry* entry = group.first; entry != nullptr; entry = entry->in_state.next) add(entry);
      return;
    }
    const auto chain = group.chains[trigger.key].find(*hash);
    if (chain == group.chains[trigger.key].end()) continue;
    for (Entry* entry = chain->second; entry != nullptr; entry = entry->in_key[trigger.key].next) add(entry);
  }
}

void ObligationTable::find_candidates(const Group& group, Stepper& stepper, const Stimulus& stimulus) {
  if (stimulus.kind == Stimulus::Kind::kEvent) {
    if (group.first != group.last) return find_by_event(group, *stimulus.event, stepper.frame());
    candidates_.push_back(group.first);
    return;
  }
  for (Entry* entry = group.first; entry != nullptr; entry = entry->in_state.next) {
    if (stimulus.kind == Stimulus::Kind::kTime && entry->deadline >= stepper.now()) return;
    candidates_.push_back(entry);
  }
}

void ObligationTable::step(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome) {
  ++round_;
  for (Group& group : groups_) {
    if (group.first == nullptr) continue;
    candidates_.clear();
    find_candidates(group, stepper, stimulus);
    for (Entry* entry : candidates_) {
      if (!stepper.step(entry->obligation(), stimulus, outcome)) erase(group, entry);
    }
  }
}

Time ObligationTable::next_deadline() const {
  Time earliest = kNever;
  for (const Group& group : groups_) {
    if (group.first != nullptr) earliest = std::min(earliest, group.first->deadline);
  }
  return earliest;
}

}  // namespace mcn
