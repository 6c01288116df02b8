#include "cnode/output/background_writer.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace mcn {
namespace {

constexpr size_t kGatheredBytes = size_t{64} << 10U;

int write_fully(int descriptor, Bytes text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      // Another program on the same terminal may have made it non-blocking.
      pollfd writable = {descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

BackgroundWriter::~BackgroundWriter() {
  flush();
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void BackgroundWriter::write(Bytes text) {
  gathered_.append(text.data(), text.size());
  if (gathered_.size() >= kGatheredBytes) flush();
}

void BackgroundWriter::flush() {
  if (gathered_.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    queued_ += gathered_;
    backlog_ += gathered_.size();
  }
  gathered_.clear();
  changed_.notify_all();
}

size_t BackgroundWriter::backlog() {
  const std::lock_guard lock(mutex_);
  return backlog_;
}

int BackgroundWriter::error() {
  const std::lock_guard lock(mutex_);
  return error_;
}

void BackgroundWriter::wait_for_backlog_below(size_t bytes) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return backlog_ < bytes; });
}

void BackgroundWriter::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !queued_.empty(); });
    if (queued_.empty()) return;
    const std::string text = std::exchange(queued_, {});
    int error = error_;
    lock.unlock();
    if (error == 0) error = write_fully(descriptor_, encoder_ ? Bytes(encoder_(text)) : text);
    lock.lock();
    error_ = error;
    backlog_ -= text.size();
    changed_.notify_all();
  }
}

}  // namespace mcn
