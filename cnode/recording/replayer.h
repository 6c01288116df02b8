#pragma once

#include <absl/container/btree_set.h>

#include <deque>
#include <string>

#include "cnode/recording/reader.h"
#include "monitor/report/checker.h"

namespace mcn {

// Checks a recording, node by node. A property runs only while the recording holds all that it needs; the
// rest of the time is a gap.
class Replayer final : public RecordingListener {
 public:
  Replayer(Program program, Reporter& reporter, Syntax syntax)
      : program_(std::move(program)), reporter_(reporter), syntax_(syntax) {}

  void on_node(size_t node, const std::string& name) override;
  void on_coverage(size_t node, const Coverage& held) override;
  void on_event(size_t node, const Event& event) override;
  void on_unwatched(Bytes name, Bytes reason) override;
  void finish(Summary& summary);

 private:
  struct Node {
    Node(Reporter& reporter, Syntax syntax) : checker({}, reporter, syntax) {}

    Checker checker;
    Event last;
    std::optional<Coverage> next = Coverage();  // takes effect before the next event
    absl::btree_set<std::string> reported;      // properties
    std::vector<size_t> without_idle_moments;   // indices into the checker's program
  };

  void take_coverage(Node& node);
  void report_missing(Node& node, const Property& property, const std::string& missing);
  void feed_and_watch_waiting(Node& node, const Event& event);

  Program program_;
  Reporter& reporter_;
  Syntax syntax_;
  std::deque<Node> nodes_;
  uint64_t gaps_ = 0;
};

}  // namespace mcn
