#include "monitor/compile/scope.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "monitor/compile/suggest.h"
#include "monitor/term/number.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

using Written = ast::Expr::Kind;

std::vector<Term> code_points(Bytes text) {
  std::vector<Term> characters;
  while (const std::optional<char32_t> character = take_utf8(text))
    characters.push_back(Term::integer(*character));
  return characters;
}

// A string in a binary is one segment for each character.
std::vector<ast::Expr> segments_of(const ast::Expr& binary) {
  std::vector<ast::Expr> segments;
  for (const ast::Expr& segment : binary.operands) {
    if (segment.operands[0].kind != Written::kString) {
      segments.push_back(segment);
      continue;
    }
    for (const Term character : code_points(segment.operands[0].name)) {
      segments.push_back(segment);
      segments.back().operands[0] = {.span = segment.span, .value = character};
    }
  }
  return segments;
}

bool is_closed(const ast::Expr& expr) {
  if (expr.kind == Written::kApply && (expr.operands.empty() || expr.name == "=")) return false;
  return expr.kind != Written::kVariable && std::ranges::all_of(expr.operands, is_closed);
}

// Whether a binary pattern matches exactly the binary that it would build.
bool is_plain_text(const ast::Expr& segment) {
  const ast::Expr& value = segment.operands[0];
  if (segment.operands.size() > 1 || value.kind != Written::kString) return false;
  const auto is_ascii = [](char c) { return static_cast<uint8_t>(c) < 0x80; };
  return segment.type.base == SegmentType::Base::kUtf8 ||
         (segment.type.base == SegmentType::Base::kInteger && std::ranges::all_of(value.name, is_ascii));
}

}  // namespace

std::optional<VariableIndex> Scope::find(Bytes name) {
  const auto found = std::find(names_.rbegin(), names_.rend(), name);
  if (found == names_.rend()) return std::nullopt;
  const auto index = static_cast<VariableIndex>(names_.rend() - found - 1);
  reads_.insert(index);
  return index;
}

VariableIndex Scope::bind(const ast::Expr& variable) {
  if (names_.size() == kMaxVariablesInScope) {
    error(variable.span, absl::StrCat("more than ", kMaxVariablesInScope, " variables are in scope"));
    return 0;
  }
  names_.push_back(variable.name);
  most_variables_ = std::max(most_variables_, names_.size());
  return static_cast<VariableIndex>(names_.size() - 1);
}

Term Scope::constant(const ast::Expr& expr) {
  if (!is_closed(expr)) {
    error(expr.span, "only a constant can stand here", "bind a variable, and compare it in a guard");
    return Term::error();
  }
  const size_t errors = diagnostics_.size();
  const Expression compiled = expression(expr);
  if (diagnostics_.size() > errors) return Term::error();
  Frame frame;
  std::swap(frame.arena, arena_);
  const Term value = evaluate(compiled, frame);
  std::swap(frame.arena, arena_);
  if (!value.is_value()) error(expr.span, "this has no value: it raises, or is too large");
  return value;
}

Pattern Scope::pattern(const ast::Expr& expr) {
  switch (expr.kind) {
    case Written::kVariable:
      if (expr.name == "_") return {};
      if (const auto index = find(expr.name)) return {.op = Pattern::Op::kSame, .variable = *index};
      return {.op = Pattern::Op::kBind, .variable = bind(expr)};
    case Written::kTuple:
    case Written::kList: {
      Pattern compiled = {.op = expr.kind == Written::kTuple ? Pattern::Op::kTuple : Pattern::Op::kList};
      for (const ast::Expr& child : expr.operands) compiled.children.push_back(pattern(child));
      return compiled;
    }
    case Written::kMap:
      return map_pattern(expr);
    case Written::kBinary:
      return binary_pattern(expr);
    case Written::kApply:
      return operator_pattern(expr);
    default:
      return {.op = Pattern::Op::kLiteral, .literal = constant(expr)};
  }
}

Pattern Scope::operator_pattern(const ast::Expr& expr) {
  Pattern compiled = {.op = Pattern::Op::kBoth};
  if (expr.name == "=" && expr.operands.size() == 2) {
    compiled.children.push_back(pattern(expr.operands[0]));
  } else if (expr.name == "++" && expr.operands.size() == 2) {
    compiled.op = Pattern::Op::kList;
    Term prefix = constant(expr.operands[0]);
    for (; prefix.is_cons(); prefix = prefix.tail()) {
      compiled.children.push_back({.op = Pattern::Op::kLiteral, .literal = prefix.head()});
    }
    if (prefix.is_value() && !prefix.is_list()) error(expr.span, "in a pattern, ++ follows a string");
  } else {
    return {.op = Pattern::Op::kLiteral, .literal = constant(expr)};
  }
  compiled.children.push_back(pattern(expr.operands[1]));
  return compiled;
}

Pattern Scope::map_pattern(const ast::Expr& expr) {
  Pattern compiled = {.op = Pattern::Op::kMap};
  for (const ast::Expr& entry : expr.operands) {
    if (entry.name != ":=") error(entry.span, "a map pattern uses :=, not =>", "write #{Key := Value}");
    compiled.expressions.push_back(expression(entry.operands[0]));
    compiled.children.push_back(pattern(entry.operands[1]));
  }
  return compiled;
}

Pattern Scope::binary_pattern(const ast::Expr& expr) {
  if (std::ranges::all_of(expr.operands, is_plain_text))
    return {.op = Pattern::Op::kLiteral, .literal = constant(expr)};
  Pattern compiled = {.op = Pattern::Op::kBinary};
  const std::vector<ast::Expr> segments = segments_of(expr);
  for (const ast::Expr& segment : segments) {
    Pattern part = {.op = Pattern::Op::kSegment, .type = segment.type};
    if (segment.operands.size() > 1) {
      part.expressions.push_back(expression(segment.operands[1]));
    } else if (segment.type.base == SegmentType::Base::kBits && &segment != &segments.back()) {
      error(segment.span, "a binary segment without a size must come last");
    }
    Pattern& value = part.children.emplace_back(pattern(segment.operands[0]));
    if (value.op > Pattern::Op::kLiteral) error(segment.span, "a segment matches a variable or a number");
    if (segment.type.base == SegmentType::Base::kFloat && value.literal.is_integer())
      value.literal = to_float(value.literal);
    compiled.children.push_back(std::move(part));
  }
  return compiled;
}

Guard Scope::guard(const ast::Guard& written) {
  Guard compiled;
  for (const std::vector<ast::Expr>& clause : written) {
    compiled.push_back(composite(Expression::Op::kTuple, clause).operands);
  }
  return compiled;
}

Expression Scope::composite(Expression::Op op, const std::vector<ast::Expr>& operands) {
  Expression compiled = {.op = op};
  compiled.operands.reserve(operands.size());
  for (const ast::Expr& operand : operands) compiled.operands.push_back(expression(operand));
  return compiled;
}

Expression Scope::expression(const ast::Expr& expr) {
  using Op = Expression::Op;
  switch (expr.kind) {
    case Written::kLiteral:
      return {.constant = expr.value};
    case Written::kString:
      return {.constant = arena_.list(code_points(expr.name))};
    case Written::kVariable:
      return variable(expr);
    case Written::kTuple:
      return composite(Op::kTuple, expr.operands);
    case Written::kList:
      return expr.operands.size() == 1 ? expression(expr.operands[0]) : composite(Op::kList, expr.operands);
    case Written::kMap:
      return map(expr);
    case Written::kUpdate:
      return composite(Op::kUpdate, expr.operands);
    case Written::kEntry:
      return composite(expr.name == "=>" ? Op::kPut : Op::kReplace, expr.operands);
    case Written::kBinary:
      return composite(Op::kBinary, segments_of(expr));
    case Written::kSegment: {
      Expression segment = composite(Op::kSegment, expr.operands);
      segment.type = expr.type;
      return segment;
    }
    case Written::kApply:
      break;
  }
  return application(expr);
}

Expression Scope::variable(const ast::Expr& expr) {
  if (const auto index = find(expr.name)) return {.op = Expression::Op::kVariable, .variable = *index};
  error(expr.span, absl::StrCat("variable ", expr.name, " is unbound"),
        suggestion(expr.name, names_,
                   "a variable is bound by a pattern of this action or of one that encloses it; "
                   "what one side of | binds stays there"));
  return {};
}

Expression Scope::map(const ast::Expr& expr) {
  for (const ast::Expr& entry : expr.operands) {
    if (entry.name == ":=") error(entry.span, "a new map uses =>, not :=", "write #{Key => Value}");
  }
  Expression compiled = composite(Expression::Op::kUpdate, expr.operands);
  compiled.operands.insert(compiled.operands.begin(), Expression{.constant = Term::view(Kind::kMap, "", 0)});
  return compiled;
}

Expression Scope::application(const ast::Expr& expr) {
  using Op = Expression::Op;
  const size_t arity = expr.operands.size();
  if (arity == 0 && expr.name == "self") return {.op = Op::kSelf};
  if (arity == 0 && expr.name == "node") return {.op = Op::kNode};
  static constexpr auto kOwnOps = std::to_array<std::pair<Bytes, Op>>({{"andalso", Op::kAndAlso},
                                                                       {"orelse", Op::kOrElse},
                                                                       {"+", Op::kAdd},
                                                                       {"-", Op::kSubtract},
                                                                       {"=:=", Op::kSame},
                                                                       {"=/=", Op::kDifferent}});
  const auto* own = std::ranges::find(kOwnOps, expr.name, &std::pair<Bytes, Op>::first);
  Expression compiled =
      composite(arity == 2 && own != kOwnOps.end() ? own->second : Op::kBuiltin, expr.operands);
  compiled.builtin = find_builtin(expr.name, arity);
  if (compiled.builtin != nullptr || compiled.op != Op::kBuiltin) return compiled;
  std::vector<Bytes> known;
  for (const Builtin& builtin : builtins()) known.push_back(builtin.name);
  if (expr.name == "=") {
    error(expr.span, "a guard cannot bind with =", "compare with =:=");
  } else if (std::ranges::find(known, expr.name) != known.end()) {
    error(expr.span,
          absl::StrCat("wrong number of arguments: there is no guard function ", expr.name, "/", arity));
  } else {
    error(expr.span, absl::StrCat("unknown guard function ", expr.name, "/", arity),
          suggestion(expr.name, known, "a guard can call Erlang's guard functions only"));
  }
  return {};
}

}  // namespace mcn
