#include "monitor/report/terminal_reporter.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>

namespace mcn {
namespace {

constexpr size_t kShownInFull = 3;
constexpr size_t kSecondsUntilShownAgain = 5;
constexpr Bytes kRed = "1;31", kGreen = "1;32", kYellow = "1;33", kBold = "1", kFaint = "2";

std::string counted(uint64_t count, Bytes noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : (noun.back() == 's' ? "es" : "s"));
}

std::string health_of(const PropertyStats& stats) {
  if (stats.matched == 0) return "matched no process";
  std::string text = absl::StrCat("matched ", counted(stats.matched, "process"), ", ",
                                  counted(stats.violations, "violation"));
  if (stats.satisfied > 0) absl::StrAppend(&text, ", ", stats.satisfied, " satisfied");
  if (stats.stopped > 0) absl::StrAppend(&text, ", ", stats.stopped, " stopped checking");
  if (stats.waiting > 0) absl::StrAppend(&text, ", ", stats.waiting, " still waiting for an idle moment");
  return text;
}

}  // namespace

std::string TerminalReporter::paint(Bytes code, Bytes text) const {
  return colour_ ? absl::StrCat("\x1B[", code, "m", text, "\x1B[0m") : std::string(text);
}

bool TerminalReporter::fold(const std::string& description) {
  Repeats& repeats = repeats_[description];
  repeats.quiet_seconds = 0;
  if (++repeats.shown <= kShownInFull) return false;
  ++repeats.folded;
  return true;
}

void TerminalReporter::write_folded() {
  for (auto& [description, repeats] : repeats_) {
    if (repeats.folded > 0)
      writer_.write(absl::StrCat(paint(kFaint, absl::StrCat("... ", repeats.folded, " more:")), " ",
                                 description, "\n"));
    repeats.folded = 0;
  }
}

void TerminalReporter::on_attached(const std::string& node) {
  writer_.write(absl::StrCat(paint(kGreen, "attached"), " to ", node, "\n"));
}

void TerminalReporter::on_verdict(const VerdictReport& verdict) {
  const bool violation = verdict.kind == Verdict::Kind::kNo;
  std::string label = paint(kRed, "VIOLATION");
  if (!violation)
    label =
        verdict.kind == Verdict::Kind::kYes ? paint(kGreen, "satisfied") : paint(kYellow, "stopped checking");
  const std::string heading = absl::StrCat(label, " ", paint(kBold, verdict.property));
  const std::string place = absl::StrCat(verdict.file, ":", verdict.line, ": ", verdict.message);
  if (fold(absl::StrCat(heading, ", ", place))) return;
  std::string text = absl::StrCat(
      heading,
      verdict.pid ? absl::StrCat(" in ", *verdict.pid, " ", verdict.signature) : " across its processes",
      verdict.node == kNoNode ? "" : " on " + verdict.node, ", at event ", verdict.event,
      verdict.late ? " (joined late)" : "", "\n  ", place, "\n");
  if (violation || !verdict.last_events->empty()) text += *verdict.excerpt;
  for (const auto& [name, value] : *verdict.bindings)
    absl::StrAppend(&text, "  ", paint(kBold, name), " = ", value, "\n");
  if (violation && !verdict.last_events->empty()) text += "  last events:\n";
  for (const std::string& event : *verdict.last_events) {
    absl::StrAppend(&text, "    ", &event == &verdict.last_events->back() ? paint(kBold, event) : event,
                    "\n");
  }
  if (verdict.stopped)
    absl::StrAppend(&text, "  ", paint(kYellow, "stopped checking"),
                    ": its formula has no obligation left\n");
  writer_.write(text);
}

void TerminalReporter::on_gap(const GapReport& gap) {
  const std::string label = paint(kYellow, "gap");
  if (fold(absl::StrCat(label, ", ", gap.message))) return;
  writer_.write(absl::StrCat(label, gap.property ? " for " + *gap.property : "",
                             gap.pid ? " in " + *gap.pid : "", gap.node == kNoNode ? "" : " on " + gap.node,
                             ": ", gap.message, "\n"));
}

void TerminalReporter::on_notice(const Notice& notice) {
  writer_.log(absl::StrCat("note: ", notice.message, "\n"));
}

void TerminalReporter::on_status(const Summary& so_far) {
  write_folded();
  absl::erase_if(repeats_, [](auto& entry) { return entry.second.quiet_seconds >= kSecondsUntilShownAgain; });
  for (auto& [description, repeats] : repeats_) ++repeats.quiet_seconds;
  const uint64_t waiting = so_far.total(&PropertyStats::waiting);
  writer_.status(absl::StrCat(so_far.events - std::exchange(events_before_, so_far.events), " events/s, ",
                              counted(so_far.total(&PropertyStats::active), "instance"),
                              waiting > 0 ? absl::StrCat(" (", waiting, " waiting)") : "", ", ",
                              counted(so_far.total(&PropertyStats::violations), "violation"), ", ",
                              counted(so_far.gaps, "gap")));
}

void TerminalReporter::on_summary(const Summary& summary) {
  writer_.status("");
  write_folded();
  const ExitStatus status = summary.exit_status();
  std::string outcome = status == ExitStatus::kClean ? paint(kGreen, "clean") : paint(kRed, "violated");
  if (status == ExitStatus::kIncomplete)
    outcome = paint(kYellow, summary.gaps > 0 ? "incomplete" : "nothing was checked");
  std::string text = absl::StrCat(outcome, ": ", counted(summary.events, "event"), ", ",
                                  counted(summary.total(&PropertyStats::violations), "violation"), ", ",
                                  counted(summary.gaps, "gap"), "\n");
  size_t width = 0;
  for (const PropertySummary& property : summary.properties) width = std::max(width, property.name.size());
  const bool one_node =
      summary.properties.empty() || summary.properties.front().node == summary.properties.back().node;
  for (const auto& [node, name, stats] : summary.properties) {
    absl::StrAppendFormat(&text, "  %-*s  %s%s\n", static_cast<int>(width), name, one_node ? "" : node + ": ",
                          health_of(stats));
  }
  writer_.write(text);
}

}  // namespace mcn
