// An `across` instance runs only while every member's events are seen. One blind member suspends it, and it
// resumes as a late join.
#include <algorithm>

#include "monitor/engine/engine.h"

namespace mcn {
namespace {

// Whether a process with an unseen past could make a running instance raise a false alarm.
bool must_join_again(const Property& property, bool late, bool waiting, EventKind arrival) {
  if (arrival == EventKind::kFound && property.idle_start != kDone && !waiting) return true;
  return !late && (std::ranges::any_of(property.states, &State::reaches_opening_violation) ||
                   std::ranges::any_of(property.nodes, &Node::demands_beginning));
}

}  // namespace

void Engine::mark(Slot slot, Instance& member, Instance::Phase phase) {
  Track& track = tracks_[member.property];
  const Instance::Phase old = std::exchange(member.phase, phase);
  if (old == Instance::Phase::kIdleMember) --track.idle_members;
  if (old == Instance::Phase::kBlindMember) --track.blind_members;
  if (phase == Instance::Phase::kIdleMember) ++track.idle_members;
  if (phase == Instance::Phase::kBlindMember) ++track.blind_members;
  if (old < Instance::Phase::kMember) track.members.insert(slot);
  if (!member.is_member()) track.members.erase(slot);
}

void Engine::enrol(Instance& member, const Event& event, Truth selected) {
  Track& track = tracks_[member.property];
  const bool known = member.is_member();
  if (known && member.phase != Instance::Phase::kBlindMember) return;
  if (selected != Truth::kTrue) {
    // With its events or without them, the instance could be wrong.
    if (track.instance.phase == Instance::Phase::kUnstarted && track.blind_members == 0) {
      track.instance.phase = Instance::Phase::kRunning;
      ++track.stats.active;
    }
    if (track.instance.phase == Instance::Phase::kRunning)
      end(kNodeWide, track.instance, EndCause::kLateJoin);
    suspend(track);
    return mark(event.slot, member, Instance::Phase::kBlindMember);
  }
  mark(event.slot, member, Instance::Phase::kMember);
  const bool newborn = event.kind == EventKind::kInit;
  if (!newborn && track.instance.phase == Instance::Phase::kRunning &&
      must_join_again(*track.property, track.instance.late, track.instance.waiting, event.kind)) {
    end(kNodeWide, track.instance, EndCause::kLateJoin);
    suspend(track);
  }
  if (track.instance.phase == Instance::Phase::kUnstarted) {
    if (newborn && ready_ && !track.missed_events) {
      track.history = history_.append(0, event, event.subject.bytes());
      return start(kNodeWide, track.instance, event);
    }
    track.missed_events = true;
    resume(track, event.slot);
  }
  if (track.instance.waiting) maybe_waiting_.insert(event.slot);
  deliver_init(track, event);
}

void Engine::deliver_init(Track& track, const Event& init) {
  if (track.instance.phase != Instance::Phase::kRunning) return;
  if (!track.property->sees_kind[static_cast<size_t>(EventKind::kInit)]) return;
  track.history = history_.append(track.history, init, init.subject.bytes());
  step(kNodeWide, track.instance, {.event = &init}, init.kind != EventKind::kInit);
}

void Engine::deliver_across(Instance& member, const Event& event) {
  Track& track = tracks_[member.property];
  if (member.phase == Instance::Phase::kIdleMember) mark(event.slot, member, Instance::Phase::kMember);
  if (track.instance.phase != Instance::Phase::kRunning || !track.property->sees(event)) return;
  track.history = history_.append(track.history, event, event.subject.bytes());
  step(kNodeWide, track.instance, {.event = &event});
}

void Engine::suspend(Track& track) {
  if (track.instance.phase == Instance::Phase::kRunning) end(kNodeWide, track.instance, EndCause::kGap);
  track.instance.phase = Instance::Phase::kUnstarted;
  track.missed_events = true;
  track.history = 0;
}

// The init event of `newcomer` is left to the caller.
void Engine::resume(Track& track, std::optional<Slot> newcomer) {
  if (track.instance.phase != Instance::Phase::kUnstarted || !ready_ || track.blind_members > 0 ||
      track.members.empty()) {
    return;
  }
  join_late(kNodeWide, track.instance, nullptr);
  for (const Slot slot : track.members) {
    if (slot != newcomer) deliver_init(track, introduction(slot));
    mark(slot, *instance_of(slot, track.instance.property), Instance::Phase::kMember);
  }
}

}  // namespace mcn
