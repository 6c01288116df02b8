#include "monitor/verify/search/format.h"

#include <absl/strings/str_cat.h>

#include <nlohmann/json.hpp>

namespace mcn::verify {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

size_t tally(const std::vector<Finding>& findings, Finding::Result result) {
  return static_cast<size_t>(std::ranges::count(findings, result, &Finding::result));
}

std::string failure_text(const Finding& finding) {
  const Counterexample& run = finding.counterexample;
  const VerdictReport& verdict = run.verdict;
  std::string text = absl::StrCat("VIOLATION ", finding.property);
  if (verdict.pid) absl::StrAppend(&text, " in ", *verdict.pid, " ", verdict.signature);
  absl::StrAppend(&text, "\n  ",
                  verdict.file.empty() ? "" : absl::StrCat(verdict.file, ":", verdict.line, ": "),
                  verdict.message, "\n", *verdict.excerpt);
  for (const auto& [name, value] : *verdict.bindings) absl::StrAppend(&text, "  ", name, " = ", value, "\n");
  text += "  processes:\n";
  for (const std::string& process : run.processes) absl::StrAppend(&text, "    ", process, "\n");
  text += "  run:\n";
  for (size_t i = 0; i < run.story.size(); ++i)
    absl::StrAppend(&text, i == run.cycle_line ? "  then, for ever:\n" : "", "    ", run.story[i], "\n");
  return text;
}

void add_failure(Json& object, const Counterexample& run) {
  const VerdictReport& verdict = run.verdict;
  if (verdict.pid) object["pid"] = *verdict.pid;
  object["event"] = verdict.event;
  object["cause"] = verdict.cause;
  object["message"] = verdict.message;
  if (!verdict.file.empty()) {
    object["file"] = verdict.file;
    object["line"] = verdict.line;
  }
  Json& bindings = object["bindings"] = Json::object();
  for (const auto& [name, value] : *verdict.bindings) bindings[name] = value;
  object["trace"] = run.entries;
  if (run.cycle_entry) object["cycle"] = *run.cycle_entry;
  object["run"] = run.story;
}

}  // namespace

std::string as_text(const Finding& finding) {
  const std::string heading = absl::StrCat(finding.property, " (", finding.effort.states, " states)");
  switch (finding.result) {
    case Finding::Result::kHolds:
      return absl::StrCat(finding.property == kDeadlock ? "no " : "holds ", heading, "\n");
    case Finding::Result::kIncomplete:
      return absl::StrCat("incomplete ", heading, ": ", finding.problem, "\n");
    case Finding::Result::kUnmatched:
      return absl::StrCat("not checked ", finding.property, ": it matched no process\n");
    default:
      return failure_text(finding);
  }
}

std::string as_json(const Finding& finding) {
  Json object = {{"type", "verdict"}, {"verdict", "yes"}, {"property", finding.property}, {"pid", nullptr}};
  if (finding.result == Finding::Result::kFails) {
    object["verdict"] = "no";
    add_failure(object, finding.counterexample);
  } else if (finding.result != Finding::Result::kHolds) {
    const bool unmatched = finding.result == Finding::Result::kUnmatched;
    object["verdict"] = "end";
    object["cause"] = unmatched ? "unmatched" : "incomplete";
    object["message"] = unmatched ? "it matched no process" : finding.problem;
  }
  object["states"] = finding.effort.states;
  object["transitions"] = finding.effort.transitions;
  object["bytes"] = finding.effort.bytes;
  return line_of(object);
}

std::string as_trace(const Finding& finding) {
  const Counterexample& run = finding.counterexample;
  std::string text = absl::StrCat("% ", finding.property, ": ", run.verdict.message, "\n");
  for (size_t i = 0; i < run.entries.size(); ++i)
    absl::StrAppend(&text, i == run.cycle_entry ? "% then, for ever:\n" : "", run.entries[i], "\n");
  return text;
}

ExitStatus exit_status(const std::vector<Finding>& findings) {
  if (tally(findings, Finding::Result::kFails) > 0) return ExitStatus::kViolation;
  const bool only_deadlock = tally(findings, Finding::Result::kHolds) <= 1;
  return only_deadlock || tally(findings, Finding::Result::kIncomplete) > 0 ? ExitStatus::kIncomplete
                                                                            : ExitStatus::kClean;
}

std::string summary_text(const std::vector<Finding>& findings) {
  const ExitStatus status = exit_status(findings);
  const Bytes failed = status == ExitStatus::kViolation ? "violated" : "incomplete";
  const size_t held = tally(findings, Finding::Result::kHolds);
  const size_t violated = tally(findings, Finding::Result::kFails);
  return absl::StrCat(status == ExitStatus::kClean ? "clean" : failed, ": ", held, " proved, ", violated,
                      " violated, ", findings.size() - held - violated, " undecided\n");
}

std::string summary_json(const std::vector<Finding>& findings) {
  size_t events = 0;
  for (const Finding& finding : findings) events += finding.counterexample.entries.size();
  return line_of({{"type", "summary"},
                  {"events", events},
                  {"gaps", tally(findings, Finding::Result::kIncomplete)},
                  {"violations", tally(findings, Finding::Result::kFails)},
                  {"satisfied", tally(findings, Finding::Result::kHolds)}});
}

}  // namespace mcn::verify
