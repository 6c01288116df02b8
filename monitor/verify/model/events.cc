#include "monitor/verify/model/system.h"

namespace mcn::verify {

std::optional<EventKind> event_kind_of(Request request) {
  switch (request) {
    case Request::kCalls:
      return EventKind::kCalls;
    case Request::kHandlesCall:
      return EventKind::kCall;
    case Request::kHandlesCast:
      return EventKind::kCast;
    case Request::kHandlesInfo:
      return EventKind::kInfo;
    default:
      return std::nullopt;
  }
}

absl::InlinedVector<Value, 4> System::event_of(Name p) {
  absl::InlinedVector<Value, 4> event = {values_.named(p)};
  for (size_t i = kArgumentsAt; i < values_.outline(at(p).local).size(); ++i)
    event.push_back(values_.element(at(p).local, i));
  return event;
}

bool System::is_visible(EventKind kind, EventValues event) {
  return at(event.front().names[0]).watched && watcher_->sees(kind, event);
}

void System::emit(EventKind kind, EventValues event) {
  if (log_ != nullptr) log_->push_back({kind, {event.begin(), event.end()}});
  if (is_visible(kind, event)) observe(event.front().names[0], kind, event);
}

void System::observe(Name p, EventKind kind, EventValues event) {
  const Name owner = watcher_->property().across ? kNobody : p;
  started_.clear();
  std::erase_if(world_->facts, [&](const Fact& fact) {
    return fact.kind == Fact::Kind::kObligation && fact.owner == owner &&
           !watcher_->step(fact.value, kind, event, started_, violated_);
  });
  add_obligations(owner);
}

void System::add_obligations(Name owner) {
  if (world_->tracking) return;
  for (const Value& obligation : started_) {
    const auto is_same = [&](const Fact& fact) { return fact.owner == owner && fact.value == obligation; };
    if (std::ranges::none_of(world_->facts, is_same))
      world_->facts.push_back({Fact::Kind::kObligation, owner, obligation});
  }
}

// A process that is not newborn has just been registered, and a selector may name it.
void System::introduce(Name p, const Value& parent, const Value& signature, const Value& name, bool newborn) {
  const std::array<Value, 6> init = {values_.named(p),
                                     parent,
                                     values_.element(signature, 0),
                                     values_.element(signature, 1),
                                     values_.element(signature, 2),
                                     name};
  bool violated = false;
  for (Watcher& selector : crash_selectors_) {
    if (selector.introduce(init, started_, violated)) at(p).mortal = true;
  }
  started_.clear();
  const bool selected = watcher_ && !at(p).watched && watcher_->introduce(init, started_, violated);
  if (log_ != nullptr && (newborn || selected))
    log_->push_back({EventKind::kInit, {init.begin(), init.end()}});
  if (!selected) return;
  at(p).watched = true;
  const bool across = watcher_->property().across;
  if (!across || !std::exchange(world_->started, true)) {
    violated_ = violated_ || violated;
    add_obligations(across ? kNobody : p);
  } else if (watcher_->sees(EventKind::kInit, init)) {
    observe(p, EventKind::kInit, init);
  }
}

}  // namespace mcn::verify
