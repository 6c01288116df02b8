#pragma once

#include <asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "cnode/link/link.h"
#include "cnode/session/decoder.h"
#include "cnode/session/feedback.h"
#include "cnode/session/pacer.h"
#include "cnode/session/reloader.h"
#include "monitor/report/checker.h"

namespace mcn {

struct SessionOptions {
  NodeAddress address;
  absl::StatusOr<Cookie> cookie;
  PlanOptions plan;
  std::string notify;
  Syntax syntax = Syntax::kErlang;
};

// Watches one node: attaches, keeps the shim's batches flowing into a checker, attaches again after a lost
// connection, and detaches. It runs on one io_context thread, and must outlive that context's run().
class Session {
 public:
  struct Hooks {
    std::function<void()> attached = [] {};
    // The session is over. The status is an error if it never attached.
    std::function<void(const absl::Status&)> finished = [](const absl::Status&) {};
  };

  Session(asio::io_context& io, Program program, SessionOptions options, Reporter& reporter);

  Hooks& hooks() { return hooks_; }
  Checker& checker() { return checker_; }
  Link* link() { return link_.get(); }
  bool is_watching() const { return phase_ == Phase::kWatching; }
  void add_to(Summary& summary) const;

  void start() { connect(); }
  // Checks the events that are in flight, then detaches.
  void stop();
  // Starts a session that has finished again.
  void restart();
  void reload(Program program) { reloader_.request(std::move(program)); }

 private:
  enum class Phase : uint8_t {
    kConnecting,
    kAdopting,  // connected; the shim is starting, or pausing after a loss
    kWatching,
    kDraining,
    kDetaching,
    kRetrying,
    kFinished,
  };

  void connect();
  void on_handshake(absl::StatusOr<Handshake> handshake);
  void on_message(Term message);
  void on_batch(Term number, Term batch);
  void on_census(Term census);
  void on_caught_up();
  void on_ready(int probes_left);
  void announce();
  void on_lost(const absl::Status& why, Bytes gap_reason);
  void detach();
  void finish(const absl::Status& status);
  void poll();
  void every_second();
  void report_waiting();
  void ask(const Message& request);
  void notice(const std::string& topic, const std::string& message);
  void enter(Phase phase, Clock::duration limit = Clock::duration::zero());

  asio::io_context& io_;
  SessionOptions options_;
  Reporter& reporter_;
  Hooks hooks_;
  Checker checker_;
  Decoder decoder_;
  Pacer pacer_;
  Feedback feedback_;
  Reloader reloader_;
  asio::steady_timer timer_;
  std::jthread connector_;
  std::shared_ptr<Link> link_;
  std::optional<OwnedTerm> keeper_;
  std::string node_;
  std::string last_notice_;

  Phase phase_ = Phase::kConnecting;
  Clock::time_point phase_ends_;
  int64_t silent_seconds_ = 0;
  Clock::time_point next_second_;
  std::optional<Clock::time_point> waiting_since_;
  Clock::duration backoff_{};
  bool ever_attached_ = false;
  bool announced_ = false;
  bool tracing_ = false;
  bool stopping_ = false;

  int64_t next_batch_ = 0;
  uint64_t earlier_resets_ = 0;  // of the shims before this one
  uint64_t received_bytes_ = 0;
  uint64_t acknowledged_bytes_ = 0;
  uint64_t undelivered_ = 0;
  std::vector<std::pair<Slot, OwnedTerm>> unwatched_;
  std::vector<OwnedTerm> early_requests_;
};

}  // namespace mcn
