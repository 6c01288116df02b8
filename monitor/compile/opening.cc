#include "monitor/compile/opening.h"

#include <algorithm>

namespace mcn {
namespace {

using FormulaKind = ast::Formula::Kind;

// Whether a conjunct keeps the recursion going, whatever its siblings do with the next event.
bool always_continues(const ast::Formula& conjunct, Bytes name) {
  if (conjunct.kind == FormulaKind::kVariable) return conjunct.name == name;
  return conjunct.kind == FormulaKind::kNecessity && matches_anything(conjunct.action) &&
         mentions(conjunct, name);
}

bool leaves(const ast::Formula& formula, Bytes name, const std::vector<Bytes>& opening) {
  const auto any_operand = [&](const auto& test) { return std::ranges::any_of(formula.operands, test); };
  switch (formula.kind) {
    case FormulaKind::kVariable:
      return formula.name != name && std::ranges::find(opening, formula.name) != opening.end();
    case FormulaKind::kEvery:
      if (!formula.until && !formula.within) return !mentions(formula, name);
      break;
    case FormulaKind::kMax:
      if (!mentions(formula, name) && mentions(formula.operands[0], formula.name)) return true;
      break;
    case FormulaKind::kAnd:
      if (any_operand([&](const ast::Formula& conjunct) { return always_continues(conjunct, name); }))
        return false;
      break;
    default:
      break;
  }
  return any_operand([&](const ast::Formula& operand) { return leaves(operand, name, opening); });
}

}  // namespace

bool mentions(const ast::Formula& formula, Bytes name) {
  if (formula.name == name) return formula.kind == FormulaKind::kVariable;
  return std::ranges::any_of(formula.operands,
                             [&](const ast::Formula& operand) { return mentions(operand, name); });
}

bool is_left_for_good(const ast::Formula& max, const std::vector<Bytes>& opening) {
  return leaves(max.operands[0], max.name, opening);
}

bool matches_anything(const ast::Action& action) {
  return std::ranges::any_of(action.alternatives, [](const ast::Alternative& alternative) {
    return !alternative.kind && alternative.guard.empty();
  });
}

}  // namespace mcn
