#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "cnode/session/call_ledger.h"
#include "cnode/session/sequencer.h"
#include "monitor/report/checker.h"

namespace mcn {

// Turns the shim's batches into events, in order, and feeds them to a checker.
class Decoder {
 public:
  struct Hooks {
    std::function<void()> tick_arrived = [] {};
    // Everything that happened before this tick was asked for has been fed.
    std::function<void(int64_t token)> tick_passed = [](int64_t) {};
    std::function<void()> ready = [] {};
    std::function<void()> reset = [] {};
  };

  // `pairs_calls`: some property watches replies.
  Decoder(Checker& checker, bool pairs_calls);
  Hooks& hooks() { return hooks_; }

  // False if the batch is malformed. Then it and all that follows is ignored, up to the shim's next reset.
  bool take_batch(Bytes batch);
  // Everything is forgotten. With a reason, that is a gap.
  void reset(Bytes reason = {});
  void report_loss(Bytes reason);

  // How often a shim has started its tracing afresh.
  uint64_t shim_resets() const { return shim_resets_; }
  bool holding() const { return sequencer_.holding(); }
  void set_pairs_calls(bool pairs_calls) { pairs_calls_ = pairs_calls; }
  bool takes(Slot slot) const { return processes_[slot].takes; }
  const Event& last_event() const { return event_; }
  Time time() const { return event_.time; }
  // Valid until the next call. [] if the slot is not in use.
  Term pid(Slot slot);

 private:
  struct Process {
    std::array<char, 8> number = {};  // as in the encoding of its pid
    uint32_t signature = 0;
    uint32_t replied = 0;  // a digest of the tag of its last reply, whose send may be still to come
    RecordKind last = RecordKind::kSkip;
    bool known = false;
    bool takes = false;  // its receives report what they take
  };

  Process* find(Slot slot);
  Term pid_of(const Process& process);
  void feed(Slot slot, Term subject);
  void take_in_order(const Record& record);
  void take(const Record& record, bool late);
  void take_other(const Record& record, bool late);
  void take_control(const Record& record);
  void take_rare(const Record& record, Process& process, RecordKind before);
  void introduce(const Record& record);
  void lose(Slot slot, Bytes reason, bool exited);
  bool is_served(const CallLedger::Call& call) const;
  void take_call(const Record& record);
  void take_reply(const Record& record, Process& process);
  void take_send(const Record& record, Process& process);
  void take_delegated(Bytes fields);
  void emit(EventKind kind, Slot slot, Bytes fields);
  void emit_reason(EventKind kind, Slot slot, Bytes reason);
  uint64_t number_of(Slot slot) const { return std::bit_cast<uint64_t>(processes_[slot].number); }

  Checker& checker_;
  bool pairs_calls_;
  Hooks hooks_;
  Sequencer sequencer_;
  CallLedger calls_;
  std::vector<Record> records_;
  std::vector<Process> processes_;
  std::string pid_;  // any local pid; they differ only in their number
  std::deque<std::string> signatures_;
  absl::flat_hash_map<Bytes, uint32_t> signature_numbers_;
  Buffer scratch_;
  Event event_;
  Time epoch_ = 0;  // where the shim's clock started
  uint64_t shim_resets_ = 0;
  uint64_t untraced_at_ = 0;  // an event's number
  bool broken_ = false;
};

}  // namespace mcn
