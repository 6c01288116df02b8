#include "cnode/cli/commands.h"

#include <iostream>

#include "monitor/term/utf8.h"

namespace mcn {

ExitStatus refuse(const absl::Status& why) {
  std::cerr << "monitor_cnode: " << safe_text(why.message()) << "\n";
  return ExitStatus::kBadInput;
}

}  // namespace mcn
