#include "cnode/cli/erlang_front_end.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "monitor/term/arena.h"
#include "monitor/verify/interpreter/bundle.h"
#include "monitor/verify/interpreter/request.h"

namespace mcn {
namespace {

constexpr int kFrontEndDescriptor = 3;
// Starting the VM takes longer than a small search, so it starts as little as erlc's does.
constexpr Bytes kErlCommand =
    "erl -mode minimal -boot no_dot_erlang -noinput +S 1:1 +SDcpu 1:1 +SDio 1 +sbwt none +sbwtdcpu none "
    "+sbwtdio none -env ERL_CRASH_DUMP_SECONDS 0 -eval";
// The first packet holds the front end itself, so that it needs no file.
constexpr const char* kBootstrap =
    "Port = open_port({fd, 3, 3}, [binary, eof, {packet, 4}]),"
    "{Code, Start, Folders} = receive {Port, {data, Data}} -> binary_to_term(Data); {Port, eof} -> halt() "
    "end,"
    "[{module, _} = code:load_binary(Module, \"\", Beam) || {Module, Beam} <- binary_to_term(Code)],"
    "mcn_front:serve(Port, Start, Folders).";

// In a process group of its own, so that Ctrl-C reaches only the search.
int spawn_erl(int descriptor, pid_t& child) {
  std::vector<std::string> words = absl::StrSplit(kErlCommand, ' ');
  words.emplace_back(kBootstrap);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, descriptor, kFrontEndDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&child, "erl", &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

ErlangFrontEnd::ErlangFrontEnd(const std::string& start, const std::vector<std::string>& folders) {
  std::array<int, 2> ends = {-1, -1};
  const bool paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const int error = paired ? spawn_erl(ends[1], child_) : errno;
  close(ends[1]);
  socket_ = ends[0];
  if (error != 0) {
    close(socket_);
    throw verify::BadInput{absl::StrCat("cannot run erl: ", std::generic_category().message(error))};
  }
  Arena arena;
  std::vector<Term> names(folders.size());
  std::ranges::transform(folders, names.begin(), Term::binary);
  Buffer packet;
  packet.put8(tag::kVersion);
  encode(packet,
         arena.tuple({Term::binary(verify::bundled_front_end()), Term::binary(start), arena.list(names)}),
         Form::kExternal);
  send_packet(packet.view());
}

// It has nothing to save.
ErlangFrontEnd::~ErlangFrontEnd() {
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  close(socket_);
}

std::string ErlangFrontEnd::ask(Bytes question) const {
  send_packet(question);
  return receive_exactly(load32(receive_exactly(sizeof(uint32_t)).data()));
}

// A failure shows when the answer is read.
void ErlangFrontEnd::send_packet(Bytes packet) const {
  Buffer out;
  out.put32(packet.size());
  out.append(packet);
  for (Bytes rest = out.view(); !rest.empty();) {
    const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest.remove_prefix(static_cast<size_t>(sent));
  }
}

std::string ErlangFrontEnd::receive_exactly(size_t count) const {
  std::string bytes(count, '\0');
  for (size_t done = 0; done < count;) {
    const ssize_t received = recv(socket_, &bytes[done], count - done, 0);
    if (received <= 0)
      throw verify::BadInput{"erl stopped: verify needs OTP 25 or later, with its compiler application"};
    done += static_cast<size_t>(received);
  }
  return bytes;
}

}  // namespace mcn
