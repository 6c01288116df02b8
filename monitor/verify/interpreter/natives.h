// The functions that are not Erlang code.
#pragma once

#include "monitor/verify/interpreter/code.h"

namespace mcn::verify {

// Sets the kind of a routine whose name is that of a native.
void make_native(Routine& routine);

// Why a pure native raised.
Term failure_reason(const Function& function, const std::vector<Term>& arguments, Arena& arena);

std::vector<Term> elements_of(Term tuple_or_list);

}  // namespace mcn::verify
