#include "monitor/compile/warnings.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "monitor/compile/analysis.h"

namespace mcn {
namespace {

// What a node starts without an event.
struct Beginning {
  std::vector<const State*> states;
  bool violated = false;
  bool abandoned = false;
};

void collect(const Property& property, NodeId id, bool late, absl::flat_hash_set<NodeId>& seen,
             Beginning& out) {
  if (!seen.insert(id).second) return;
  const Node& node = property.nodes[id];
  const State* state = node.kind == Node::Kind::kWait ? &property.states[node.state] : nullptr;
  const bool useless = state != nullptr && (state->demands_beginning || !state->reaches_lasting_violation);
  if (late && (node.demands_beginning || node.opening || useless)) {
    out.abandoned = true;
    return;
  }
  out.violated = out.violated || node.kind == Node::Kind::kFalse;
  if (state != nullptr) out.states.push_back(state);
  for (const NodeId operand : node.operands) collect(property, operand, late, seen, out);
}

Beginning beginning(const Property& property, NodeId id, bool late) {
  Beginning out;
  absl::flat_hash_set<NodeId> seen;
  collect(property, id, late, seen, out);
  return out;
}

const std::vector<uint32_t>& init_triggers(const State& state) {
  return state.triggers_by_kind[static_cast<size_t>(EventKind::kInit)];
}

bool sees_init(const Property& property) { return property.sees_kind[static_cast<size_t>(EventKind::kInit)]; }

bool only_binds(const Pattern& pattern) { return pattern.op <= Pattern::Op::kBind; }

bool inspects_arguments(const Pattern& arguments, const Guard& guard) {
  if (!guard.empty() || arguments.op != Pattern::Op::kList) return true;
  return !std::all_of(arguments.children.begin(), arguments.children.end() - 1, only_binds);
}

bool can_be_init_of(const Trigger& trigger, const Selector& selector) {
  if (selector.name || !trigger.kind) return true;
  const auto allows = [](const Pattern& pattern, const std::optional<std::string>& name) {
    return pattern.op != Pattern::Op::kLiteral || !name || pattern.literal.is_atom(*name);
  };
  const std::vector<Pattern>& fields = trigger.pattern.fields;
  return allows(fields[1], selector.module) && allows(fields[2], selector.function) &&
         (fields[3].op != Pattern::Op::kList || fields[3].children.size() == selector.arity + 1);
}

void warn(std::vector<Diagnostic>& diagnostics, Span span, std::string message, std::string hint) {
  diagnostics.push_back({span, std::move(message), std::move(hint), false});
}

void check_first_event(const Property& property, const State& state, std::vector<Diagnostic>& diagnostics) {
  const bool takes_init = std::ranges::any_of(init_triggers(state), [&](uint32_t index) {
    return std::ranges::any_of(property.selectors, [&](const Selector& selector) {
      return can_be_init_of(state.triggers[index], selector);
    });
  });
  const bool has_else = state.kind == State::Kind::kNecessities && state.otherwise.next != kDone;
  if (takes_init || state.skips_other_events ||
      (has_else && property.nodes[state.otherwise.next].kind != Node::Kind::kFalse))
    return;
  const char* outcome = state.otherwise.next == kDone ? "ends" : "is violated";
  warn(diagnostics, state.span,
       absl::StrCat("this ", outcome, " on the init event, which is every process's first"),
       init_triggers(state).empty()
           ? "start with [_ <- _, module:function(_)], or skip other events with every or never"
           : "the init action's module, function or arity differs from the selector's");
}

}  // namespace

void add_warnings(const Property& property, std::vector<Diagnostic>& diagnostics) {
  const size_t known = diagnostics.size();
  const Beginning start = beginning(property, property.start, false);
  if (sees_init(property)) {
    for (const State* state : start.states) check_first_event(property, *state, diagnostics);
  }
  const auto can_fail = [](const State& state) {
    return state.reaches_lasting_violation || state.reaches_opening_violation;
  };
  if (diagnostics.size() == known && !property.gives_yes && !start.violated &&
      std::ranges::none_of(property.states, can_fail)) {
    warn(diagnostics, property.span, "nothing can violate this property",
         "it has no ff, never, expect or <{...}>");
  }
  for (const State& state : property.states) {
    if (property.across && state.kind == State::Kind::kExpect && !state.within) {
      warn(diagnostics, state.span, "under across, only verify can find this expect violated",
           "add a deadline, such as within 5s, to check it on a live node");
    }
    const bool has_else = state.kind == State::Kind::kNecessities && state.otherwise.next != kDone;
    if (has_else &&
        std::ranges::any_of(state.triggers, [](const Trigger& t) { return !t.kind && t.guard.empty(); })) {
      warn(diagnostics, state.otherwise.span, "[else] is never taken", "a sibling [_] matches every event");
    }
  }
}

std::string describe_late_join(const Property& property) {
  const auto undecidable = [](const Selector& s) {
    return !s.name && inspects_arguments(s.arguments, s.guard);
  };
  if (std::ranges::all_of(property.selectors, undecidable))
    return "nothing: the selector looks at the arguments";
  const Beginning start = beginning(property, property.start, true);
  bool kept = false;
  bool lost = start.abandoned || std::ranges::any_of(property.selectors, undecidable);
  for (const State* state : start.states) {
    lost = lost || state->reaches_opening_violation;
    kept = kept || !sees_init(property) || state->skips_other_events || state->otherwise.next != kDone;
    for (const uint32_t index : init_triggers(*state)) {
      const Trigger& trigger = state->triggers[index];
      if (trigger.branch == Trigger::kUntil || !sees_init(property)) continue;
      const Beginning next = beginning(property, state->branches[trigger.branch].next, true);
      const bool inspects = trigger.kind && inspects_arguments(trigger.pattern.fields[3], trigger.guard);
      lost = lost || inspects || next.abandoned;
      kept = kept || (!inspects && !next.states.empty());
    }
  }
  if (!kept) return "nothing: all that it demands depends on the beginning";
  const char* when = property.across ? ", once all its processes are idle" : ", once the process is idle";
  return absl::StrCat(
      lost ? "what it demands for ever, but not what it demands of the beginning" : "everything",
      property.idle_start == kDone ? ", at once" : when);
}

}  // namespace mcn
