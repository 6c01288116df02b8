#include "cnode/cli/child.h"

#include <absl/strings/str_cat.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

namespace mcn {

absl::Status Child::start(std::vector<std::string> command, bool quiet, std::function<void(int)> ended) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (quiet) posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  // A socket that it inherited would keep a node tracing after we are killed.
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGPIPE);
  sigaddset(&ignored_here, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    return absl::NotFoundError(
        absl::StrCat("cannot run ", command[0], ": ", std::generic_category().message(error)));
  pid_ = pid;
  ended_ = std::move(ended);
  await();
  return absl::OkStatus();
}

void Child::await() {
  exits_.async_wait([this](asio::error_code error, int /*signal*/) {
    constexpr int kKilledBySignal = 128;
    int status = 0;
    if (error) return;
    if (waitpid(pid_, &status, WNOHANG) != pid_) return await();
    pid_ = 0;
    ended_(WIFEXITED(status) ? WEXITSTATUS(status) : kKilledBySignal + WTERMSIG(status));
  });
}

void Child::terminate() {
  if (running()) kill(pid_, std::exchange(terminated_, true) ? SIGKILL : SIGTERM);
}

}  // namespace mcn
