#pragma once

#include <string>

#include "monitor/compile/property.h"

namespace mcn {

// The property's monitor as a Graphviz graph.
std::string to_dot(const Property& property);

}  // namespace mcn
