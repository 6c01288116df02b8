#pragma once

#include <absl/container/btree_set.h>

#include <functional>
#include <list>
#include <string>
#include <vector>

#include "cnode/session/session.h"

namespace mcn {

// ei waits with select(), which cannot take descriptors past 1023.
inline constexpr size_t kMostNodes = 200;

// Watches several nodes, each with a session of its own, and can follow the nodes that they are connected to.
// A node that cannot be attached to is a gap, and is tried again. It must outlive its context's run().
class Cluster {
 public:
  struct Hooks {
    // A node is about to be connected to for the first time.
    std::function<void(Checker&)> added = [](Checker&) {};
    std::function<void()> attached = [] {};
    // Called once: some node is attached, and each other one that is known has been tried.
    std::function<void()> settled = [] {};
    // The status is an error if no node was ever attached.
    std::function<void(const absl::Status&)> finished = [](const absl::Status&) {};
  };

  // The address in `options` is not used.
  Cluster(asio::io_context& io, Program program, SessionOptions options, Reporter& reporter);

  Hooks& hooks() { return hooks_; }
  const Program& program() const { return program_; }

  void start(const std::vector<NodeAddress>& targets, bool follow);
  void reload(Program program);
  void stop();
  void add_to(Summary& summary) const;

 private:
  struct Member {
    std::string label;
    std::string alive;
    bool is_target = false;
    std::unique_ptr<Session> session;
    absl::btree_set<std::string> peers = {};  // of a target: its last answer to nodes()
    absl::Status failure = {};
    bool running = true;
    bool attached = false;  // ever
    bool tried = false;
    bool departed = false;
    bool unreachable = false;  // and reported

    const std::string& name() const;
    bool is(const std::string& node) const;
  };

  void add(const NodeAddress& address, bool is_target);
  void on_attached(Member& member);
  void on_finished(Member& member, const absl::Status& status);
  void ask_for_peers(Member& target);
  void follow_peers();
  void review();
  void report_unreachable(Member& member);
  void every_second();

  asio::io_context& io_;
  Program program_;
  SessionOptions options_;
  Reporter& reporter_;
  Hooks hooks_;
  asio::steady_timer timer_;
  std::list<Member> members_;
  bool follow_ = false;
  bool settled_ = false;
  bool stopping_ = false;
  bool finished_ = false;
  bool overfull_ = false;
};

}  // namespace mcn
