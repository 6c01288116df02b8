#include "monitor/verify/model/watcher.h"

#include <absl/strings/str_cat.h>

#include "monitor/verify/interpreter/names.h"
#include "monitor/verify/interpreter/request.h"

namespace mcn::verify {
namespace {

constexpr uint8_t kIntroduction = kEventKinds;
constexpr size_t kBytesForReaction = 256;

}  // namespace

Event event_from(EventKind kind, absl::Span<const Bytes> terms, Buffer& wire) {
  wire.clear();
  for (const Bytes field : terms.subspan(1)) wire.append(field);
  Event event = {.kind = kind, .subject = read(terms.front().data()), .wire = wire.view()};
  read_fields(event);
  return event;
}

bool Watcher::sees(EventKind kind, EventValues event) const {
  if (kind != EventKind::kCalls) return property_.sees_kind[static_cast<size_t>(kind)];
  return property_.sees(
      {.kind = kind,
       .fields = {values_.outline(event[1]), values_.outline(event[2]), values_.outline(event[3])}});
}

bool Watcher::has_name_selector() const {
  return std::ranges::any_of(property_.selectors,
                             [](const Selector& selector) { return selector.name.has_value(); });
}

bool Watcher::is_expectation(const Value& obligation) const {
  const Obligation outline(values_.shape_bytes(obligation.shape).data());
  return outline.is_plain() && property_.states[outline.state()].kind == State::Kind::kExpect;
}

// A guard may compare pids or references. That shows as another reaction when their order is turned round.
template <typename Compute>
bool Watcher::react(const Question& question, std::vector<Value>& started, bool& violated, Compute compute) {
  auto found = reactions_.find(question.key());
  if (found == reactions_.end()) {
    const auto run = [&](bool reversed) {
      arena_.reset();
      outcome_.clear();
      stepper_.keep_shown_values(false);
      stepper_.enter(property_, 0);
      return conclude(compute(reversed), question, reversed);
    };
    Reaction reaction = run(false);
    if (!values_.ordered() && run(true) != reaction) throw Precision{.name_order = true};
    values_.charge(kBytesForReaction);
    found = reactions_.emplace(question.key(), std::move(reaction)).first;
  }
  for (const Value& obligation : found->second.started) started.push_back(question.answer(obligation));
  violated = violated || found->second.violated;
  return found->second.holds;
}

Reaction Watcher::conclude(bool holds, const Question& question, bool reversed) {
  if (outcome_.over_budget) throw Bound{"the obligations outgrew their budget"};
  if (outcome_.abandoned && !outcome_.violation)
    throw Bound{"an argument of its recursion raised an exception"};
  Reaction reaction = {holds, outcome_.violation.has_value()};
  for (const Obligation obligation : Obligations(outcome_.started.view())) {
    std::vector<const char*> numbers;
    find_names(obligation.bytes(), numbers, false);
    const Value value = values_.capture(obligation.bytes(), numbers);
    reaction.started.push_back(reversed ? question.unreversed(value) : value);
  }
  return reaction;
}

void Watcher::find_names(Bytes obligations, std::vector<const char*>& numbers, bool nested) {
  for (const Obligation obligation : Obligations(obligations)) {
    if (!obligation.is_plain()) {
      find_names(obligation.body(), numbers, true);
      continue;
    }
    const State& state = property_.states[obligation.state()];
    if (nested && state.kind == State::Kind::kExpect) expects_in_disjunction_ = true;
    const char* first = obligation.values(state);
    for_each_name({first, static_cast<size_t>(obligation.bytes().end() - first)},
                  [&](const char* at) { numbers.push_back(at); });
  }
}

Event Watcher::spell_event(EventKind kind, const Question& question, size_t first, size_t count,
                           bool reversed) {
  std::vector<Bytes> terms;
  for (size_t i = first; i < first + count; ++i) terms.push_back(question.spell(i, arena_, reversed));
  const Event event = event_from(kind, terms, wire_);
  stepper_.frame().self = event.subject;
  return event;
}

bool Watcher::introduce(EventValues init, std::vector<Value>& started, bool& violated) {
  const Question question(values_, kIntroduction, init);
  return react(question, started, violated, [&](bool reversed) {
    const Event event = spell_event(EventKind::kInit, question, 0, init.size(), reversed);
    if (property_.selects(event, stepper_.frame()) != Truth::kTrue) return false;
    selected_any_ = true;
    stepper_.unfold(property_.start, property_.span, outcome_);
    if (!property_.sees(event)) return true;
    const Bytes before = arena_.keep(outcome_.started.view());
    outcome_.started.clear();
    for (const Obligation obligation : Obligations(before)) {
      if (stepper_.step(obligation, {.event = &event}, outcome_)) outcome_.started.append(obligation.bytes());
    }
    return true;
  });
}

bool Watcher::step(const Value& obligation, EventKind kind, EventValues event, std::vector<Value>& started,
                   bool& violated) {
  const Obligation outline(values_.shape_bytes(obligation.shape).data());
  if (!event.empty() && outline.is_plain()) {
    const State& state = property_.states[outline.state()];
    if (state.skips_other_events && state.triggers_by_kind[action_index(kind)].empty()) return true;
  }
  absl::InlinedVector<Value, Question::kMostValues> asked = {obligation};
  asked.insert(asked.end(), event.begin(), event.end());
  const Question question(values_, static_cast<uint8_t>(kind), asked);
  return react(question, started, violated, [&](bool reversed) {
    const Obligation spelled(question.spell(0, arena_, reversed).data());
    if (event.empty()) return stepper_.step(spelled, {.kind = Stimulus::Kind::kExit}, outcome_);
    const Event happened = spell_event(kind, question, 1, event.size(), reversed);
    return stepper_.step(spelled, {.event = &happened}, outcome_);
  });
}

}  // namespace mcn::verify
