#pragma once

#include "monitor/report/reporter.h"

namespace mcn {

// One JSON object a line. Nothing is folded.
class JsonReporter final : public Reporter {
 public:
  explicit JsonReporter(Writer& writer) : writer_(writer) {}

  void on_attached(const std::string& node) override;
  void on_verdict(const VerdictReport& verdict) override;
  void on_gap(const GapReport& gap) override;
  void on_notice(const Notice& notice) override;
  void on_summary(const Summary& summary) override;
  void flush() override { writer_.flush(); }

 private:
  Writer& writer_;
  std::string line_;
};

}  // namespace mcn
