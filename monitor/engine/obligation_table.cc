#include "monitor/engine/obligation_table.h"

#include <absl/hash/hash.h>

namespace mcn {
namespace {

constexpr size_t kIndexBytesPerEntry = 220;
constexpr size_t kLargestReusedEntry = 512;
constexpr size_t kMostInCache = 1000;

}  // namespace

Term ObligationTable::hash_of(const std::vector<Expression>& values, Frame& frame) {
  key_bytes_.clear();
  for (const Expression& expression : values) {
    const Term value = evaluate(expression, frame);
    if (!value.is_value()) return frame.arena.exhausted() ? Term::unknown() : value;
    if (value.is(Kind::kInt)) {
      put_integer(key_bytes_, value.as_int());
    } else if (!encode(key_bytes_, value, Form::kHashed)) {
      return Term::unknown();
    }
  }
  return Term::integer(static_cast<int64_t>(absl::Hash<Bytes>()(key_bytes_.view())));
}

std::optional<ObligationTable::KeyHashes> ObligationTable::hash_keys(Obligation obligation,
                                                                     Stepper& stepper) {
  const State& state = stepper.property().states[obligation.state()];
  if (!state.skips_other_events) return std::nullopt;
  stepper.load(obligation, state);
  for (const Variable& variable : state.live) {
    if (!stepper.frame().values[variable.index].is_value()) return std::nullopt;
  }
  KeyHashes hashes = {};
  for (size_t key = 0; key < state.keys.size(); ++key) {
    // A key that raises equals nothing, so any hash will do for it.
    const Term hash = hash_of(state.keys[key], stepper.frame());
    if (hash.is(Kind::kUnknown)) return std::nullopt;
    hashes[key] = static_cast<size_t>(hash.as_int());
  }
  return hashes;
}

// False if an equal entry is known.
bool ObligationTable::note_identity(Entry* entry) {
  if (entry->in_identities) return true;
  entry->in_state.hash = absl::Hash<Bytes>()(entry->obligation().identity());
  return entry->in_identities = identities_.insert(entry).second;
}

bool ObligationTable::insert(Obligation obligation, Stepper& stepper) {
  if (!obligation.is_plain()) return insert_disjunction(obligation, stepper);
  const std::optional<KeyHashes> hashes = hash_keys(obligation, stepper);
  if (hashes) insert_plain(obligation, *hashes, stepper.property(), nullptr);
  return hashes.has_value();
}

bool ObligationTable::insert_disjunction(Obligation disjunction, Stepper& stepper) {
  absl::InlinedVector<std::pair<Obligation, KeyHashes>, 2> parts;
  for (const Obligation alternative : Obligations(disjunction.body())) {
    for (const Obligation part : Obligations(alternative.body())) {
      const std::optional<KeyHashes> hashes = part.is_plain() ? hash_keys(part, stepper) : std::nullopt;
      if (!hashes) return false;
      parts.emplace_back(part, *hashes);
    }
  }
  const auto [whole, added] = disjunctions_.try_emplace(disjunction.bytes());
  if (!added) return true;
  bytes_ += whole->first.size();
  for (const auto& [part, hashes] : parts)
    whole->second.entries.push_back(insert_plain(part, hashes, stepper.property(), &*whole));
  return true;
}

// Null if an equal one is here.
ObligationTable::Entry* ObligationTable::insert_plain(Obligation obligation, const KeyHashes& hashes,
                                                      const Property& property,
                                                      Disjunctions::value_type* whole) {
  const State& state = property.states[obligation.state()];
  if (free_.empty()) free_.push_back(&pool_.emplace_back());
  Entry* entry = free_.back();
  entry->bytes.assign(obligation.bytes().begin(), obligation.bytes().end());
  entry->in_identities = false;
  entry->whole = whole;
  entry->group = group_of_.try_emplace({obligation.state(), whole != nullptr}, groups_.size()).first->second;
  if (entry->group == groups_.size()) groups_.push_back({&state});
  Group& group = groups_[entry->group];
  // Null for a new chain, which is not read: that would wait for memory. If an equal obligation is here, none
  // is new.
  std::array<Entry**, State::kMaxKeys> heads = {};
  for (size_t key = 0; key < state.keys.size(); ++key) {
    const auto [chain, is_new] = group.chains[key].try_emplace(hashes[key], entry);
    if (!is_new) heads[key] = &chain->second;
  }
  Entry* rival = state.keys.empty() ? group.first : (heads[0] == nullptr ? nullptr : *heads[0]);
  if (rival != nullptr && whole == nullptr) {
    note_identity(rival);
    if (!note_identity(entry)) return nullptr;
  }
  free_.pop_back();
  bytes_ += entry->bytes.size() + kIndexBytesPerEntry;
  entry->deadline = obligation.deadline(property);

  Entry* before = group.last;
  while (before != nullptr && before->deadline > entry->deadline) before = before->in_state.previous;
  Entry* after = std::exchange(before != nullptr ? before->in_state.next : group.first, entry);
  (after != nullptr ? after->in_state.previous : group.last) = entry;
  entry->in_state.previous = before;
  entry->in_state.next = after;

  for (size_t key = 0; key < state.keys.size(); ++key) {
    Entry* next = heads[key] == nullptr ? nullptr : std::exchange(*heads[key], entry);
    entry->in_key[key] = {nullptr, next, hashes[key]};
    if (next != nullptr) next->in_key[key].previous = entry;
  }
  return entry;
}

// Requests are mostly answered in order, so the oldest obligations are needed next.
[[gnu::always_inline]] inline void ObligationTable::prefetch_oldest(const Group& group) {
  const Entry* second = group.first->in_state.next;
  if (second == nullptr) return;
  if (!group.state->keys.empty()) group.chains[0].prefetch(second->in_key[0].hash);
  const char* third = reinterpret_cast<const char*>(second->in_state.next);
  for (size_t line = 0; third != nullptr && line < sizeof(Entry); line += kCacheLineBytes)
    __builtin_prefetch(third + line);
}

// Flattened, or gcc drops the prefetches as calls without an effect.
[[gnu::flatten]] void ObligationTable::erase(Entry* entry) {
  Group& group = groups_[entry->group];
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
  if (link.previous == nullptr && pool_.size() > kMostInCache && group.first != nullptr)
    prefetch_oldest(group);
  if (entry->in_identities) identities_.erase(entry);
  bytes_ -= entry->bytes.size() + kIndexBytesPerEntry;
  if (entry->bytes.capacity() > kLargestReusedEntry) entry->bytes.clear();
  free_.push_back(entry);
}

// False if that cannot narrow the group down.
bool ObligationTable::look_up(const Group& group, const Trigger& trigger, Frame& frame) {
  for (const auto& [key, values] : trigger.lookups) {
    const Term hash = hash_of(values, frame);
    if (hash.is(Kind::kUnknown)) return false;
    const auto chain = group.chains[key].find(static_cast<size_t>(hash.as_int()));
    if (!hash.is_value() || chain == group.chains[key].end()) continue;
    for (Entry* entry = chain->second; entry != nullptr; entry = entry->in_key[key].next)
      add_candidate(entry);
  }
  return !trigger.lookups.empty();
}

void ObligationTable::find_by_event(const Group& group, const Event& event, Frame& frame) {
  for (const uint32_t index : group.state->triggers_for(event)) {
    const Trigger& trigger = group.state->triggers[index];
    if (group.state->is_unchanged_by(trigger)) continue;
    Matcher matcher(frame);
    const bool may_match = trigger.independent ? test_trigger(trigger, event, frame) != Truth::kFalse
                                               : trigger.probe.match(matcher, event);
    if (!frame.arena.exhausted() && (!may_match || look_up(group, trigger, frame))) continue;
    for (Entry* entry = group.first; entry != nullptr; entry = entry->in_state.next) add_candidate(entry);
    return;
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

void ObligationTable::step_group(const Group& group, Stepper& stepper, const Stimulus& stimulus,
                                 Outcome& outcome) {
  if (group.first == nullptr) return;
  candidates_.clear();
  find_candidates(group, stepper, stimulus);
  for (Entry* entry : candidates_) {
    if (entry->whole == nullptr) {
      if (!stepper.step(entry->obligation(), stimulus, outcome)) erase(entry);
    } else if (std::exchange(entry->whole->second.visited, round_) != round_) {
      found_disjunctions_.push_back(entry->whole);
    }
  }
}

void ObligationTable::step(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome) {
  ++round_;
  const std::vector<Sieve>& sieves = stepper.property().state_sieves;
  const std::vector<StateId>* concerned = nullptr;
  if (!sieves.empty() && stimulus.event != nullptr)
    concerned = &sieves[action_index(stimulus.event->kind)].passing(*stimulus.event);
  if (concerned == nullptr || concerned->size() >= groups_.size()) {
    for (const Group& group : groups_) step_group(group, stepper, stimulus, outcome);
  } else {
    for (const StateId state : *concerned) {
      for (const bool of_parts : {false, true}) {
        const auto found = group_of_.find({state, of_parts});
        if (found != group_of_.end()) step_group(groups_[found->second], stepper, stimulus, outcome);
      }
    }
  }
  if (!found_disjunctions_.empty()) step_disjunctions(stepper, stimulus, outcome);
}

void ObligationTable::step_disjunctions(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome) {
  for (const auto* whole : found_disjunctions_) {
    if (stepper.step(Obligation(whole->first.data()), stimulus, outcome)) continue;
    for (Entry* entry : whole->second.entries) erase(entry);
    bytes_ -= whole->first.size();
    disjunctions_.erase(disjunctions_.find(whole->first));
  }
  found_disjunctions_.clear();
}

Time ObligationTable::next_deadline() const {
  Time earliest = kNever;
  for (const Group& group : groups_) {
    if (group.first != nullptr) earliest = std::min(earliest, group.first->deadline);
  }
  return earliest;
}

}  // namespace mcn
