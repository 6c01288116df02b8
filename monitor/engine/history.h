#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "monitor/event/event.h"

namespace mcn {

// The last few megabytes of events, in one ring. Each entry links to the one before it in its chain, so an
// instance pays eight bytes to have a history. A quiet process's events are overwritten by busier ones.
class History {
 public:
  using Link = uint64_t;  // 0: none

  History() : ring_(std::make_unique_for_overwrite<Ring>()) {}

  // `subject` is needed only where a chain mixes processes.
  [[gnu::always_inline]] Link append(Link previous, const Event& event, Bytes subject = {}) {
    const bool fits = subject.size() + event.wire.size() <= kLargestEntry;
    const Bytes wire = fits ? event.wire : Bytes();
    char* at = ring_->data() + end_ % kRingBytes;
    __builtin_prefetch(at + 512, 1);
    // A word at a time: a header that is put together first, then copied, stalls on its own small writes.
    const uint64_t sizes = wire.size() | (subject.size() << 16U) |
                           (static_cast<uint64_t>(event.kind) << 32U) | (static_cast<uint64_t>(fits) << 40U);
    std::memcpy(at + offsetof(Header, previous), &previous, sizeof previous);
    std::memcpy(at + offsetof(Header, number), &event.number, sizeof event.number);
    std::memcpy(at + offsetof(Header, sizes), &sizes, sizeof sizes);
    if (!subject.empty()) std::memcpy(at + sizeof(Header), subject.data(), subject.size());
    if (!wire.empty()) std::memcpy(at + sizeof(Header) + subject.size(), wire.data(), wire.size());
    const Link link = end_;
    end_ += sizeof(Header) + subject.size() + wire.size();
    // An entry may run past the ring's end into the spare room; the next one starts a new lap.
    if (end_ / kRingBytes != link / kRingBytes) end_ -= end_ % kRingBytes;
    return link;
  }

  // Up to `count` entries of a chain, oldest first. They are valid until the next append. The fields of an
  // event that was too large to keep are elided.
  std::vector<Event> recent(Link last, size_t count, Term subject) const;

 private:
  static constexpr size_t kRingBytes = size_t{4} << 20U;
  static constexpr size_t kLargestEntry = size_t{16} << 10U;

  struct Header {
    Link previous;
    uint64_t number;
    uint64_t sizes;

    size_t wire_size() const { return sizes & 0xFFFFU; }
    size_t subject_size() const { return (sizes >> 16U) & 0xFFFFU; }
    EventKind kind() const { return static_cast<EventKind>(sizes >> 32U); }
    bool whole() const { return (sizes >> 40U) != 0; }
  };

  using Ring = std::array<char, kRingBytes + kLargestEntry + sizeof(Header)>;

  std::unique_ptr<Ring> ring_;
  Link end_ = 1;
};

}  // namespace mcn
