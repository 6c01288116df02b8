#pragma once

#include <string>
#include <vector>

#include "cnode/recording/reader.h"
#include "monitor/report/reporter.h"

namespace mcn {

// Writes one node of a recording as a text trace, with one entry for each event.
class TracePrinter final : public RecordingListener {
 public:
  // `only` is the node's name. If it is empty, the recording must have one node.
  TracePrinter(Writer& writer, std::string only) : writer_(writer), only_(std::move(only)) {}

  void on_node(size_t node, const std::string& name) override;
  void on_coverage(size_t node, const Coverage& held) override;
  void on_event(size_t node, const Event& event) override;
  void on_unwatched(Bytes /*name*/, Bytes /*reason*/) override {}

  // At the end: why what was written is not what was asked for, or nothing.
  std::string error() const;

 private:
  struct Node {
    std::string name;
    std::string comments;  // still to be written
  };

  Writer& writer_;
  std::string only_;
  std::vector<Node> nodes_;
  std::optional<size_t> chosen_;
};

}  // namespace mcn
