// What the engine is fed. Time and loss are events too, so a live run and its replay give the same verdicts.
#pragma once

#include <array>
#include <cstdint>

#include "monitor/term/term.h"

namespace mcn {

// Each kind lists its fields. Recordings store these numbers: add kinds at the end.
enum class EventKind : uint8_t {
  kFork,   // Child, Module, Function, Args
  kInit,   // Parent, Module, Function, Args, Name ([] for none)
  kExit,   // Reason
  kSend,   // To, Message
  kRecv,   // Message
  kCalls,  // Module, Function, Args
  kCall,   // Request, Client, Tag
  kReply,  // Client, Reply, Tag
  kCast,   // Message
  kInfo,   // Message
  // The kinds above are those that an action can name.
  kTimeout,  // a recv of the atom timeout from the clock
  kFound,    // as kInit: a running process is traced from here on, and may be busy
  kIdle,     // the process is blocked in receive
  kAdopt,    // kFound, at a moment when every process is idle
  kGap,      // Reason: events of the process are lost until it is found again
  kForget,   // the process is gone, or needs no more watching
  // The kinds below have no process.
  kTick,   // time passes
  kReset,  // Reason ([] at the first attach): every process is forgotten, and `across` waits for kReady
  kReady,  // every running process has been found
  kLoss,   // Reason: something was lost that no instance depends on
};

inline constexpr size_t kActionKinds = static_cast<size_t>(EventKind::kTimeout);
inline constexpr size_t kEventKinds = static_cast<size_t>(EventKind::kLoss) + 1;

// Microseconds on the watched node's clock.
using Time = int64_t;

// The source numbers its processes densely from 0, and may reuse a number after kExit, kForget or kReset.
using Slot = uint32_t;

struct Event {
  EventKind kind = EventKind::kTick;
  Slot slot = 0;
  uint64_t number = 0;  // rises from 1
  Time time = 0;        // never falls
  Term subject;         // the process whose event this is
  // The fields, encoded back to back. Arguments that are not known are written as their count, and a parent
  // that is not known as []; in `fields` both are unknown values.
  Bytes wire;
  std::array<Term, 5> fields;
};

inline size_t field_count(EventKind kind) {
  constexpr std::array<uint8_t, kEventKinds> kCounts = {4, 5, 1, 2, 1, 3, 3, 3, 1, 1,
                                                        0, 5, 0, 5, 1, 0, 0, 1, 0, 1};
  return kCounts[static_cast<size_t>(kind)];
}

inline size_t action_index(EventKind kind) {
  if (kind < EventKind::kTimeout) return static_cast<size_t>(kind);
  return static_cast<size_t>(kind == EventKind::kTimeout ? EventKind::kRecv : EventKind::kInit);
}

inline bool has_subject(EventKind kind) { return kind < EventKind::kTick; }

inline bool introduces_process(EventKind kind) {
  return kind == EventKind::kInit || kind == EventKind::kFound || kind == EventKind::kAdopt;
}

// Sets the fields from `kind` and `wire`, which is trusted. False if a module, function or argument list
// is not one.
bool read_fields(Event& event);

}  // namespace mcn
