#include "cnode/session/plan.h"

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <algorithm>

#include "cnode/session/message_filter.h"
#include "cnode/session/message_shape.h"

namespace mcn {
namespace {

using Flags = absl::btree_set<Bytes>;

bool sees(const Property& property, EventKind kind) { return property.sees_kind[static_cast<size_t>(kind)]; }

template <typename Visit>
void for_each_trigger(const Property& property, EventKind kind, Visit visit) {
  for (const State& state : property.states) {
    for (const uint32_t index : state.triggers_by_kind[static_cast<size_t>(kind)])
      visit(state.triggers[index]);
  }
}

bool needs_events(const Property& property, EventKind kind) {
  bool named = false;
  for_each_trigger(property, kind, [&](const Trigger&) { named = true; });
  return sees(property, kind) && (named || !property.ignores_unmatched_events);
}

// What the properties need of one kind of event that carries a message.
struct Traffic {
  EventKind kind;
  Bytes name;
  size_t message_field;
  MessageFilter filter = {};
  MessageShape shape = {};
};

class Planner {
 public:
  Planner(const Program& program, const PlanOptions& options)
      : options_(options), replies_(watches_replies(program)), ordered_(needs_order(program)) {
    for (const auto& property : program) add(*property);
    if (!replies_) return;
    // A reply can be a send of {Tag, Reply}, which is known for one only by its call.
    traffic(EventKind::kCall).filter.pass_all();
    MessageShape& sent = traffic(EventKind::kSend).shape;
    sent.element(2, 0).keep_whole();
    for (const auto& property : program)
      add_shapes(*property, traffic(EventKind::kReply), sent.element(2, 1));
  }

  void write(Message& out) const {
    out.map(10).atom("classes").map(classes_.size());
    for (const auto& [key, flags] : classes_) write_flags(out.term(read(key.data())), flags);
    write_flags(out.atom("flags"), flags_);
    out.atom("functions").list(functions_.size());
    for (const Function& function : functions_)
      out.tuple(3).atom(function.module).atom(function.name).integer(function.arity);
    out.nil().atom("otp").boolean(otp_).atom("replies").boolean(replies_);
    out.atom("ordered").boolean(ordered_).atom("unfiltered").boolean(options_.unfiltered);
    out.atom("budget").integer(options_.budget).atom("filters").map(traffic_.size());
    for (const Traffic& each : traffic_) each.filter.write(out.atom(each.name));
    out.atom("shapes").map(traffic_.size());
    for (const Traffic& each : traffic_) each.shape.write(out.atom(each.name));
  }

 private:
  static void write_flags(Message& out, const Flags& flags) {
    out.list(flags.size());
    for (const Bytes flag : flags) out.atom(flag);
    out.nil();
  }

  static void add_shapes(const Property& property, const Traffic& traffic, MessageShape& shape) {
    for_each_trigger(property, traffic.kind, [&](const Trigger& trigger) {
      if (trigger.kind) shape.add(trigger.pattern.fields[traffic.message_field]);
    });
  }

  Traffic& traffic(EventKind kind) { return *std::ranges::find(traffic_, kind, &Traffic::kind); }

  bool needs(const Property& property, EventKind kind) const {
    return options_.unfiltered || needs_events(property, kind);
  }

  void add(const Property& property) {
    for (Traffic& each : traffic_) add_messages(property, each);
    Flags flags;
    const bool otp = sees(property, EventKind::kCall);
    // Also for the calls whose replies no property needs: each would stay in the ledger.
    if (needs(property, EventKind::kSend) || (otp && replies_)) flags.insert("send");
    if (needs(property, EventKind::kRecv)) flags.insert("receive");
    if (otp || sees(property, EventKind::kCalls)) flags.insert("call");
    otp_ = otp_ || otp;
    functions_.insert(property.functions.begin(), property.functions.end());
    flags_.insert(flags.begin(), flags.end());
    for (const Selector& selector : property.selectors) {
      Message key;
      if (selector.name) {
        key.atom(*selector.name);
      } else {
        selector.module ? key.tuple(3).atom(*selector.module) : key.tuple(2);
        key.atom(selector.function).integer(selector.arity);
      }
      classes_[std::string(key.bytes())].insert(flags.begin(), flags.end());
    }
  }

  void add_messages(const Property& property, Traffic& traffic) const {
    if (!needs(property, traffic.kind)) return;
    if (options_.unfiltered) traffic.shape.keep_whole();
    if (options_.unfiltered || !property.ignores_unmatched_events) traffic.filter.pass_all();
    add_shapes(property, traffic, traffic.shape);
    for_each_trigger(property, traffic.kind, [&](const Trigger& trigger) {
      if (!trigger.kind) return traffic.filter.pass_all();
      traffic.filter.add(trigger.pattern.fields[traffic.message_field], trigger.guard);
    });
  }

  PlanOptions options_;
  bool replies_;
  bool ordered_;
  absl::btree_map<std::string, Flags> classes_;  // by the encoding of their key
  Flags flags_;
  absl::btree_set<Function> functions_;
  bool otp_ = false;
  std::array<Traffic, 6> traffic_ = {{{EventKind::kSend, "send", 1},
                                      {EventKind::kRecv, "recv", 0},
                                      {EventKind::kCall, "call", 0},
                                      {EventKind::kReply, "reply", 1},
                                      {EventKind::kCast, "cast", 0},
                                      {EventKind::kInfo, "info", 0}}};
};

}  // namespace

void write_plan(Message& out, const Program& program, const PlanOptions& options) {
  Planner(program, options).write(out);
}

bool watches_replies(const Program& program) {
  return std::ranges::any_of(program,
                             [](const auto& property) { return needs_events(*property, EventKind::kReply); });
}

bool needs_order(const Program& program) {
  return std::ranges::any_of(
      program, [](const auto& property) { return property->across || property->has_deadline(); });
}

}  // namespace mcn
