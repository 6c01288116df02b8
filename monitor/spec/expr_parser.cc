#include "monitor/spec/expr_parser.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>

namespace mcn {
namespace {

using ast::Expr;

enum class Associativity : uint8_t { kLeft, kRight, kNone };

struct OperatorLevel {
  Associativity associativity;
  std::array<Bytes, 8> operators;
};

// Loosest first.
constexpr auto kOperatorLevels = std::to_array<OperatorLevel>({
    {Associativity::kRight, {"="}},
    {Associativity::kRight, {"orelse"}},
    {Associativity::kRight, {"andalso"}},
    {Associativity::kNone, {"==", "/=", "=<", "<", ">=", ">", "=:=", "=/="}},
    {Associativity::kRight, {"++", "--"}},
    {Associativity::kLeft, {"+", "-", "bor", "bxor", "bsl", "bsr", "or", "xor"}},
    {Associativity::kLeft, {"/", "*", "div", "rem", "band", "and"}},
});

int level_of(const Token& token) {
  for (size_t level = 0; level < kOperatorLevels.size() && !token.text.empty(); ++level) {
    const auto is_token = [&](Bytes name) { return token.is(name); };
    if (std::ranges::any_of(kOperatorLevels[level].operators, is_token)) return static_cast<int>(level);
  }
  return -1;
}

[[noreturn]] void refuse(Span span, std::string message, std::string hint = {}) {
  throw SyntaxError{{span, std::move(message), std::move(hint)}};
}

}  // namespace

void ExprParser::Nesting::deepen() {
  if (parser_.depth_ >= kMaxSpecDepth) {
    refuse(parser_.lexer_.peek().span, absl::StrCat("nested more than ", kMaxSpecDepth, " levels deep"));
  }
  ++parser_.depth_;
}

void ExprParser::expect(Bytes wanted, std::string hint) {
  if (!lexer_.accept(wanted)) lexer_.fail_expecting(absl::StrCat("`", wanted, "`"), std::move(hint));
}

Token ExprParser::open(Bytes bracket) {
  const Token opening = lexer_.peek();
  expect(bracket);
  return opening;
}

void ExprParser::close(const Token& opening, Bytes bracket, Bytes or_else) {
  if (lexer_.accept(bracket)) return;
  std::string hint;
  if (source_ != nullptr) {
    hint = absl::StrFormat("the `%s` at line %d, column %d is still open", opening.text,
                           source_->line(opening.span), source_->column(opening.span));
  }
  lexer_.fail_expecting(absl::StrCat(or_else, or_else.empty() ? "`" : " or `", bracket, "`"), hint);
}

Bytes ExprParser::atom(Bytes what) {
  if (!lexer_.peek().is_atom()) {
    const bool capital = lexer_.peek().kind == TokenKind::kVariable;
    lexer_.fail_expecting(
        what, capital ? "quote an atom that starts with a capital, as in 'Elixir.Shop.Cart'" : "");
  }
  const Bytes name = lexer_.peek().text;
  lexer_.advance();
  return name;
}

ast::Guard ExprParser::optional_guard() {
  ast::Guard guard;
  if (!lexer_.accept("when") && !lexer_.accept("where")) return guard;
  do {
    guard.emplace_back();
    do {
      guard.back().push_back(expression());
    } while (lexer_.accept(","));
  } while (lexer_.accept(";"));
  return guard;
}

std::vector<Expr> ExprParser::arguments() { return sequence("(", ")"); }

std::vector<Expr> ExprParser::sequence(Bytes opening, Bytes closing) {
  const Token bracket = open(opening);
  std::vector<Expr> items;
  if (lexer_.accept(closing)) return items;
  do {
    items.push_back(expression());
  } while (lexer_.accept(","));
  close(bracket, closing, "`,`");
  return items;
}

Expr ExprParser::binary_operation(int loosest) {
  Nesting nesting(*this);
  Expr left = unary_operation();
  for (int level = level_of(lexer_.peek()); level >= loosest; level = level_of(lexer_.peek())) {
    const Associativity associativity = kOperatorLevels[static_cast<size_t>(level)].associativity;
    Expr applied = {.kind = Expr::Kind::kApply, .span = left.span, .name = lexer_.peek().text};
    lexer_.advance();
    applied.operands.push_back(std::move(left));
    applied.operands.push_back(binary_operation(associativity == Associativity::kRight ? level : level + 1));
    applied.span = lexer_.since(applied.span);
    left = std::move(applied);
    if (associativity == Associativity::kNone && level_of(lexer_.peek()) == level) {
      refuse(lexer_.peek().span, "comparisons do not chain",
             "join them with `,` or andalso; `and` and `or` bind tighter than a comparison");
    }
    nesting.deepen();
  }
  return left;
}

Expr ExprParser::unary_operation(bool in_segment) {
  const Token first = lexer_.peek();
  if (lexer_.accept("-") || lexer_.accept("+") || lexer_.accept("not") || lexer_.accept("bnot")) {
    const Nesting nesting(*this);
    Expr applied = {.kind = Expr::Kind::kApply, .span = first.span, .name = first.text};
    applied.operands.push_back(unary_operation(in_segment));
    applied.span = lexer_.since(first.span);
    return applied;
  }
  Expr expr = primary();
  if (in_segment || !lexer_.peek().is("#")) return expr;
  Nesting nesting(*this);
  for (; lexer_.peek().is("#"); nesting.deepen()) {
    Expr update = {.kind = Expr::Kind::kUpdate, .span = first.span};
    update.operands.push_back(std::move(expr));
    expr = map(std::move(update));
  }
  return expr;
}

Expr ExprParser::primary() {
  const Token first = lexer_.peek();
  if (first.is_atom()) return atom_or_call();
  if (first.kind == TokenKind::kString) return string();
  if (first.is("[")) return list();
  if (first.is("<<")) return binary();
  if (first.is("#")) return map({.kind = Expr::Kind::kMap, .span = first.span});
  if (first.is("{")) {
    std::vector<Expr> elements = sequence("{", "}");
    return {.kind = Expr::Kind::kTuple, .span = lexer_.since(first.span), .operands = std::move(elements)};
  }
  if (lexer_.accept("(")) {
    Expr inner = expression();
    close(first, ")");
    return inner;
  }
  if (first.kind != TokenKind::kNumber && first.kind != TokenKind::kVariable) {
    lexer_.fail_expecting("a pattern or an expression", first.is("?") ? "macros are not available here" : "");
  }
  lexer_.advance();
  if (first.kind == TokenKind::kNumber) return {.span = first.span, .value = first.number};
  return {.kind = Expr::Kind::kVariable, .span = first.span, .name = first.text};
}

Expr ExprParser::atom_or_call() {
  const Span start = lexer_.peek().span;
  Bytes name = atom("an atom");
  if (name == "erlang" && lexer_.accept(":")) {
    name = atom("a function");
    if (!lexer_.peek().is("(")) lexer_.fail_expecting("`(`");
  }
  if (!lexer_.peek().is("(")) return {.span = start, .value = Term::atom(name)};
  std::vector<Expr> operands = arguments();
  return {
      .kind = Expr::Kind::kApply, .span = lexer_.since(start), .name = name, .operands = std::move(operands)};
}

Expr ExprParser::string() {
  const Span start = lexer_.peek().span;
  std::string text;
  for (; lexer_.peek().kind == TokenKind::kString; lexer_.advance())
    absl::StrAppend(&text, lexer_.peek().text);
  return {.kind = Expr::Kind::kString, .span = lexer_.since(start), .name = lexer_.arena().keep(text)};
}

Expr ExprParser::list() {
  const Token bracket = open("[");
  Expr expr = {.kind = Expr::Kind::kList, .span = bracket.span};
  if (!lexer_.peek().is("]")) {
    do {
      expr.operands.push_back(expression());
    } while (lexer_.accept(","));
  }
  expr.operands.push_back(lexer_.accept("|") ? expression() : Expr{.span = lexer_.peek().span});
  close(bracket, "]", "`,`");
  expr.span = lexer_.since(bracket.span);
  return expr;
}

Expr ExprParser::map(Expr expr) {
  expect("#");
  if (lexer_.peek().is_atom()) {
    refuse(lexer_.peek().span, "record definitions are not available here",
           "write the record as its tuple: {name, Field1, Field2}");
  }
  const Token brace = open("{");
  if (!lexer_.peek().is("}")) {
    do {
      Expr entry = {.kind = Expr::Kind::kEntry, .span = {}};
      entry.operands.push_back(expression());
      entry.span = lexer_.peek().span;
      entry.name = lexer_.peek().text;
      if (!lexer_.accept("=>") && !lexer_.accept(":=")) lexer_.fail_expecting("`:=` or `=>`");
      entry.operands.push_back(expression());
      expr.operands.push_back(std::move(entry));
    } while (lexer_.accept(","));
  }
  close(brace, "}", "`,`");
  expr.span = lexer_.since(expr.span);
  return expr;
}

Expr ExprParser::binary() {
  const Nesting nesting(*this);
  const Token bracket = open("<<");
  Expr expr = {.kind = Expr::Kind::kBinary, .span = bracket.span};
  if (!lexer_.peek().is(">>")) {
    do {
      expr.operands.push_back(segment());
    } while (lexer_.accept(","));
  }
  close(bracket, ">>", "`,`");
  expr.span = lexer_.since(bracket.span);
  return expr;
}

Expr ExprParser::segment() {
  Expr expr = {.kind = Expr::Kind::kSegment, .span = lexer_.peek().span};
  expr.operands.push_back(unary_operation(true));
  if (lexer_.accept(":")) expr.operands.push_back(primary());
  if (lexer_.accept("/")) segment_type(expr);
  expr.span = lexer_.since(expr.span);
  if (expr.operands.size() > 1 && expr.type.base >= SegmentType::Base::kUtf8) {
    refuse(expr.span, "a UTF segment takes no size");
  }
  return expr;
}

void ExprParser::segment_type(Expr& segment) {
  using Base = SegmentType::Base;
  static constexpr auto kBases = std::to_array<std::pair<Bytes, Base>>({{"integer", Base::kInteger},
                                                                        {"float", Base::kFloat},
                                                                        {"binary", Base::kBits},
                                                                        {"bytes", Base::kBits},
                                                                        {"bitstring", Base::kBits},
                                                                        {"bits", Base::kBits},
                                                                        {"utf8", Base::kUtf8},
                                                                        {"utf16", Base::kUtf16},
                                                                        {"utf32", Base::kUtf32}});
  SegmentType& type = segment.type;
  std::optional<uint32_t> unit;
  do {
    const Span span = lexer_.peek().span;
    const Bytes name = atom("a segment type");
    if (const auto* base = std::ranges::find(kBases, name, &std::pair<Bytes, Base>::first);
        base != kBases.end()) {
      type.base = base->second;
      type.unit = name == "binary" || name == "bytes" ? 8 : 1;
    } else if (name == "signed" || name == "unsigned") {
      type.is_signed = name == "signed";
    } else if (name == "big" || name == "little" || name == "native") {
      type.little = name == "little" || (name == "native" && std::endian::native == std::endian::little);
    } else if (name == "unit") {
      expect(":");
      const Term value = primary().value;
      if (!value.is(Kind::kInt) || value.as_int() < 1 || value.as_int() > 256)
        refuse(span, "a unit is from 1 to 256");
      unit = static_cast<uint32_t>(value.as_int());
    } else {
      refuse(span, absl::StrCat("unknown segment type ", name),
             "the types are integer, float, binary, bits, utf8, utf16 and utf32");
    }
  } while (lexer_.accept("-"));
  if (unit && type.base != Base::kBits && segment.operands.size() == 1)
    refuse(segment.span, "a unit needs a size");
  type.unit = unit.value_or(type.unit);
}

}  // namespace mcn
