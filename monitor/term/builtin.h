// The operators and functions that a guard may use, by name.
#pragma once

#include <absl/types/span.h>

#include "monitor/term/arena.h"
#include "monitor/term/term.h"

namespace mcn {

struct Builtin {
  Bytes name;
  size_t arity = 0;
  // Term::error() where the VM raises. The arguments are values: neither unknown nor errors.
  Term (*call)(const Term* arguments, Arena& arena) = nullptr;
};

// andalso, orelse, self/0 and node/0 are not here: they need more than their arguments.
absl::Span<const Builtin> builtins();
const Builtin* find_builtin(Bytes name, size_t arity);

// The length of a proper list, otherwise Term::error().
Term list_length(Term list);

}  // namespace mcn
