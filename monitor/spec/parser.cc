#include "monitor/spec/parser.h"

#include <absl/strings/str_cat.h>

#include <utility>

#include "monitor/spec/action_parser.h"
#include "monitor/spec/expr_parser.h"

namespace mcn {
namespace {

using ast::Formula;

constexpr size_t kMaxSyntaxErrors = 100;
// Each compiles to a state that may list every variable in scope.
constexpr size_t kMaxFormulaParts = 50'000;
constexpr Time kLongestDeadline = Time{365} * 24 * 3600 * 1'000'000;

class PropertyParser {
 public:
  PropertyParser(const Source& source, Arena& arena)
      : source_(source), lexer_(source.text(), arena), exprs_(lexer_, &source) {}

  std::vector<ast::Property> file(std::vector<Diagnostic>& diagnostics) {
    std::vector<ast::Property> properties;
    bool lost = false;
    size_t errors = 0;
    for (bool started = false; errors < kMaxSyntaxErrors && parts_ <= kMaxFormulaParts;) {
      try {
        if (!std::exchange(started, true)) lexer_.advance();
        if (lost) skip_to_next_property();
        lost = false;
        if (lexer_.peek().kind == TokenKind::kEnd) break;
        properties.push_back(property());
        end_of_property();
      } catch (const SyntaxError& error) {
        ++errors;
        if (!std::exchange(lost, true)) diagnostics.push_back(error.diagnostic);
        if (diagnostics.empty() || lexer_.peek().kind == TokenKind::kEnd) break;
      }
    }
    return properties;
  }

  ast::Selector lone_selector() {
    lexer_.advance();
    ast::Selector parsed = selector();
    if (lexer_.peek().kind != TokenKind::kEnd) lexer_.fail_expecting("the end of the selector");
    return parsed;
  }

 private:
  bool at_property_start() const {
    const Token& token = lexer_.peek();
    return token.is("property") || token.is("resumable") || token.is("with") || token.is("across");
  }

  void skip_to_next_property() {
    while (lexer_.peek().kind != TokenKind::kEnd) {
      const bool fresh = lexer_.peek().span.offset > last_header_;
      const bool line_start =
          lexer_.peek().span.offset > 0 && source_.text()[lexer_.peek().span.offset - 1] == '\n';
      if (fresh && line_start && at_property_start()) return;
      const bool separator = lexer_.peek().is(".");
      lexer_.advance();
      if (separator && at_property_start()) return;
    }
  }

  void end_of_property() {
    if (lexer_.peek().kind == TokenKind::kEnd || lexer_.accept(".") || lexer_.accept(",")) return;
    std::string hint = "a property ends with a full stop";
    if (lexer_.peek().is(")")) hint = "this `)` closes nothing";
    if (lexer_.peek().is("until") || lexer_.peek().is("within"))
      hint = "it must follow an every, never or expect";
    lexer_.fail_expecting("the end of the property", hint);
  }

  ast::Property property() {
    ast::Property parsed;
    parsed.span = lexer_.peek().span;
    last_header_ = parsed.span.offset;
    if (lexer_.accept("property")) parsed.name = exprs_.atom("the property's name");
    parsed.resumable = lexer_.accept("resumable");
    last_header_ = lexer_.peek().span.offset;
    parsed.across = lexer_.accept("across");
    if (!parsed.across && !lexer_.accept("with")) {
      lexer_.fail_expecting("`with` or `across`",
                            "a property reads: with module:function(_) monitor FORMULA.");
    }
    do {
      parsed.selectors.push_back(selector());
    } while (lexer_.accept("|"));
    parsed.gives_yes = lexer_.accept("check");
    if (!parsed.gives_yes && !lexer_.accept("monitor")) lexer_.fail_expecting("`monitor` or `check`");
    parsed.formula = formula();
    parsed.span = lexer_.since(parsed.span);
    return parsed;
  }

  ast::Selector selector() {
    ast::Selector parsed;
    const Token first = lexer_.peek();
    if (first.kind == TokenKind::kVariable && first.text == "_") {
      lexer_.advance();
    } else {
      parsed.module = exprs_.atom("a module, `name` or `fun`");
    }
    if (first.is("name") && !lexer_.peek().is(":")) {
      parsed.name = exprs_.atom("a registered name");
    } else if (first.is("fun")) {
      fun_selector(parsed);
    } else {
      exprs_.expect(":", "a selector reads module:function(_), with one pattern for each argument");
      parsed.function = exprs_.atom("a function");
      parsed.arguments = parse_argument_list(lexer_, exprs_);
      parsed.guard = exprs_.optional_guard();
    }
    parsed.span = lexer_.since(first.span);
    return parsed;
  }

  // The compiler names the funs in start/1 '-start/1-fun-0-' and so on. The shim drops the counter.
  void fun_selector(ast::Selector& parsed) {
    parsed.module = exprs_.atom("a module");
    exprs_.expect(":");
    const Bytes function = exprs_.atom("the function in which the fun is written");
    exprs_.expect("/", "write fun module:function/arity");
    parsed.function = lexer_.arena().keep(absl::StrCat("-", function, "/", natural("an arity"), "-fun-"));
    parsed.arguments = {.kind = ast::Expr::Kind::kList, .span = {}, .operands = {{}}};
  }

  int64_t natural(Bytes what, std::string hint = {}) {
    const Token token = lexer_.peek();
    if (token.kind != TokenKind::kNumber || !token.number.is(Kind::kInt))
      lexer_.fail_expecting(what, std::move(hint));
    lexer_.advance();
    return token.number.as_int();
  }

  Formula formula() { return chain("or", Formula::Kind::kOr); }

  Formula chain(Bytes connective, Formula::Kind kind) {
    Formula joined = {.kind = kind, .span = lexer_.peek().span};
    do {
      joined.operands.push_back(kind == Formula::Kind::kOr ? chain("and", Formula::Kind::kAnd) : unary());
    } while (lexer_.accept(connective));
    if (joined.operands.size() == 1) return std::move(joined.operands.front());
    joined.span = lexer_.since(joined.span);
    return joined;
  }

  Formula unary() {
    const ExprParser::Nesting nesting(exprs_);
    const Token first = lexer_.peek();
    if (++parts_ > kMaxFormulaParts) {
      throw SyntaxError{{first.span, absl::StrCat("a file has at most ", kMaxFormulaParts, " subformulas"),
                         "split it into several files"}};
    }
    Formula parsed = {.span = first.span};
    if (lexer_.accept("(")) {
      parsed = formula();
      exprs_.close(first, ")");
      return parsed;
    }
    if (lexer_.accept("ff")) {
      parsed.kind = Formula::Kind::kFalse;
    } else if (first.is("[") || first.is("<")) {
      modality(parsed);
    } else if (lexer_.accept("and")) {
      conjunction(parsed);
    } else if (lexer_.accept("max")) {
      recursion(parsed);
    } else if (first.is("every") || first.is("never") || first.is("expect")) {
      temporal(parsed);
    } else if (first.kind == TokenKind::kVariable) {
      parsed.kind = Formula::Kind::kVariable;
      parsed.name = first.text;
      lexer_.advance();
      if (lexer_.peek().is("(")) parsed.arguments = exprs_.arguments();
    } else if (!lexer_.accept("tt")) {
      lexer_.fail_expecting("a formula",
                            first.is(")") || first.is(",") || first.is(".")
                                ? "an action is followed by what must hold after it, as in [a]ff"
                                : "formulas start with tt, ff, [, <{, and, max, every, never or expect");
    }
    parsed.span = lexer_.since(first.span);
    return parsed;
  }

  void modality(Formula& parsed) {
    const bool necessity = lexer_.peek().is("[");
    parsed.kind = necessity ? Formula::Kind::kNecessity : Formula::Kind::kPossibility;
    parsed.action = parse_action(lexer_, exprs_, necessity ? Brackets::kSquareOrElse : Brackets::kAngle);
    parsed.operands.push_back(unary());
  }

  void conjunction(Formula& parsed) {
    parsed.kind = Formula::Kind::kAnd;
    const Token bracket = exprs_.open("(");
    do {
      parsed.operands.push_back(formula());
    } while (lexer_.accept(","));
    exprs_.close(bracket, ")", "`,`");
  }

  void recursion(Formula& parsed) {
    parsed.kind = Formula::Kind::kMax;
    const Token bracket = lexer_.peek();
    const bool enclosed = lexer_.accept("(");
    parsed.name = variable().name;
    if (const Token inner = lexer_.peek(); lexer_.accept("(")) {
      do {
        parsed.parameters.push_back(variable());
        exprs_.expect("=", "each parameter has an initial value, as in max(X(N = 0). F)");
        parsed.arguments.push_back(exprs_.expression());
      } while (lexer_.accept(","));
      exprs_.close(inner, ")", "`,`");
    }
    exprs_.expect(".", "a recursion reads max(X. F)");
    parsed.operands.push_back(enclosed ? formula() : unary());
    if (enclosed) exprs_.close(bracket, ")");
  }

  ast::Expr variable() {
    const Token token = lexer_.peek();
    if (token.kind != TokenKind::kVariable) lexer_.fail_expecting("a variable");
    lexer_.advance();
    return {.kind = ast::Expr::Kind::kVariable, .span = token.span, .name = token.text};
  }

  void temporal(Formula& parsed) {
    const Token keyword = lexer_.peek();
    lexer_.advance();
    parsed.kind = keyword.is("expect") ? Formula::Kind::kExpect : Formula::Kind::kEvery;
    parsed.action = parse_action(lexer_, exprs_, Brackets::kSquare);
    if (keyword.is("every")) parsed.operands.push_back(unary());
    if (keyword.is("never"))
      parsed.operands.push_back({.kind = Formula::Kind::kFalse, .span = parsed.action.span});
    while (true) {
      if (!keyword.is("expect") && !parsed.until && lexer_.accept("until")) {
        parsed.until = parse_action(lexer_, exprs_, Brackets::kSquare);
      } else if (!parsed.within && lexer_.accept("within")) {
        parsed.within = duration();
      } else {
        return;
      }
    }
  }

  Time duration() {
    const Span start = lexer_.peek().span;
    const int64_t count = natural("a whole number of ms, s or min", "for example: within 1500ms");
    Time unit = 1000;
    if (lexer_.accept("s")) {
      unit = 1'000'000;
    } else if (lexer_.accept("min")) {
      unit = 60'000'000;
    } else if (!lexer_.accept("ms")) {
      lexer_.fail_expecting("`ms`, `s` or `min`");
    }
    if (count > kLongestDeadline / unit)
      throw SyntaxError{{lexer_.since(start), "a deadline is at most a year"}};
    return count * unit;
  }

  const Source& source_;
  Lexer lexer_;
  ExprParser exprs_;
  size_t last_header_ = 0;
  size_t parts_ = 0;
};

}  // namespace

std::vector<ast::Property> parse_properties(const Source& source, Arena& arena,
                                            std::vector<Diagnostic>& diagnostics) {
  if (source.text().size() > kMaxSpecBytes) {
    diagnostics.push_back({{}, absl::StrCat("a property file has at most ", kMaxSpecBytes >> 20U, " MiB")});
    return {};
  }
  if (std::optional<Diagnostic> problem = check_encoding(source.text())) {
    diagnostics.push_back(*std::move(problem));
    return {};
  }
  std::vector<ast::Property> properties = PropertyParser(source, arena).file(diagnostics);
  if (properties.empty() && diagnostics.empty()) {
    diagnostics.push_back({{},
                           "this file is empty: it has no property",
                           "a property reads: with module:function(_) monitor FORMULA."});
  }
  return properties;
}

std::optional<ast::Selector> parse_selector(const Source& source, Arena& arena,
                                            std::vector<Diagnostic>& diagnostics) {
  try {
    return PropertyParser(source, arena).lone_selector();
  } catch (const SyntaxError& error) {
    diagnostics.push_back(error.diagnostic);
    return std::nullopt;
  }
}

}  // namespace mcn
