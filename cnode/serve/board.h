#pragma once

#include <functional>
#include <mutex>

#include "cnode/serve/snapshot.h"

namespace mcn {

// Keeps what the page and the metrics show, and publishes it once a second.
class Board final : public Reporter {
 public:
  explicit Board(std::function<std::vector<Delivery>()> deliveries);

  // For any thread.
  std::shared_ptr<const Snapshot> snapshot() const;

  void on_program(const Program& program) override;
  void on_attached(const std::string& node) override;
  void on_verdict(const VerdictReport& verdict) override;
  void on_gap(const GapReport& gap) override;
  void on_status(const Summary& so_far) override;
  void on_summary(const Summary& summary) override { on_status(summary); }

 private:
  NodeRow& node_row(const std::string& name);
  void publish();

  std::function<std::vector<Delivery>()> deliveries_;
  absl::btree_map<std::string, std::shared_ptr<const Property>> properties_;
  Snapshot draft_;
  Sample since_status_;
  absl::btree_map<std::string, uint64_t> violations_since_status_;  // by property
  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> published_;
};

}  // namespace mcn
