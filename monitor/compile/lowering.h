#pragma once

#include <vector>

#include "monitor/compile/property.h"
#include "monitor/spec/ast.h"

namespace mcn {

// Turns a written property into states and nodes. If it adds a diagnostic, the result must not be run.
Property lower(const ast::Property& written, Arena& constants, std::vector<Diagnostic>& diagnostics);

}  // namespace mcn
