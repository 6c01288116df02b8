#include <iostream>

#include "cnode/cli/commands.h"
#include "monitor/compile/dot.h"
#include "monitor/compile/warnings.h"
#include "monitor/term/utf8.h"

namespace mcn {

ExitStatus run_check(const Options& options, const Program& program) {
  for (const auto& property : program) {
    if (options.dot) {
      std::cout << to_dot(*property);
      continue;
    }
    const Source& source = property->source();
    std::cout << "ok " << safe_text(property->name) << " (" << safe_text(source.name()) << ", line "
              << source.line(property->span) << ")\n   a late join keeps " << describe_late_join(*property)
              << "\n";
  }
  return ExitStatus::kClean;
}

}  // namespace mcn
