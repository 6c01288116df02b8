// What the build makes of monitor/verify/erlang/, in the external term format.
#pragma once

#include "monitor/term/term.h"

namespace mcn::verify {

// [{Module, Function, Arity, Answer}], with the answers that the front end gives.
Bytes bundled_stand_ins();
// [{Module, Beam}]
Bytes bundled_front_end();

}  // namespace mcn::verify
