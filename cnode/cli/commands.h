#pragma once

#include "cnode/cli/options.h"
#include "monitor/compile/property.h"

namespace mcn {

ExitStatus run_watch(const Options& options, const Program& program);
ExitStatus run_check(const Options& options, const Program& program);
ExitStatus run_replay(const Options& options, const Program& program);
ExitStatus run_verify(const Options& options, const Program& program);

}  // namespace mcn
