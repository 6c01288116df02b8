#include "monitor/compile/scope.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "monitor/compile/suggest.h"
#include "monitor/term/compare.h"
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

bool is_closed(const ast::Expr& expr) {
  if (expr.kind == Written::kApply && (expr.operands.empty() || expr.name == "=")) return false;
  return expr.kind != Written::kVariable && std::ranges::all_of(expr.operands, is_closed);
}

bool is_text(const ast::Expr& segment) { return segment.operands[0].kind == Written::kString; }

// Whether the string's characters, once put into a segment of this type, read back as themselves.
bool survives(Bytes text, SegmentType type, SegmentSize size, Term bits, Arena& arena) {
  while (const std::optional<char32_t> character = take_utf8(text)) {
    const Term value = take_segment(bits, type, size, arena);
    if (!value.is_value() || compare(value, Term::integer(*character)) != 0) return false;
  }
  return true;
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
  if (arena_.exhausted()) {
    error(expr.span, "the constants are too large");
    return Term::error();
  }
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

// A string in a binary stands for one segment for each character. This makes them one bitstring.
Term Scope::text_bits(const ast::Expr& segment, bool in_pattern) {
  SegmentSize size;
  if (segment.operands.size() > 1) size = constant(segment.operands[1]);
  if (size && !size->is_value()) return Term::error();
  Buffer bytes;
  BitWriter writer(bytes);
  Bytes text = segment.operands[0].name;
  bool built = true;
  for (std::optional<char32_t> character; built && (character = take_utf8(text));) {
    built = writer.append_segment(Term::integer(*character), segment.type, size);
  }
  const Term bits =
      arena_.finish(built && encode(arena_.draft(), Term::bits(bytes.data(), 0, writer.size())));
  if (!bits.is_value()) {
    error(segment.span, "a string cannot have this size or type", R"(write <<"text">> or <<"text"/utf8>>)");
  } else if (in_pattern && !survives(segment.operands[0].name, segment.type, size, bits, arena_)) {
    error(segment.span, "this can never match: a character does not fit in its segment",
          "write <<\"text\"/utf8>>");
  }
  return bits;
}

Pattern Scope::binary_pattern(const ast::Expr& expr) {
  const std::vector<ast::Expr>& segments = expr.operands;
  if (segments.size() == 1 && is_text(segments[0])) {
    return {.op = Pattern::Op::kLiteral, .literal = text_bits(segments[0], true)};
  }
  Pattern compiled = {.op = Pattern::Op::kBinary};
  for (const ast::Expr& segment : segments) {
    if (is_text(segment)) {
      const Term bits = text_bits(segment, true);
      compiled.children.push_back(
          {.op = Pattern::Op::kSegment,
           .children = {{.op = Pattern::Op::kLiteral, .literal = bits}},
           .expressions = {{.constant = Term::integer(static_cast<int64_t>(bits.size()))}},
           .type = {.base = SegmentType::Base::kBits}});
      continue;
    }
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
      return composite(Op::kBinary, expr.operands);
    case Written::kSegment: {
      if (is_text(expr)) {
        return {.op = Op::kSegment,
                .type = {.base = SegmentType::Base::kBits},
                .operands = {{.constant = text_bits(expr, false)}}};
      }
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
  if (diagnostics_.size() >= kMaxDiagnostics) return {};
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
                                                                       {"=/=", Op::kDifferent},
                                                                       {"<", Op::kLess},
                                                                       {">", Op::kGreater},
                                                                       {"=<", Op::kAtMost},
                                                                       {">=", Op::kAtLeast}});
  const auto* own = std::ranges::find(kOwnOps, expr.name, &std::pair<Bytes, Op>::first);
  Expression compiled =
      composite(arity == 2 && own != kOwnOps.end() ? own->second : Op::kBuiltin, expr.operands);
  compiled.builtin = find_builtin(expr.name, arity);
  if (compiled.builtin != nullptr || compiled.op != Op::kBuiltin) return compiled;
  if (diagnostics_.size() >= kMaxDiagnostics) return {};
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
