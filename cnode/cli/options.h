#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "monitor/report/reporter.h"
#include "monitor/term/print.h"

namespace mcn {

struct Options {
  enum class Command : uint8_t { kWatch, kCheck, kReplay };

  Command command = Command::kWatch;
  std::vector<std::string> specs;
  bool json = false;
  Syntax syntax = Syntax::kErlang;

  // Watching.
  std::string node;
  uint16_t port = 0;
  std::string cookie;
  std::string cookie_file;
  std::optional<absl::Duration> duration;
  std::string notify;
  size_t node_memory = size_t{64} << 20U;
  bool unfiltered = false;

  // check
  bool dot = false;

  // replay
  std::string trace;
};

// The options, or the status to exit with after help or a usage error. Wipes the cookie from `argv`.
std::variant<Options, ExitStatus> parse_options(int argc, char** argv);

}  // namespace mcn
