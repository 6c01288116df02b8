#include "cnode/output/console.h"

#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "monitor/report/describe.h"
#include "monitor/report/json_reporter.h"
#include "monitor/report/terminal_reporter.h"

namespace mcn {
namespace {

constexpr size_t kMostBacklog = size_t{128} << 20U;
constexpr size_t kComfortableBacklog = size_t{4} << 20U;
constexpr uint64_t kSecondsBetweenLoggedStatuses = 60;

bool is_capable_terminal(int descriptor) {
  return isatty(descriptor) != 0 && absl::NullSafeStringView(std::getenv("TERM")) != "dumb";
}

}  // namespace

Console::Console(bool json, WhenFull when_full)
    : out_(STDOUT_FILENO),
      log_(STDERR_FILENO),
      when_full_(when_full),
      interactive_(!json && is_capable_terminal(STDOUT_FILENO) && isatty(STDERR_FILENO) != 0) {
  const bool colour =
      is_capable_terminal(STDOUT_FILENO) && absl::NullSafeStringView(std::getenv("NO_COLOR")).empty();
  if (json) {
    format_ = std::make_unique<JsonReporter>(*this);
  } else {
    format_ = std::make_unique<TerminalReporter>(*this, colour);
  }
}

void Console::wait_for_room() { out_.wait_for_backlog_below(kComfortableBacklog); }

bool Console::has_room() {
  if (when_full_ == WhenFull::kWait) wait_for_room();
  // Once reports are being dropped, wait for real room, or each drop would get a gap of its own.
  if (out_.backlog() >= (dropped_ > 0 ? kMostBacklog / 2 : kMostBacklog)) return false;
  report_dropped();
  return true;
}

void Console::report_dropped() {
  if (dropped_ == 0) return;
  ++gaps_;
  format_->on_gap({std::string(kNoNode), "output",
                   absl::StrCat(describe_gap("output"), ": ", dropped_, " were dropped, ",
                                dropped_violations_, " of them violations")});
  dropped_ = dropped_violations_ = 0;
}

void Console::on_verdict(const VerdictReport& verdict) {
  if (has_room()) return format_->on_verdict(verdict);
  ++dropped_;
  if (verdict.kind == Verdict::Kind::kNo) ++dropped_violations_;
}

void Console::on_gap(const GapReport& gap) {
  if (has_room()) return format_->on_gap(gap);
  ++dropped_;
}

void Console::on_status(const Summary& so_far) {
  if (has_room()) format_->on_status(so_far);
}

void Console::amend(Summary& summary) {
  report_dropped();
  out_.flush();
  out_.wait_for_backlog_below(1);
  if (broken()) {
    ++gaps_;
    log_.write(absl::StrCat("monitor_cnode: cannot write to standard output: ",
                            std::generic_category().message(out_.error()), "\n"));
  }
  summary.gaps += gaps_;
}

void Console::erase_status() {
  if (std::exchange(status_shown_, false)) out_.write("\r\x1B[K");
}

void Console::write(Bytes text) {
  erase_status();
  out_.write(text);
}

void Console::log(Bytes text) {
  // On one terminal, one writer keeps the logs clear of the status line.
  if (interactive_) return write(text);
  if (std::exchange(progress_shown_, false)) log_.write("\r\x1B[K");
  if (log_.backlog() < kComfortableBacklog) log_.write(text);
  log_.flush();
}

void Console::status(Bytes line) {
  if (interactive_) {
    erase_status();
    status_ = std::string(line);
  } else if (!line.empty() && ++statuses_ % kSecondsBetweenLoggedStatuses == 0) {
    log(absl::StrCat(line, "\n"));
  }
}

void Console::progress(Bytes line) {
  if (interactive_) return status(line);
  if (!is_capable_terminal(STDERR_FILENO) || isatty(STDOUT_FILENO) != 0) return;
  log(line);
  progress_shown_ = !line.empty();
}

void Console::flush() {
  // Wrapping is off meanwhile, since a line that wraps cannot be erased.
  if (!status_.empty() && !std::exchange(status_shown_, true))
    out_.write(absl::StrCat("\x1B[?7l", status_, "\x1B[?7h"));
  out_.flush();
}

}  // namespace mcn
