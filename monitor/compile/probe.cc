#include "monitor/compile/probe.h"

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace mcn {
namespace {

class ProbeBuilder {
 public:
  ProbeBuilder(const Guard& guard, size_t bound) : bound_(bound) {
    if (guard.size() != 1) return;
    for (const Expression& test : guard.front()) note_equalities(test);
  }

  Pattern relax(const Pattern& pattern) {
    using Op = Pattern::Op;
    if (pattern.op == Op::kSame || pattern.op == Op::kBind) {
      const auto alias = equal_to_.find(pattern.variable);
      const VariableIndex variable = alias == equal_to_.end() ? pattern.variable : alias->second;
      if (variable >= bound_ || !key_.insert(variable).second) return {};
      return {.op = Op::kBind, .variable = variable};
    }
    const auto is_constant = [](const Expression& key) { return key.op == Expression::Op::kConstant; };
    if (pattern.op == Op::kBinary || !std::ranges::all_of(pattern.expressions, is_constant)) return {};
    Pattern relaxed = {.op = pattern.op, .literal = pattern.literal, .expressions = pattern.expressions};
    for (const Pattern& child : pattern.children) relaxed.children.push_back(relax(child));
    return relaxed;
  }

  std::vector<VariableIndex> key() const { return {key_.begin(), key_.end()}; }

 private:
  // detectEr's formulas write `New =:= Old` where ours repeat the variable.
  void note_equalities(const Expression& test) {
    if (test.op == Expression::Op::kAndAlso) {
      for (const Expression& operand : test.operands) note_equalities(operand);
    }
    const auto is_variable = [](const Expression& operand) {
      return operand.op == Expression::Op::kVariable;
    };
    if (test.op != Expression::Op::kSame || !std::ranges::all_of(test.operands, is_variable)) return;
    const auto [older, newer] = std::minmax(test.operands[0].variable, test.operands[1].variable);
    if (older < bound_ && newer >= bound_) equal_to_.emplace(newer, older);
  }

  size_t bound_;
  absl::flat_hash_map<VariableIndex, VariableIndex> equal_to_;
  absl::btree_set<VariableIndex> key_;
};

bool reads_below(const Expression& expression, size_t bound) {
  if (expression.op == Expression::Op::kVariable) return expression.variable < bound;
  return std::ranges::any_of(expression.operands,
                             [&](const Expression& part) { return reads_below(part, bound); });
}

bool reads_below(const Pattern& pattern, size_t bound) {
  if (pattern.op == Pattern::Op::kSame) return pattern.variable < bound;
  const auto reads = [&](const auto& part) { return reads_below(part, bound); };
  return std::ranges::any_of(pattern.children, reads) || std::ranges::any_of(pattern.expressions, reads);
}

bool is_independent(const Trigger& trigger, size_t bound) {
  const auto reads = [&](const auto& part) { return reads_below(part, bound); };
  return !reads(trigger.pattern.subject) && std::ranges::none_of(trigger.pattern.fields, reads) &&
         std::ranges::none_of(trigger.guard,
                              [&](const auto& clause) { return std::ranges::any_of(clause, reads); });
}

}  // namespace

void add_probe(State& state, Trigger& trigger, size_t bound) {
  trigger.independent = is_independent(trigger, bound);
  ProbeBuilder builder(trigger.guard, bound);
  trigger.probe.subject = builder.relax(trigger.pattern.subject);
  for (const Pattern& field : trigger.pattern.fields) trigger.probe.add_field(builder.relax(field));
  const std::vector<VariableIndex> key = builder.key();
  const auto index = static_cast<size_t>(std::ranges::find(state.keys, key) - state.keys.begin());
  if (key.empty() || index == State::kMaxKeys) return;
  if (index == state.keys.size()) state.keys.push_back(key);
  trigger.key = static_cast<uint8_t>(index);
}

}  // namespace mcn
