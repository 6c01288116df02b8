// Erlang's patterns and guard expressions.
#pragma once

#include <vector>

#include "monitor/spec/ast.h"
#include "monitor/spec/lexer.h"

namespace mcn {

inline constexpr int kMaxSpecDepth = 500;

class ExprParser {
 public:
  // `source`, if there is one, lets a message say where an unclosed bracket is.
  explicit ExprParser(Lexer& lexer, const Source* source = nullptr) : lexer_(lexer), source_(source) {}

  ast::Expr expression() { return binary_operation(0); }
  ast::Expr binary();
  ast::Expr segment();
  // Nothing unless `when` or `where` comes next.
  ast::Guard optional_guard();
  // `(`, expressions, `)`.
  std::vector<ast::Expr> arguments();
  Bytes atom(Bytes what);

  // Takes an opening bracket, and returns it for close().
  Token open(Bytes bracket);
  void close(const Token& opening, Bytes bracket, Bytes or_else = {});
  void expect(Bytes wanted, std::string hint = {});

  // Counts nesting while it lives, because parsing and all later passes recurse.
  class Nesting {
   public:
    explicit Nesting(ExprParser& parser) : parser_(parser), outer_(parser.depth_) { deepen(); }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { parser_.depth_ = outer_; }
    void deepen();

   private:
    ExprParser& parser_;
    int outer_;
  };

 private:
  ast::Expr binary_operation(int loosest);
  ast::Expr unary_operation(bool in_segment = false);
  ast::Expr primary();
  ast::Expr atom_or_call();
  ast::Expr string();
  ast::Expr list();
  ast::Expr map(ast::Expr expr);
  void segment_type(ast::Expr& segment);
  std::vector<ast::Expr> sequence(Bytes opening, Bytes closing);

  Lexer& lexer_;
  const Source* source_;
  int depth_ = 0;
};

}  // namespace mcn
