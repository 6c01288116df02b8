#pragma once

#include <absl/status/status.h>

#include "cnode/cli/options.h"
#include "monitor/compile/property.h"

namespace mcn {

ExitStatus run_watch(const Options& options, const Program& program);
ExitStatus run_check(const Options& options, const Program& program);
ExitStatus run_replay(const Options& options, const Program& program);
ExitStatus run_verify(const Options& options, const Program& program);
ExitStatus run_print(const Options& options);
ExitStatus run_discover(const Options& options);

// Says why on standard error, and gives kBadInput.
ExitStatus refuse(const absl::Status& why);

}  // namespace mcn
