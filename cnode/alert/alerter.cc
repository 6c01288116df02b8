#include "cnode/alert/alerter.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>

#include "monitor/term/identifier.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

constexpr absl::Duration kLongestFarewell = absl::Seconds(5);
// A chat cuts a longer message short, and would cut other alerts with it.
constexpr size_t kMostPayloadBytes = 3000;

std::string payloads_of(const VerdictReport& verdict) {
  std::vector<std::string> lines;
  lines.reserve(verdict.bindings->size() + verdict.last_events->size());
  for (const auto& [name, value] : *verdict.bindings) lines.push_back(absl::StrCat(name, " = ", value));
  lines.insert(lines.end(), verdict.last_events->begin(), verdict.last_events->end());
  const std::string text = absl::StrJoin(lines, "\n");
  return text.size() > kMostPayloadBytes ? text.substr(0, kMostPayloadBytes) + "..." : text;
}

}  // namespace

std::vector<Delivery> Alerter::deliveries() const {
  std::vector<Delivery> all;
  all.reserve(routes_.size());
  for (const Route& route : routes_) all.push_back(route.courier->delivery());
  return all;
}

void Alerter::on_verdict(const VerdictReport& verdict) {
  if (verdict.kind != Verdict::Kind::kNo) return;
  for (Route& route : routes_) {
    route.courier->raise({Alert::Cause::kViolation, verdict.node, verdict.property}, [&](Alert& alert) {
      alert.description =
          absl::StrCat(verdict.file, ":", verdict.line, ": ", verdict.message,
                       verdict.pid ? absl::StrCat(", in ", *verdict.pid, " ", verdict.signature)
                                   : ", across its processes");
      if (payloads_) alert.payloads = payloads_of(verdict);
    });
  }
}

void Alerter::on_gap(const GapReport& gap) {
  const Alert::Key& key = latest_gaps_[gap.node] = {Alert::Cause::kGap, gap.node, gap.reason};
  for (Route& route : routes_)
    route.courier->raise(key, [&](Alert& alert) { alert.description = gap.message; });
}

void Alerter::on_status(const Summary& so_far) {
  for (Route& route : routes_) {
    for (const NodeSummary& node : so_far.nodes) {
      if (!node.connected && latest_gaps_.contains(node.name))
        route.courier->prolong(latest_gaps_[node.name]);
    }
    report_problems(route, false);
  }
}

void Alerter::report_problems(Route& route, bool ending) {
  const Delivery delivery = route.courier->delivery();
  const std::string receiver = absl::StrCat(delivery.receiver, " (", safe_text(route.courier->host()), ")");
  if (std::exchange(route.reported_problem, delivery.problem) != delivery.problem) {
    console_.on_notice({"alert", delivery.problem.empty()
                                     ? absl::StrCat(receiver, " takes alerts again")
                                     : absl::StrCat("cannot post to ", receiver, ": ", delivery.problem)});
  }
  const uint64_t lost = delivery.refused + (ending ? delivery.pending : 0);
  if (lost == route.reported_lost) return;
  ++gaps_;
  console_.on_gap(
      {std::string(kNoNode), "alert",
       absl::StrCat(receiver, " did not take the alerts for ",
                    lost - std::exchange(route.reported_lost, lost), " of the violations and gaps")});
}

void Alerter::amend(Summary& summary) {
  const absl::Time deadline = absl::Now() + kLongestFarewell;
  for (Route& route : routes_) route.courier->hurry();
  for (Route& route : routes_) {
    route.courier->wait_until_settled(deadline);
    report_problems(route, true);
  }
  summary.gaps += gaps_;
}

}  // namespace mcn
