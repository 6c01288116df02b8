// Writes terms. In the canonical form, two terms are =:= exactly when their bytes are equal, so stored
// values are compared and hashed as bytes.
#pragma once

#include <absl/types/span.h>

#include <string>
#include <utility>

#include "monitor/term/buffer.h"
#include "monitor/term/term.h"

namespace mcn {

using MapEntry = std::pair<Term, Term>;

enum class Form : uint8_t {
  kCanonical,
  kExternal,  // what a node can decode; an unknown value becomes the atom '_'
  kHashed,    // the same bytes for terms that are ==, and seldom for others
};

void put_wide_integer(Buffer& out, int64_t value);
[[gnu::always_inline]] inline void put_integer(Buffer& out, int64_t value) {
  if (value >= 0 && value < 256) {
    out.put16((uint64_t{tag::kByte} << 8U) | static_cast<uint64_t>(value));
  } else if (value == static_cast<int32_t>(value)) {
    char* at = out.extend(5);
    *at = tag::kInt;
    Buffer::store32(at + 1, static_cast<uint64_t>(value));
  } else {
    put_wide_integer(out, value);
  }
}
void put_atom(Buffer& out, Bytes name);
void put_tuple_header(Buffer& out, size_t arity);

// Writes a list whose length is not known ahead. Write one element after each call of next().
class ListWriter {
 public:
  explicit ListWriter(Buffer& out, Form form = Form::kCanonical);
  void next(size_t elements = 1) { count_ += elements; }
  // Adds `count` elements that are in this form already.
  void append(Bytes elements, size_t count) {
    out_.append(elements);
    count_ += count;
  }
  // `tail` may be a list, whose elements then continue this one. False if a limit is passed.
  bool finish(Term tail = Term::nil(), int depth = 0);

 private:
  Buffer& out_;
  Form form_;
  size_t start_;
  size_t count_ = 0;
};

// Appends `term`, which must not point into `out`. False if it is nested too deeply or is too large.
bool encode(Buffer& out, Term term, Form form = Form::kCanonical, int depth = 0);

// Writes a map of `entries`, in the order of their keys. Of equal keys the last wins.
bool encode_map(Buffer& out, absl::Span<MapEntry> entries, Form form = Form::kCanonical, int depth = 0);

// A term that owns its bytes.
class OwnedTerm {
 public:
  OwnedTerm() : OwnedTerm(Term::nil()) {}
  explicit OwnedTerm(Term term);
  Term get() const { return read(bytes_.data()); }
  Bytes bytes() const { return bytes_; }
  friend bool operator==(const OwnedTerm&, const OwnedTerm&) = default;

 private:
  std::string bytes_;
};

}  // namespace mcn
