#include "monitor/term/encode.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "monitor/term/bits.h"
#include "monitor/term/compare.h"
#include "monitor/term/identifier.h"
#include "monitor/term/indexed_map.h"
#include "monitor/term/limits.h"
#include "monitor/term/number.h"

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

void put_float(Buffer& out, double value, Form form) {
  if (form == Form::kHashed && std::trunc(value) == value) {
    Arena arena;
    encode(out, integer_from_float(value, arena));
  } else {
    out.put8(tag::kFloat);
    out.put64(std::bit_cast<uint64_t>(value));
  }
}

void put_bitstring(Buffer& out, Term bits) {
  out.put8(bits.is_binary() ? tag::kBinary : tag::kBits);
  out.put32((bits.size() + 7) / 8);
  if (!bits.is_binary()) out.put8(bits.size() % 8);
  BitWriter(out).append(bits);
}

// Writes a map's entries as they come, and puts them in order afterwards.
class MapWriter {
 public:
  MapWriter(Buffer& out, Form form) : out_(out), form_(form), count_at_(out.size() + 1) {
    out.put8(tag::kMap);
    out.put32(0);
  }

  // Call it after writing each key and value.
  void written(Term key) {
    entries_.push_back({key, entries_.empty() ? 0 : entries_.back().end, out_.size() - count_at_ - 4});
  }

  // Of equal keys the last wins. False if it is too large.
  bool finish() {
    const auto before = [](const Entry& a, const Entry& b) { return compare_exact(a.key, b.key) < 0; };
    size_t count = entries_.size();
    if (std::ranges::adjacent_find(entries_, std::not_fn(before)) != entries_.end()) {
      std::ranges::stable_sort(entries_, before);
      const std::string body(out_.view().substr(count_at_ + 4));
      out_.truncate(count_at_ + 4);
      for (size_t i = 0; i < entries_.size(); ++i) {
        if (i + 1 < entries_.size() && equal(entries_[i].key, entries_[i + 1].key)) {
          --count;
        } else {
          out_.append({&body[entries_[i].start], entries_[i].end - entries_[i].start});
        }
      }
    }
    out_.patch32(count_at_, count);
    return form_ != Form::kCanonical || count < kFewestIndexedEntries || index_map(out_, count_at_ - 1);
  }

 private:
  struct Entry {
    Term key;
    size_t start;
    size_t end;
  };

  Buffer& out_;
  Form form_;
  size_t count_at_;
  absl::InlinedVector<Entry, 4> entries_;
};

const char* encode_container(Buffer& out, Term term, Form form, int depth);

// Returns where the `count` terms at `at` end, so that no level of nesting walks them again. Null past a
// limit.
const char* encode_many(Buffer& out, const char* at, size_t count, Form form, int depth) {
  for (; count > 0 && at != nullptr; --count) {
    const Term term = read(at);
    if (term.is(Kind::kTuple) || term.is(Kind::kList) || term.is(Kind::kMap)) {
      at = encode_container(out, term, form, depth);
    } else {
      at = encode(out, term, form, depth) ? skip(at) : nullptr;
    }
  }
  return at;
}

const char* encode_container(Buffer& out, Term term, Form form, int depth) {
  if (depth > kMaxTermDepth) return nullptr;
  if (term.is(Kind::kTuple)) {
    put_tuple_header(out, term.size());
    return encode_many(out, term.data(), term.size(), form, depth + 1);
  }
  if (term.is(Kind::kList)) {
    ListWriter writer(out, form);
    writer.next(term.size());
    const char* tail = encode_many(out, term.data(), term.size(), form, depth + 1);
    return tail != nullptr && writer.finish(read(tail), depth) ? skip(tail) : nullptr;
  }
  MapWriter writer(out, form);
  const char* at = term.data();
  for (size_t i = 0; i < term.size(); ++i) {
    const Term key = read(at);
    at = encode_many(out, at, 2, form, depth + 1);
    if (at == nullptr) return nullptr;
    writer.written(key);
  }
  return writer.finish() ? at : nullptr;
}

// Of a fun or a native record.
bool encode_held_values(Buffer& out, Term term, int depth) {
  if (term.is(Kind::kRecord)) return encode(out, record_parts(term).values, Form::kHashed, depth);
  const FunParts parts = fun_parts(term);
  encode(out, parts.name);
  return parts.free_count == 0 ||
         encode_many(out, parts.free_values, parts.free_count, Form::kHashed, depth + 1) != nullptr;
}

}  // namespace

void put_wide_integer(Buffer& out, int64_t value) {
  uint64_t magnitude = value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
  out.put8(tag::kSmallBig);
  out.put8(static_cast<uint64_t>(std::bit_width(magnitude) + 7) / 8);
  out.put8(value < 0 ? 1 : 0);
  for (; magnitude != 0; magnitude >>= 8U) out.put8(magnitude);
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
  for (; tail.is_cons() && (!may_copy || tail.extra() == 0); tail = tail.tail(), ++count_) {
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
  if (form_ != Form::kCanonical) return true;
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
  const size_t start = out.size();
  MapWriter writer(out, form);
  for (const auto& [key, value] : entries) {
    if (!encode(out, key, form, depth + 1) || !encode(out, value, form, depth + 1)) return false;
    if (out.size() - start > kMaxTermBytes) return false;
    writer.written(key);
  }
  return writer.finish();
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
      put_float(out, term.as_float(), form);
      return true;
    case Kind::kAtom:
      put_atom(out, term.bytes());
      return true;
    case Kind::kFun:
    case Kind::kRecord:
      if (form == Form::kHashed) return encode_held_values(out, term, depth);
      [[fallthrough]];
    case Kind::kRef:
    case Kind::kPort:
    case Kind::kPid:
      out.append(term.bytes());
      return true;
    case Kind::kTuple:
    case Kind::kMap:
      // As with a sized list, a nested one is walked to measure its depth.
      if (!is_indexed_map(term) || form != Form::kCanonical || depth != 0)
        return encode_container(out, term, form, depth) != nullptr;
      out.append(bytes_of_indexed(term));
      return true;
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
