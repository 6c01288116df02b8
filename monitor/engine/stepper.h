// The meaning of formulas: what one obligation does on an event, as time passes, or at its process's exit.
#pragma once

#include <optional>
#include <vector>

#include "monitor/engine/obligation.h"

namespace mcn {

struct Binding {
  Bytes name;
  OwnedTerm value;
};

struct Violation {
  enum class Kind : uint8_t { kForbidden, kMissedDeadline, kUnmetAtExit };
  Kind kind = Kind::kForbidden;
  Span span;
  std::vector<Binding> bindings = {};  // each name once
};

// What the obligations of an instance did in one step.
struct Outcome {
  Buffer started;                      // new obligations; equal ones are not merged yet
  std::optional<Violation> violation;  // the first
  bool abandoned = false;
  bool over_budget = false;
  // The last state that ended because nothing in it matched.
  const State* unmatched = nullptr;

  void clear() {
    started.clear();
    violation.reset();
    abandoned = over_budget = false;
    unmatched = nullptr;
  }
};

struct Stimulus {
  enum class Kind : uint8_t { kEvent, kTime, kExit };
  Kind kind = Kind::kEvent;
  const Event* event = nullptr;  // of kEvent
};

class Stepper {
 public:
  // Says whose obligations the following calls are about. `late`: the instance began with a late join.
  // `joining`: this step is that join.
  void enter(const Property& property, Time now, bool late = false, bool joining = false) {
    property_ = &property;
    now_ = now;
    late_ = late;
    joining_ = joining;
    work_ = 0;
    frame_.arena.reset();
    if (frame_.values.size() < property.variable_count) frame_.values.resize(property.variable_count);
  }

  // Starts a node, with the variables that are in frame(). A violation that needs no event is blamed on
  // `span`.
  void unfold(NodeId id, Span span, Outcome& outcome);

  // True if the obligation stays as it is. What it starts goes into `outcome`.
  bool step(Obligation obligation, const Stimulus& stimulus, Outcome& outcome) {
    if (!obligation.is_plain()) return step_disjunction(obligation, stimulus, outcome);
    return stimulus.kind == Stimulus::Kind::kEvent ? on_event(obligation, *stimulus.event, outcome)
                                                   : on_time_or_exit(obligation, stimulus, outcome);
  }

  // Puts the obligation's values into frame().
  void load(Obligation obligation, const State& state);

  Frame& frame() { return frame_; }
  const Property& property() const { return *property_; }
  Time now() const { return now_; }

  // Values that cannot matter any more are kept to be shown in a violation, unless this is turned off.
  void keep_shown_values(bool keep) { keeps_shown_ = keep; }

 private:
  bool on_event(Obligation obligation, const Event& event, Outcome& outcome);
  bool on_time_or_exit(Obligation obligation, const Stimulus& stimulus, Outcome& outcome);
  bool leaves_alone(Obligation disjunction, const Stimulus& stimulus);
  bool step_disjunction(Obligation obligation, const Stimulus& stimulus, Outcome& outcome);
  template <typename Range, typename Advance>
  void disjoin(const Range& alternatives, Outcome& outcome, Advance advance);
  void load_values(Obligation obligation, const State& state);
  bool on_doubt(const State& state, Outcome& outcome) const;
  bool on_no_match(const State& state, Outcome& outcome);
  void wait(StateId id, Outcome& outcome);
  bool may_wait_late(const State& state, Outcome& outcome) const;
  void put_shown_values(const State& state, Buffer& out);
  void recurse(const Node& node, Span span, Outcome& outcome);
  void fail(const Node& node, Span span, Outcome& outcome);

  const Property* property_ = nullptr;
  Frame frame_;
  Outcome trial_;
  Time now_ = 0;
  size_t work_ = 0;
  bool late_ = false;
  bool joining_ = false;
  bool keeps_shown_ = true;
};

inline Truth test_trigger(const Trigger& trigger, const Event& event, Frame& frame) {
  Matcher matcher(frame);
  return trigger.pattern.match(matcher, event) ? matcher.conclude(trigger.guard) : Truth::kFalse;
}

}  // namespace mcn
