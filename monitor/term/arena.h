#pragma once

#include <absl/types/span.h>

#include <vector>

#include "monitor/term/buffer.h"
#include "monitor/term/encode.h"

namespace mcn {

// Holds the terms that an evaluation builds, until reset(). A term past a limit comes back as Term::error(),
// as the VM would raise system_limit.
class Arena {
 public:
  Term tuple(absl::Span<const Term> elements);
  Term list(absl::Span<const Term> elements, Term tail = Term::nil());
  // Of equal keys the last wins.
  Term map(absl::Span<MapEntry> entries);
  // `base` with these entries put in, in turn.
  Term updated_map(Term base, absl::Span<const MapEntry> entries);

  // For other terms: encode one into draft(), then call finish() with whether that worked.
  Buffer& draft() {
    draft_.clear();
    return draft_;
  }
  Term finish(bool encoded = true);
  // A copy of `bytes` that lives until reset().
  Bytes keep(Bytes bytes);

  // Whether a term was refused since reset() because of a limit that the VM does not have.
  bool exhausted() const { return exhausted_; }

  void reset() {
    if (total_ != 0 || exhausted_) release();
  }

 private:
  void release();

  Buffer draft_;
  std::vector<std::vector<char>> blocks_;
  size_t used_ = 0;  // of the last block
  size_t total_ = 0;
  bool exhausted_ = false;
};

}  // namespace mcn
