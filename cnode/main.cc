#include <csignal>
#include <iostream>

#include "cnode/cli/commands.h"
#include "cnode/cli/spec_files.h"

namespace mcn {
namespace {

ExitStatus run(const Options& options) {
  if (options.command == Options::Command::kDiscover) return run_discover(options);
  if (options.print) return run_print(options);
  std::string messages;
  const std::optional<Program> program = load_specs(options.specs, messages);
  std::cerr << messages;
  if (!program) return ExitStatus::kBadInput;
  switch (options.command) {
    case Options::Command::kCheck:
      return run_check(options, *program);
    case Options::Command::kReplay:
      return run_replay(options, *program);
    case Options::Command::kVerify:
      return run_verify(options, *program);
    case Options::Command::kDiscover:
    case Options::Command::kWatch:
      break;
  }
  return run_watch(options, *program);
}

}  // namespace
}  // namespace mcn

int main(int argc, char** argv) {
  // ei writes to its socket without suppressing this signal.
  std::signal(SIGPIPE, SIG_IGN);
  // A recording that reaches the limit on file size is a failed write, not the end of checking.
  std::signal(SIGXFSZ, SIG_IGN);
  const auto parsed = mcn::parse_options(argc, argv);
  const auto* options = std::get_if<mcn::Options>(&parsed);
  return static_cast<int>(options != nullptr ? mcn::run(*options) : std::get<mcn::ExitStatus>(parsed));
}
