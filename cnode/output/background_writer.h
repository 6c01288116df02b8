#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "monitor/term/term.h"

namespace mcn {

// Writes to a file descriptor on a thread of its own, so that a reader who stalls holds up nothing else.
class BackgroundWriter {
 public:
  // Runs on that thread, and gets the text of one or more whole calls of write().
  using Encoder = std::function<std::string(Bytes)>;

  explicit BackgroundWriter(int descriptor, Encoder encoder = {})
      : descriptor_(descriptor), encoder_(std::move(encoder)), thread_([this] { run(); }) {}
  // Waits until everything is written.
  ~BackgroundWriter();

  void write(Bytes text);
  void flush();
  // Bytes that were handed over and are not written yet.
  size_t backlog();
  void wait_for_backlog_below(size_t bytes);
  // The errno of the write that failed, after which everything is discarded; otherwise 0.
  int error();

 private:
  void run();

  int descriptor_;
  Encoder encoder_;
  std::string gathered_;  // the caller's thread only
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string queued_;
  size_t backlog_ = 0;
  int error_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace mcn
