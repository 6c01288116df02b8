// A compiled property: immutable, and shared by all of its instances.
//
// A formula becomes States, where an obligation waits for an event, and Nodes, which say what follows at
// once: nothing, a violation, or more States.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "monitor/compile/pattern.h"
#include "monitor/compile/sieve.h"
#include "monitor/event/event.h"
#include "monitor/spec/source.h"

namespace mcn {

using NodeId = uint32_t;
using StateId = uint32_t;

// The first node of every property is tt.
inline constexpr NodeId kDone = 0;

struct EventPattern {
  Pattern subject;
  std::vector<Pattern> fields;
  uint32_t inspected = 0;  // a bit for each field that is not _

  void add_field(Pattern field) {
    if (field.op != Pattern::Op::kAny) inspected |= 1U << fields.size();
    fields.push_back(std::move(field));
  }

  [[gnu::always_inline]] bool match(Matcher& matcher, const Event& event) const {
    if (subject.op != Pattern::Op::kAny && !matcher.match(subject, event.subject)) return false;
    for (uint32_t left = inspected; left != 0; left &= left - 1) {
      const auto index = static_cast<size_t>(std::countr_zero(left));
      if (!matcher.match(fields[index], event.fields[index])) return false;
    }
    return true;
  }
};

// Finds the obligations for which State::keys[key] equals `values`.
struct Lookup {
  size_t key = 0;
  std::vector<Expression> values;
};

// One alternative of one of a state's actions.
struct Trigger {
  static constexpr uint32_t kUntil = UINT32_MAX;

  uint32_t branch = kUntil;
  std::optional<EventKind> kind;  // none for _
  EventPattern pattern;
  Guard guard;
  // Matches whatever `pattern` can match in some obligation, and binds what `lookups` read.
  EventPattern probe;
  // Between them they find each obligation that the event may trigger. Without any, all must be tried.
  std::vector<Lookup> lookups;
  bool repeats_pattern = false;  // of the trigger before it, so only the guard differs
  bool independent = false;      // of the values that an obligation holds
};

struct Branch {
  Span span;
  NodeId next = kDone;
  bool returns = false;               // `next` is this state again, with the same values
  std::optional<StateId> waits = {};  // `next` is this other state, and nothing else
};

struct Variable {
  VariableIndex index = 0;
  Bytes name;
};

struct State {
  enum class Kind : uint8_t { kNecessities, kPossibility, kEvery, kExpect };
  static constexpr size_t kMaxKeys = 3;

  Kind kind = Kind::kNecessities;
  Span span;
  std::vector<Branch> branches;
  Branch otherwise;  // taken when no other branch is
  std::optional<Span> until;
  std::optional<Time> within;
  std::vector<Trigger> triggers;
  // Indices into `triggers`, ordered by branch.
  std::array<std::vector<uint32_t>, kActionKinds> triggers_by_kind;
  std::vector<Sieve> sieves;  // the same, by kind, for a state with many triggers

  // An obligation stores the values that can still matter, and equal ones merge. It stores the others that
  // the user named too, but only to show them.
  std::vector<Variable> live;
  std::vector<Variable> shown;
  std::vector<std::vector<Expression>> keys;  // of the live values

  bool stays_on_any_event = false;  // every, and a recursion on [_]
  bool skips_other_events = false;  // an event that triggers nothing changes nothing

  bool demands_beginning = false;  // abandoned if it starts at a late join
  bool opening = false;            // its own violation belongs to an opening phase
  bool reaches_opening_violation = false;
  bool reaches_lasting_violation = false;

  bool is_unchanged_by(const Trigger& trigger) const {
    return skips_other_events && trigger.branch != Trigger::kUntil && branches[trigger.branch].returns;
  }
  const std::vector<uint32_t>& triggers_for(const Event& event) const {
    const size_t index = action_index(event.kind);
    return sieves.empty() ? triggers_by_kind[index] : sieves[index].passing(event);
  }
};

struct Node {
  enum class Kind : uint8_t { kTrue, kFalse, kWait, kAnd, kOr, kRecurse };

  Kind kind = Kind::kTrue;
  StateId state = 0;                  // of kWait
  std::vector<NodeId> operands = {};  // of kRecurse: the body
  // kRecurse sets consecutive variables, from `first_parameter`, to its arguments.
  VariableIndex first_parameter = 0;
  std::vector<Expression> arguments = {};
  bool demands_beginning = false;
  bool opening = false;           // of kFalse
  std::vector<Bytes> scope = {};  // of kFalse: the names of the variables, to show them
};

struct Selector {
  Span span;
  std::optional<std::string> name;    // a registered name, in place of a signature
  std::optional<std::string> module;  // none: any
  std::string function;
  size_t arity = 0;
  Pattern arguments;
  Guard guard;

  // For an event that introduces a process.
  Truth selects(const Event& event, Frame& frame) const;
};

struct Function {
  std::string module;
  std::string name;
  size_t arity = 0;
  friend auto operator<=>(const Function&, const Function&) = default;
};

// What compiled code points into.
struct SourceFile {
  Source source;
  Arena constants = {};
};

struct Property {
  std::string name;
  std::shared_ptr<const SourceFile> file;
  Span span;
  bool across = false;
  bool gives_yes = false;
  std::vector<Selector> selectors;

  std::vector<Node> nodes;
  std::vector<State> states;
  // By kind of action, if there are many states that skip other events: those that an event can concern.
  std::vector<Sieve> state_sieves;
  size_t variable_count = 0;
  NodeId start = kDone;
  // At a late join, the part of `start` that joins at once and the part that waits until the process is idle.
  NodeId late_start = kDone;
  NodeId idle_start = kDone;

  std::array<bool, kEventKinds> sees_kind = {};
  bool ignores_unmatched_events = false;  // an event that no action matches can be left out
  std::vector<Function> functions;        // whose calls it sees

  const Source& source() const { return file->source; }
  bool sees(const Event& event) const {
    return sees_kind[static_cast<size_t>(event.kind)] &&
           (event.kind != EventKind::kCalls || sees_call(event));
  }
  // Where recursions without arguments lead from `id`. They cannot form a cycle, since recursion is guarded;
  // but in a faulty property one may lead nowhere.
  const Node& past_jumps(NodeId id) const {
    const Node* node = &nodes[id];
    while (node->kind == Node::Kind::kRecurse && node->arguments.empty() && !node->operands.empty())
      node = &nodes[node->operands.front()];
    return *node;
  }
  bool sees_call(const Event& event) const;
  // Binds the selector's variables in `frame`.
  Truth selects(const Event& event, Frame& frame) const;
  bool has_deadline() const;
};

using Program = std::vector<std::shared_ptr<const Property>>;

}  // namespace mcn
