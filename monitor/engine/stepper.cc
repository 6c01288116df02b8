#include "monitor/engine/stepper.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/match.h>

#include <deque>

#include "monitor/engine/disjunction.h"
#include "monitor/term/limits.h"

namespace mcn {
namespace {

constexpr size_t kMaxShownValueBytes = 512;
constexpr size_t kMaxWorkInOneStep = 10'000'000;
constexpr size_t kMaxStartedBytes = 4 * kMaxTermBytes;

// Which branches an event takes. Triggers come by branch, and `until` last.
struct Choice {
  static constexpr uint32_t kNone = Trigger::kUntil - 1;

  uint32_t taken = kNone;  // the last one
  uint32_t doubtful = kNone;
  uint32_t doubts = 0;  // branches that an unknown value keeps from being taken or not

  bool takes(uint32_t branch, Truth matches) {
    if (matches == Truth::kFalse) return false;
    if (matches == Truth::kUnknown) {
      if (std::exchange(doubtful, branch) != branch) ++doubts;
      return false;
    }
    if (doubtful == branch) --doubts;
    taken = branch;
    return true;
  }
};

void note_binding(std::vector<Binding>& bindings, Bytes name, Term value) {
  if (!value.is_value() || absl::StartsWith(name, "_")) return;
  // A parameter of a recursion can hide a variable.
  std::erase_if(bindings, [&](const Binding& hidden) { return hidden.name == name; });
  bindings.push_back({name, OwnedTerm(value)});
}

}  // namespace

[[gnu::always_inline]] inline void Stepper::load_values(Obligation obligation, const State& state) {
  const char* at = obligation.values(state);
  Term* values = frame_.values.data();
  for (const Variable& variable : state.live) values[variable.index] = take(at);
  for (const Variable& variable : state.shown) {
    values[variable.index] = obligation.has_shown_values() ? take(at) : Term::unknown();
  }
}

void Stepper::load(Obligation obligation, const State& state) { load_values(obligation, state); }

// False if the state is abandoned instead.
[[gnu::noinline]] bool Stepper::may_wait_late(const State& state, Outcome& outcome) const {
  const bool too_late = joining_ && state.demands_beginning;
  if (!too_late && !(late_ && state.reaches_opening_violation)) return true;
  outcome.abandoned = true;
  return !too_late && state.reaches_lasting_violation;
}

[[gnu::noinline]] void Stepper::put_shown_values(const State& state, Buffer& out) {
  for (const Variable& variable : state.shown) {
    const size_t before = out.size();
    if (encode(out, frame_.values[variable.index]) && out.size() - before <= kMaxShownValueBytes) continue;
    out.truncate(before);
    out.put8(tag::kUnknown);
  }
}

[[gnu::always_inline]] inline void Stepper::wait(StateId id, Outcome& outcome) {
  const State& state = property_->states[id];
  if ((late_ || joining_) && !may_wait_late(state, outcome)) return;
  Buffer& out = outcome.started;
  const size_t start = Obligation::open(out, id);
  if (state.within) {
    const Time deadline = now_ + *state.within;
    std::memcpy(out.extend(sizeof deadline), &deadline, sizeof deadline);
  }
  for (const Variable& variable : state.live) {
    const Term value = frame_.values[variable.index];
    if (value.is(Kind::kInt)) {
      put_integer(out, value.as_int());
    } else if (!encode(out, value) || out.size() > kMaxStartedBytes) {
      outcome.over_budget = true;
      return out.truncate(start);
    }
  }
  const size_t identity_end = out.size();
  if (!state.shown.empty() && keeps_shown_) put_shown_values(state, out);
  Obligation::seal(out, start, identity_end);
}

void Stepper::fail(const Node& node, Span span, Outcome& outcome) {
  if (late_ && node.opening) {
    outcome.abandoned = true;
  } else if (!outcome.violation) {
    Violation& violation = outcome.violation.emplace(Violation{.span = span});
    for (size_t i = 0; i < node.scope.size(); ++i)
      note_binding(violation.bindings, node.scope[i], frame_.values[i]);
  }
}

void Stepper::recurse(const Node& node, Span span, Outcome& outcome) {
  absl::InlinedVector<Term, 4> values;
  bool abandoned = joining_ && node.demands_beginning;
  for (const Expression& argument : node.arguments) {
    values.push_back(evaluate(argument, frame_));
    const bool passed_on = argument.op == Expression::Op::kVariable;
    abandoned = abandoned || (!values.back().is_value() && !passed_on);
  }
  if (abandoned) {
    (frame_.arena.exhausted() ? outcome.over_budget : outcome.abandoned) = true;
    return;
  }
  // A sibling conjunct still needs the old values.
  Term* parameters = frame_.values.data() + node.first_parameter;
  std::swap_ranges(values.begin(), values.end(), parameters);
  unfold(node.operands.front(), span, outcome);
  std::ranges::copy(values, parameters);
}

template <typename Range, typename Advance>
void Stepper::disjoin(const Range& alternatives, Outcome& outcome, Advance advance) {
  // An alternative is compared by all of its bytes.
  const bool kept_shown = std::exchange(keeps_shown_, false);
  std::deque<Outcome> parts;
  Disjunction disjunction;
  for (const auto alternative : alternatives) {
    Outcome& part = parts.emplace_back();
    advance(alternative, part);
    if (part.abandoned) {
      const size_t start = Obligation::open(part.started, Obligation::kAbandoned);
      Obligation::seal(part.started, start, part.started.size());
    }
    if (part.over_budget || (!part.violation && !disjunction.add(part.started.view()))) {
      outcome.over_budget = true;
      break;
    }
  }
  keeps_shown_ = kept_shown;
  if (outcome.over_budget) return;
  if (!disjunction.violated()) {
    disjunction.write(outcome.started);
  } else if (!outcome.violation) {
    outcome.violation = std::move(parts.back().violation);
  }
}

void Stepper::unfold(NodeId id, Span span, Outcome& outcome) {
  const Node& node = property_->past_jumps(id);
  if (node.kind == Node::Kind::kWait) return wait(node.state, outcome);
  if (++work_ > kMaxWorkInOneStep || outcome.started.size() > kMaxStartedBytes) outcome.over_budget = true;
  if (outcome.over_budget) return;
  switch (node.kind) {
    case Node::Kind::kFalse:
      return fail(node, span, outcome);
    case Node::Kind::kAnd:
      for (const NodeId operand : node.operands) unfold(operand, span, outcome);
      return;
    case Node::Kind::kOr:
      return disjoin(node.operands, outcome,
                     [&](NodeId operand, Outcome& part) { unfold(operand, span, part); });
    case Node::Kind::kRecurse:
      return recurse(node, span, outcome);
    default:
      return;
  }
}

// True if the obligation stays, given that it would without this.
[[gnu::noinline]] bool Stepper::on_doubt(const State& state, Outcome& outcome) const {
  outcome.abandoned = true;
  // One member's unknown beginning says nothing about the others'.
  return state.kind != State::Kind::kEvery || (joining_ && property_->across && !state.until);
}

[[gnu::noinline]] bool Stepper::on_no_match(const State& state, Outcome& outcome) {
  if (state.otherwise.returns) return true;
  if (state.otherwise.next == kDone) outcome.unmatched = &state;
  unfold(state.otherwise.next, state.otherwise.span, outcome);
  return false;
}

bool Stepper::on_event(Obligation obligation, const Event& event, Outcome& outcome) {
  const State& state = property_->states[obligation.state()];
  const std::vector<uint32_t>& candidates = state.triggers_for(event);
  if (candidates.empty() && state.skips_other_events) return true;
  load_values(obligation, state);
  bool stays = state.stays_on_any_event;
  Choice choice;
  Matcher matcher(frame_);
  const Trigger* const triggers = state.triggers.data();
  const Trigger* fitting = nullptr;  // the last one whose pattern matched
  for (const uint32_t index : candidates) {
    const Trigger& trigger = triggers[index];
    if (choice.taken == trigger.branch) continue;
    if (!trigger.repeats_pattern || fitting != &trigger - 1) {
      matcher.restart();
      if (!trigger.pattern.match(matcher, event)) continue;
    }
    fitting = &trigger;
    if (!choice.takes(trigger.branch, matcher.conclude(trigger.guard)) || trigger.branch == Trigger::kUntil)
      continue;
    const Branch& branch = state.branches[trigger.branch];
    if (branch.waits) {
      wait(*branch.waits, outcome);
    } else if (branch.returns) {
      stays = true;
    } else if (branch.next != kDone) {
      unfold(branch.next, branch.span, outcome);
    }
  }
  // A guard that ran out of room is not known to be false.
  if (frame_.arena.exhausted()) outcome.over_budget = true;
  if (choice.doubts > 0) return on_doubt(state, outcome) && stays;
  if (choice.taken == Choice::kNone) return stays || on_no_match(state, outcome);
  return stays && choice.taken != Trigger::kUntil;
}

bool Stepper::on_time_or_exit(Obligation obligation, const Stimulus& stimulus, Outcome& outcome) {
  const State& state = property_->states[obligation.state()];
  const bool exits = stimulus.kind == Stimulus::Kind::kExit;
  if (exits ? state.kind != State::Kind::kExpect : obligation.deadline(*property_) >= now_) return true;
  if (state.kind != State::Kind::kExpect || outcome.violation) return false;
  Violation& violation = outcome.violation.emplace(Violation{
      .kind = exits ? Violation::Kind::kUnmetAtExit : Violation::Kind::kMissedDeadline, .span = state.span});
  load(obligation, state);
  std::vector<Variable> scope = state.live;
  scope.insert(scope.end(), state.shown.begin(), state.shown.end());
  std::ranges::sort(scope, {}, &Variable::index);
  for (const Variable& variable : scope)
    note_binding(violation.bindings, variable.name, frame_.values[variable.index]);
  return false;
}

// A trial, since putting a disjunction into normal form again costs far more.
bool Stepper::leaves_alone(Obligation disjunction, const Stimulus& stimulus) {
  trial_.clear();
  for (const Obligation alternative : Obligations(disjunction.body())) {
    for (const Obligation plain : Obligations(alternative.body())) {
      if (!step(plain, stimulus, trial_)) return false;
    }
  }
  return trial_.started.empty() && !trial_.violation && !trial_.abandoned && !trial_.over_budget;
}

bool Stepper::step_disjunction(Obligation obligation, const Stimulus& stimulus, Outcome& outcome) {
  if (obligation.state() == Obligation::kAbandoned || leaves_alone(obligation, stimulus)) return true;
  disjoin(Obligations(obligation.body()), outcome, [&](Obligation alternative, Outcome& part) {
    for (const Obligation plain : Obligations(alternative.body())) {
      if (step(plain, stimulus, part)) part.started.append(plain.bytes());
    }
  });
  return false;
}

}  // namespace mcn
