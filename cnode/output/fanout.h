#pragma once

#include <memory>
#include <vector>

#include "monitor/report/reporter.h"

namespace mcn {

// Passes every report on to several reporters, in the order in which they were added.
class Fanout final : public Reporter {
 public:
  void add(Reporter& reporter) { all_.push_back(&reporter); }
  void add(std::unique_ptr<Reporter> reporter) { add(*owned_.emplace_back(std::move(reporter))); }

  void on_program(const Program& program) override { each(&Reporter::on_program, program); }
  void on_attached(const std::string& node) override { each(&Reporter::on_attached, node); }
  void on_verdict(const VerdictReport& verdict) override { each(&Reporter::on_verdict, verdict); }
  void on_gap(const GapReport& gap) override { each(&Reporter::on_gap, gap); }
  void on_notice(const Notice& notice) override { each(&Reporter::on_notice, notice); }
  void on_status(const Summary& so_far) override { each(&Reporter::on_status, so_far); }
  void amend(Summary& summary) override { each(&Reporter::amend, summary); }
  void on_summary(const Summary& summary) override { each(&Reporter::on_summary, summary); }
  void flush() override { each(&Reporter::flush); }

 private:
  void each(auto method, auto&... arguments) {
    for (Reporter* reporter : all_) (reporter->*method)(arguments...);
  }

  std::vector<Reporter*> all_;
  std::vector<std::unique_ptr<Reporter>> owned_;
};

}  // namespace mcn
