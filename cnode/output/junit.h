#pragma once

#include <absl/container/btree_map.h>
#include <absl/status/statusor.h>

#include <fstream>
#include <map>
#include <memory>
#include <string>

#include "monitor/report/reporter.h"

namespace mcn {

// Writes a JUnit XML report: a test case for each node and property, and one that says whether the run was
// complete. It holds no traced data, since CI systems show such reports widely.
class JunitReporter final : public Reporter {
 public:
  // Empties the file at once, so that an earlier run's report cannot pass for this one's.
  static absl::StatusOr<std::unique_ptr<JunitReporter>> create(const std::string& path);

  void on_verdict(const VerdictReport& verdict) override;
  void on_gap(const GapReport& gap) override;
  void on_summary(const Summary& summary) override;

  // An empty `failure` is a pass.
  void add_step(Bytes name, const std::string& failure);
  absl::Status write();

 private:
  struct Lines {
    std::string text;
    size_t count = 0;

    void add(Bytes line);
  };

  void add_case(Bytes group, Bytes name, const std::string& outcome = {}, Bytes message = {},
                Bytes details = {});

  std::string path_;
  std::ofstream file_;
  absl::btree_map<std::pair<std::string, std::string>, Lines> violations_;  // by node and property
  Lines gaps_;
  std::string cases_;
  std::map<std::string, size_t> outcomes_;
  size_t tests_ = 0;
};

}  // namespace mcn
