// The reporters that make a live run a service: the page and metrics at --listen, and alerts.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <memory>
#include <string>
#include <vector>

#include "monitor/report/reporter.h"

namespace mcn {

struct ServiceOptions {
  std::string listen;
  std::string token_file;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> alertmanagers;
  std::vector<std::string> webhooks;
  bool alert_payloads = false;
  absl::Duration alert_hold = absl::Minutes(15);
};

// One reporter for all that the options ask for. It learns the properties from on_program, and tells
// `console` what concerns the operator. An error is the user's to correct.
absl::StatusOr<std::unique_ptr<Reporter>> start_service(const ServiceOptions& options, Reporter& console);

}  // namespace mcn
