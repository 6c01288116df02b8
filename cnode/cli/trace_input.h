#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <optional>
#include <string>

#include "monitor/term/term.h"

namespace mcn {

// A file or standard input, piece by piece. When following, the end of a file is only a pause, and the input
// ends at SIGINT, SIGTERM or a time limit.
class TraceInput {
 public:
  TraceInput(const std::string& path, bool follow, std::optional<absl::Duration> limit);
  TraceInput(const TraceInput&) = delete;
  TraceInput& operator=(const TraceInput&) = delete;
  ~TraceInput();

  // Valid until the next call, and empty at the end. DataLoss: the followed file was truncated or replaced.
  absl::StatusOr<Bytes> next();
  // It ended because following did, perhaps in the middle of a line.
  bool interrupted() const { return interrupted_; }
  // From 0 to 1, where the size is known.
  std::optional<double> progress() const;

 private:
  bool is_told_to_stop() const;
  bool was_replaced() const;
  absl::Status failure() const;

  std::string path_;
  bool follow_;
  absl::Time deadline_;
  int descriptor_ = -1;
  int open_error_ = 0;
  bool regular_ = false;
  bool interrupted_ = false;
  int64_t size_ = 0;
  int64_t offset_ = 0;
  std::string piece_;
};

}  // namespace mcn
