// A slow, plain reading of docs/language.md that rewrites the syntax tree. It shares the parser with the
// engine, and nothing of compile/ or engine/. It knows tuples, variables, + and comparisons; no late joins.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/spec/ast.h"

namespace mcn::test {

// `VERDICT PID EVENT` for each verdict. Nothing if the obligations grow too large to follow.
std::optional<std::vector<std::string>> reference_verdicts(const ast::Property& property, Bytes trace);

}  // namespace mcn::test
