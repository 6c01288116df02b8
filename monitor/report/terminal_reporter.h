#pragma once

#include <absl/container/btree_map.h>

#include "monitor/report/reporter.h"

namespace mcn {

// Reports for people. The first few of a kind are shown in full, and the rest are counted.
class TerminalReporter final : public Reporter {
 public:
  TerminalReporter(Writer& writer, bool colour) : writer_(writer), colour_(colour) {}

  void on_attached(const std::string& node) override;
  void on_verdict(const VerdictReport& verdict) override;
  void on_gap(const GapReport& gap) override;
  void on_notice(const Notice& notice) override;
  void on_status(const Summary& so_far) override;
  void on_summary(const Summary& summary) override;
  void flush() override { writer_.flush(); }

 private:
  struct Repeats {
    size_t shown = 0;
    size_t folded = 0;
    size_t quiet_seconds = 0;
  };

  bool fold(const std::string& description);
  void write_folded();
  std::string paint(Bytes code, Bytes text) const;

  Writer& writer_;
  bool colour_;
  absl::btree_map<std::string, Repeats> repeats_;
  uint64_t events_before_ = 0;
};

}  // namespace mcn
