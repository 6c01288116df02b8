#pragma once

#include <string>
#include <vector>

#include "monitor/compile/property.h"

namespace mcn {

// Points out what is legal but probably not meant.
void add_warnings(const Property& property, std::vector<Diagnostic>& diagnostics);

// What is still checked of a process that was already running, in a sentence.
std::string describe_late_join(const Property& property);

}  // namespace mcn
