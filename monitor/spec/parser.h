#pragma once

#include <vector>

#include "monitor/spec/ast.h"
#include "monitor/term/arena.h"

namespace mcn {

// Parses a property file. After a syntax error it goes on at the next property, so that one run lists all
// errors. The result points into `source` and `arena`.
std::vector<ast::Property> parse_properties(const Source& source, Arena& arena,
                                            std::vector<Diagnostic>& diagnostics);

// The same for a text that is one selector.
std::optional<ast::Selector> parse_selector(const Source& source, Arena& arena,
                                            std::vector<Diagnostic>& diagnostics);

}  // namespace mcn
