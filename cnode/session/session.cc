// A session's life: connecting, losing the connection, detaching. traffic.cc has what happens in between.
#include "cnode/session/session.h"

#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <asio/post.hpp>

#include "monitor/term/utf8.h"

namespace mcn {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollPeriod = 5ms;
constexpr auto kLongestSilence = 30s;
constexpr auto kLongestDrain = 750ms;
constexpr auto kLongestDetach = 200ms;
constexpr auto kFirstBackoff = 100ms;
constexpr auto kLongestBackoff = 2s;

}  // namespace

Session::Session(asio::io_context& io, Program program, SessionOptions options, Reporter& reporter)
    : io_(io),
      options_(std::move(options)),
      reporter_(reporter),
      checker_(std::move(program), reporter, options_.syntax),
      decoder_(checker_, watches_replies(checker_.engine().program())),
      pacer_(decoder_, checker_.engine(), [this](const Message& request) { ask(request); }),
      feedback_(options_.notify, [this](const Message& request) { ask(request); }),
      reloader_(checker_, decoder_, pacer_, reporter, options_.plan,
                [this](const Message& request) { ask(request); }),
      timer_(io) {
  checker_.set_label(options_.address.label());
  checker_.hooks().verdict = [this](const Verdict& verdict, const VerdictReport& report) {
    feedback_.on_verdict(verdict, report);
  };
  checker_.hooks().unwatched = [this](Slot slot) {
    if (!options_.plan.unfiltered && !reloader_.busy()) unwatched_.emplace_back(slot, decoder_.pid(slot));
  };
  decoder_.hooks().ready = [this] { on_ready(3); };
  decoder_.hooks().reset = [this] {
    pacer_.reset();
    reloader_.reset();
    unwatched_.clear();
    tracing_ = false;
    if (phase_ == Phase::kWatching) enter(Phase::kAdopting);
    if (phase_ == Phase::kDraining) detach();
  };
  asio::post(io_, [this] { poll(); });
}

void Session::enter(Phase phase, Clock::duration limit) {
  phase_ = phase;
  phase_ends_ = Clock::now() + limit;
}

void Session::connect() {
  enter(Phase::kConnecting);
  connector_ = std::jthread([this, address = options_.address] {
    asio::post(io_, [this, handshake = shake_hands(address, options_.cookie)] { on_handshake(handshake); });
  });
}

void Session::on_handshake(absl::StatusOr<Handshake> handshake) {
  if (stopping_) {
    if (handshake.ok()) close(handshake->socket);
    return finish(ever_attached_ ? absl::OkStatus()
                                 : absl::CancelledError("interrupted before it was attached"));
  }
  if (!handshake.ok()) return on_lost(handshake.status(), {});
  // From now on it is this node, even if others have appeared.
  options_.address.alive = handshake->alive;
  enter(Phase::kAdopting);
  silent_seconds_ = 0;
  announced_ = false;
  next_batch_ = 0;
  earlier_resets_ = decoder_.shim_resets();
  received_bytes_ = acknowledged_bytes_ = 0;
  link_ = std::make_shared<Link>(io_, *handshake);
  link_->start({
      .message = [this](Term message) { on_message(message); },
      .exit =
          [this](Term reason) {
            const bool refused =
                reason.is_tuple(2) && reason.element(0).is_atom("refused") && reason.element(1).is_binary();
            const Term why = refused ? reason.element(1) : reason;
            on_lost(absl::AbortedError(refused ? std::string(why.binary_bytes())
                                               : "the shim stopped: " + to_string(why, {.limit = 300})),
                    "shim");
          },
      .caught_up = [this] { on_caught_up(); },
      .closed = [this](const std::string& why) { on_lost(absl::UnavailableError(why), "connection"); },
  });
  const auto named = [this](std::string node) {
    node_ = std::move(node);
    checker_.set_node(node_);
    if (!ever_attached_) decoder_.reset();
  };
  start_shim(*link_, checker_.engine().program(), options_.plan, named,
             [this](absl::StatusOr<OwnedTerm> keeper) {
               if (!keeper.ok()) return on_lost(keeper.status(), {});
               keeper_ = *std::move(keeper);
               for (const OwnedTerm& request : std::exchange(early_requests_, {}))
                 ask(Message().term(request.get()));
             });
}

void Session::on_lost(const absl::Status& why, Bytes gap_reason) {
  if (link_ != nullptr) link_->close();
  keeper_.reset();
  early_requests_.clear();
  if (phase_ == Phase::kDetaching) return finish(absl::OkStatus());
  if (!ever_attached_) return finish(why);
  const bool was_connected = phase_ != Phase::kConnecting;
  enter(Phase::kRetrying,
        backoff_ = std::clamp<Clock::duration>(2 * backoff_, kFirstBackoff, kLongestBackoff));
  // The gap that the first loss opened is still open during later attempts.
  if (was_connected) decoder_.reset(announced_ ? gap_reason : "");
  if (stopping_) return finish(absl::OkStatus());
  notice("reconnecting", absl::StrCat("not attached to ", node_, ", and trying again: ", why.message()));
  reporter_.flush();
}

void Session::stop() {
  if (std::exchange(stopping_, true) || phase_ == Phase::kConnecting || phase_ == Phase::kFinished) return;
  if (!ever_attached_) return finish(absl::CancelledError("interrupted before it was attached"));
  if (phase_ == Phase::kRetrying) return finish(absl::OkStatus());
  if (!tracing_) return detach();
  enter(Phase::kDraining, kLongestDrain);
  if (needs_order(checker_.engine().program())) return pacer_.catch_up([this] { detach(); });
  // Without stamps nothing shows that the VM still holds a trace message back, so give it a second round.
  pacer_.catch_up([this] { pacer_.catch_up([this] { detach(); }); });
}

void Session::restart() {
  stopping_ = false;
  keeper_.reset();
  if (ever_attached_) decoder_.reset();
  enter(Phase::kRetrying);
  poll();
}

void Session::detach() {
  feedback_.log_skipped();
  ask(Message().atom("stop"));
  enter(Phase::kDetaching, kLongestDetach);
}

void Session::finish(const absl::Status& status) {
  enter(Phase::kFinished);
  if (link_ != nullptr) link_->close();
  timer_.cancel();
  hooks_.finished(status);
}

void Session::poll() {
  const Clock::time_point now = Clock::now();
  const bool connected = phase_ >= Phase::kAdopting && phase_ <= Phase::kDraining;
  if (connected) pacer_.poll();
  if (connected && now >= next_second_) every_second();
  if (phase_ == Phase::kWatching && keeper_) reloader_.poll();
  if (phase_ == Phase::kWatching) report_waiting();
  if (phase_ == Phase::kRetrying) reloader_.poll_offline();
  if (phase_ == Phase::kRetrying && now >= phase_ends_) {
    connect();
  } else if (phase_ == Phase::kDraining && now >= phase_ends_) {
    decoder_.report_loss("detach");
    detach();
  } else if (phase_ == Phase::kDetaching && now >= phase_ends_) {
    finish(absl::OkStatus());
  }
  if (phase_ == Phase::kFinished) return;
  timer_.expires_after(kPollPeriod);
  timer_.async_wait([this](asio::error_code error) {
    if (!error && phase_ != Phase::kFinished) poll();
  });
}

void Session::every_second() {
  next_second_ = Clock::now() + 1s;
  // Counted, not timed: it may be this process that was frozen.
  if (++silent_seconds_ > kLongestSilence.count())
    return on_lost(absl::DeadlineExceededError("the node has stopped answering"), "connection");
  if (keeper_) ask(Message().atom("ping"));
  if (is_watching()) pacer_.measure_lag();
  feedback_.log_skipped();
  if (std::exchange(undelivered_, 0) > 0) decoder_.report_loss("notify");
}

void Session::add_to(Summary& summary) const {
  const uint64_t events = summary.events;
  const uint64_t gaps = summary.gaps;
  checker_.add_to(summary);
  summary.nodes.push_back({safe_text(node_.empty() ? options_.address.label() : node_), is_watching(),
                           std::chrono::duration<double>(pacer_.lag()).count(), summary.events - events,
                           summary.gaps - gaps});
}

void Session::notice(const std::string& topic, const std::string& message) {
  if (std::exchange(last_notice_, message) != message) reporter_.on_notice({topic, safe_text(message)});
}

void Session::ask(const Message& request) {
  if (keeper_) return link_->send(keeper_->get(), Message().tuple(2).atom("monitor").append(request));
  // The shim's first batches can overtake the answer that names its keeper.
  if (phase_ == Phase::kAdopting) early_requests_.emplace_back(read(request.bytes().data()));
}

}  // namespace mcn
