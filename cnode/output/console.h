#pragma once

#include <memory>

#include "cnode/output/background_writer.h"
#include "monitor/report/reporter.h"

namespace mcn {

// Reports on standard output, as text or JSON, and logs on standard error.
class Console final : public Reporter, public Writer {
 public:
  enum class WhenFull : uint8_t {
    kWait,  // the input is a file, and can wait too
    kDrop,  // a node cannot: reports are counted, and the count becomes a gap
  };

  Console(bool json, WhenFull when_full);

  void on_attached(const std::string& node) override { format_->on_attached(node); }
  void on_verdict(const VerdictReport& verdict) override;
  void on_gap(const GapReport& gap) override;
  void on_notice(const Notice& notice) override { format_->on_notice(notice); }
  void on_status(const Summary& so_far) override;
  void amend(Summary& summary) override;
  void on_summary(const Summary& summary) override { format_->on_summary(summary); }

  void write(Bytes text) override;
  void log(Bytes text) override;
  void status(Bytes line) override;
  void flush() override;

  // A status line that is shown also while standard output goes elsewhere. An empty one erases it.
  void progress(Bytes line);
  // Another program writes to the terminal, so there is no status line.
  void share_terminal() { interactive_ = false; }
  void wait_for_room();

  // Nobody reads standard output any more, or it cannot be written.
  bool broken() { return out_.error() != 0; }

 private:
  bool has_room();
  void report_dropped();
  void erase_status();

  BackgroundWriter out_;
  BackgroundWriter log_;
  std::unique_ptr<Reporter> format_;
  WhenFull when_full_;
  bool interactive_;
  std::string status_;
  bool status_shown_ = false;
  bool progress_shown_ = false;  // on standard error
  uint64_t statuses_ = 0;
  uint64_t dropped_ = 0;
  uint64_t dropped_violations_ = 0;
  uint64_t gaps_ = 0;
};

}  // namespace mcn
