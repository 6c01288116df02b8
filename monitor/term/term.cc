#include "monitor/term/term.h"

#include <limits>

namespace mcn::detail {
namespace {

Term read_big(const char* digits, size_t count, bool negative) {
  while (count > 0 && digits[count - 1] == 0) --count;
  if (count <= 8) {
    uint64_t magnitude = 0;
    for (size_t i = count; i-- > 0;) magnitude = (magnitude << 8U) | load8(digits + i);
    if (magnitude <= uint64_t{std::numeric_limits<int64_t>::max()} + (negative ? 1 : 0)) {
      return Term::integer(static_cast<int64_t>(negative ? 0 - magnitude : magnitude));
    }
  }
  return Term::view(Kind::kBig, digits, count, negative ? 1 : 0);
}

Term opaque(Kind kind, const char* at) {
  return Term::view(kind, at, static_cast<size_t>(skip_many(at, 1) - at));
}

const char* skip_atom(const char* at) {
  return load8(at) == tag::kAtom ? at + 2 + load8(at + 1) : at + 3 + load16(at + 1);
}

}  // namespace

Term read_rare(const char* at) {
  switch (load8(at)) {
    case tag::kNil:
      return Term::nil();
    case tag::kFloat:
      return Term::real(std::bit_cast<double>(load64(at + 1)));
    case tag::kLargeAtom:
      return Term::atom({at + 3, load16(at + 1)});
    case tag::kLargeTuple:
      return Term::view(Kind::kTuple, at + 5, load32(at + 1));
    case tag::kString:
      return Term::string({at + 3, load16(at + 1)});
    case tag::kList:
      return Term::view(Kind::kList, at + 5, load32(at + 1));
    case tag::kSizedList:
      return Term::view(Kind::kList, at + 9, load32(at + 1), load32(at + 5));
    case tag::kMap:
      return Term::view(Kind::kMap, at + 5, load32(at + 1));
    case tag::kIndexedMap:
      return Term::view(Kind::kMap, at + 9 + 4 * size_t{load32(at + 1)}, load32(at + 1), load32(at + 5));
    case tag::kBinary:
      return Term::binary({at + 5, load32(at + 1)});
    case tag::kBits:
      return Term::bits(at + 6, 0, (uint64_t{load32(at + 1)} - 1) * 8 + load8(at + 5));
    case tag::kSmallBig:
      return read_big(at + 3, load8(at + 1), at[2] != 0);
    case tag::kLargeBig:
      return read_big(at + 6, load32(at + 1), at[5] != 0);
    case tag::kPid:
      return opaque(Kind::kPid, at);
    case tag::kPort:
    case tag::kWidePort:
      return opaque(Kind::kPort, at);
    case tag::kRef:
      return opaque(Kind::kRef, at);
    case tag::kFun:
    case tag::kExport:
      return opaque(Kind::kFun, at);
    case tag::kRecord:
      return opaque(Kind::kRecord, at);
    default:
      return Term::unknown();
  }
}

// Counts the terms that are still to come instead of recursing.
const char* skip_many(const char* at, size_t count) {
  for (; count > 0; --count) {
    switch (load8(at++)) {
      case tag::kByte:
        at += 1;
        break;
      case tag::kInt:
        at += 4;
        break;
      case tag::kFloat:
        at += 8;
        break;
      case tag::kAtom:
        at += 1 + load8(at);
        break;
      case tag::kLargeAtom:
      case tag::kString:
        at += 2 + load16(at);
        break;
      case tag::kSmallTuple:
        count += load8(at++);
        break;
      case tag::kLargeTuple:
        count += load32(at);
        at += 4;
        break;
      case tag::kList:
        count += size_t{load32(at)} + 1;
        at += 4;
        break;
      case tag::kSizedList:
        at += 8 + size_t{load32(at + 4)};
        break;
      case tag::kMap:
        count += 2 * size_t{load32(at)};
        at += 4;
        break;
      case tag::kIndexedMap:
        at += 8 + 4 * size_t{load32(at)} + load32(at + 4);
        break;
      case tag::kBinary:
        at += 4 + size_t{load32(at)};
        break;
      case tag::kBits:
      case tag::kLargeBig:
        at += 5 + size_t{load32(at)};
        break;
      case tag::kSmallBig:
        at += 2 + load8(at);
        break;
      case tag::kPid:
      case tag::kWidePort:
        at = skip_atom(at) + 12;
        break;
      case tag::kPort:
        at = skip_atom(at) + 8;
        break;
      case tag::kRef:
        at = skip_atom(at + 2) + 4 + 4 * size_t{load16(at)};
        break;
      case tag::kFun:
        at += load32(at);
        break;
      case tag::kExport:
        count += 3;
        break;
      case tag::kRecord:
        count += 2 + 2 * size_t{load32(at)};
        at += 5;
        break;
      default:
        break;
    }
  }
  return at;
}

}  // namespace mcn::detail
