#pragma once

#include <memory>
#include <vector>

#include "cnode/alert/courier.h"
#include "monitor/report/reporter.h"

namespace mcn {

// Turns violations and gaps into alerts. One that a receiver refuses, or has not taken when the run ends,
// is a gap of its own.
class Alerter final : public Reporter {
 public:
  // `console` hears of problems with receivers.
  Alerter(Reporter& console, bool payloads) : console_(console), payloads_(payloads) {}

  void add(std::unique_ptr<Courier> courier) { routes_.push_back({std::move(courier)}); }
  std::vector<Delivery> deliveries() const;

  void on_verdict(const VerdictReport& verdict) override;
  void on_gap(const GapReport& gap) override;
  void on_status(const Summary& so_far) override;
  void amend(Summary& summary) override;

 private:
  struct Route {
    std::unique_ptr<Courier> courier;
    std::string reported_problem = {};
    uint64_t reported_lost = 0;
  };

  void report_problems(Route& route, bool ending);

  Reporter& console_;
  bool payloads_;
  std::vector<Route> routes_;
  // The latest gap of each node, which lasts while the node is not connected.
  absl::btree_map<std::string, Alert::Key> latest_gaps_;
  uint64_t gaps_ = 0;
};

}  // namespace mcn
