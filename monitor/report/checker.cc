#include "monitor/report/checker.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "monitor/compile/revision.h"
#include "monitor/compile/suggest.h"
#include "monitor/report/describe.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr size_t kShownTermBytes = 600;
constexpr size_t kMostSignatures = 10'000;
constexpr size_t kNearestShown = 3;

size_t distance_between(const Selector& selector, const Function& signature) {
  return 2 * (selector.module ? edit_distance(*selector.module, signature.module) : 0) +
         edit_distance(selector.name.value_or(selector.function),
                       selector.name ? signature.module : signature.name) +
         (selector.arity == signature.arity ? 0 : 1);
}

}  // namespace

Checker::Checker(Program program, Reporter& reporter, Syntax syntax, EngineLimits limits)
    : engine_(std::move(program), *this, limits),
      reporter_(reporter),
      style_{.syntax = syntax, .limit = kShownTermBytes} {}

void Checker::set_node(const std::string& node) {
  node_ = node;
  style_.local_node = node_;
  engine_.set_node(node_);
}

void Checker::set_label(const std::string& label) {
  label_ = label;
  style_.local_node = label_;
}

void Checker::reload(Program program, const Event& last) {
  for (size_t index = 0; index < engine_.program().size(); ++index) {
    const Property& property = *engine_.program()[index];
    const uint64_t violations = engine_.stats(index).violations;
    if (violations > 0 && !contains(program, property))
      earlier_violations_[safe_text(property.name)] += violations;
  }
  first_unmatched_ = 0;
  if (hooks_.program) hooks_.program(program);
  engine_.reload(std::move(program), last);
}

void Checker::note(const Event& event) {
  const bool lost =
      event.kind == EventKind::kGap || event.kind == EventKind::kLoss || event.kind == EventKind::kReset;
  if (lost && !event.fields[0].is(Kind::kNil)) {
    const Term reason = event.fields[0];
    report_gap(reason.is(Kind::kAtom) ? reason.bytes() : "trace",
               event.kind == EventKind::kGap ? event.subject : Term::nil());
  }
  if (!introduces_process(event.kind)) return;
  while (first_unmatched_ < engine_.program().size() && engine_.stats(first_unmatched_).matched > 0)
    ++first_unmatched_;
  if (first_unmatched_ == engine_.program().size() || !node_.empty()) return;
  note_signature({std::string(event.fields[1].bytes()), std::string(event.fields[2].bytes()),
                  static_cast<size_t>(list_length(event.fields[3]).as_int())},
                 1);
}

void Checker::note_signature(const Function& signature, uint64_t count) {
  if (signatures_.size() < kMostSignatures || signatures_.contains(signature))
    signatures_[signature] += count;
}

void Checker::report_gap(Bytes reason, Term pid, std::optional<std::string> property) {
  ++gaps_;
  GapReport gap = {
      safe_text(style_.local_node), safe_text(reason), describe_gap(reason), {}, std::move(property)};
  if (pid.is(Kind::kPid)) gap.pid = to_string(pid, {.local_node = style_.local_node});
  reporter_.on_gap(gap);
}

void Checker::on_verdict(const Verdict& verdict) {
  const VerdictReport report = describe(verdict, style_);
  reporter_.on_verdict(report);
  if (hooks_.verdict) hooks_.verdict(verdict, report);
}

void Checker::on_over_budget(const Property& property, Term pid) {
  report_gap("budget", pid, safe_text(property.name));
}

void Checker::on_unwatched(Slot slot) {
  if (hooks_.unwatched) hooks_.unwatched(slot);
}

std::string Checker::nearest_signatures(const Property& property) const {
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const auto& [signature, count] : signatures_) {
    size_t distance = SIZE_MAX;
    for (const Selector& selector : property.selectors)
      distance = std::min(distance, distance_between(selector, signature));
    ranked.emplace_back(distance, absl::StrCat(to_string(Term::atom(signature.module)), ":",
                                               to_string(Term::atom(signature.name)), "/", signature.arity,
                                               " (", count, ")"));
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kNearestShown));
  return absl::StrJoin(ranked, ", ", [](std::string* out, const auto& entry) { *out += entry.second; });
}

void Checker::report_unmatched() {
  for (size_t index = 0; index < engine_.program().size(); ++index) {
    if (engine_.stats(index).matched > 0) continue;
    const Property& property = *engine_.program()[index];
    const std::string name = safe_text(property.name);
    const std::string nearest = nearest_signatures(property);
    reporter_.on_notice({"unmatched",
                         absl::StrCat("property ", name, " has matched no process: it selects ",
                                      property.source().summary(property.selectors.front().span),
                                      nearest.empty() ? "" : "; the nearest signatures are ", nearest),
                         name});
  }
}

void Checker::add_to(Summary& summary) const {
  summary.events += engine_.events();
  summary.gaps += gaps_;
  const auto first = std::ssize(summary.properties);
  for (size_t index = 0; index < engine_.program().size(); ++index) {
    summary.properties.push_back(
        {safe_text(style_.local_node), safe_text(engine_.program()[index]->name), engine_.stats(index)});
  }
  for (const auto& [name, violations] : earlier_violations_) {
    auto& all = summary.properties;
    auto same = std::ranges::find(all.begin() + first, all.end(), name, &PropertySummary::name);
    if (same == all.end()) same = all.insert(same, {safe_text(style_.local_node), name, {}});
    same->stats.violations += violations;
  }
}

}  // namespace mcn
