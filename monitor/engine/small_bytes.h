#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "monitor/term/term.h"

namespace mcn {

// Bytes that are rewritten on most events. While they are few they share their owner's cache line.
class SmallBytes {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  char* data() { return spilled_ == nullptr ? near_.data() : spilled_->data(); }
  const char* data() const { return spilled_ == nullptr ? near_.data() : spilled_->data(); }
  Bytes view() const { return {data(), size_}; }
  void truncate(size_t size) { size_ = size; }

  void append(Bytes bytes) {
    if (size_ + bytes.size() > capacity()) reallocate(std::max(size_ + bytes.size(), 2 * capacity()));
    std::memcpy(data() + size_, bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  [[gnu::always_inline]] void assign(Bytes bytes) {
    if (spilled_ == nullptr && bytes.size() <= near_.size()) {
      size_ = bytes.size();
      std::memcpy(near_.data(), bytes.data(), bytes.size());
      return;
    }
    size_ = 0;
    append(bytes);
    shrink();
  }

  // Gives back what a burst left unused.
  void shrink() {
    if (capacity() > kLargestIdle && size_ < capacity() / 8) reallocate(size_ + near_.size());
  }

 private:
  static constexpr size_t kLargestIdle = 4096;

  size_t capacity() const { return spilled_ == nullptr ? near_.size() : spilled_->size(); }
  [[gnu::noinline]] void reallocate(size_t room) {
    auto moved = std::make_unique<std::vector<char>>(room);
    std::memcpy(moved->data(), data(), size_);
    spilled_ = std::move(moved);
  }

  size_t size_ = 0;
  std::unique_ptr<std::vector<char>> spilled_;
  std::array<char, 32> near_ = {};
};

}  // namespace mcn
