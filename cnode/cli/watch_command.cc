#include <absl/strings/str_cat.h>

#include <asio/signal_set.hpp>
#include <csignal>

#include "cnode/cli/child.h"
#include "cnode/cli/commands.h"
#include "cnode/cli/spec_files.h"
#include "cnode/cli/targets.h"
#include "cnode/output/console.h"
#include "cnode/output/fanout.h"
#include "cnode/output/junit.h"
#include "cnode/recording/recorder.h"
#include "cnode/session/cluster.h"
#include "monitor/compile/revision.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

class Watch {
 public:
  Watch(const Options& options, const Program& program, SessionOptions session)
      : options_(options),
        console_(options.json, Console::WhenFull::kDrop),
        cluster_(io_, program, std::move(session), reporters_) {}

  ExitStatus run() {
    if (const absl::Status opened = open_outputs(); !opened.ok()) return refuse(opened);
    reporters_.add(console_);
    reporters_.on_program(cluster_.program());
    if (!options_.child.empty()) console_.share_terminal();
    await_signal();
    cluster_.hooks().attached = [this] { on_attached(); };
    cluster_.hooks().settled = [this] { start_child(); };
    cluster_.hooks().finished = [this](const absl::Status& status) {
      attach_status_ = status;
      io_.stop();
    };
    cluster_.start(*target_addresses(options_), options_.cluster);
    io_.run();
    // From here a signal ends the program, even if standard output is blocked.
    signals_.clear();
    const ExitStatus status = conclude();
    const absl::Status written = junit_ == nullptr ? absl::OkStatus() : junit_->write();
    return written.ok() ? status : refuse(written);
  }

 private:
  absl::Status open_outputs() {
    absl::StatusOr<std::unique_ptr<Reporter>> service = start_service(options_.service, console_);
    if (!service.ok()) return service.status();
    reporters_.add(*std::move(service));
    if (!options_.record.empty()) {
      absl::StatusOr<std::unique_ptr<Recorder>> recorder = Recorder::create(options_.record, reporters_);
      if (!recorder.ok()) return recorder.status();
      cluster_.hooks().added = [to = recorder->get()](Checker& checker) { to->follow(checker); };
      reporters_.add(*std::move(recorder));
    }
    if (!options_.junit.empty()) {
      absl::StatusOr<std::unique_ptr<JunitReporter>> junit = JunitReporter::create(options_.junit);
      if (!junit.ok()) return junit.status();
      junit_ = junit->get();
      reporters_.add(*std::move(junit));
    }
    return absl::OkStatus();
  }

  ExitStatus conclude() {
    if (!attach_status_.ok()) {
      end_step("attach", absl::StrCat("cannot attach: ", attach_status_.message()));
      return ExitStatus::kNotAttached;
    }
    Summary summary = so_far();
    reporters_.amend(summary);
    reporters_.on_summary(summary);
    if (options_.child.empty()) return summary.exit_status();
    end_step("command", child_failure_);
    const bool command_decides = child_exit_ != 0 && summary.exit_status() != ExitStatus::kViolation;
    return command_decides ? static_cast<ExitStatus>(child_exit_) : summary.exit_status();
  }

  void end_step(Bytes name, const std::string& failure) {
    if (!failure.empty()) console_.log(absl::StrCat("monitor_cnode: ", safe_text(failure), ".\n"));
    if (junit_ != nullptr) junit_->add_step(name, failure);
  }

  Summary so_far() {
    Summary summary;
    cluster_.add_to(summary);
    return summary;
  }

  void await_signal() {
    signals_.async_wait([this](asio::error_code error, int signal) {
      if (error) return;
      signal == SIGHUP ? reload() : stop();
      await_signal();
    });
  }

  // What a command does on its way out is watched too.
  void stop() { child_.running() ? child_.terminate() : cluster_.stop(); }

  void reload() {
    std::string messages;
    const std::optional<Program> loaded = load_specs(options_.specs, messages);
    console_.log(messages);
    if (loaded) {
      cluster_.reload(keep_unchanged(cluster_.program(), *loaded));
      reporters_.on_program(cluster_.program());
    } else {
      reporters_.on_notice({"reload_failed", "the specs have errors, so the old properties stay in force"});
    }
    reporters_.flush();
  }

  void start_child() {
    if (options_.child.empty()) return;
    reporters_.flush();
    const auto ended = [this](int status, std::string failure) {
      child_exit_ = status;
      child_failure_ = std::move(failure);
      cluster_.stop();
    };
    const absl::Status started = child_.start(options_.child, options_.json, [this, ended](int status) {
      ended(status, status == 0 ? "" : absl::StrCat(options_.child.front(), " ended with status ", status));
    });
    if (!started.ok()) ended(static_cast<int>(ExitStatus::kBadInput), std::string(started.message()));
  }

  void on_attached() {
    if (std::exchange(attached_, true)) return;
    report_each_second();
    if (!options_.duration) return;
    end_.expires_after(absl::ToChronoNanoseconds(*options_.duration));
    end_.async_wait([this](asio::error_code /*error*/) { stop(); });
  }

  void report_each_second() {
    second_.expires_after(std::chrono::seconds(1));
    second_.async_wait([this](asio::error_code /*error*/) {
      reporters_.on_status(so_far());
      reporters_.flush();
      if (console_.broken()) stop();
      report_each_second();
    });
  }

  const Options& options_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM, SIGHUP};
  asio::steady_timer second_{io_};
  asio::steady_timer end_{io_};
  Console console_;
  Fanout reporters_;
  JunitReporter* junit_ = nullptr;
  Cluster cluster_;
  Child child_{io_};
  absl::Status attach_status_;
  int child_exit_ = static_cast<int>(ExitStatus::kIncomplete);
  std::string child_failure_ = "stopped before the command was run";
  bool attached_ = false;
};

}  // namespace

ExitStatus run_watch(const Options& options, const Program& program) {
  absl::StatusOr<SessionOptions> session = session_options(options);
  return session.ok() ? Watch(options, program, *std::move(session)).run() : refuse(session.status());
}

}  // namespace mcn
