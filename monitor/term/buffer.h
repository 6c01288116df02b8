#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "monitor/term/term.h"

namespace mcn {

// Bytes to append to. Unlike std::string, an append is inlined and neither zeroes nor terminates.
class Buffer {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  char* data() { return storage_.data(); }
  const char* data() const { return storage_.data(); }
  Bytes view() const { return {storage_.data(), size_}; }
  void clear() { size_ = 0; }
  void truncate(size_t size) { size_ = size; }

  // Room for `count` more bytes, valid until the next append.
  char* extend(size_t count) {
    if (size_ + count > storage_.size()) [[unlikely]]
      grow(count);
    return storage_.data() + std::exchange(size_, size_ + count);
  }

  void append(Bytes bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }
  void put8(uint64_t value) { *extend(1) = static_cast<char>(value); }
  void put16(uint64_t value) {
    char* at = extend(2);
    at[0] = static_cast<char>(value >> 8U);
    at[1] = static_cast<char>(value);
  }
  void put32(uint64_t value) { store32(extend(4), value); }
  void put64(uint64_t value) {
    put32(value >> 32U);
    put32(value);
  }
  void patch32(size_t offset, uint64_t value) { store32(data() + offset, value); }
  static void store32(char* at, uint64_t value) {
    at[0] = static_cast<char>(value >> 24U);
    at[1] = static_cast<char>(value >> 16U);
    at[2] = static_cast<char>(value >> 8U);
    at[3] = static_cast<char>(value);
  }

 private:
  [[gnu::noinline]] void grow(size_t count) { storage_.resize(std::max(size_ + count, 2 * storage_.size())); }

  std::vector<char> storage_;
  size_t size_ = 0;
};

}  // namespace mcn
