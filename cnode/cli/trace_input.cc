#include "cnode/cli/trace_input.h"

#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <system_error>

namespace mcn {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10U;
constexpr int kFollowMilliseconds = 50;

std::atomic<bool>& signalled() {
  static std::atomic<bool> flag = false;
  return flag;
}

// The second one ends the program.
void note_signal(int signal) {
  signalled() = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

TraceInput::TraceInput(const std::string& path, bool follow, std::optional<absl::Duration> limit)
    : path_(path),
      follow_(follow),
      deadline_(absl::Now() + limit.value_or(absl::InfiniteDuration())),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      open_error_(descriptor_ < 0 ? errno : 0),
      piece_(kPieceBytes, '\0') {
  struct stat file = {};
  regular_ = fstat(descriptor_, &file) == 0 && S_ISREG(file.st_mode);
  size_ = file.st_size;
  if (!follow) return;
  std::signal(SIGINT, note_signal);
  std::signal(SIGTERM, note_signal);
}

TraceInput::~TraceInput() { close(descriptor_); }

absl::Status TraceInput::failure() const {
  return absl::NotFoundError(absl::StrCat(
      "cannot read ", path_, ": ", std::generic_category().message(open_error_ != 0 ? open_error_ : errno)));
}

bool TraceInput::is_told_to_stop() const { return signalled() || absl::Now() >= deadline_; }

bool TraceInput::was_replaced() const {
  struct stat opened = {};
  struct stat named = {};
  fstat(descriptor_, &opened);
  return opened.st_size < offset_ ||
         (path_ != "-" && (stat(path_.c_str(), &named) != 0 || named.st_ino != opened.st_ino));
}

absl::StatusOr<Bytes> TraceInput::next() {
  if (descriptor_ < 0) return failure();
  while (true) {
    // What was written before the stop or the replacement is still read.
    const bool stopping = follow_ && is_told_to_stop();
    const bool replaced = follow_ && regular_ && was_replaced();
    pollfd readable = {descriptor_, POLLIN, 0};
    if (!follow_ || poll(&readable, 1, kFollowMilliseconds) > 0) {
      const ssize_t size = ::read(descriptor_, piece_.data(), piece_.size());
      if (size < 0) return failure();
      offset_ += size;
      if (size > 0 || !follow_ || !regular_) return Bytes(piece_.data(), static_cast<size_t>(size));
      if (replaced) return absl::DataLossError(absl::StrCat(path_, " was truncated, moved or replaced"));
      poll(nullptr, 0, kFollowMilliseconds);
    }
    interrupted_ = stopping;
    if (stopping) return Bytes();
  }
}

std::optional<double> TraceInput::progress() const {
  if (follow_ || !regular_ || offset_ > size_ || size_ == 0) return std::nullopt;
  return static_cast<double>(offset_) / static_cast<double>(size_);
}

}  // namespace mcn
