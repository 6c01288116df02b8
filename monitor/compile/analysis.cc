#include "monitor/compile/analysis.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <bitset>

#include "monitor/compile/probe.h"
#include "monitor/compile/scope.h"
#include "monitor/term/compare.h"

namespace mcn {
namespace {

using VariableSet = std::bitset<kMaxVariablesInScope>;

// What lies ahead of a node.
struct Outlook {
  VariableSet live;
  bool opening_violation = false;
  bool lasting_violation = false;
  friend bool operator==(const Outlook&, const Outlook&) = default;
};

VariableSet first_variables(size_t count) { return ~VariableSet() >> (kMaxVariablesInScope - count); }

Outlook outlook_of(const Property& property, NodeId id, const NodeFacts& facts,
                   const std::vector<Outlook>& known) {
  const Node& node = property.nodes[id];
  Outlook outlook;
  for (const NodeId next : successors(property, node)) {
    outlook.live |= known[next].live;
    outlook.opening_violation = outlook.opening_violation || known[next].opening_violation;
    outlook.lasting_violation = outlook.lasting_violation || known[next].lasting_violation;
  }
  if (node.kind == Node::Kind::kRecurse) outlook.live &= first_variables(node.first_parameter);
  for (const VariableIndex index : facts.reads) outlook.live.set(index);
  outlook.live &= first_variables(facts.scope.size());
  const bool expects =
      node.kind == Node::Kind::kWait && property.states[node.state].kind == State::Kind::kExpect;
  if (expects || node.kind == Node::Kind::kFalse) {
    const bool opening = expects ? property.states[node.state].opening : node.opening;
    (opening ? outlook.opening_violation : outlook.lasting_violation) = true;
  }
  return outlook;
}

std::vector<Outlook> outlooks(const Property& property, const std::vector<NodeFacts>& facts) {
  std::vector<Outlook> known(property.nodes.size());
  std::vector<std::vector<NodeId>> predecessors(known.size());
  absl::btree_set<NodeId> stale;
  for (NodeId id = 0; id < known.size(); ++id) {
    for (const NodeId next : successors(property, property.nodes[id])) predecessors[next].push_back(id);
    stale.insert(id);
  }
  // In sweeps, so that a state with many branches is not looked at again after each of them.
  for (NodeId from = 0; !stale.empty();) {
    auto next = stale.lower_bound(from);
    if (next == stale.end()) next = stale.begin();
    const NodeId id = *next;
    stale.erase(next);
    from = id + 1;
    const Outlook outlook = outlook_of(property, id, facts[id], known);
    if (outlook == std::exchange(known[id], outlook)) continue;
    stale.insert(predecessors[id].begin(), predecessors[id].end());
  }
  return known;
}

bool returns_to(const Property& property, NodeId from, NodeId wait) {
  const Node& node = property.nodes[from];
  if (node.kind != Node::Kind::kRecurse || node.operands.front() != wait) return false;
  VariableIndex parameter = node.first_parameter;
  return std::ranges::all_of(node.arguments, [&](const Expression& argument) {
    return argument.op == Expression::Op::kVariable && argument.variable == parameter++;
  });
}

void find_loops(const Property& property, NodeId wait, State& state) {
  if (state.kind == State::Kind::kNecessities) {
    for (Branch& branch : state.branches) branch.returns = returns_to(property, branch.next, wait);
    state.otherwise.returns = returns_to(property, state.otherwise.next, wait);
  }
  const size_t loops = std::erase_if(state.triggers, [&](const Trigger& trigger) {
    return !trigger.kind && trigger.guard.empty() && trigger.branch != Trigger::kUntil &&
           state.branches[trigger.branch].returns;
  });
  if (loops > 0) state.otherwise = {state.span};
  state.stays_on_any_event = state.kind == State::Kind::kEvery || loops > 0;
  if (state.kind == State::Kind::kExpect) state.otherwise.returns = true;
  state.skips_other_events = state.stays_on_any_event || state.otherwise.returns;
}

void find_next_states(const Property& property, State& state) {
  for (Branch& branch : state.branches) {
    const Node& node = property.past_jumps(branch.next);
    if (node.kind == Node::Kind::kWait && !branch.returns) branch.waits = node.state;
  }
}

bool same_pattern(const Pattern& a, const Pattern& b) {
  return a.op == b.op && a.variable == b.variable && equal(a.literal, b.literal) && a.expressions.empty() &&
         b.expressions.empty() && a.op != Pattern::Op::kBinary &&
         std::ranges::equal(a.children, b.children, same_pattern);
}

void speed_up_matching(State& state) {
  constexpr size_t kMostTriedInTurn = 8;
  for (size_t index = 1; index < state.triggers.size(); ++index) {
    const Trigger& before = state.triggers[index - 1];
    Trigger& trigger = state.triggers[index];
    trigger.repeats_pattern = trigger.kind == before.kind && trigger.branch != before.branch &&
                              same_pattern(trigger.pattern.subject, before.pattern.subject) &&
                              std::ranges::equal(trigger.pattern.fields, before.pattern.fields, same_pattern);
  }
  if (state.triggers.size() <= kMostTriedInTurn) return;
  for (const std::vector<uint32_t>& indices : state.triggers_by_kind) {
    std::vector<Sieve::Candidate> candidates;
    candidates.reserve(indices.size());
    for (const uint32_t index : indices) candidates.push_back({index, &state.triggers[index]});
    state.sieves.emplace_back(candidates);
  }
}

void finish_state(State& state, const NodeFacts& facts, const Outlook& outlook) {
  for (VariableIndex index = 0; index < facts.scope.size(); ++index) {
    if (outlook.live[index]) {
      state.live.push_back({index, facts.scope[index]});
    } else if (!absl::StartsWith(facts.scope[index], "_")) {
      state.shown.push_back({index, facts.scope[index]});
    }
  }
  state.reaches_opening_violation = outlook.opening_violation;
  state.reaches_lasting_violation = outlook.lasting_violation;
  for (uint32_t index = 0; index < state.triggers.size(); ++index) {
    Trigger& trigger = state.triggers[index];
    add_probe(state, trigger, facts.scope.size());
    for (size_t kind = 0; kind < kActionKinds; ++kind) {
      if (!trigger.kind || static_cast<size_t>(*trigger.kind) == kind)
        state.triggers_by_kind[kind].push_back(index);
    }
  }
}

void sieve_states(Property& property) {
  constexpr size_t kMostVisitedInTurn = 8;
  if (std::ranges::count(property.states, true, &State::skips_other_events) <= ptrdiff_t{kMostVisitedInTurn})
    return;
  for (size_t kind = 0; kind < kActionKinds; ++kind) {
    std::vector<Sieve::Candidate> candidates;
    for (StateId id = 0; id < property.states.size(); ++id) {
      const State& state = property.states[id];
      if (!state.skips_other_events) continue;
      for (const uint32_t index : state.triggers_by_kind[kind])
        candidates.push_back({id, &state.triggers[index]});
    }
    property.state_sieves.emplace_back(candidates);
  }
}

// The states that only ever see the init event do not count.
bool ignores_unmatched_events(const Property& property) {
  std::vector<bool> reached(property.nodes.size());
  std::vector<NodeId> pending;
  if (property.across || !property.sees_kind[static_cast<size_t>(EventKind::kInit)])
    pending.push_back(property.start);
  for (const Node& node : property.nodes) {
    if (node.kind != Node::Kind::kWait) continue;
    for (const NodeId next : successors(property, node)) pending.push_back(next);
  }
  while (!pending.empty()) {
    const Node& node = property.nodes[pending.back()];
    const bool fresh = !reached[pending.back()];
    reached[pending.back()] = true;
    pending.pop_back();
    if (node.kind == Node::Kind::kWait && !property.states[node.state].skips_other_events) return false;
    if (fresh) pending.insert(pending.end(), node.operands.begin(), node.operands.end());
  }
  return true;
}

// A part that is abandoned anyway has no reason to wait.
bool joins_at_once(const Property& property, NodeId id, const std::vector<Outlook>& known) {
  const Node& node = property.nodes[id];
  if (node.demands_beginning || (known[id].opening_violation && !known[id].lasting_violation)) return true;
  if (node.kind == Node::Kind::kWait) return property.states[node.state].kind >= State::Kind::kEvery;
  return node.kind != Node::Kind::kRecurse && std::ranges::all_of(node.operands, [&](NodeId operand) {
           return joins_at_once(property, operand, known);
         });
}

void split_conjuncts(const Property& property, NodeId id, const std::vector<Outlook>& known,
                     std::array<Node, 2>& parts) {
  if (property.nodes[id].kind != Node::Kind::kAnd) {
    parts[joins_at_once(property, id, known) ? 0 : 1].operands.push_back(id);
    return;
  }
  for (const NodeId operand : property.nodes[id].operands) split_conjuncts(property, operand, known, parts);
}

}  // namespace

std::vector<NodeId> successors(const Property& property, const Node& node) {
  if (node.kind != Node::Kind::kWait) return node.operands;
  const State& state = property.states[node.state];
  std::vector<NodeId> next = {state.otherwise.next};
  for (const Branch& branch : state.branches) next.push_back(branch.next);
  return next;
}

void analyse(Property& property, const std::vector<NodeFacts>& facts) {
  const std::vector<Outlook> known = outlooks(property, facts);
  for (NodeId id = 0; id < property.nodes.size(); ++id) {
    if (property.nodes[id].kind != Node::Kind::kWait) continue;
    State& state = property.states[property.nodes[id].state];
    find_loops(property, id, state);
    find_next_states(property, state);
    finish_state(state, facts[id], known[id]);
    speed_up_matching(state);
  }
  sieve_states(property);
  std::array<Node, 2> parts = {Node{.kind = Node::Kind::kAnd}, Node{.kind = Node::Kind::kAnd}};
  split_conjuncts(property, property.start, known, parts);
  const auto add = [&](Node& part) {
    if (part.operands.empty()) return kDone;
    property.nodes.push_back(std::move(part));
    return static_cast<NodeId>(property.nodes.size() - 1);
  };
  property.ignores_unmatched_events = ignores_unmatched_events(property);
  property.late_start = add(parts[0]);
  property.idle_start = add(parts[1]);
}

}  // namespace mcn
