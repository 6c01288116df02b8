// What a recording holds, as lines such as "messages of calc_server:loop/1". Recordings store these lines, so
// their wording is part of the format.
#pragma once

#include <absl/container/btree_set.h>

#include <optional>
#include <string>

#include "monitor/compile/property.h"

namespace mcn {

using Coverage = absl::btree_set<std::string>;

// What an unfiltered session with this program feeds to its checker.
Coverage coverage_of(const Program& program);

// Something that the property needs and `held` lacks.
std::optional<std::string> first_missing(const Coverage& held, const Property& property);

// Whether this very property was being checked, so that the node was asked for the idle moments that it
// needs.
bool was_checked(const Coverage& held, const Property& property);

}  // namespace mcn
