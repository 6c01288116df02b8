// Changes the program in mid-run. The properties that stay keep their instances; the others join late.
#include <algorithm>

#include "monitor/engine/engine.h"

namespace mcn {

std::vector<Slot> Engine::present_processes() {
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < chunks_.size() * kChunkSize; ++slot) {
    if (chunks_[slot / kChunkSize] != nullptr && process_at(slot).presence != Presence::kGone)
      slots.push_back(slot);
  }
  return slots;
}

void Engine::for_each_selected(const Program& program, const std::function<void(const Event&)>& visit) {
  const Event now;
  current_ = &now;
  for (const Slot slot : present_processes()) {
    const Event found = introduction(slot);
    const auto selects = [&](const auto& property) {
      stepper_.enter(*property, now.time);
      return property->selects(found, stepper_.frame()) != Truth::kFalse;
    };
    if (std::ranges::any_of(program, selects)) visit(found);
  }
  current_ = nullptr;
}

void Engine::reload(Program program, const Event& last) {
  const Event now = {.number = last.number, .time = last.time};
  current_ = &now;
  const std::vector<Slot> slots = present_processes();
  const std::vector<uint32_t> added = replace_tracks(std::move(program), slots);
  // An `across` instance starts only once it has all of its members.
  const bool ready = std::exchange(ready_, false);
  for (const Slot slot : slots) {
    Event found = introduction(slot);
    found.time = now.time;
    const bool lost = process_at(slot).presence == Presence::kLost;
    for (const uint32_t index : added) {
      if (lost && !tracks_[index].property->across) continue;
      offer(found, index);
      if (Instance* member = instance_of(slot, index); lost && member != nullptr)
        mark(slot, *member, Instance::Phase::kBlindMember);
    }
    if (!lost) note_if_unwatched(slot);
  }
  ready_ = ready;
  for (const uint32_t index : added) resume(tracks_[index]);
  current_ = nullptr;
}

// Gives the indices of the tracks that are new.
std::vector<uint32_t> Engine::replace_tracks(Program program, const std::vector<Slot>& slots) {
  constexpr uint32_t kRemoved = UINT32_MAX;
  std::vector<uint32_t> moved_to(tracks_.size(), kRemoved);
  std::vector<uint32_t> added;
  std::vector<Track> tracks;
  for (uint32_t index = 0; index < program.size(); ++index) {
    const auto old = std::ranges::find(tracks_, program[index].get(), &Track::property);
    if (old == tracks_.end()) {
      tracks.push_back({program[index].get(), program[index]->has_deadline()});
      added.push_back(index);
    } else {
      moved_to[old->instance.property] = index;
      tracks.push_back(std::move(*old));
    }
  }
  deadlines_.clear();
  const auto renumber = [&](Slot slot, Instance& instance) {
    instance.property = moved_to[instance.property];
    if (instance.property == kRemoved) {
      obligation_bytes_ -= instance.obligations.bytes();
    } else if (instance.scheduled != kNever) {
      deadlines_.insert({instance.scheduled, slot, instance.property});
    }
  };
  for (size_t old = 0; old < tracks_.size(); ++old)
    renumber(kNodeWide, (moved_to[old] == kRemoved ? tracks_[old] : tracks[moved_to[old]]).instance);
  for (const uint32_t index : added) tracks[index].instance.property = index;
  for (const Slot slot : slots) {
    auto& instances = process_at(slot).instances;
    for (Instance& instance : instances) renumber(slot, instance);
    instances.erase(std::ranges::remove(instances, kRemoved, &Instance::property).begin(), instances.end());
  }
  tracks_ = std::move(tracks);
  program_ = std::move(program);
  concerns_ = Concerns(program_);
  return added;
}

}  // namespace mcn
