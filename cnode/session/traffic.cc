// What a session does with the shim's messages.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "cnode/session/session.h"
#include "monitor/term/compare.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

// A fraction of the shim's window, so that it never waits for an acknowledgement while we keep up.
constexpr uint64_t kAcknowledgedAtOnce = uint64_t{128} << 10U;

}  // namespace

void Session::on_message(Term message) {
  silent_seconds_ = 0;
  if (phase_ == Phase::kDetaching || !message.is(Kind::kTuple) || message.size() == 0) return;
  const Term subject = message.element(0);
  if (subject.is_atom("batch") && message.size() == 3)
    return on_batch(message.element(1), message.element(2));
  if (subject.is_atom("probed")) return pacer_.on_probed();
  if (subject.is_atom("replanned") && message.size() == 3)
    return reloader_.on_replanned(message.element(1).as_int(), message.element(2));
  if (message.size() != 2) return;
  const Term detail = message.element(1);
  if (subject.is_atom("census")) {
    on_census(detail);
  } else if (subject.is_atom("blocked")) {
    notice("conflict", absl::StrCat("not tracing ", node_, ", and trying again: ", detail.binary_bytes()));
  } else if (subject.is_atom("transformed") && detail.is_cons()) {
    notice("transform", absl::StrCat("? means taken by receive for processes that start in ",
                                     to_string(detail, {.limit = 300})));
  } else if (subject.is_atom("undelivered") && detail.is_atom("full")) {
    ++undelivered_;
  } else if (subject.is_atom("undelivered")) {
    notice("notify", absl::StrCat("--notify: no process is registered as ", options_.notify, " on ", node_));
  }
}

void Session::on_batch(Term number, Term batch) {
  if (!batch.is_binary() || number.as_int() != next_batch_++) {
    return on_lost(absl::DataLossError("a batch of events is missing"), "connection");
  }
  received_bytes_ += batch.binary_bytes().size();
  if (!decoder_.take_batch(batch.binary_bytes())) ask(Message().atom("restart"));
}

void Session::on_census(Term census) {
  for (; census.is_cons() && !ever_attached_; census = census.tail()) {
    const Term entry = census.head();
    const Term signature = entry.is_tuple(2) ? entry.element(0) : entry;
    if (!signature.is_tuple(3) || !signature.element(0).is(Kind::kAtom) ||
        !signature.element(1).is(Kind::kAtom))
      continue;
    checker_.note_signature(
        {std::string(signature.element(0).bytes()), std::string(signature.element(1).bytes()),
         static_cast<size_t>(signature.element(2).as_int())},
        static_cast<uint64_t>(entry.element(1).as_int()));
  }
}

void Session::on_caught_up() {
  if (received_bytes_ - acknowledged_bytes_ >= kAcknowledgedAtOnce) {
    ask(Message().tuple(2).atom("ack").integer(acknowledged_bytes_ = received_bytes_));
  }
  if (reloader_.busy()) unwatched_.clear();
  // Most of them have exited within the same batch.
  std::erase_if(unwatched_, [&](const auto& entry) {
    return !entry.second.get().is(Kind::kPid) || !equal(decoder_.pid(entry.first), entry.second.get());
  });
  if (!unwatched_.empty()) {
    Message request;
    request.tuple(3).atom("drop").integer(decoder_.shim_resets() - earlier_resets_).list(unwatched_.size());
    for (const auto& [slot, pid] : unwatched_) request.term(pid.get());
    ask(request.nil());
    unwatched_.clear();
  }
  reporter_.flush();
}

// Whoever waits for `attached` before sending a request expects that request to be checked, so processes that
// are idle now are joined first.
void Session::on_ready(int probes_left) {
  tracing_ = true;
  if (probes_left == 0 || checker_.engine().waiting_processes().empty()) return announce();
  pacer_.probe_all([this, probes_left] { on_ready(probes_left - 1); });
}

void Session::announce() {
  if (phase_ != Phase::kAdopting) return;
  enter(Phase::kWatching);
  backoff_ = {};
  last_notice_.clear();
  if (std::exchange(announced_, true)) {
    notice("resumed", absl::StrCat("checking ", node_, " again"));
  } else {
    reporter_.on_attached(safe_text(node_));
  }
  if (!std::exchange(ever_attached_, true)) checker_.report_unmatched();
  report_waiting();
  hooks_.attached();
}

void Session::report_waiting() {
  const Engine& engine = checker_.engine();
  std::vector<Bytes> waiting;
  for (size_t index = 0; index < engine.program().size(); ++index) {
    if (engine.stats(index).waiting > 0) waiting.emplace_back(engine.program()[index]->name);
  }
  if (waiting.empty() != waiting_since_.has_value()) return;
  if (waiting_since_) {
    const auto waited = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - *waiting_since_);
    notice("joined",
           absl::StrCat("every running process on ", node_, " is joined, after ", waited.count(), " ms"));
    waiting_since_.reset();
  } else {
    notice("waiting", absl::StrCat("waiting for busy processes on ", node_, " to be idle before checking ",
                                   absl::StrJoin(waiting, ", ")));
    waiting_since_ = Clock::now();
  }
  reporter_.flush();
}

}  // namespace mcn
