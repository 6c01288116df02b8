// Erlang terms as views of their encoded bytes. Nothing is decoded ahead of need: a Term holds the decoded
// head of a value (its kind, its size, where its contents start), and its children are read on demand.
//
// All of this trusts the bytes. What comes from outside passes through validate.h first.
#pragma once

#include <absl/strings/string_view.h>

#include <bit>
#include <cstdint>
#include <cstring>

namespace mcn {

using Bytes = absl::string_view;

// Tags of the external term format.
namespace tag {
inline constexpr uint8_t kRecord = 67, kFloat = 70, kBits = 77, kPid = 88, kPort = 89, kRef = 90, kByte = 97,
                         kInt = 98, kSmallTuple = 104, kLargeTuple = 105, kNil = 106, kString = 107,
                         kList = 108, kBinary = 109, kSmallBig = 110, kLargeBig = 111, kFun = 112,
                         kExport = 113, kMap = 116, kLargeAtom = 118, kAtom = 119, kWidePort = 120,
                         kVersion = 131;
// Ours alone, never accepted from outside. A sized list is a proper list that also records its length in
// bytes, so that a queue held by a property is skipped and copied without a walk. indexed_map.h has the same
// for a map.
inline constexpr uint8_t kUnknown = 1, kSizedList = 2, kIndexedMap = 3;
}  // namespace tag

enum class Kind : uint8_t {
  kInt,
  kBig,  // an integer that does not fit in 64 bits
  kFloat,
  kAtom,
  kRef,
  kFun,
  kPort,
  kPid,
  kTuple,
  kRecord,  // a native record of OTP 29
  kMap,
  kNil,
  kList,
  kString,  // a non-empty proper list of bytes, packed
  kBits,
  kUnknown,  // a value from before a late join
  kError,    // the result of an operation that raises
};

inline uint8_t load8(const char* at) { return static_cast<uint8_t>(*at); }
inline uint32_t load16(const char* at) { return (uint32_t{load8(at)} << 8U) | load8(at + 1); }
inline uint32_t load32(const char* at) {
  return (uint32_t{load8(at)} << 24U) | (uint32_t{load8(at + 1)} << 16U) | (uint32_t{load8(at + 2)} << 8U) |
         load8(at + 3);
}
inline uint64_t load64(const char* at) { return (uint64_t{load32(at)} << 32U) | load32(at + 4); }

// For `size` bytes, from one to two times `kWidth`.
template <size_t kWidth>
[[gnu::always_inline]] inline bool same_ends(const char* a, const char* b, size_t size) {
  return std::memcmp(a, b, kWidth) == 0 && std::memcmp(a + size - kWidth, b + size - kWidth, kWidth) == 0;
}

// For names, which are short: two overlapping words beat a call of memcmp.
[[gnu::always_inline]] inline bool same_bytes(const char* a, const char* b, size_t size) {
  if (size < 4) return size < 2 ? size == 0 || *a == *b : same_ends<2>(a, b, size);
  if (size < 8) return same_ends<4>(a, b, size);
  return size <= 16 ? same_ends<8>(a, b, size) : std::memcmp(a, b, size) == 0;
}

class Term {
 public:
  constexpr Term() = default;

  static Term integer(int64_t value) { return {Kind::kInt, static_cast<uint64_t>(value), 0}; }
  static Term real(double value) { return {Kind::kFloat, std::bit_cast<uint64_t>(value), 0}; }
  static Term atom(Bytes name) { return view(Kind::kAtom, name.data(), name.size()); }
  static Term boolean(bool value) { return value ? atom("true") : atom("false"); }
  static Term nil() { return {}; }
  static Term unknown() { return {Kind::kUnknown, 0, 0}; }
  static Term error() { return {Kind::kError, 0, 0}; }
  static Term binary(Bytes bytes) { return bits(bytes.data(), 0, bytes.size() * 8); }
  static Term bits(const char* base, uint64_t offset, uint64_t count) {
    return view(Kind::kBits, base + offset / 8, count, offset % 8);
  }
  static Term string(Bytes bytes) {
    return bytes.empty() ? nil() : view(Kind::kString, bytes.data(), bytes.size());
  }
  static Term view(Kind kind, const char* data, uint64_t size, uint64_t extra = 0) {
    return {kind, std::bit_cast<uint64_t>(data), size, extra};
  }

  Kind kind() const { return static_cast<Kind>(meta_ & kKindMask); }
  bool is(Kind wanted) const { return kind() == wanted; }
  bool is_integer() const { return kind() <= Kind::kBig; }
  bool is_number() const { return kind() <= Kind::kFloat; }
  bool is_cons() const { return is(Kind::kList) || is(Kind::kString); }
  bool is_list() const { return is_cons() || is(Kind::kNil); }
  bool is_binary() const { return is(Kind::kBits) && size() % 8 == 0; }
  [[gnu::always_inline]] bool is_atom(Bytes name) const {
    return is(Kind::kAtom) && size() == name.size() && same_bytes(data(), name.data(), name.size());
  }
  bool is_tuple(size_t arity) const { return is(Kind::kTuple) && size() == arity; }
  bool is_value() const { return kind() < Kind::kUnknown; }

  int64_t as_int() const { return static_cast<int64_t>(word_); }
  double as_float() const { return std::bit_cast<double>(word_); }

  // Where the contents start: the first child, the text, the digits. For a pid, port, reference, fun or
  // record it is the tag, and bytes() is the whole encoding.
  const char* data() const { return std::bit_cast<const char*>(word_); }
  // Elements of a tuple or list, pairs of a map, bits of a bitstring, otherwise bytes.
  size_t size() const { return meta_ >> kSizeShift; }
  Bytes bytes() const { return {data(), size()}; }
  // Of a binary that starts on a byte, as any does that was read; empty for any other term.
  Bytes binary_bytes() const { return is_binary() ? Bytes(data(), size() / 8) : Bytes(); }
  // A bitstring's offset into its first byte; a bignum's sign; the bytes of a sized list or indexed map.
  size_t extra() const { return (meta_ >> kKindBits) & kExtraMask; }

  Term head() const;
  Term tail() const;
  Term element(size_t index) const;

  static constexpr uint64_t kExtraMask = (uint64_t{1} << 27U) - 1;

 private:
  static constexpr unsigned kKindBits = 5, kSizeShift = 32;
  static constexpr uint64_t kKindMask = (1U << kKindBits) - 1;

  Term(Kind kind, uint64_t word, uint64_t size, uint64_t extra = 0)
      : word_(word), meta_(static_cast<uint64_t>(kind) | (extra << kKindBits) | (size << kSizeShift)) {}

  uint64_t word_ = 0;
  uint64_t meta_ = static_cast<uint64_t>(Kind::kNil);
};

inline bool is_sized_list(Term term) { return term.is(Kind::kList) && term.extra() != 0; }

namespace detail {
Term read_rare(const char* at);
const char* skip_many(const char* at, size_t count);
}  // namespace detail

// The term that is encoded at `at`.
[[gnu::always_inline]] inline Term read(const char* at) {
  switch (load8(at)) {
    case tag::kByte:
      return Term::integer(load8(at + 1));
    case tag::kInt:
      return Term::integer(static_cast<int32_t>(load32(at + 1)));
    case tag::kAtom:
      return Term::view(Kind::kAtom, at + 2, load8(at + 1));
    case tag::kSmallTuple:
      return Term::view(Kind::kTuple, at + 2, load8(at + 1));
    case tag::kPid:
      if (load8(at + 1) == tag::kAtom) return Term::view(Kind::kPid, at, 15U + load8(at + 2));
      [[fallthrough]];
    default:
      return detail::read_rare(at);
  }
}

// Where the term that is encoded at `at` ends.
[[gnu::always_inline]] inline const char* skip(const char* at) {
  const uint8_t first = load8(at);
  if (first == tag::kByte) return at + 2;
  if (first == tag::kInt) return at + 5;
  if (first == tag::kAtom) return at + 2 + load8(at + 1);
  if (first == tag::kPid && load8(at + 1) == tag::kAtom) return at + 15 + load8(at + 2);
  return detail::skip_many(at, 1);
}

// Reads one term of a sequence and moves past it.
[[gnu::always_inline]] inline Term take(const char*& at) {
  const char* const start = at;
  if (load8(start) == tag::kByte || load8(start) == tag::kInt) {
    at = skip(start);
    return Term::integer(load8(start) == tag::kByte ? load8(start + 1)
                                                    : static_cast<int32_t>(load32(start + 1)));
  }
  const Term term = read(start);
  at = term.is(Kind::kAtom) || term.is(Kind::kPid) ? term.data() + term.size() : skip(start);
  return term;
}

inline Term Term::head() const { return is(Kind::kString) ? integer(load8(data())) : read(data()); }

inline Term Term::tail() const {
  if (is(Kind::kString)) return string(bytes().substr(1));
  const char* rest = skip(data());
  if (size() == 1) return read(rest);
  return view(Kind::kList, rest, size() - 1, extra() == 0 ? 0 : extra() - static_cast<size_t>(rest - data()));
}

inline Term Term::element(size_t index) const { return read(detail::skip_many(data(), index)); }

}  // namespace mcn
