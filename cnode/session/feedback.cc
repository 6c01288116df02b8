#include "cnode/session/feedback.h"

#include <absl/strings/str_cat.h>

#include "monitor/term/print.h"

namespace mcn {
namespace {

// Verdicts wait in a mailbox on the node.
constexpr size_t kLargestBindingSent = size_t{4} << 10U;

}  // namespace

void Feedback::on_verdict(const Verdict& verdict, const VerdictReport& report) {
  if (verdict.kind != Verdict::Kind::kNo) return;
  if (!notify_.empty()) notify(verdict, report);
  if (allowance_ == 0) {
    ++skipped_;
    return;
  }
  --allowance_;
  log(absl::StrCat("property ", report.property, " violated", report.pid ? " by " + *report.pid : "", " (",
                   report.file, ":", report.line, ")"));
}

void Feedback::log_skipped() {
  if (skipped_ > 0)
    log(absl::StrCat(std::exchange(skipped_, 0), " more violations; see the monitor's output"));
  allowance_ = std::min(allowance_ + 2, kLoggedInABurst);
}

void Feedback::log(const std::string& text) {
  ask_(Message().tuple(2).atom("log").binary("monitor_cnode: " + text));
}

void Feedback::notify(const Verdict& verdict, const VerdictReport& report) {
  Message request;
  request.tuple(3).atom("notify").atom(notify_).map(12).atom("source").atom("monitor_cnode");
  request.atom("verdict").atom(verdict_name(verdict.kind)).atom("property").binary(report.property);
  request.atom("pid").term(verdict.process == nullptr ? Term::atom("undefined") : verdict.process->subject);
  request.atom("signature")
      .binary(report.signature)
      .atom("event")
      .integer(report.event)
      .atom("late")
      .boolean(report.late);
  request.atom("cause").atom(report.cause).atom("file").binary(report.file).atom("line").integer(report.line);
  const std::vector<Binding>& bindings = verdict.violation->bindings;
  request.atom("bindings").map(bindings.size());
  for (const auto& [name, value] : bindings) {
    request.atom(name).term(value.bytes().size() <= kLargestBindingSent ? value.get() : Term::atom(kElided));
  }
  request.atom("last_events").list(report.last_events->size());
  for (const std::string& event : *report.last_events) request.binary(event);
  ask_(request.nil());
}

}  // namespace mcn
