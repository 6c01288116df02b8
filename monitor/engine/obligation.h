// An obligation is a run of bytes: a header, its deadline if its state has one, the values that the state
// keeps live, and the values that are only there to be shown. Values are canonical, so equal obligations have
// equal identities, and a set of them is their concatenation.
#pragma once

#include <limits>

#include "monitor/compile/property.h"
#include "monitor/term/buffer.h"

namespace mcn {

inline constexpr size_t kCacheLineBytes = 64;
inline constexpr Time kNever = std::numeric_limits<Time>::max();

class Obligation {
 public:
  // An open `or`. Its body is a sequence of kAlternative, whose bodies are sets of plain obligations.
  static constexpr StateId kDisjunction = UINT32_MAX;
  static constexpr StateId kAlternative = UINT32_MAX - 1;
  // In an alternative: something was abandoned, so it can fail but never succeed.
  static constexpr StateId kAbandoned = UINT32_MAX - 2;
  static constexpr size_t kHeaderBytes = 12;

  explicit Obligation(const char* at) : at_(at) {}

  StateId state() const { return word(8); }
  bool is_plain() const { return state() < kAbandoned; }
  Bytes bytes() const { return {at_, word(0)}; }
  Bytes identity() const { return {at_ + 8, word(4) - 8}; }
  Bytes body() const { return {at_ + kHeaderBytes, word(0) - kHeaderBytes}; }
  bool has_shown_values() const { return word(0) != word(4); }
  const char* values(const State& state) const {
    return at_ + kHeaderBytes + (state.within ? sizeof(Time) : 0);
  }
  // The earliest, if it has several; kNever if it has none.
  Time deadline(const Property& property) const;

  // Appends a header, and returns where it is. Append the body, then call seal().
  static size_t open(Buffer& out, StateId state) {
    std::memcpy(out.extend(kHeaderBytes) + 8, &state, sizeof state);
    return out.size() - kHeaderBytes;
  }
  static void seal(Buffer& out, size_t start, size_t identity_end) {
    const std::array<uint32_t, 2> sizes = {static_cast<uint32_t>(out.size() - start),
                                           static_cast<uint32_t>(identity_end - start)};
    std::memcpy(out.data() + start, sizes.data(), sizeof sizes);
  }

 private:
  uint32_t word(size_t offset) const {
    uint32_t value = 0;
    std::memcpy(&value, at_ + offset, sizeof value);
    return value;
  }

  const char* at_;
};

// For iterating over a concatenation of obligations.
class Obligations {
 public:
  struct Iterator {
    const char* at;
    Obligation operator*() const { return Obligation(at); }
    void operator++() { at += Obligation(at).bytes().size(); }
    friend bool operator==(Iterator, Iterator) = default;
  };

  explicit Obligations(Bytes bytes) : bytes_(bytes) {}
  Iterator begin() const { return {bytes_.data()}; }
  Iterator end() const { return {bytes_.data() + bytes_.size()}; }
  Time deadline(const Property& property) const {
    Time earliest = kNever;
    for (const Obligation obligation : *this) earliest = std::min(earliest, obligation.deadline(property));
    return earliest;
  }

 private:
  Bytes bytes_;
};

inline Time Obligation::deadline(const Property& property) const {
  if (!is_plain()) return Obligations(body()).deadline(property);
  Time time = kNever;
  if (property.states[state()].within) std::memcpy(&time, at_ + kHeaderBytes, sizeof time);
  return time;
}

}  // namespace mcn
