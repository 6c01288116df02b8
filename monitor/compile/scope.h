// Turns written patterns and guards into compiled ones, and keeps track of the variables in scope.
#pragma once

#include <absl/container/btree_set.h>

#include <optional>
#include <utility>
#include <vector>

#include "monitor/compile/pattern.h"
#include "monitor/spec/ast.h"

namespace mcn {

inline constexpr size_t kMaxVariablesInScope = 256;
// With this many errors in a file, no time is spent on more.
inline constexpr size_t kMaxDiagnostics = 200;

class Scope {
 public:
  // Constants are kept in `arena`.
  Scope(Arena& arena, std::vector<Diagnostic>& diagnostics) : arena_(arena), diagnostics_(diagnostics) {}

  // Binds the pattern's new variables.
  Pattern pattern(const ast::Expr& expr);
  Expression expression(const ast::Expr& expr);
  Guard guard(const ast::Guard& written);
  // The value of an expression without variables, or Term::error() with a diagnostic.
  Term constant(const ast::Expr& expr);

  // A new variable, which hides any other of its name.
  VariableIndex bind(const ast::Expr& variable);
  // Variables are numbered in the order of binding, so leaving a scope is forgetting the last ones.
  const std::vector<Bytes>& names() const { return names_; }
  void restore(size_t count) { names_.resize(count); }
  size_t most_variables() const { return most_variables_; }

  // The variables that were read since the last call.
  absl::btree_set<VariableIndex> take_reads() { return std::exchange(reads_, {}); }

  void error(Span span, std::string message, std::string hint = {}) {
    diagnostics_.push_back({span, std::move(message), std::move(hint)});
  }

 private:
  std::optional<VariableIndex> find(Bytes name);
  Pattern operator_pattern(const ast::Expr& expr);
  Pattern map_pattern(const ast::Expr& expr);
  Pattern binary_pattern(const ast::Expr& expr);
  Term text_bits(const ast::Expr& segment, bool in_pattern);
  Expression variable(const ast::Expr& expr);
  Expression application(const ast::Expr& expr);
  Expression map(const ast::Expr& expr);
  Expression composite(Expression::Op op, const std::vector<ast::Expr>& operands);

  Arena& arena_;
  std::vector<Diagnostic>& diagnostics_;
  std::vector<Bytes> names_;
  absl::btree_set<VariableIndex> reads_;
  size_t most_variables_ = 0;
};

}  // namespace mcn
