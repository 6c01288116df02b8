// One property, stepped by the engine's Stepper on the values of the model. Each reaction is computed once.
#pragma once

#include <absl/container/inlined_vector.h>

#include "monitor/engine/stepper.h"
#include "monitor/verify/model/value.h"

namespace mcn::verify {

// An event's subject, then its fields.
using EventValues = absl::Span<const Value>;

// `terms` are the subject and the fields of an event. What they and `wire` point to must outlive the result.
Event event_from(EventKind kind, absl::Span<const Bytes> terms, Buffer& wire);

struct Reaction {
  bool holds = false;  // the obligation stays, or the process is selected
  bool violated = false;
  std::vector<Value> started = {};
  friend bool operator==(const Reaction&, const Reaction&) = default;
};

class Watcher {
 public:
  Watcher(const Property& property, Values& values) : property_(property), values_(values) {}

  const Property& property() const { return property_; }
  bool sees(EventKind kind, EventValues event) const;
  bool has_name_selector() const;
  bool selected_any() const { return selected_any_; }
  bool is_expectation(const Value& obligation) const;
  // Whether an `expect` was seen among the alternatives of an `or`, where it cannot be followed by itself.
  bool expects_in_disjunction() const { return expects_in_disjunction_; }

  // Each of these appends new obligations to `started`, and sets `violated` at a violation.
  // Whether the property selects the process. If so, what a new instance makes of its init event.
  bool introduce(EventValues init, std::vector<Value>& started, bool& violated);
  // Whether the obligation stays. Without an event, its process has exited.
  bool step(const Value& obligation, EventKind kind, EventValues event, std::vector<Value>& started,
            bool& violated);

 private:
  template <typename Compute>
  bool react(const Question& question, std::vector<Value>& started, bool& violated, Compute compute);
  Reaction conclude(bool holds, const Question& question, bool reversed);
  Event spell_event(EventKind kind, const Question& question, size_t first, size_t count, bool reversed);
  void find_names(Bytes obligations, std::vector<const char*>& numbers, bool nested);

  const Property& property_;
  Values& values_;
  Stepper stepper_;
  Outcome outcome_;
  Arena arena_;
  Buffer wire_;
  Memo<Reaction> reactions_;
  bool selected_any_ = false;
  bool expects_in_disjunction_ = false;
};

}  // namespace mcn::verify
