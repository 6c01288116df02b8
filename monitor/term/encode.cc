#include "monitor/term/encode.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <limits>

#include "monitor/term/bits.h"
#include "monitor/term/compare.h"
#include "monitor/term/limits.h"

namespace mcn {
namespace {

constexpr size_t kSizedListHeader = 9;

void put_big(Buffer& out, Term big) {
  if (big.size() < 256) {
    out.put8(tag::kSmallBig);
    out.put8(big.size());
  } else {
    out.put8(tag::kLargeBig);
    out.put32(big.size());
  }
  out.put8(big.extra());
  out.append(big.bytes());
}

void put_bitstring(Buffer& out, Term bits) {
  out.put8(bits.is_binary() ? tag::kBinary : tag::kBits);
  out.put32((bits.size() + 7) / 8);
  if (!bits.is_binary()) out.put8(bits.size() % 8);
  BitWriter(out).append(bits);
}

bool encode_tuple(Buffer& out, Term tuple, Form form, int depth) {
  put_tuple_header(out, tuple.size());
  const char* at = tuple.data();
  for (size_t left = tuple.size(); left > 0; --left) {
    if (!encode(out, left == 1 ? read(at) : take(at), form, depth + 1)) return false;
  }
  return true;
}

bool encode_map_term(Buffer& out, Term map, Form form, int depth) {
  absl::InlinedVector<MapEntry, 4> entries(map.size());
  const char* at = map.data();
  for (auto& [key, value] : entries) {
    key = take(at);
    value = take(at);
  }
  return encode_map(out, absl::MakeSpan(entries), form, depth);
}

}  // namespace

void put_integer(Buffer& out, int64_t value) {
  if (value >= 0 && value < 256) {
    char* at = out.extend(2);
    at[0] = tag::kByte;
    at[1] = static_cast<char>(value);
  } else if (value >= std::numeric_limits<int32_t>::min() && value <= std::numeric_limits<int32_t>::max()) {
    out.put8(tag::kInt);
    out.put32(static_cast<uint64_t>(value));
  } else {
    uint64_t magnitude = value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
    out.put8(tag::kSmallBig);
    out.put8(static_cast<uint64_t>(std::bit_width(magnitude) + 7) / 8);
    out.put8(value < 0 ? 1 : 0);
    for (; magnitude != 0; magnitude >>= 8U) out.put8(magnitude);
  }
}

void put_atom(Buffer& out, Bytes name) {
  if (name.size() < 256) {
    out.put8(tag::kAtom);
    out.put8(name.size());
  } else {
    out.put8(tag::kLargeAtom);
    out.put16(name.size());
  }
  out.append(name);
}

void put_tuple_header(Buffer& out, size_t arity) {
  if (arity < 256) {
    out.put8(tag::kSmallTuple);
    out.put8(arity);
  } else {
    out.put8(tag::kLargeTuple);
    out.put32(arity);
  }
}

ListWriter::ListWriter(Buffer& out, Form form) : out_(out), form_(form), start_(out.size()) {
  const bool sized = form == Form::kCanonical;
  *out.extend(sized ? kSizedListHeader : 5) = static_cast<char>(sized ? tag::kSizedList : tag::kList);
}

bool ListWriter::finish(Term tail, int depth) {
  // A sized list is canonical already. A nested one is walked all the same, to measure its depth.
  const bool may_copy = form_ == Form::kCanonical && depth == 0;
  for (; tail.is_cons() && !(may_copy && tail.extra() != 0); tail = tail.tail(), ++count_) {
    if (!encode(out_, tail.head(), form_, depth + 1)) return false;
  }
  if (tail.is_cons()) {
    count_ += tail.size();
    out_.append({tail.data(), tail.extra()});
  } else if (count_ == 0) {
    out_.truncate(start_);
    return encode(out_, tail, form_, depth);
  } else if (!encode(out_, tail, form_, depth + 1)) {
    return false;
  }
  const size_t size = out_.size() - start_ - kSizedListHeader;
  out_.patch32(start_ + 1, count_);
  if (form_ == Form::kExternal) return true;
  if (!tail.is_list()) {
    // Only proper lists are sized, so that length/1 and ++ need no walk to know it.
    char* header = out_.data() + start_;
    *header = tag::kList;
    std::memmove(header + 5, header + kSizedListHeader, size);
    out_.truncate(out_.size() - 4);
    return true;
  }
  out_.patch32(start_ + 5, size);
  return size <= Term::kExtraMask;
}

bool encode_map(Buffer& out, absl::Span<MapEntry> entries, Form form, int depth) {
  const auto before = [](const MapEntry& a, const MapEntry& b) {
    return compare_exact(a.first, b.first) < 0;
  };
  if (!std::is_sorted(entries.begin(), entries.end(), before)) {
    std::stable_sort(entries.begin(), entries.end(), before);
  }
  out.put8(tag::kMap);
  const size_t count_at = out.size();
  out.put32(0);
  size_t count = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i + 1 < entries.size() && equal(entries[i].first, entries[i + 1].first)) continue;
    if (!encode(out, entries[i].first, form, depth + 1)) return false;
    if (!encode(out, entries[i].second, form, depth + 1)) return false;
    ++count;
  }
  out.patch32(count_at, count);
  return true;
}

bool encode(Buffer& out, Term term, Form form, int depth) {
  if (depth > kMaxTermDepth) return false;
  switch (term.kind()) {
    case Kind::kInt:
      put_integer(out, term.as_int());
      return true;
    case Kind::kBig:
      put_big(out, term);
      return true;
    case Kind::kFloat:
      out.put8(tag::kFloat);
      out.put64(std::bit_cast<uint64_t>(term.as_float()));
      return true;
    case Kind::kAtom:
      put_atom(out, term.bytes());
      return true;
    case Kind::kRef:
    case Kind::kFun:
    case Kind::kPort:
    case Kind::kPid:
    case Kind::kRecord:
      out.append(term.bytes());
      return true;
    case Kind::kTuple:
      return encode_tuple(out, term, form, depth);
    case Kind::kMap:
      return encode_map_term(out, term, form, depth);
    case Kind::kNil:
      out.put8(tag::kNil);
      return true;
    case Kind::kList:
    case Kind::kString:
      return ListWriter(out, form).finish(term, depth);
    case Kind::kBits:
      put_bitstring(out, term);
      return true;
    case Kind::kUnknown:
    case Kind::kError:
      break;
  }
  if (form == Form::kExternal) {
    put_atom(out, "_");
  } else {
    out.put8(tag::kUnknown);
  }
  return true;
}

OwnedTerm::OwnedTerm(Term term) {
  Buffer out;
  if (!encode(out, term)) {
    out.clear();
    out.put8(tag::kUnknown);
  }
  bytes_.assign(out.data(), out.size());
}

}  // namespace mcn
