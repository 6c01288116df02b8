// The path of nearly every event: from its process to each instance's obligations.
#include "monitor/engine/engine.h"

namespace mcn {

[[gnu::always_inline]] inline void Engine::advance(Slot slot, Instance& instance, Track& track,
                                                   const Stimulus& stimulus, bool joining) {
  stepper_.enter(*track.property, current_->time, instance.late, joining);
  outcome_.clear();
  if (stimulus.event != nullptr) {
    ++track.stats.events;
    stepper_.frame().self = stimulus.event->subject;
  }
  const size_t before = instance.obligations.bytes();
  instance.obligations.step(stepper_, stimulus, outcome_);
  const size_t after = instance.obligations.bytes();
  obligation_bytes_ += after - before;
  if (after > before && (after > limits_.instance_bytes || obligation_bytes_ > limits_.total_bytes)) {
    outcome_.over_budget = true;
  }
  const bool uneventful = after != 0 && !outcome_.violation && !outcome_.abandoned && !outcome_.over_budget;
  if (!uneventful || track.timed) settle(slot, instance, stimulus.kind);
}

void Engine::step(Slot slot, Instance& instance, const Stimulus& stimulus, bool joining) {
  advance(slot, instance, tracks_[instance.property], stimulus, joining);
}

void Engine::deliver(const Event& event) {
  ++events_;
  Process& process = process_at(event.slot);
  const absl::Span<Instance> instances = absl::MakeSpan(process.instances);
  if (instances.empty()) return;
  process.history = history_.append(process.history, event);
  finished_one_ = false;
  const Concerns::Found concerned = concerns_.find(event);
  Track* const tracks = tracks_.data();
  for (Instance& instance : instances) {
    if (instance.phase == Instance::Phase::kRunning) {
      Track& track = tracks[instance.property];
      if (!track.property->sees(event)) continue;
      if (concerned.includes(instance.property)) {
        advance(event.slot, instance, track, {.event = &event}, false);
      } else {
        ++track.stats.events;
      }
    } else if (instance.is_member()) {
      deliver_across(instance, event);
    }
  }
  if (finished_one_ && !exiting_) note_if_unwatched(event.slot);
}

}  // namespace mcn
