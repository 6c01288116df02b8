// Bitstrings and the segments of Erlang's bit syntax.
#pragma once

#include <optional>

#include "monitor/term/arena.h"
#include "monitor/term/buffer.h"
#include "monitor/term/term.h"

namespace mcn {

struct SegmentType {
  enum class Base : uint8_t { kInteger, kFloat, kBits, kUtf8, kUtf16, kUtf32 };
  Base base = Base::kInteger;
  bool is_signed = false;
  bool little = false;
  uint32_t unit = 1;
};

// A segment's size in units. Without one: 8 bits of integer, 64 of float, the whole of a bitstring.
using SegmentSize = std::optional<Term>;

inline Term slice_bits(Term bits, size_t from, size_t count) {
  return Term::bits(bits.data(), bits.extra() + from, count);
}

int compare_bits(Term a, Term b);

// Appends bits to a buffer, starting at a byte boundary. Unused bits of the last byte are zero.
class BitWriter {
 public:
  explicit BitWriter(Buffer& out) : out_(out) {}
  void append(Term bits);
  // False where the VM raises.
  bool append_segment(Term value, SegmentType type, SegmentSize size);
  size_t size() const { return size_; }

 private:
  bool append_number(Term integer, size_t count, bool little);
  bool append_character(Term value, SegmentType type);

  Buffer& out_;
  size_t size_ = 0;
};

// Takes a segment off the front of the bitstring `rest`. Term::error() if it does not match.
Term take_segment(Term& rest, SegmentType type, SegmentSize size, Arena& arena);

}  // namespace mcn
