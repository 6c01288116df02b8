// An event as people read it: in the syntax of the action that would match it.
#pragma once

#include <string>

#include "monitor/event/event.h"
#include "monitor/term/print.h"

namespace mcn {

std::string as_action(const Event& event, const PrintStyle& style);

// `module:function/arity` of an event that introduces a process.
std::string signature_of(const Event& event, const PrintStyle& style);

}  // namespace mcn
