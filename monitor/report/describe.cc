#include "monitor/report/describe.h"

#include <absl/strings/strip.h>

#include <algorithm>
#include <array>

#include "monitor/event/notation.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

struct Wording {
  Bytes word;
  Bytes message;
};

constexpr auto kViolations = std::to_array<Wording>({
    {"violated", "the property is violated"},
    {"deadline", "the expected event did not come in time"},
    {"exit", "the process exited before the expected event"},
});

constexpr auto kEndCauses = std::to_array<Wording>({
    {"done", "its formula has nothing left to demand"},
    {"unmatched", "no branch matches this event"},
    {"deadline", "the time given by `within` has passed"},
    {"late_join", "the process was already running, and what is left depends on its beginning"},
    {"abandoned", "an argument of its recursion raised an exception"},
    {"gap", "events were lost; it will join again"},
    {"budget", "its obligations outgrew their budget"},
});

constexpr auto kGapReasons = std::to_array<Wording>({
    {"overload", "events came faster than they could be checked"},
    {"connection", "the connection to the node was lost"},
    {"shim", "the shim on the node stopped"},
    {"oversized", "an event was too large to forward"},
    {"undecodable", "an event was nested too deeply, or is of a kind unknown here"},
    {"remote_send", "the node's VM did not trace a send to another node"},
    {"order", "an event came too late to be put in order"},
    {"budget", "the obligations outgrew their budget"},
    {"cleared", "another tool cleared or replaced our tracing"},
    {"conflict", "another tool is tracing the process"},
    {"reload", "a module that matters was loaded"},
    {"capacity", "more processes are selected than --node-memory has room for"},
    {"notify", "the process named by --notify has too many unread verdicts to be sent more"},
    {"detach", "the node did not deliver its last events in time"},
    {"replan", "tracing started again, since a reloaded property needs time stamps"},
    {"not_reloaded", "the node cannot trace what the reloaded properties need"},
    {"unreachable", "the node could not be attached to"},
    {"too_many_nodes", "the cluster has more nodes than one monitor watches"},
    {"recording", "the recording could not be written, and ends here"},
    {"truncated", "the trace is cut short"},
    {"unrecorded", "the recording lacks events that the property needs"},
    {"output", "standard output could not take all reports"},
});

Arrow as_arrow(const Event& event, const PrintStyle& style) {
  const std::string self = to_string(event.subject, style);
  const auto field = [&](size_t index) { return to_string(event.fields[index], style); };
  if (introduces_process(event.kind))
    return {"start", event.fields[0].is(Kind::kPid) ? field(0) : "", self, signature_of(event, style)};
  switch (event.kind) {
    case EventKind::kFork:
      return {"spawn", self, field(0), signature_of(event, style)};
    case EventKind::kExit:
      return {"exit", self, self, field(0)};
    case EventKind::kSend:
      return {"send", self, field(0), field(1)};
    case EventKind::kCalls:
      return {"calls", self, self, std::string(absl::StripPrefix(as_action(event, style), self + " calls "))};
    case EventKind::kCall:
      return {"call", field(1), self, field(0)};
    case EventKind::kReply:
      return {"reply", self, field(0), field(1)};
    case EventKind::kCast:
      return {"cast", "", self, field(0)};
    case EventKind::kInfo:
      return {"info", "", self, field(0)};
    default:
      return {"receive", "", self, field(0)};
  }
}

std::pair<std::string, std::string> as_name_and_text(const Binding& binding, const PrintStyle& style) {
  return {std::string(binding.name), to_string(binding.value.get(), style)};
}

template <typename Item, typename Text>
std::vector<Text> shown(const std::vector<Item>& items, const PrintStyle& style,
                        Text (*show)(const Item&, const PrintStyle&)) {
  std::vector<Text> texts;
  texts.reserve(items.size());
  for (const Item& item : items) texts.push_back(show(item, style));
  return texts;
}

}  // namespace

std::string describe_gap(Bytes reason) {
  const auto* found = std::ranges::find(kGapReasons, reason, &Wording::word);
  return std::string(found == kGapReasons.end() ? "events were lost" : found->message);
}

VerdictReport describe(const Verdict& verdict, const PrintStyle& style) {
  const Source& source = verdict.property->source();
  VerdictReport report;
  report.kind = verdict.kind;
  report.node = safe_text(style.local_node);
  report.property = safe_text(verdict.property->name);
  if (verdict.process != nullptr) {
    report.pid = to_string(verdict.process->subject, {.local_node = style.local_node});
    report.signature = signature_of(*verdict.process, style);
  }
  report.event = verdict.event;
  report.time = verdict.time;
  report.late = verdict.late;
  report.stopped = verdict.stopped;
  Wording wording = {"satisfied", "the property holds"};
  if (verdict.kind == Verdict::Kind::kEnd) wording = kEndCauses[static_cast<size_t>(verdict.cause)];
  if (verdict.violation != nullptr) {
    wording = kViolations[static_cast<size_t>(verdict.violation->kind)];
    report.bindings.defer([&] { return shown(verdict.violation->bindings, style, as_name_and_text); });
  }
  report.cause = std::string(wording.word);
  report.message = std::string(wording.message);
  report.file = safe_text(source.name());
  report.line = source.line(verdict.span);
  report.excerpt.defer([&] { return source.excerpt(verdict.span); });
  report.last_events.defer([&] { return shown(verdict.last_events, style, as_action); });
  report.arrows.defer([&] { return shown(verdict.last_events, style, as_arrow); });
  return report;
}

}  // namespace mcn
