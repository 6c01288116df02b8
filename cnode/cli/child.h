#pragma once

#include <absl/status/status.h>
#include <sys/types.h>

#include <asio/signal_set.hpp>
#include <functional>
#include <string>
#include <vector>

namespace mcn {

// The command after `--`.
class Child {
 public:
  explicit Child(asio::io_context& io) : exits_(io, SIGCHLD) {}

  // `ended` gets its status as a shell gives it. With `quiet`, its standard output goes to standard error.
  absl::Status start(std::vector<std::string> command, bool quiet, std::function<void(int status)> ended);
  bool running() const { return pid_ > 0; }
  // SIGTERM the first time, then SIGKILL.
  void terminate();

 private:
  void await();

  asio::signal_set exits_;
  std::function<void(int)> ended_;
  pid_t pid_ = 0;
  bool terminated_ = false;
};

}  // namespace mcn
