// The shim, compiled. erlang_shim/embed.escript writes the definitions.
#pragma once

#include <vector>

#include "monitor/term/term.h"

namespace mcn {

struct ShimModule {
  Bytes name;
  Bytes beam;
};

std::vector<ShimModule> shim_modules();
// What each module's name ends in, after an underscore.
Bytes shim_digest();

}  // namespace mcn
