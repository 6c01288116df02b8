#include <absl/strings/str_cat.h>

#include <asio/signal_set.hpp>
#include <csignal>
#include <iostream>

#include "cnode/cli/commands.h"
#include "cnode/cli/cookie.h"
#include "cnode/output/console.h"
#include "cnode/output/fanout.h"
#include "cnode/session/session.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

class Watch {
 public:
  Watch(const Options& options, const Program& program, SessionOptions session)
      : options_(options),
        console_(options.json, Console::WhenFull::kDrop),
        session_(io_, program, std::move(session), reporters_) {
    reporters_.add(console_);
    reporters_.on_program(program);
  }

  ExitStatus run() {
    signals_.async_wait([this](asio::error_code error, int /*signal*/) {
      if (!error) session_.stop();
    });
    session_.hooks().attached = [this] { on_attached(); };
    session_.hooks().finished = [this](const absl::Status& status) {
      status_ = status;
      io_.stop();
    };
    session_.start();
    io_.run();
    // From here a signal ends the program, even if standard output is blocked.
    signals_.clear();
    if (!status_.ok()) {
      console_.log(absl::StrCat("monitor_cnode: cannot attach: ", safe_text(status_.message()), ".\n"));
      return ExitStatus::kNotAttached;
    }
    Summary summary = so_far();
    reporters_.amend(summary);
    reporters_.on_summary(summary);
    return summary.exit_status();
  }

 private:
  Summary so_far() {
    Summary summary;
    session_.add_to(summary);
    return summary;
  }

  void on_attached() {
    if (std::exchange(attached_, true)) return;
    report_each_second();
    if (!options_.duration) return;
    end_.expires_after(absl::ToChronoNanoseconds(*options_.duration));
    end_.async_wait([this](asio::error_code /*error*/) { session_.stop(); });
  }

  void report_each_second() {
    second_.expires_after(std::chrono::seconds(1));
    second_.async_wait([this](asio::error_code /*error*/) {
      reporters_.on_status(so_far());
      reporters_.flush();
      if (console_.broken()) session_.stop();
      report_each_second();
    });
  }

  const Options& options_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  asio::steady_timer second_{io_};
  asio::steady_timer end_{io_};
  Console console_;
  Fanout reporters_;
  Session session_;
  absl::Status status_;
  bool attached_ = false;
};

}  // namespace

ExitStatus run_watch(const Options& options, const Program& program) {
  absl::StatusOr<NodeAddress> address = parse_node_address(options.node);
  absl::StatusOr<Cookie> cookie = find_cookie(options);
  const bool bad_cookie = !cookie.ok() && !absl::IsUnauthenticated(cookie.status());
  if (!address.ok() || bad_cookie) {
    std::cerr << "monitor_cnode: " << safe_text((bad_cookie ? cookie.status() : address.status()).message())
              << "\n";
    return ExitStatus::kBadInput;
  }
  if (options.port != 0) address->port = options.port;
  return Watch(options, program,
               {*std::move(address),
                std::move(cookie),
                {options.node_memory, options.unfiltered},
                options.notify,
                options.syntax})
      .run();
}

}  // namespace mcn
