// The records in the shim's batches. erlang_shim/src/monitor_cnode.hrl is the other side of this.
#pragma once

#include <vector>

#include "monitor/event/event.h"

namespace mcn {

inline constexpr uint64_t kProtocolVersion = 1;

// The numbers below kSkip are those of EventKind, and so are the fields, except as noted.
enum class RecordKind : uint8_t {
  kInit = 1,  // Pid, whether its receives report what they take, then the event's fields
  kExit = 2,
  kSend = 3,
  kRecv = 4,
  kCall = 6,
  kReply = 7,
  kInfo = 9,
  kTimeout = 10,
  kFound = 11,  // as kInit
  kIdle = 12,   // counts only if no event came since kProbe
  kGap = 14,
  kForget = 15,
  kTick = 16,  // Token
  kReset = 17,
  kReady = 18,
  kLoss = 19,
  kSkip = 20,       // a trace message that is no event; it has a stamp to account for
  kTaken = 21,      // Message
  kExpired = 22,    // a receive timed out
  kDelegated = 23,  // Sender, Client, Reply, Tag
  kProbe = 24,
  kRejoin = 25,       // traced again after kGap
  kOversized = 26,    // Kind of the record that was left out
  kUndecodable = 27,  // never sent: stands for a record that is nested too deeply
  kUncopied = 28,     // a call into a module that was just loaded, without its arguments
  kUntraced = 29,     // a send to another node that the VM did not trace; it may be told several times
  kStamped = 31,
};

inline constexpr uint64_t kRecordKinds = 32;

struct Record {
  RecordKind kind = RecordKind::kSkip;
  RecordKind lost_kind = RecordKind::kSkip;  // of kOversized and kUndecodable
  Slot slot = 0;
  int64_t order = 0;  // 0: none
  Time time = 0;
  Bytes fields = {};

  bool has_process() const {
    return kind < RecordKind::kTick || (kind > RecordKind::kSkip && kind != RecordKind::kDelegated);
  }
};

// Validates a batch and splits it. False if it is malformed; `records` then has those before the fault.
bool split_batch(Bytes batch, std::vector<Record>& records);

}  // namespace mcn
