#include "monitor/term/validate.h"

#include <cmath>

namespace mcn {
namespace {

// Each step takes null to null, so that a failure needs one test at the end.
const char* advance(const char* at, const char* end, size_t count) {
  return at != nullptr && static_cast<size_t>(end - at) >= count ? at + count : nullptr;
}

const char* validate_atom(const char* at, const char* end) {
  if (advance(at, end, 2) == nullptr) return nullptr;
  if (load8(at) == tag::kAtom) return advance(at + 2, end, load8(at + 1));
  constexpr size_t kMaxAtomBytes = size_t{255} * 4;
  if (load8(at) != tag::kLargeAtom || end - at < 3 || load16(at + 1) > kMaxAtomBytes) return nullptr;
  return advance(at + 3, end, load16(at + 1));
}

const char* validate_small_integer(const char* at, const char* end) {
  if (advance(at, end, 2) == nullptr) return nullptr;
  if (load8(at) == tag::kByte) return at + 2;
  return load8(at) == tag::kInt ? advance(at, end, 5) : nullptr;
}

const char* validate_one(const char* at, const char* end, int depth);

const char* validate_many(const char* at, const char* end, size_t count, int depth) {
  if (depth < 0) return nullptr;
  for (; count > 0; --count) {
    if (at == nullptr || at >= end) return nullptr;
    at = validate_one(at, end, depth);
  }
  return at;
}

const char* validate_fun(const char* at, const char* end, int depth) {
  constexpr size_t kHeader = 29;
  const char* stop = advance(at, end, load32(at));
  if (stop == nullptr || advance(at, stop, kHeader) == nullptr) return nullptr;
  const char* rest = validate_atom(at + kHeader, stop);
  rest = validate_small_integer(validate_small_integer(rest, stop), stop);
  return validate_many(rest, stop, size_t{load32(at + kHeader - 4)} + 1, depth - 1) == stop ? stop : nullptr;
}

const char* validate_record(const char* at, const char* end, size_t fields, int depth) {
  at = advance(at, end, 1);
  for (size_t i = 0; i < fields + 2 && at != nullptr; ++i) at = validate_atom(at, end);
  return validate_many(at, end, fields, depth - 1);
}

// Terms whose tag is followed by a four-byte count.
const char* validate_counted(uint8_t first, const char* at, const char* end, int depth) {
  if (end - at < 4) return nullptr;
  const size_t count = load32(at);
  const char* body = at + 4;
  switch (first) {
    case tag::kLargeTuple:
      return validate_many(body, end, count, depth - 1);
    case tag::kList:
      return count == 0 ? nullptr : validate_many(body, end, count + 1, depth - 1);
    case tag::kMap:
      return validate_many(body, end, 2 * count, depth - 1);
    case tag::kBinary:
      return count > kMaxTermBytes ? nullptr : advance(body, end, count);
    case tag::kBits:
      if (count == 0 || count > kMaxTermBytes || body == end) return nullptr;
      return load8(body) >= 1 && load8(body) <= 8 ? advance(body, end, count + 1) : nullptr;
    case tag::kLargeBig:
      return count > kMaxIntegerBits / 8 ? nullptr : advance(body, end, count + 1);
    case tag::kFun:
      return validate_fun(at, end, depth);
    case tag::kRecord:
      return validate_record(body, end, count, depth);
    default:
      return nullptr;
  }
}

const char* validate_one(const char* at, const char* end, int depth) {
  const uint8_t first = load8(at);
  const char* body = at + 1;
  const auto left = static_cast<size_t>(end - body);
  switch (first) {
    case tag::kNil:
      return body;
    case tag::kByte:
    case tag::kInt:
      return validate_small_integer(at, end);
    case tag::kAtom:
    case tag::kLargeAtom:
      return validate_atom(at, end);
    case tag::kFloat:
      return left >= 8 && std::isfinite(std::bit_cast<double>(load64(body))) ? body + 8 : nullptr;
    case tag::kSmallTuple:
      return left < 1 ? nullptr : validate_many(body + 1, end, load8(body), depth - 1);
    case tag::kString:
      return left < 2 ? nullptr : advance(body + 2, end, load16(body));
    case tag::kSmallBig:
      return left < 1 ? nullptr : advance(body, end, 2U + load8(body));
    case tag::kPid:
    case tag::kWidePort:
      return advance(validate_atom(body, end), end, 12);
    case tag::kPort:
      return advance(validate_atom(body, end), end, 8);
    case tag::kRef:
      return left < 2 ? nullptr : advance(validate_atom(body + 2, end), end, 4 + 4 * size_t{load16(body)});
    case tag::kExport:
      return validate_small_integer(validate_atom(validate_atom(body, end), end), end);
    default:
      return validate_counted(first, body, end, depth);
  }
}

}  // namespace

const char* validate(const char* at, const char* end) { return validate_sequence(at, end, 1); }

// Most messages need no recursion. This counts each container as a level of nesting, and only what it refuses
// by that measure is validated again, exactly.
const char* validate_sequence(const char* const start, const char* end, size_t count) {
  const ptrdiff_t size = end - start;
  ptrdiff_t used = 0;
  int depth = kMaxTermDepth;
  size_t pending = count;
  for (; pending > 0 && used + 5 <= size && depth > 0; --pending) {
    const char* at = start + used;
    const uint8_t first = load8(at);
    if (first == tag::kSmallTuple) {
      pending += load8(at + 1);
      used += 2;
      --depth;
    } else if (first == tag::kAtom) {
      used += 2 + load8(at + 1);
    } else if (first == tag::kByte || first == tag::kInt) {
      used += first == tag::kByte ? 2 : 5;
    } else if (first == tag::kPid && load8(at + 1) == tag::kAtom) {
      used += 15 + load8(at + 2);
    } else if (first == tag::kMap || (first == tag::kList && load32(at + 1) > 0)) {
      pending += first == tag::kMap ? 2 * size_t{load32(at + 1)} : size_t{load32(at + 1)} + 1;
      used += 5;
      --depth;
    } else if (const char* after = validate_one(at, end, depth)) {
      used = after - start;
    } else {
      break;
    }
  }
  if (used > size) return nullptr;
  if (pending == 0) return start + used;
  const char* after = validate_many(start + used, end, pending, depth);
  return after != nullptr ? after : validate_many(start, end, count, kMaxTermDepth);
}

Term read_external(Bytes bytes) {
  if (bytes.empty() || load8(bytes.data()) != tag::kVersion) return Term::error();
  const char* end = bytes.data() + bytes.size();
  return validate(bytes.data() + 1, end) == end ? read(bytes.data() + 1) : Term::error();
}

}  // namespace mcn
