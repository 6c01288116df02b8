#pragma once

#include <string>
#include <vector>

#include "cnode/recording/coverage.h"
#include "cnode/recording/format.h"

namespace mcn {

// Nodes are numbered densely from 0, and on_node() comes first for each.
class RecordingListener {
 public:
  virtual ~RecordingListener() = default;
  virtual void on_node(size_t node, const std::string& name) = 0;
  virtual void on_coverage(size_t node, const Coverage& held) = 0;
  virtual void on_event(size_t node, const Event& event) = 0;
  virtual void on_unwatched(Bytes name, Bytes reason) = 0;
};

// Turns the bytes of a recording, in pieces of any size, into validated events. It stops at the first block
// that is damaged.
class RecordingReader {
 public:
  enum class State : uint8_t { kHeader, kBlocks, kEnded, kDamaged, kRefused };

  explicit RecordingReader(RecordingListener& listener) : listener_(listener) {}

  void push(Bytes piece);
  State state() const { return state_; }
  // Why it is kRefused.
  const std::string& refusal() const { return refusal_; }
  // The size of the header and the blocks that were read.
  uint64_t whole_bytes() const { return whole_bytes_; }

 private:
  struct Progress {
    uint64_t number = 0;
    Time time = 0;
    uint64_t introduced = 0;
  };

  size_t take_header(Bytes input);
  size_t take_block(Bytes input);
  bool take_entry(uint8_t type, size_t node, Bytes body);
  bool take_event(EventKind kind, size_t node, Bytes body);
  bool take_coverage(size_t node, Term lines);

  RecordingListener& listener_;
  State state_ = State::kHeader;
  std::string refusal_;
  std::string pending_;
  std::string block_;
  std::vector<Progress> nodes_;
  uint64_t whole_bytes_ = 0;
};

}  // namespace mcn
