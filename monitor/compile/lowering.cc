#include "monitor/compile/lowering.h"

#include <absl/container/btree_set.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "monitor/compile/analysis.h"
#include "monitor/compile/opening.h"
#include "monitor/compile/scope.h"
#include "monitor/compile/suggest.h"

namespace mcn {
namespace {

bool names_timeout(const ast::Expr& expr) {
  return expr.value.is_atom("timeout") || std::ranges::any_of(expr.operands, names_timeout);
}

bool is_timeout_pattern(const ast::Expr& expr) {
  return expr.value.is_atom("timeout") ||
         (expr.name == "=" && std::ranges::any_of(expr.operands, is_timeout_pattern));
}

class Lowering {
 public:
  Lowering(const ast::Property& written, Arena& constants, std::vector<Diagnostic>& diagnostics)
      : written_(written), scope_(constants, diagnostics) {}

  Property run() && {
    property_.span = written_.span;
    property_.across = written_.across;
    property_.gives_yes = written_.gives_yes;
    add({});
    for (const ast::Selector& selector : written_.selectors) add_selector(selector);
    property_.start = formula(written_.formula);
    property_.variable_count = scope_.most_variables();
    property_.functions.assign(functions_.begin(), functions_.end());
    if (std::ranges::none_of(property_.sees_kind, std::identity())) see_family(EventKind::kRecv);
    analyse(property_, facts_);
    return std::move(property_);
  }

 private:
  using Kind = ast::Formula::Kind;

  struct Recursion {
    Bytes name;
    NodeId entry = kDone;
    size_t guards = 0;  // the actions around it
    bool opening = false;
    std::vector<NodeId> uses = {};
  };

  void add_selector(const ast::Selector& written) {
    Selector& selector = property_.selectors.emplace_back();
    selector.span = written.span;
    if (written.name) {
      selector.name = std::string(*written.name);
      return;
    }
    if (written.module) selector.module = std::string(*written.module);
    selector.function = std::string(written.function);
    selector.arity = written.arguments.operands.size() - 1;
    selector.arguments = scope_.pattern(written.arguments);
    selector.guard = scope_.guard(written.guard);
    scope_.take_reads();
    if (written_.across || written_.selectors.size() > 1) scope_.restore(0);
  }

  NodeId add(Node node, absl::btree_set<VariableIndex> reads = {}) {
    property_.nodes.push_back(std::move(node));
    facts_.push_back({scope_.names(), std::move(reads)});
    return static_cast<NodeId>(property_.nodes.size() - 1);
  }

  NodeId formula(const ast::Formula& written) {
    switch (written.kind) {
      case Kind::kTrue:
        return kDone;
      case Kind::kFalse:
        return add({.kind = Node::Kind::kFalse, .opening = !lasting_, .scope = scope_.names()});
      case Kind::kNecessity:
        if (written.action.alternatives.empty()) {
          scope_.error(written.action.span, "[else] stands outside a conjunction",
                       "write and([a]F, [else]G)");
        }
        return wait(State::Kind::kNecessities, {&written});
      case Kind::kPossibility:
        return wait(State::Kind::kPossibility, {&written});
      case Kind::kEvery:
        return wait(State::Kind::kEvery, {&written});
      case Kind::kExpect:
        return wait(State::Kind::kExpect, {&written});
      case Kind::kMax:
        return recursion(written);
      case Kind::kVariable:
        return recursion_variable(written);
      default:
        return connective(written);
    }
  }

  NodeId connective(const ast::Formula& written) {
    Node node = {.kind = written.kind == Kind::kAnd ? Node::Kind::kAnd : Node::Kind::kOr};
    std::vector<const ast::Formula*> necessities;
    for (const ast::Formula& operand : written.operands) {
      if (written.kind == Kind::kAnd && operand.kind == Kind::kNecessity) {
        necessities.push_back(&operand);
      } else {
        node.operands.push_back(formula(operand));
      }
    }
    if (!necessities.empty()) node.operands.push_back(wait(State::Kind::kNecessities, necessities));
    return node.operands.size() == 1 ? node.operands.front() : add(std::move(node));
  }

  NodeId wait(State::Kind kind, const std::vector<const ast::Formula*>& parts) {
    const ast::Formula& first = *parts.front();
    State state;
    state.kind = kind;
    state.span = state.otherwise.span = kind == State::Kind::kExpect ? first.span : first.action.span;
    state.within = first.within;
    if (first.until) state.until = first.until->span;
    state.opening = !lasting_;
    state.demands_beginning = kind == State::Kind::kExpect || first.until || first.within;
    const bool was_lasting = lasting_;
    lasting_ = lasting_ || (kind == State::Kind::kEvery && !state.demands_beginning);
    ++guards_;
    absl::btree_set<VariableIndex> reads;
    for (const ast::Formula* part : parts) add_branch(state, *part, reads);
    if (first.until) add_triggers(state, *first.until, Trigger::kUntil, reads, false);
    if (kind == State::Kind::kPossibility)
      state.otherwise.next = formula({.kind = Kind::kFalse, .span = first.span});
    --guards_;
    lasting_ = was_lasting;
    property_.states.push_back(std::move(state));
    return add({.kind = Node::Kind::kWait, .state = static_cast<StateId>(property_.states.size() - 1)},
               std::move(reads));
  }

  void add_branch(State& state, const ast::Formula& part, absl::btree_set<VariableIndex>& reads) {
    const size_t outer = scope_.names().size();
    add_triggers(state, part.action, static_cast<uint32_t>(state.branches.size()), reads, true);
    const Branch branch = {part.action.span, part.operands.empty() ? kDone : formula(part.operands[0])};
    scope_.restore(outer);
    if (!part.action.alternatives.empty()) {
      state.branches.push_back(branch);
    } else if (state.otherwise.next == kDone) {
      state.otherwise = branch;
    } else {
      state.otherwise.next = add({.kind = Node::Kind::kAnd, .operands = {state.otherwise.next, branch.next}});
    }
  }

  void add_triggers(State& state, const ast::Action& action, uint32_t branch,
                    absl::btree_set<VariableIndex>& reads, bool binds) {
    const size_t outer = scope_.names().size();
    for (const ast::Alternative& alternative : action.alternatives) {
      Trigger& trigger = state.triggers.emplace_back();
      trigger.branch = branch;
      trigger.kind = alternative.kind;
      trigger.pattern.subject = scope_.pattern(alternative.subject);
      for (const ast::Expr& field : alternative.fields) trigger.pattern.add_field(scope_.pattern(field));
      trigger.guard = scope_.guard(alternative.guard);
      note_family(alternative, trigger);
      if (!binds || action.alternatives.size() > 1) scope_.restore(outer);
    }
    reads.merge(scope_.take_reads());
  }

  void note_family(const ast::Alternative& alternative, Trigger& trigger) {
    if (!alternative.kind) return;
    const std::vector<ast::Expr>& fields = alternative.fields;
    see_family(*alternative.kind);
    if (alternative.kind == EventKind::kCalls) {
      functions_.insert({std::string(fields[0].value.bytes()), std::string(fields[1].value.bytes()),
                         fields[2].operands.size() - 1});
    } else if (alternative.kind == EventKind::kRecv) {
      const auto in_clause = [](const auto& clause) { return std::ranges::any_of(clause, names_timeout); };
      if (is_timeout_pattern(fields[0]) || std::ranges::any_of(alternative.guard, in_clause))
        see(EventKind::kTimeout);
    } else if (alternative.kind == EventKind::kFork || alternative.kind == EventKind::kInit) {
      Pattern& arguments = trigger.pattern.fields[3];
      if (fields[3].operands.size() == 2 && fields[3].operands[0].kind == ast::Expr::Kind::kList) {
        arguments.op = Pattern::Op::kSoleList;
        arguments.children.pop_back();
      }
    }
  }

  void see(EventKind kind) { property_.sees_kind[static_cast<size_t>(kind)] = true; }

  void see_family(EventKind kind) {
    using enum EventKind;
    if (kind == kCalls) {
      see(kind);
    } else if (kind < kCalls) {
      for (const EventKind member : {kFork, kInit, kExit, kSend, kRecv}) see(member);
    } else {
      for (const EventKind member : {kCall, kReply, kCast, kInfo}) see(member);
    }
  }

  NodeId jump(const ast::Formula& written, VariableIndex first_parameter) {
    Node node = {.kind = Node::Kind::kRecurse, .first_parameter = first_parameter};
    for (const ast::Expr& argument : written.arguments) node.arguments.push_back(scope_.expression(argument));
    return add(std::move(node), scope_.take_reads());
  }

  NodeId recursion(const ast::Formula& written) {
    const auto outer = static_cast<VariableIndex>(scope_.names().size());
    const NodeId entry = jump(written, outer);
    property_.nodes[entry].demands_beginning = !written.parameters.empty() && !written_.resumable;
    for (const ast::Expr& parameter : written.parameters) {
      if (std::find(scope_.names().begin() + outer, scope_.names().end(), parameter.name) !=
          scope_.names().end()) {
        scope_.error(parameter.span, absl::StrCat("parameter ", parameter.name, " is named twice"));
      }
      scope_.bind(parameter);
    }
    std::vector<Bytes> opening;
    for (const Recursion& around : recursions_) {
      if (around.opening) opening.push_back(around.name);
    }
    const bool was_lasting = lasting_;
    const bool left = !lasting_ && is_left_for_good(written, opening);
    lasting_ = lasting_ || (!left && mentions(written.operands[0], written.name));
    recursions_.push_back({written.name, entry, guards_, left, {entry}});
    const NodeId body = formula(written.operands[0]);
    for (const NodeId use : recursions_.back().uses) property_.nodes[use].operands = {body};
    recursions_.pop_back();
    lasting_ = was_lasting;
    scope_.restore(outer);
    return entry;
  }

  NodeId recursion_variable(const ast::Formula& written) {
    const auto found =
        std::ranges::find(recursions_.rbegin(), recursions_.rend(), written.name, &Recursion::name);
    if (found == recursions_.rend()) {
      std::vector<Bytes> known;
      known.reserve(recursions_.size());
      for (const Recursion& around : recursions_) known.push_back(around.name);
      scope_.error(
          written.span, absl::StrCat("recursion variable ", written.name, " is unbound"),
          suggestion(written.name, known, absl::StrCat("enclose it in max(", written.name, ". ...)")));
      return kDone;
    }
    const size_t arity = property_.nodes[found->entry].arguments.size();
    if (written.arguments.size() != arity) {
      scope_.error(written.span,
                   absl::StrCat(written.name, " takes ", arity, arity == 1 ? " argument" : " arguments",
                                ", not ", written.arguments.size()),
                   "give one value for each parameter of its max");
      return kDone;
    }
    if (found->guards == guards_) {
      scope_.error(written.span,
                   absl::StrCat("unguarded recursion: ", written.name, " would unfold for ever"),
                   absl::StrCat("put an action in front of it, as in [_]", written.name));
      return kDone;
    }
    return found->uses.emplace_back(jump(written, property_.nodes[found->entry].first_parameter));
  }

  const ast::Property& written_;
  Scope scope_;
  Property property_;
  std::vector<NodeFacts> facts_;
  std::vector<Recursion> recursions_;
  absl::btree_set<Function> functions_;
  size_t guards_ = 0;
  bool lasting_ = false;  // inside a recursion that is never left for another
};

}  // namespace

Property lower(const ast::Property& written, Arena& constants, std::vector<Diagnostic>& diagnostics) {
  return Lowering(written, constants, diagnostics).run();
}

}  // namespace mcn
