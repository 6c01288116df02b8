#include "cnode/cli/commands.h"
namespace mcn {
ExitStatus run_watch(const Options&, const Program&) { return ExitStatus::kNotAttached; }
}  // namespace mcn
