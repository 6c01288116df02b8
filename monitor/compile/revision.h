// Tells which properties of a spec were edited.
#pragma once

#include <string>

#include "monitor/compile/property.h"

namespace mcn {

// The property's tokens, without layout and comments.
std::string wording_of(const Property& property);

// `loaded`, where each property with the name and wording of one in `current` is that very one.
Program keep_unchanged(const Program& current, Program loaded);

bool contains(const Program& program, const Property& property);

}  // namespace mcn
