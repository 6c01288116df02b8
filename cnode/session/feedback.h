#pragma once

#include <string>

#include "cnode/session/shim.h"
#include "monitor/report/reporter.h"

namespace mcn {

// Sends violations back to the node: to its logger, without traced data and at a bounded rate, and each in
// full to the process named by --notify.
class Feedback {
 public:
  Feedback(std::string notify, AskShim ask) : notify_(std::move(notify)), ask_(std::move(ask)) {}

  void on_verdict(const Verdict& verdict, const VerdictReport& report);
  // Call it once a second, and before detaching.
  void log_skipped();

 private:
  static constexpr size_t kLoggedInABurst = 20;

  void log(const std::string& text);
  void notify(const Verdict& verdict, const VerdictReport& report);

  std::string notify_;
  AskShim ask_;
  size_t allowance_ = kLoggedInABurst;
  size_t skipped_ = 0;
};

}  // namespace mcn
