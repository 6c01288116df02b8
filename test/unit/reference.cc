#include "test/unit/reference.h"

#include <absl/strings/str_cat.h>

#include <map>
#include <memory>
#include <set>
#include <stdexcept>

#include "monitor/term/builtin.h"
#include "monitor/term/compare.h"
#include "monitor/trace/text_reader.h"

namespace mcn::test {
namespace {

using Form = ast::Formula::Kind;
using Variables = std::vector<std::pair<Bytes, OwnedTerm>>;

struct Context {
  Variables variables;
  // Each enclosing max, and how many variables were bound at it.
  std::vector<std::pair<const ast::Formula*, size_t>> recursions;
};

struct Pending;

// A conjunction, keyed by a text that is equal for equal obligations.
struct Demands {
  std::map<std::string, std::shared_ptr<const Pending>> pending;
  bool violated = false;
};

// A formula that waits for an event, or else an open `or`.
struct Pending {
  const ast::Formula* formula = nullptr;
  const ast::Formula* conjunction = nullptr;  // where [else] finds its siblings
  Context context = {};
  Time started = 0;
  std::vector<Demands> alternatives = {};
};

// Without an event, time passes or the process has exited.
struct Moment {
  Time now = 0;
  const Event* event = nullptr;
  bool exited = false;
};

const OwnedTerm* look_up(const Variables& variables, Bytes name) {
  const auto found =
      std::ranges::find(variables.rbegin(), variables.rend(), name, &Variables::value_type::first);
  return found == variables.rend() ? nullptr : &found->second;
}

Term value_of(const ast::Expr& expr, const Variables& variables) {
  if (expr.kind == ast::Expr::Kind::kLiteral) return expr.value;
  if (expr.kind == ast::Expr::Kind::kVariable) return look_up(variables, expr.name)->get();
  static Arena arena;
  std::vector<Term> operands;
  for (const ast::Expr& operand : expr.operands) {
    operands.push_back(value_of(operand, variables));
    if (!operands.back().is_value()) return operands.back();
  }
  if (expr.kind == ast::Expr::Kind::kTuple) return arena.tuple(operands);
  // No generated operand of these two raises.
  const Bytes name = expr.name == "andalso" ? "and" : (expr.name == "orelse" ? "or" : expr.name);
  return find_builtin(name, operands.size())->call(operands.data(), arena);
}

bool fits(const ast::Expr& pattern, Term term, Variables& variables) {
  if (pattern.kind == ast::Expr::Kind::kLiteral) return equal(pattern.value, term);
  if (pattern.kind == ast::Expr::Kind::kVariable) {
    if (const OwnedTerm* bound = look_up(variables, pattern.name)) return equal(bound->get(), term);
    if (pattern.name != "_") variables.emplace_back(pattern.name, term);
    return true;
  }
  if (!term.is_tuple(pattern.operands.size())) return false;
  size_t index = 0;
  return std::ranges::all_of(
      pattern.operands, [&](const ast::Expr& part) { return fits(part, term.element(index++), variables); });
}

bool fits(const ast::Alternative& alternative, const Event& event, Variables& variables) {
  if (alternative.kind &&
      (alternative.kind != event.kind || !fits(alternative.subject, event.subject, variables))) {
    return false;
  }
  for (size_t i = 0; i < alternative.fields.size(); ++i) {
    if (!fits(alternative.fields[i], event.fields[i], variables)) return false;
  }
  const auto passes = [&](const ast::Expr& test) { return value_of(test, variables).is_atom("true"); };
  return alternative.guard.empty() || std::ranges::any_of(alternative.guard, [&](const auto& tests) {
           return std::ranges::all_of(tests, passes);
         });
}

// The context after the action, if it matches.
std::optional<Context> after(const ast::Action& action, const Event& event, const Context& context) {
  for (const ast::Alternative& alternative : action.alternatives) {
    Context next = context;
    if (fits(alternative, event, next.variables)) return action.alternatives.size() > 1 ? context : next;
  }
  return std::nullopt;
}

void add(Demands& demands, Pending pending) {
  std::string key = absl::StrCat(absl::Hex(pending.formula), "@", pending.started);
  for (const auto& [name, value] : pending.context.variables) absl::StrAppend(&key, name, value.bytes());
  for (const Demands& alternative : pending.alternatives) {
    for (const auto& [inner, part] : alternative.pending) absl::StrAppend(&key, "(", inner, ")");
    key += "|";
  }
  if (key.size() > 20'000 || demands.pending.size() > 300) throw std::length_error("too large");
  demands.pending.emplace(key, std::make_shared<Pending>(std::move(pending)));
}

void add_either(Demands& demands, std::vector<Demands> alternatives) {
  std::erase_if(alternatives, [](const Demands& alternative) { return alternative.violated; });
  if (alternatives.empty()) {
    demands.violated = true;
  } else if (std::ranges::none_of(alternatives, [](const Demands& each) { return each.pending.empty(); })) {
    add(demands, {.alternatives = std::move(alternatives)});
  }
}

void begin(const ast::Formula& formula, const Context& context, Time now, Demands& out,
           const ast::Formula* conjunction = nullptr) {
  if (formula.kind == Form::kFalse) {
    out.violated = true;
  } else if (formula.kind == Form::kAnd) {
    for (const ast::Formula& operand : formula.operands) begin(operand, context, now, out, &formula);
  } else if (formula.kind == Form::kOr) {
    std::vector<Demands> alternatives;
    for (const ast::Formula& operand : formula.operands)
      begin(operand, context, now, alternatives.emplace_back());
    add_either(out, std::move(alternatives));
  } else if (formula.kind == Form::kMax || formula.kind == Form::kVariable) {
    Context inner = context;
    if (formula.kind == Form::kMax) inner.recursions.emplace_back(&formula, context.variables.size());
    while (inner.recursions.back().first->name != formula.name) inner.recursions.pop_back();
    const auto [max, bound] = inner.recursions.back();
    inner.variables.resize(bound);
    for (size_t i = 0; i < formula.arguments.size(); ++i) {
      inner.variables.emplace_back(max->parameters[i].name,
                                   value_of(formula.arguments[i], context.variables));
    }
    begin(max->operands[0], inner, now, out);
  } else if (formula.kind != Form::kTrue) {
    add(out, {&formula, conjunction, context, formula.within ? now : 0});
  }
}

void take_event(const Pending& pending, const Moment& moment, Demands& out) {
  const ast::Formula& formula = *pending.formula;
  const auto match = [&](const ast::Action& action) { return after(action, *moment.event, pending.context); };
  std::optional<Context> next = match(formula.action);
  const auto takes_it = [&](const ast::Formula& sibling) {
    return sibling.kind == Form::kNecessity && match(sibling.action);
  };
  if (formula.action.alternatives.empty() && std::ranges::none_of(pending.conjunction->operands, takes_it)) {
    next = pending.context;
  }
  if (next && formula.kind != Form::kExpect) begin(formula.operands[0], *next, moment.now, out);
  if (!next && formula.kind == Form::kPossibility) out.violated = true;
  if (!next && formula.kind == Form::kExpect) add(out, pending);
  if (formula.kind == Form::kEvery && !(formula.until && match(*formula.until))) add(out, pending);
}

Demands advance(const Demands& demands, const Moment& moment) {
  Demands out;
  for (const auto& [key, pending] : demands.pending) {
    if (pending->formula == nullptr) {
      std::vector<Demands> alternatives;
      for (const Demands& each : pending->alternatives) alternatives.push_back(advance(each, moment));
      add_either(out, std::move(alternatives));
    } else if (moment.event != nullptr) {
      take_event(*pending, moment, out);
    } else {
      const std::optional<Time> within = pending->formula->within;
      const bool overdue = within && moment.now - pending->started > *within;
      if (pending->formula->kind == Form::kExpect && (overdue || moment.exited)) {
        out.violated = true;
      } else if (!overdue) {
        out.pending.emplace(key, pending);
      }
    }
  }
  return out;
}

bool is_otp(EventKind kind) { return kind > EventKind::kCalls; }

void note_families(const ast::Formula& formula, std::set<bool>& families) {
  for (const ast::Action& action : {formula.action, formula.until.value_or(ast::Action())}) {
    for (const ast::Alternative& alternative : action.alternatives) {
      if (alternative.kind) families.insert(is_otp(*alternative.kind));
    }
  }
  for (const ast::Formula& operand : formula.operands) note_families(operand, families);
}

class ReferenceRun {
 public:
  explicit ReferenceRun(const ast::Property& property) : property_(property) {
    note_families(property.formula, families_);
    if (families_.empty()) families_.insert(false);
  }

  void feed(const Event& event) {
    number_ = event.number;
    for (auto& [name, instance] : instances_) {
      if (!instance.over) settle(name, advance(instance.demands, {.now = event.time}), false);
    }
    if (event.kind == EventKind::kTick) return;
    const std::string pid = to_string(event.subject);
    const bool born = event.kind == EventKind::kInit;
    if (born && event.fields[1].is_atom(*property_.selectors[0].module)) selected_.insert(pid);
    if (!selected_.contains(pid)) return;
    const std::string name = property_.across ? "-" : pid;
    const auto [place, fresh] = instances_.try_emplace(name);
    if (place->second.over) return;
    Demands demands = place->second.demands;
    if (fresh) begin(property_.formula, {}, event.time, demands);
    const auto go_on = [&](const Moment& moment) {
      const bool violated = demands.violated;
      demands = advance(demands, moment);
      demands.violated = demands.violated || violated;
    };
    if (families_.contains(is_otp(event.kind))) go_on({event.time, &event});
    const bool closes = event.kind == EventKind::kExit && !property_.across;
    if (closes) go_on({.now = event.time, .exited = true});
    settle(name, demands, closes);
  }

  std::vector<std::string> verdicts;

 private:
  struct Instance {
    Demands demands;
    uint64_t last_violation = 0;
    bool over = false;
  };

  void settle(const std::string& name, Demands demands, bool closes) {
    Instance& instance = instances_[name];
    const auto say = [&](Bytes verdict) {
      verdicts.push_back(absl::StrCat(verdict, " ", name, " ", number_));
    };
    if (std::exchange(demands.violated, false) &&
        std::exchange(instance.last_violation, number_) != number_) {
      say("no");
    }
    if (demands.pending.empty() && instance.last_violation == 0 && (property_.gives_yes || !closes)) {
      say(property_.gives_yes ? "yes" : "end");
    }
    instance.over = closes || demands.pending.empty();
    instance.demands = std::move(demands);
  }

  const ast::Property& property_;
  std::set<bool> families_;
  std::set<std::string> selected_;
  std::map<std::string, Instance> instances_;
  uint64_t number_ = 0;
};

}  // namespace

std::optional<std::vector<std::string>> reference_verdicts(const ast::Property& property, Bytes trace) {
  ReferenceRun run(property);
  try {
    TextReader("trace", [&](const Event& event, size_t /*line*/) { run.feed(event); }).push(trace);
  } catch (const std::length_error&) {
    return std::nullopt;
  }
  return run.verdicts;
}

}  // namespace mcn::test
