#include "cnode/session/decoder.h"

#include <absl/hash/hash.h>

#include "monitor/term/compare.h"

namespace mcn {
namespace {

// A pid ends in its number, its serial and its node's creation.
constexpr size_t kNumberFromEnd = 12;
constexpr ptrdiff_t kPrefetchDistance = 16;
constexpr size_t kFewProcesses = 1024;

Bytes take_bytes(const char*& at) {
  const char* start = std::exchange(at, skip(at));
  return {start, static_cast<size_t>(at - start)};
}

// Never 0.
uint32_t digest_of(Bytes call_tag) { return static_cast<uint32_t>(absl::Hash<Bytes>()(call_tag)) | 1U; }

bool has_noisy_label(Term message) {
  if (message.is(Kind::kMap)) return map_find(message, Term::atom("source")).is_atom("monitor_cnode");
  const Term label = read(message.data());
  return (message.size() == 4 && label.is_atom("io_request")) ||
         (message.size() == 2 && label.is_atom("code_server")) ||
         (message.size() == 3 && (label.is_atom("io_reply") || label.is_atom("code_call")));
}

// I/O, code loading and our own verdicts are not events.
[[gnu::always_inline]] inline bool is_noise(const char* message) {
  const bool long_tag = load8(message) == tag::kSmallTuple && load8(message + 1) >= 2 &&
                        load8(message + 2) == tag::kAtom && load8(message + 3) >= 8;
  return (long_tag || load8(message) == tag::kMap) && has_noisy_label(read(message));
}

}  // namespace

// An adopted process's first events can be stamped before the word that it was found.
inline Decoder::Process* Decoder::find(Slot slot) {
  return slot < processes_.size() && processes_[slot].known ? &processes_[slot] : nullptr;
}

inline Term Decoder::pid_of(const Process& process) {
  const Term pid = Term::view(Kind::kPid, pid_.data(), pid_.size());
  std::memcpy(pid_.data() + pid_.size() - kNumberFromEnd, process.number.data(), sizeof process.number);
  return pid;
}

[[gnu::always_inline]] inline void Decoder::feed(Slot slot, Term subject) {
  event_.slot = slot;
  event_.subject = subject;
  ++event_.number;
  checker_.feed(event_);
}

// Sends and receives are nearly all records.
[[gnu::always_inline]] inline void Decoder::take(const Record& record, bool late) {
  event_.time = std::max(event_.time, epoch_ + record.time);
  const bool sends = record.kind == RecordKind::kSend;
  if ((!sends && record.kind != RecordKind::kRecv) || late) return take_other(record, late);
  Process* process = find(record.slot);
  if (process == nullptr) return;
  process->last = record.kind;
  const char* at = record.fields.data();
  if (sends) event_.fields[0] = mcn::take(at);
  if (!is_noise(at) && (sends || !process->takes)) {
    event_.kind = static_cast<EventKind>(record.kind);
    event_.wire = record.fields;
    event_.fields[sends ? 1 : 0] = read(at);
    feed(record.slot, pid_of(*process));
  }
  if (sends && pairs_calls_) take_send(record, *process);
}

Decoder::Decoder(Checker& checker, bool pairs_calls)
    : checker_(checker),
      pairs_calls_(pairs_calls),
      sequencer_([this](const Record& record, bool late) { take(record, late); }) {}

bool Decoder::take_batch(Bytes batch) {
  const bool whole = split_batch(batch, records_);
  // With many processes, waiting for memory would be most of the work.
  const Record* fetched = records_.data() + (processes_.size() > kFewProcesses ? 0 : records_.size());
  const Record* const end = records_.data() + records_.size();
  for (const Record& record : absl::MakeConstSpan(records_)) {
    for (; fetched != end && fetched - &record < kPrefetchDistance; ++fetched) {
      if (fetched->slot >= processes_.size()) continue;
      __builtin_prefetch(&processes_[fetched->slot]);
      checker_.engine().prefetch(fetched->slot);
    }
    if (record.order == 0 && record.kind < RecordKind::kTick && !broken_ && !sequencer_.holding()) {
      take(record, false);
    } else {
      take_in_order(record);
    }
  }
  if (whole || broken_) return true;
  reset("undecodable");
  broken_ = true;
  return false;
}

void Decoder::take_in_order(const Record& record) {
  if (record.kind == RecordKind::kReset) {
    ++shim_resets_;
    const Term reason = read(record.fields.data());
    return reset(broken_ || !reason.is(Kind::kAtom) ? "" : reason.bytes());
  }
  if (broken_) return;
  sequencer_.push(record);
  if (record.kind == RecordKind::kTick) hooks_.tick_arrived();
}

void Decoder::reset(Bytes reason) {
  emit_reason(EventKind::kReset, 0, reason);
  sequencer_.restart();
  calls_ = {};
  processes_.clear();
  epoch_ = event_.time;
  broken_ = false;
  hooks_.reset();
}

void Decoder::report_loss(Bytes reason) { emit_reason(EventKind::kLoss, 0, reason); }

Term Decoder::pid(Slot slot) {
  const Process* process = find(slot);
  return process == nullptr ? Term::nil() : pid_of(*process);
}

void Decoder::emit(EventKind kind, Slot slot, Bytes fields) {
  event_.kind = kind;
  event_.wire = fields;
  if (!read_fields(event_)) return report_loss("undecodable");
  feed(slot, has_subject(kind) ? pid(slot) : Term::nil());
}

void Decoder::emit_reason(EventKind kind, Slot slot, Bytes reason) {
  Buffer field;
  encode(field, reason.empty() ? Term::nil() : Term::atom(reason));
  emit(kind, slot, field.view());
}

void Decoder::take_other(const Record& record, bool late) {
  if (!record.has_process()) return take_control(record);
  const bool introduces = record.kind == RecordKind::kInit || record.kind == RecordKind::kFound;
  if (introduces) introduce(record);
  Process* process = find(record.slot);
  if (process == nullptr) return;
  if (late && record.kind != RecordKind::kForget)
    return lose(record.slot, "order", record.kind == RecordKind::kExit);
  if (!introduces) take_rare(record, *process, std::exchange(process->last, record.kind));
}

void Decoder::take_control(const Record& record) {
  switch (record.kind) {
    case RecordKind::kTick:
      emit(EventKind::kTick, 0, {});
      return hooks_.tick_passed(read(record.fields.data()).as_int());
    case RecordKind::kReady:
      emit(EventKind::kReady, 0, {});
      return hooks_.ready();
    case RecordKind::kLoss:
      return emit(EventKind::kLoss, 0, record.fields);
    case RecordKind::kDelegated:
      return take_delegated(record.fields);
    default:
      return;
  }
}

void Decoder::take_rare(const Record& record, Process& process, RecordKind before) {
  const auto as_event = [&](EventKind kind) { emit(kind, record.slot, record.fields); };
  switch (record.kind) {
    case RecordKind::kProbe:
      return;
    case RecordKind::kIdle:
      if (before == RecordKind::kProbe) as_event(EventKind::kIdle);
      return;
    case RecordKind::kTaken:
      if (process.takes && !is_noise(record.fields.data())) as_event(EventKind::kRecv);
      return;
    case RecordKind::kExpired:
    case RecordKind::kTimeout:
      if (process.takes == (record.kind == RecordKind::kExpired)) as_event(EventKind::kTimeout);
      return;
    case RecordKind::kInfo:
      if (!is_noise(record.fields.data())) as_event(EventKind::kInfo);
      return;
    case RecordKind::kCall:
      return take_call(record);
    case RecordKind::kReply:
      return take_reply(record, process);
    case RecordKind::kRejoin:
      return emit(EventKind::kFound, record.slot, signatures_[process.signature]);
    case RecordKind::kUncopied:
      return lose(record.slot, "reload", false);
    case RecordKind::kUntraced:
      // One send can pause many times. But once anything else was checked, this could be another.
      if (before != RecordKind::kUntraced || untraced_at_ != event_.number)
        lose(record.slot, "remote_send", false);
      untraced_at_ = event_.number;
      process.last = record.kind;
      return;
    case RecordKind::kOversized:
    case RecordKind::kUndecodable:
      return lose(record.slot, record.kind == RecordKind::kOversized ? "oversized" : "undecodable",
                  record.lost_kind == RecordKind::kExit);
    default:
      as_event(static_cast<EventKind>(record.kind));
      process.known = record.kind != RecordKind::kExit && record.kind != RecordKind::kForget;
  }
}

void Decoder::introduce(const Record& record) {
  const char* at = record.fields.data();
  const Term pid = mcn::take(at);
  const bool takes = mcn::take(at).is_atom("true");
  Event event;
  event.kind = EventKind::kInit;
  event.wire = record.fields.substr(static_cast<size_t>(at - record.fields.data()));
  if (!pid.is(Kind::kPid) || !read_fields(event)) return report_loss("undecodable");
  scratch_.clear();
  for (const Term field :
       {Term::nil(), event.fields[1], event.fields[2], list_length(event.fields[3]), event.fields[4]}) {
    encode(scratch_, field);
  }
  if (!signature_numbers_.contains(scratch_.view())) {
    const auto number = static_cast<uint32_t>(signatures_.size());
    signature_numbers_.emplace(signatures_.emplace_back(scratch_.view()), number);
  }
  if (record.slot >= processes_.size()) processes_.resize(record.slot + 1);
  Process& process = processes_[record.slot];
  // A process is found again when it takes a selected name, which may be in the middle of a reply.
  const uint32_t replied = process.known && record.kind == RecordKind::kFound ? process.replied : 0;
  process = {
      .signature = signature_numbers_[scratch_.view()], .replied = replied, .known = true, .takes = takes};
  pid_.assign(pid.data(), pid.size());
  std::memcpy(process.number.data(), pid.data() + pid.size() - kNumberFromEnd, process.number.size());
  emit(static_cast<EventKind>(record.kind), record.slot, event.wire);
}

// One event is lost, and tracing goes on.
void Decoder::lose(Slot slot, Bytes reason, bool exited) {
  emit_reason(EventKind::kGap, slot, reason);
  exited ? emit(EventKind::kForget, slot, {})
         : emit(EventKind::kFound, slot, signatures_[processes_[slot].signature]);
  processes_[slot].known = !exited;
  processes_[slot].last = RecordKind::kSkip;
}

bool Decoder::is_served(const CallLedger::Call& call) const {
  return processes_[call.slot].known && call.server == number_of(call.slot);
}

void Decoder::take_call(const Record& record) {
  emit(EventKind::kCall, record.slot, record.fields);
  if (!pairs_calls_) return;
  const char* at = skip(record.fields.data());
  const Bytes client = take_bytes(at);
  const Bytes call_tag = take_bytes(at);
  calls_.open(call_tag, {record.slot, number_of(record.slot), std::string(client)});
  calls_.sweep([&](const CallLedger::Call& call) { return !is_served(call); });
  if (const std::optional<std::string> early = calls_.take_early_reply(call_tag)) take_delegated(*early);
}

void Decoder::take_reply(const Record& record, Process& process) {
  const char* at = skip(skip(record.fields.data()));
  const Bytes call_tag = take_bytes(at);
  process.replied = digest_of(call_tag);
  if (pairs_calls_) calls_.answer(call_tag, number_of(record.slot));
  emit(EventKind::kReply, record.slot, record.fields);
}

void Decoder::take_send(const Record& record, Process& process) {
  const Term message = read(skip(record.fields.data()));
  if (!message.is_tuple(2)) return;
  const Term label = message.element(0);
  if (!label.is(Kind::kRef) && !label.is_cons()) return;
  const char* at = message.data();
  const Bytes call_tag = take_bytes(at);
  if (process.replied != 0 && std::exchange(process.replied, 0) == digest_of(call_tag)) return;
  const CallLedger::Call* call = calls_.answer(call_tag, number_of(record.slot));
  if (call == nullptr) return;
  scratch_.clear();
  for (const Bytes field : {Bytes(call->client), take_bytes(at), call_tag}) scratch_.append(field);
  emit(EventKind::kReply, record.slot, scratch_.view());
}

void Decoder::take_delegated(Bytes fields) {
  const char* at = fields.data();
  const Bytes sender = take_bytes(at);
  const Bytes reply = fields.substr(sender.size());
  at = skip(skip(at));
  const Bytes call_tag = take_bytes(at);
  const CallLedger::Call* call = calls_.answer(call_tag);
  if (call == nullptr) return calls_.keep_early_reply(call_tag, fields);
  if (!is_served(*call) || pid(call->slot).bytes() == sender) return;
  if (read(skip(reply.data())).is_atom(kElided)) return lose(call->slot, "oversized", false);
  emit(EventKind::kReply, call->slot, reply);
}

}  // namespace mcn
