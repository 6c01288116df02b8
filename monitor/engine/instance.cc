#include <algorithm>

#include "monitor/engine/engine.h"

namespace mcn {
namespace {

constexpr size_t kEventsShown = 8;
// The history also holds events that a property does not see.
constexpr size_t kEventsSearched = 64;

}  // namespace

// The selector's variables are in the stepper's frame.
void Engine::start(Slot slot, Instance& instance, const Event& init) {
  instance = {.property = instance.property, .phase = Instance::Phase::kRunning};
  Track& track = tracks_[instance.property];
  ++track.stats.active;
  ++track.stats.started;
  start_part(slot, instance, track.property->start, &init);
}

// `init` is null under across, where each member brings its own.
void Engine::join_late(Slot slot, Instance& instance, const Event* init) {
  instance = {.last_violation = instance.last_violation,
              .property = instance.property,
              .phase = Instance::Phase::kRunning,
              .late = true};
  Track& track = tracks_[instance.property];
  const Property& property = *track.property;
  ++track.stats.active;
  if (init != nullptr && property.selects(*init, stepper_.frame()) != Truth::kTrue) {
    return end(slot, instance, EndCause::kLateJoin);
  }
  set_waiting(slot, instance, property.idle_start != kDone);
  start_part(slot, instance, property.late_start, init);
  if (!instance.obligations.empty()) ++track.stats.started;
}

void Engine::join_idle(Slot slot, Instance& instance, const Event& init) {
  Track& track = tracks_[instance.property];
  const bool was_checking = !instance.obligations.empty();
  set_waiting(slot, instance, false);
  if (slot != kNodeWide) track.property->selects(init, stepper_.frame());
  start_part(slot, instance, track.property->idle_start, &init);
  if (!was_checking && !instance.obligations.empty()) ++track.stats.started;
}

// The init event goes to the new part alone: a part that joined earlier has had it.
void Engine::start_part(Slot slot, Instance& instance, NodeId node, const Event* init) {
  Track& track = tracks_[instance.property];
  const Property& property = *track.property;
  stepper_.enter(property, current_->time, instance.late, instance.late);
  outcome_.clear();
  stepper_.unfold(node, property.span, outcome_);
  if (init != nullptr && property.sees_kind[static_cast<size_t>(EventKind::kInit)]) {
    ++track.stats.events;
    stepper_.frame().self = init->subject;
    const Bytes before = stepper_.frame().arena.keep(outcome_.started.view());
    outcome_.started.clear();
    for (const Obligation obligation : Obligations(before)) {
      if (stepper_.step(obligation, {.event = init}, outcome_)) outcome_.started.append(obligation.bytes());
    }
  }
  obligation_bytes_ -= instance.obligations.bytes();
  instance.obligations.absorb(stepper_, outcome_);
  obligation_bytes_ += instance.obligations.bytes();
  settle(slot, instance, Stimulus::Kind::kEvent);
}

void Engine::settle(Slot slot, Instance& instance, Stimulus::Kind kind) {
  Track& track = tracks_[instance.property];
  const Property& property = *track.property;
  if (outcome_.over_budget) {
    listener_.on_over_budget(property, slot == kNodeWide ? Term::nil() : introduction(slot).subject);
    // If the join itself is what does not fit, joining again would not help.
    const bool again =
        !introduces_process(current_->kind) && current_->kind <= EventKind::kTimeout && !rejoining_;
    end(slot, instance, EndCause::kBudget);
    if (again) rejoin(slot, instance);
    return;
  }
  instance.abandoned = instance.abandoned || outcome_.abandoned;
  const bool over = instance.obligations.empty() && !instance.waiting;
  if (outcome_.violation && std::exchange(instance.last_violation, current_->number) != current_->number) {
    ++track.stats.violations;
    report(
        slot, instance,
        {.span = outcome_.violation->span, .violation = &*outcome_.violation, .stopped = over && !exiting_});
  }
  if (!over) {
    if (!track.timed) return;
    // Only a new obligation can bring a deadline forward.
    const Time next = kind == Stimulus::Kind::kTime ? instance.obligations.next_deadline(property)
                                                    : Obligations(outcome_.started.view()).deadline(property);
    if (next < instance.scheduled) schedule(slot, instance, next);
  } else if (instance.last_violation == 0 && property.gives_yes && !instance.abandoned) {
    ++track.stats.satisfied;
    report(slot, instance, {.kind = Verdict::Kind::kYes, .span = property.span});
    finish(slot, instance);
  } else if (const bool closes = exiting_ && slot != kNodeWide; closes || instance.last_violation != 0) {
    ++(closes ? track.stats.exited : track.stats.stopped);
    finish(slot, instance);
  } else if (outcome_.abandoned || (instance.abandoned && outcome_.unmatched == nullptr)) {
    end(slot, instance, instance.late ? EndCause::kLateJoin : EndCause::kAbandoned);
  } else if (kind == Stimulus::Kind::kTime) {
    end(slot, instance, EndCause::kDeadline);
  } else {
    end(slot, instance, outcome_.unmatched != nullptr ? EndCause::kUnmatched : EndCause::kMet);
  }
}

void Engine::rejoin(Slot slot, Instance& instance) {
  rejoining_ = true;
  if (slot == kNodeWide) {
    suspend(tracks_[instance.property]);
    resume(tracks_[instance.property]);
  } else {
    const Event init = introduction(slot);
    join_late(slot, instance, &init);
  }
  rejoining_ = false;
}

void Engine::schedule(Slot slot, Instance& instance, Time time) {
  if (instance.scheduled != kNever) deadlines_.erase({instance.scheduled, slot, instance.property});
  instance.scheduled = time;
  if (time != kNever) deadlines_.insert({time, slot, instance.property});
}

void Engine::set_waiting(Slot slot, Instance& instance, bool waiting) {
  if (std::exchange(instance.waiting, waiting) == waiting) return;
  Track& track = tracks_[instance.property];
  if (!waiting) {
    --track.stats.waiting;
    return;
  }
  ++track.stats.waiting;
  if (slot != kNodeWide) maybe_waiting_.insert(slot);
  maybe_waiting_.insert(track.members.begin(), track.members.end());
}

void Engine::finish(Slot slot, Instance& instance) {
  schedule(slot, instance, kNever);
  set_waiting(slot, instance, false);
  obligation_bytes_ -= instance.obligations.bytes();
  instance.obligations = {};
  instance.phase = Instance::Phase::kFinished;
  --tracks_[instance.property].stats.active;
  finished_one_ = true;
}

void Engine::end(Slot slot, Instance& instance, EndCause cause) {
  Track& track = tracks_[instance.property];
  ++track.stats.stopped;
  const Span span = cause == EndCause::kUnmatched ? outcome_.unmatched->span : track.property->span;
  report(slot, instance, {.kind = Verdict::Kind::kEnd, .span = span, .cause = cause});
  finish(slot, instance);
}

void Engine::report(Slot slot, const Instance& instance, Verdict verdict) {
  const Track& track = tracks_[instance.property];
  verdict.property = track.property;
  verdict.event = current_->number;
  verdict.time = current_->time;
  verdict.late = instance.late;
  Event process;
  if (slot != kNodeWide) {
    process = introduction(slot);
    verdict.process = &process;
  }
  if (verdict.kind == Verdict::Kind::kNo || verdict.cause == EndCause::kUnmatched) {
    std::vector<Event>& events = verdict.last_events;
    const History::Link last = slot == kNodeWide ? track.history : process_at(slot).history;
    const size_t shown = verdict.kind == Verdict::Kind::kNo ? kEventsShown : 1;
    for (const size_t searched : {shown, kEventsSearched}) {
      events = history_.recent(last, searched, process.subject);
      // The history elides a large event, but the deciding one is still at hand.
      if (!events.empty() && events.back().number == current_->number &&
          events.back().kind == current_->kind) {
        events.back() = *current_;
      }
      const size_t unseen = std::erase_if(events, [&](const Event& event) {
        return !introduces_process(event.kind) && event.kind != EventKind::kExit &&
               !track.property->sees(event);
      });
      if (unseen == 0) break;
    }
    events.erase(events.begin(), events.end() - static_cast<ptrdiff_t>(std::min(shown, events.size())));
  }
  listener_.on_verdict(verdict);
}

}  // namespace mcn
