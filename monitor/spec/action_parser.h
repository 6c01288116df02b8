#pragma once

#include "monitor/spec/ast.h"
#include "monitor/spec/expr_parser.h"

namespace mcn {

enum class Brackets : uint8_t { kSquare, kSquareOrElse, kAngle };

// An action with its brackets.
ast::Action parse_action(Lexer& lexer, ExprParser& exprs, Brackets brackets);

// `(Patterns)`, as the list that matches a function's arguments.
ast::Expr parse_argument_list(Lexer& lexer, ExprParser& exprs);

}  // namespace mcn
