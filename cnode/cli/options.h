#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cnode/cli/service.h"
#include "monitor/report/reporter.h"
#include "monitor/term/print.h"

namespace mcn {

struct VerifyOptions {
  std::string start;
  std::vector<std::string> folders;
  std::vector<std::string> crash;
  std::optional<uint32_t> most_crashes;
  std::string timeouts = "any";
  std::string traces;
  bool no_symmetry = false;
  size_t most_messages = 32;
  size_t most_states = 1'000'000'000;
  size_t most_bytes = size_t{4} << 30U;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, and it is ordered by command.
struct Options {
  enum class Command : uint8_t { kWatch, kCheck, kReplay, kVerify, kDiscover };

  Command command = Command::kWatch;
  std::string config;
  std::vector<std::string> specs;
  std::string junit;
  bool json = false;
  Syntax syntax = Syntax::kErlang;

  // Watching.
  std::vector<std::string> nodes;
  bool cluster = false;
  uint16_t port = 0;
  std::string cookie;
  std::string cookie_file;
  bool cookie_from_config = false;  // so the environment comes first
  std::optional<absl::Duration> duration;
  std::string notify;
  size_t node_memory = size_t{64} << 20U;
  bool unfiltered = false;
  std::string record;
  std::vector<std::string> child;  // the command after --
  ServiceOptions service;

  // check
  bool dot = false;

  // replay
  std::string trace;
  bool follow = false;
  bool print = false;
  std::string only;

  // discover
  std::string signature;
  size_t count = 20;
  bool messages = false;

  VerifyOptions verify;
};

// The options, or the status to exit with after help or a usage error. Wipes the cookie from `argv`.
std::variant<Options, ExitStatus> parse_options(int argc, char** argv);

}  // namespace mcn
