#pragma once

#include <optional>
#include <vector>

#include "monitor/engine/stepper.h"

namespace mcn {

// Why an instance stopped checking.
enum class EndCause : uint8_t {
  kMet,        // its last obligation was met
  kUnmatched,  // an event matched no branch
  kDeadline,   // its last obligation ran out
  kLateJoin,   // what was left depends on a beginning that was not seen
  kAbandoned,  // a recursion argument raised
  kGap,
  kBudget,
};

// What it points to is valid only while the listener runs.
struct Verdict {
  enum class Kind : uint8_t { kNo, kYes, kEnd };

  Kind kind = Kind::kNo;
  const Property* property = nullptr;
  const Event* process = nullptr;  // introduces the process, without its arguments; null under across
  uint64_t event = 0;
  Time time = 0;
  bool late = false;
  Span span;
  const Violation* violation = nullptr;  // of kNo
  bool stopped = false;                  // of kNo: no obligation is left
  EndCause cause = EndCause::kMet;       // of kEnd
  std::vector<Event> last_events = {};   // those that the property saw, oldest first
};

class EngineListener {
 public:
  virtual ~EngineListener() = default;
  virtual void on_verdict(const Verdict& verdict) = 0;
  // An instance outgrew its budget and starts again, as a late join. `pid` is [] under across.
  virtual void on_over_budget(const Property& property, Term pid) = 0;
  // No instance needs the events of this process any more.
  virtual void on_unwatched(Slot slot) = 0;
};

struct PropertyStats {
  uint64_t matched = 0;  // processes selected
  uint64_t started = 0;  // instances that had something to check
  uint64_t events = 0;
  uint64_t active = 0;
  uint64_t waiting = 0;  // for an idle moment, to join late
  uint64_t violations = 0;
  uint64_t satisfied = 0;
  uint64_t stopped = 0;  // while their process lived
  uint64_t exited = 0;
};

}  // namespace mcn
