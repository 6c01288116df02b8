// Terms as text, on one line, as the Erlang shell or IEx shows them. The result holds no control characters.
#pragma once

#include <limits>
#include <string>

#include "monitor/term/identifier.h"
#include "monitor/term/term.h"

namespace mcn {

enum class Syntax : uint8_t { kErlang, kElixir };

struct PrintStyle {
  Syntax syntax = Syntax::kErlang;
  // Pids, ports and references of this node print with 0 in front, as its own shell prints them.
  Bytes local_node = kNoNode;
  // Past about this many bytes, the rest of a term is "...".
  size_t limit = std::numeric_limits<size_t>::max();
};

// Stands for a part of a message that the node left out because no property looks at it.
inline constexpr Bytes kElided = "$elided";

void print(std::string& out, Term term, const PrintStyle& style = {});
std::string to_string(Term term, const PrintStyle& style = {});

}  // namespace mcn
