// Translates patterns and guards into the conditions of a match specification, in which '$1' is the message.
// Whatever has no safe translation is left out, which only lets more messages pass.
#include "cnode/session/message_filter.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <vector>

namespace mcn {
namespace {

// The VM tries the clauses one by one, in the application's time.
constexpr size_t kMostClauses = 32;
constexpr size_t kMostTests = 16;
constexpr size_t kDeepestTest = 8;
constexpr size_t kLargestTest = 1024;
constexpr size_t kLargestConstant = 255;

// Functions that OTP 25's match specifications have, and that cost less than a copy of their arguments.
constexpr auto kCheapFunctions = std::to_array<Bytes>(
    {"+",       "-",         "rem",          "band",       "abs",     "not",    "and",
     "or",      "hd",        "tl",           "length",     "element", "size",   "map_size",
     "is_atom", "is_binary", "is_float",     "is_integer", "is_list", "is_map", "is_number",
     "is_pid",  "is_port",   "is_reference", "is_tuple"});
constexpr auto kComparisons = std::to_array<Bytes>({"=:=", "=/=", "==", "/=", "<", "=<", ">", ">="});

// A part of a match specification, encoded.
using Code = std::string;

Code constant_code(Term value) { return Code(Message().tuple(2).atom("const").term(value).bytes()); }
Code count_code(size_t count) { return Code(Message().integer(count).bytes()); }

Code call_code(Bytes function, const std::vector<Code>& arguments) {
  Code code(Message().tuple(arguments.size() + 1).atom(function).bytes());
  for (const Code& argument : arguments) code += argument;
  return code;
}

Code list_code(const auto& elements) {
  Message list;
  list.list(elements.size());
  for (const Code& element : elements) list.term(read(element.data()));
  return Code(list.nil().bytes());
}

bool is_portable_operand(const Expression& expression) {
  const Expression& value = expression.calls("-") ? expression.operands.front() : expression;
  return value.op == Expression::Op::kConstant && is_portable_constant(value.constant);
}

bool is_translatable_call(const Expression& call) {
  if (call.builtin == nullptr) return false;
  const Bytes name = call.builtin->name;
  // Releases differ in how they compare 0.0 with -0.0, so one side must be known.
  if (std::ranges::count(kComparisons, name) > 0)
    return std::ranges::any_of(call.operands, is_portable_operand);
  if (name == "map_get" || name == "is_map_key") return is_portable_operand(call.operands.front());
  return std::ranges::count(kCheapFunctions, name) > 0 && call.operands.size() < 3;
}

// What a message must satisfy to match one pattern. A test that raises is false.
class Conditions {
 public:
  explicit Conditions(const Pattern& message) { require(message, Code(Message().atom("$1").bytes()), 0); }

  std::vector<Code> with(const std::vector<Expression>& guard) const {
    // Literals tell messages apart soonest.
    std::vector<Code> tests;
    tests.reserve(kMostTests);
    for (size_t i = 0; i < literals_.size(); ++i)
      tests.push_back(call_code("=:=", {literal_places_[i], constant_code(literals_[i])}));
    for (const Expression& test : guard) add_test(test, tests);
    tests.insert(tests.end(), structure_.begin(), structure_.end());
    tests.resize(std::min(tests.size(), kMostTests));
    return tests;
  }

  const std::vector<Code>& literal_places() const { return literal_places_; }
  const std::vector<Term>& literals() const { return literals_; }

 private:
  void require(const Pattern& pattern, const Code& place, size_t depth) {
    if (depth > kDeepestTest) return;
    const std::vector<Pattern>& children = pattern.children;
    switch (pattern.op) {
      case Pattern::Op::kBind:
        places_[pattern.variable] = place;
        return;
      case Pattern::Op::kLiteral:
        if (!is_portable_constant(pattern.literal) || literals_.size() == kMostTests) return;
        literal_places_.push_back(place);
        return literals_.push_back(pattern.literal);
      case Pattern::Op::kBoth:
        for (const Pattern& side : children) require(side, place, depth);
        return;
      case Pattern::Op::kTuple:
        structure_.push_back(call_code("=:=", {call_code("size", {place}), count_code(children.size())}));
        for (size_t i = 0; i < children.size(); ++i)
          require(children[i], call_code("element", {count_code(i + 1), place}), depth + 1);
        return;
      case Pattern::Op::kList:
        return require_list(children, place, depth);
      case Pattern::Op::kMap:
        return require_map(pattern, place, depth);
      default:
        return;
    }
  }

  void require_list(absl::Span<const Pattern> rest, const Code& place, size_t depth) {
    if (depth > kDeepestTest) return;
    if (rest.size() == 1) return require(rest.front(), place, depth);
    structure_.push_back(call_code("is_list", {place}));
    require(rest.front(), call_code("hd", {place}), depth + 1);
    require_list(rest.subspan(1), call_code("tl", {place}), depth + 1);
  }

  void require_map(const Pattern& map, const Code& place, size_t depth) {
    for (size_t i = 0; i < map.children.size(); ++i) {
      const Expression& key = map.expressions[i];
      if (key.op != Expression::Op::kConstant || !is_portable_constant(key.constant)) continue;
      structure_.push_back(call_code("is_map_key", {constant_code(key.constant), place}));
      require(map.children[i], call_code("map_get", {constant_code(key.constant), place}), depth + 1);
    }
  }

  // Not the right side of andalso alone: if the left one needs an unknown value, that decides.
  void add_test(const Expression& test, std::vector<Code>& tests) const {
    if (const std::optional<Code> code = condition(test)) return tests.push_back(*code);
    if (test.op == Expression::Op::kAndAlso) add_test(test.operands.front(), tests);
  }

  // The VM's andalso and orelse insist on a boolean on the right too, so they may only join conditions.
  std::optional<Code> condition(const Expression& test) const {
    const bool conjunction = test.op == Expression::Op::kAndAlso;
    if (!conjunction && test.op != Expression::Op::kOrElse) return value(test);
    return call(conjunction ? "andalso" : "orelse", test, &Conditions::condition);
  }

  std::optional<Code> value(const Expression& expression) const {
    if (expression.op == Expression::Op::kVariable) {
      const auto place = places_.find(expression.variable);
      return place == places_.end() ? std::nullopt : std::optional(place->second);
    }
    if (expression.op == Expression::Op::kConstant && is_portable_constant(expression.constant))
      return constant_code(expression.constant);
    if (!is_translatable_call(expression)) return std::nullopt;
    return call(expression.builtin->name, expression, &Conditions::value);
  }

  std::optional<Code> call(Bytes function, const Expression& expression,
                           std::optional<Code> (Conditions::*translate)(const Expression&) const) const {
    std::vector<Code> arguments;
    for (const Expression& operand : expression.operands) {
      std::optional<Code> argument = (this->*translate)(operand);
      if (!argument || argument->size() > kLargestTest) return std::nullopt;
      arguments.push_back(*std::move(argument));
    }
    return call_code(function, arguments);
  }

  std::vector<Code> literal_places_;
  std::vector<Term> literals_;
  std::vector<Code> structure_;
  absl::flat_hash_map<VariableIndex, Code> places_;
};

}  // namespace

bool is_portable_constant(Term constant) {
  if (constant.is(Kind::kFloat)) return constant.as_float() != 0;
  return constant.is(Kind::kInt) || constant.is(Kind::kAtom) || constant.is(Kind::kNil) ||
         (constant.is_binary() && constant.size() / 8 <= kLargestConstant);
}

void MessageFilter::add(const Pattern& message, const Guard& guard) {
  if (passes_all_) return;
  const Conditions conditions(message);
  // Without the guard, its clauses take one place between them.
  const bool guarded = !guard.empty() && clauses_.size() + guard.size() <= kMostClauses;
  for (const std::vector<Expression>& clause : guarded ? guard : Guard(1)) {
    const std::vector<Code> tests = conditions.with(clause);
    if (tests.empty()) return pass_all();
    const Code code = list_code(tests);
    clauses_.insert(code);
    if (conditions.literals().empty()) without_literals_.insert(code);
  }
  if (conditions.literals().empty()) return;
  std::vector<Codes>& known = literals_[conditions.literal_places()];
  known.resize(conditions.literals().size());
  for (size_t i = 0; i < known.size(); ++i)
    known[i].emplace(Message().term(conditions.literals()[i]).bytes());
}

MessageFilter::Codes MessageFilter::merged_clauses() const {
  Codes clauses = without_literals_;
  for (const auto& [places, literals] : literals_) {
    std::vector<Code> tests;
    for (size_t i = 0; i < places.size(); ++i) {
      Message set;
      set.tuple(2).atom("const").map(literals[i].size());
      for (const Code& literal : literals[i]) set.term(read(literal.data())).boolean(true);
      tests.push_back(call_code("is_map_key", {places[i], Code(set.bytes())}));
    }
    clauses.insert(list_code(tests));
  }
  return clauses;
}

void MessageFilter::write(Message& out) const {
  const Codes clauses = clauses_.size() <= kMostClauses ? clauses_ : merged_clauses();
  if (passes_all_ || clauses.size() > kMostClauses) {
    out.atom("all");
  } else {
    out.term(read(list_code(clauses).data()));
  }
}

}  // namespace mcn
