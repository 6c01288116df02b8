// Findings as text, as JSON lines and as trace files.
#pragma once

#include "monitor/verify/search/finding.h"

namespace mcn::verify {

std::string as_text(const Finding& finding);
std::string as_json(const Finding& finding);
std::string as_trace(const Finding& finding);

ExitStatus exit_status(const std::vector<Finding>& findings);
std::string summary_text(const std::vector<Finding>& findings);
std::string summary_json(const std::vector<Finding>& findings);

}  // namespace mcn::verify
