// The parts of the terms that term.h keeps whole: pids, ports, references, funs and native records.
#pragma once

#include <absl/container/inlined_vector.h>

#include "monitor/term/buffer.h"
#include "monitor/term/term.h"

namespace mcn {

// The node of a trace that names none, and of the pids that it writes <0.N.N>.
inline constexpr Bytes kNoNode = "nonode@nohost";

// A pid, port or reference.
struct Identifier {
  Bytes node;
  uint32_t creation = 0;
  // Most significant first. A pid has its serial, then its number.
  absl::InlinedVector<uint64_t, 5> words;
};

Identifier identifier_of(Term term);
void put_identifier(Buffer& out, Kind kind, const Identifier& identifier);

struct FunParts {
  bool external = false;
  Term module;
  Term name;  // an atom, or the index of a closure
  int64_t unique = 0;
  int64_t arity = 0;
  const char* free_values = nullptr;
  size_t free_count = 0;
};

FunParts fun_parts(Term fun);
// The free values, if any, are `free_count` terms encoded back to back.
void put_fun(Buffer& out, const FunParts& parts);

struct RecordParts {
  Term module;
  Term name;
  Term field_names;  // a tuple
  Term values;       // a tuple
  uint8_t flags = 0;
};

RecordParts record_parts(Term record);
void put_record(Buffer& out, const RecordParts& parts);

}  // namespace mcn
