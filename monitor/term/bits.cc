#include "monitor/term/bits.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "monitor/term/limits.h"
#include "monitor/term/number.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

using Base = SegmentType::Base;

// Up to eight bits, in the low end of the result.
unsigned bits_at(Term bits, size_t from, size_t count) {
  const size_t start = bits.extra() + from;
  const char* at = bits.data() + start / 8;
  unsigned window = unsigned{load8(at)} << 8U;
  if (start % 8 + count > 8) window |= load8(at + 1);
  return (window >> (16 - start % 8 - count)) & ((1U << count) - 1);
}

// The width of a segment that is not a character; nothing if its size is bad.
std::optional<size_t> segment_width(SegmentType type, SegmentSize size, size_t whole) {
  if (!size) {
    if (type.base != Base::kBits) return type.base == Base::kFloat ? 64 : 8;
    return whole % type.unit == 0 ? std::optional(whole) : std::nullopt;
  }
  if (!size->is(Kind::kInt) || static_cast<uint64_t>(size->as_int()) > kMaxTermBytes * 8) return std::nullopt;
  return static_cast<size_t>(size->as_int()) * type.unit;
}

uint64_t to_half(double value) {
  // The VM narrows to single precision first.
  const double magnitude = std::abs(static_cast<float>(value));
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (magnitude >= 65520) return sign | 0x7C00U;
  const int exponent = std::max(std::ilogb(magnitude), -14);
  const auto scaled = static_cast<uint64_t>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | ((static_cast<uint64_t>(exponent + 14) << 10U) + scaled);
}

double from_half(uint64_t half) {
  const auto exponent = static_cast<int>((half >> 10U) & 0x1FU);
  if (exponent == 0x1F) return NAN;
  const auto fraction = static_cast<double>((half & 0x3FFU) + (exponent == 0 ? 0 : 0x400));
  return std::ldexp((half & 0x8000U) != 0 ? -fraction : fraction, std::max(exponent, 1) - 25);
}

// The bits as a big-endian magnitude. In a little-endian segment the odd bits come last.
std::string magnitude_of(Term bits, bool little) {
  const size_t odd = bits.size() % 8;
  std::string bytes;
  size_t from = 0;
  if (odd != 0 && !little) {
    bytes += static_cast<char>(bits_at(bits, 0, odd));
    from = odd;
  }
  for (; from < bits.size(); from += 8) {
    bytes += static_cast<char>(bits_at(bits, from, std::min<size_t>(8, bits.size() - from)));
  }
  if (little) std::ranges::reverse(bytes);
  return bytes;
}

uint64_t word_of(Term bits, bool little) {
  uint64_t word = 0;
  for (const char byte : magnitude_of(bits, little)) word = (word << 8U) | static_cast<uint8_t>(byte);
  return word;
}

Term integer_of(Term bits, SegmentType type, Arena& arena) {
  const std::string magnitude = magnitude_of(bits, type.little);
  const Term value = integer_from_bytes(magnitude, arena);
  if (!type.is_signed || magnitude.empty() || (load8(magnitude.data()) >> ((bits.size() - 1) % 8)) == 0) {
    return value;
  }
  const Term width = Term::integer(static_cast<int64_t>(bits.size()));
  const Term range = calculate(Arithmetic::kLeft, Term::integer(1), width, arena);
  return calculate(Arithmetic::kSubtract, value, range, arena);
}

Term float_of(Term bits, bool little) {
  if (bits.size() == 0) return Term::real(0);
  if (bits.size() != 16 && bits.size() != 32 && bits.size() != 64) return Term::error();
  const uint64_t word = word_of(bits, little);
  auto value = std::bit_cast<double>(word);
  if (bits.size() == 32) value = std::bit_cast<float>(static_cast<uint32_t>(word));
  if (bits.size() == 16) value = from_half(word);
  return std::isfinite(value) ? Term::real(value) : Term::error();
}

Term take_bits(Term& rest, size_t count) {
  const Term taken = slice_bits(rest, 0, count);
  rest = slice_bits(rest, count, rest.size() - count);
  return taken;
}

Term take_character(Term& rest, SegmentType type) {
  if (type.base == Base::kUtf8) {
    const std::string start =
        magnitude_of(slice_bits(rest, 0, std::min<size_t>(32, rest.size() / 8 * 8)), false);
    Bytes text = start;
    const std::optional<char32_t> character = take_utf8(text);
    take_bits(rest, (start.size() - text.size()) * 8);
    return character ? Term::integer(*character) : Term::error();
  }
  const size_t width = type.base == Base::kUtf16 ? 16 : 32;
  if (rest.size() < width) return Term::error();
  auto value = static_cast<int64_t>(word_of(take_bits(rest, width), type.little));
  if (width == 16 && value >= 0xD800 && value < 0xDC00 && rest.size() >= 16) {
    const auto low = static_cast<int64_t>(word_of(take_bits(rest, 16), type.little));
    if (low >= 0xDC00 && low < 0xE000) value = 0x10000 + (value - 0xD800) * 0x400 + (low - 0xDC00);
  }
  return is_code_point(value) ? Term::integer(value) : Term::error();
}

}  // namespace

int compare_bits(Term a, Term b) {
  const size_t shared = std::min(a.size(), b.size());
  size_t from = 0;
  if (a.extra() == 0 && b.extra() == 0) {
    if (const int result = Bytes(a.data(), shared / 8).compare({b.data(), shared / 8})) return result;
    from = shared / 8 * 8;
  }
  for (; from < shared; from += 8) {
    const size_t count = std::min<size_t>(8, shared - from);
    const int result = static_cast<int>(bits_at(a, from, count)) - static_cast<int>(bits_at(b, from, count));
    if (result != 0) return result;
  }
  return static_cast<int>(a.size() > shared) - static_cast<int>(b.size() > shared);
}

void BitWriter::append(Term bits) {
  size_t from = 0;
  if (size_ % 8 == 0 && bits.extra() == 0) {
    out_.append({bits.data(), bits.size() / 8});
    from = bits.size() / 8 * 8;
    size_ += from;
  }
  while (from < bits.size()) {
    if (size_ % 8 == 0) out_.put8(0);
    const size_t room = 8 - size_ % 8;
    const size_t count = std::min(room, bits.size() - from);
    char* last = out_.data() + out_.size() - 1;
    *last = static_cast<char>(load8(last) | (bits_at(bits, from, count) << (room - count)));
    from += count;
    size_ += count;
  }
}

bool BitWriter::append_number(Term integer, size_t count, bool little) {
  if (!integer.is_integer() || size_ + count > kMaxTermBytes * 8) return false;
  std::string bytes = integer_to_bytes(integer, (count + 7) / 8);
  const size_t odd = count % 8;
  if (!little) {
    append(Term::bits(bytes.data(), bytes.size() * 8 - count, count));
    return true;
  }
  std::ranges::reverse(bytes);
  append(Term::bits(bytes.data(), 0, count - odd));
  append(Term::bits(bytes.data(), bytes.size() * 8 - odd, odd));
  return true;
}

bool BitWriter::append_character(Term value, SegmentType type) {
  if (!value.is(Kind::kInt) || !is_code_point(value.as_int())) return false;
  if (type.base == Base::kUtf8) {
    std::string text;
    append_utf8(text, static_cast<char32_t>(value.as_int()));
    append(Term::binary(text));
    return true;
  }
  if (type.base == Base::kUtf32) return append_number(value, 32, type.little);
  const int64_t beyond = value.as_int() - 0x10000;
  if (beyond < 0) return append_number(value, 16, type.little);
  return append_number(Term::integer(0xD800 + beyond / 0x400), 16, type.little) &&
         append_number(Term::integer(0xDC00 + beyond % 0x400), 16, type.little);
}

bool BitWriter::append_segment(Term value, SegmentType type, SegmentSize size) {
  if (type.base >= Base::kUtf8) return append_character(value, type);
  const std::optional<size_t> width = segment_width(type, size, value.size());
  if (!width) return false;
  if (type.base == Base::kInteger) return append_number(value, *width, type.little);
  if (type.base == Base::kBits) {
    if (!value.is(Kind::kBits) || value.size() < *width || size_ + *width > kMaxTermBytes * 8) return false;
    append(slice_bits(value, 0, *width));
    return true;
  }
  const Term real = to_float(value);
  if (!real.is_value() || (*width != 16 && *width != 32 && *width != 64)) return false;
  auto word = std::bit_cast<uint64_t>(real.as_float());
  if (*width == 32) word = std::bit_cast<uint32_t>(static_cast<float>(real.as_float()));
  if (*width == 16) word = to_half(real.as_float());
  return append_number(Term::integer(static_cast<int64_t>(word)), *width, type.little);
}

Term take_segment(Term& rest, SegmentType type, SegmentSize size, Arena& arena) {
  if (type.base >= Base::kUtf8) return take_character(rest, type);
  const std::optional<size_t> width = segment_width(type, size, rest.size());
  if (!width || *width > rest.size()) return Term::error();
  const Term bits = take_bits(rest, *width);
  if (type.base == Base::kBits) return bits;
  return type.base == Base::kFloat ? float_of(bits, type.little) : integer_of(bits, type, arena);
}

}  // namespace mcn
