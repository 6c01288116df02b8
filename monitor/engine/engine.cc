#include "monitor/engine/engine.h"

#include <algorithm>

namespace mcn {

Engine::Engine(Program program, EngineListener& listener, EngineLimits limits)
    : program_(std::move(program)), listener_(listener), limits_(limits) {
  for (const auto& property : program_) {
    tracks_.push_back({property.get(), property->has_deadline()});
    tracks_.back().instance.property = static_cast<uint32_t>(tracks_.size() - 1);
  }
}

void Engine::set_node(Bytes node) {
  node_ = std::string(node);
  stepper_.frame().node = node_;
}

void Engine::add_chunk(size_t chunk) {
  if (chunk >= chunks_.size()) chunks_.resize(chunk + 1);
  chunks_[chunk].reset(std::pmr::polymorphic_allocator<>(&chunk_memory_).new_object<Chunk>());
}

Engine::Instance* Engine::instance_of(Slot slot, uint32_t property) {
  if (slot == kNodeWide) return &tracks_[property].instance;
  auto& instances = process_at(slot).instances;
  auto* found = std::ranges::find(instances, property, &Instance::property);
  return found == instances.end() ? nullptr : found;
}

Event Engine::introduction(Slot slot) {
  const Bytes identity = identity_at(slot);
  Event event;
  event.kind = EventKind::kFound;
  event.slot = slot;
  event.number = current_->number;
  event.subject = read(identity.data());
  event.wire = identity.substr(event.subject.size());
  read_fields(event);
  return event;
}

void Engine::feed_other(const Event& event) {
  switch (event.kind) {
    case EventKind::kFork:
      return deliver(event);
    case EventKind::kExit:
      exiting_ = true;
      deliver(event);
      remove(event.slot, true);
      exiting_ = false;
      return;
    case EventKind::kInit:
    case EventKind::kFound:
    case EventKind::kAdopt:
      return introduce(event);
    case EventKind::kIdle:
      return become_idle(event.slot);
    case EventKind::kGap:
      return lose(event.slot);
    case EventKind::kForget:
      return remove(event.slot, false);
    case EventKind::kReset:
      return reset();
    case EventKind::kReady:
      ready_ = true;
      for (Track& track : tracks_) resume(track);
      return;
    default:
      return;
  }
}

void Engine::introduce(const Event& event) {
  ++events_;
  const Slot slot = event.slot;
  const bool newborn = event.kind == EventKind::kInit;
  Process& process = process_at(slot);
  if (newborn && !process.instances.empty()) remove(slot, false);
  Buffer& identity = stepper_.frame().arena.draft();
  for (const Term part : {event.subject, Term::nil(), event.fields[1], event.fields[2],
                          list_length(event.fields[3]), event.fields[4]}) {
    encode(identity, part);
  }
  identity_at(slot).assign(identity.data(), identity.size());
  process.history = history_.append(process.history, event);
  process.presence = Presence::kTraced;
  for (uint32_t index = 0; index < tracks_.size(); ++index) offer(event, index);
  if (event.kind == EventKind::kAdopt) become_idle(slot);
  note_if_unwatched(slot);
}

void Engine::offer(const Event& event, uint32_t index) {
  const Slot slot = event.slot;
  const bool newborn = event.kind == EventKind::kInit;
  const Property& property = *tracks_[index].property;
  stepper_.enter(property, event.time);
  const Truth selected = property.selects(event, stepper_.frame());
  Instance* instance = newborn ? nullptr : instance_of(slot, index);
  if (instance == nullptr) {
    if (selected == Truth::kFalse) return;
    ++tracks_[index].stats.matched;
    instance = &process_at(slot).instances.emplace_back();
    instance->property = index;
  }
  if (property.across) {
    enrol(*instance, event, selected);
  } else if (newborn && selected == Truth::kTrue) {
    start(slot, *instance, event);
  } else if (instance->phase == Instance::Phase::kUnstarted) {
    join_late(slot, *instance, &event);
  }
}

void Engine::become_idle(Slot slot) {
  for (Instance& instance : process_at(slot).instances) {
    Track& track = tracks_[instance.property];
    if (instance.waiting) {
      join_idle(slot, instance, introduction(slot));
    } else if (instance.is_member() && track.instance.waiting) {
      mark(slot, instance, Instance::Phase::kIdleMember);
      if (current_->kind == EventKind::kAdopt || track.idle_members == track.members.size()) {
        join_idle(kNodeWide, track.instance, introduction(slot));
      }
    }
  }
  if (current_->kind == EventKind::kIdle) note_if_unwatched(slot);
}

void Engine::lose(Slot slot) {
  for (Instance& instance : process_at(slot).instances) {
    if (instance.is_member()) {
      suspend(tracks_[instance.property]);
      mark(slot, instance, Instance::Phase::kBlindMember);
      continue;
    }
    if (instance.phase == Instance::Phase::kRunning) end(slot, instance, EndCause::kGap);
    instance.phase = Instance::Phase::kUnstarted;
  }
  process_at(slot).history = 0;
  if (process_at(slot).presence == Presence::kTraced) process_at(slot).presence = Presence::kLost;
}

void Engine::remove(Slot slot, bool exited) {
  Process& process = process_at(slot);
  for (Instance& instance : process.instances) {
    Track& track = tracks_[instance.property];
    if (instance.is_member()) {
      mark(slot, instance, Instance::Phase::kUnstarted);
      resume(track);
      continue;
    }
    if (exited && instance.phase == Instance::Phase::kRunning)
      step(slot, instance, {.kind = Stimulus::Kind::kExit});
    if (instance.phase != Instance::Phase::kRunning) continue;
    ++track.stats.exited;
    finish(slot, instance);
  }
  process.instances.clear();
  process.history = 0;
  process.presence = Presence::kGone;
  if (!maybe_waiting_.empty()) maybe_waiting_.erase(slot);
}

void Engine::reset() {
  ready_ = false;
  for (Track& track : tracks_) {
    if (track.instance.phase != Instance::Phase::kUnstarted) suspend(track);
  }
  for (Slot slot = 0; slot < chunks_.size() * kChunkSize; ++slot) {
    if (chunks_[slot / kChunkSize] == nullptr) continue;
    lose(slot);
    remove(slot, false);
  }
  chunks_.clear();
  chunk_memory_.release();
  // A node that is attached afresh may have no member yet, and then nothing was missed.
  for (Track& track : tracks_)
    track.missed_events = track.missed_events && !current_->fields[0].is(Kind::kNil);
}

void Engine::pass_time() {
  while (!deadlines_.empty() && deadlines_.begin()->time < current_->time) {
    const Deadline due = *deadlines_.begin();
    Instance& instance = *instance_of(due.slot, due.property);
    schedule(due.slot, instance, kNever);
    step(due.slot, instance, {.kind = Stimulus::Kind::kTime});
    if (due.slot != kNodeWide) note_if_unwatched(due.slot);
  }
}

void Engine::note_if_unwatched(Slot slot) {
  const auto is_finished = [](const Instance& instance) {
    return instance.phase == Instance::Phase::kFinished;
  };
  if (std::ranges::all_of(process_at(slot).instances, is_finished)) listener_.on_unwatched(slot);
}

std::vector<Slot> Engine::waiting_processes() {
  absl::erase_if(maybe_waiting_, [&](Slot slot) {
    return std::ranges::none_of(process_at(slot).instances, [&](const Instance& instance) {
      return instance.is_member() ? tracks_[instance.property].instance.waiting : instance.waiting;
    });
  });
  return {maybe_waiting_.begin(), maybe_waiting_.end()};
}

}  // namespace mcn
