#include "cnode/session/plan.h"

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <algorithm>

#include "cnode/session/message_filter.h"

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

bool names(const Property& property, EventKind kind) {
  bool named = false;
  for_each_trigger(property, kind, [&](const Trigger&) { named = true; });
  return named && sees(property, kind);
}

bool needs_replies(const Property& property) {
  return sees(property, EventKind::kReply) &&
         (names(property, EventKind::kReply) || !property.ignores_unmatched_events);
}

class Planner {
 public:
  Planner(const Program& program, const PlanOptions& options) : program_(program), options_(options) {
    for (const auto& property : program) add(*property);
    if (watches_replies(program)) sends_.keep_whole_pairs();
  }

  void write(Message& out) const {
    out.map(11).atom("classes").map(classes_.size());
    for (const auto& [key, flags] : classes_) write_flags(out.term(read(key.data())), flags);
    write_flags(out.atom("flags"), flags_);
    out.atom("functions").list(functions_.size());
    for (const Function& function : functions_)
      out.tuple(3).atom(function.module).atom(function.name).integer(function.arity);
    out.nil().atom("otp").boolean(otp_).atom("replies").boolean(watches_replies(program_));
    out.atom("ordered").boolean(needs_order(program_)).atom("budget").integer(options_.budget);
    sends_.write_heads(out.atom("send"));
    receipts_.write_heads(out.atom("recv"));
    sends_.write_shape(out.atom("send_shape"));
    receipts_.write_shape(out.atom("recv_shape"));
  }

 private:
  static void write_flags(Message& out, const Flags& flags) {
    out.list(flags.size());
    for (const Bytes flag : flags) out.atom(flag);
    out.nil();
  }

  void add(const Property& property) {
    Flags flags;
    if (add_messages(property, EventKind::kSend, sends_) || needs_replies(property)) flags.insert("send");
    if (add_messages(property, EventKind::kRecv, receipts_)) flags.insert("receive");
    if (sees(property, EventKind::kCall) || sees(property, EventKind::kCalls)) flags.insert("call");
    otp_ = otp_ || sees(property, EventKind::kCall);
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

  // False if the property needs no event of this kind.
  bool add_messages(const Property& property, EventKind kind, MessageFilter& filter) const {
    if (options_.unfiltered) {
      filter.keep_everything();
      return true;
    }
    if (!sees(property, kind)) return false;
    const bool needs_all = !property.ignores_unmatched_events;
    if (needs_all) filter.pass_all();
    for_each_trigger(property, kind, [&](const Trigger& trigger) { filter.add(trigger.pattern.fields); });
    return needs_all || names(property, kind);
  }

  const Program& program_;
  PlanOptions options_;
  absl::btree_map<std::string, Flags> classes_;  // by the encoding of their key
  Flags flags_;
  absl::btree_set<Function> functions_;
  bool otp_ = false;
  MessageFilter sends_{EventKind::kSend};
  MessageFilter receipts_{EventKind::kRecv};
};

}  // namespace

void write_plan(Message& out, const Program& program, const PlanOptions& options) {
  Planner(program, options).write(out);
}

bool watches_replies(const Program& program) {
  return std::ranges::any_of(program, [](const auto& property) { return needs_replies(*property); });
}

bool needs_order(const Program& program) {
  return std::ranges::any_of(
      program, [](const auto& property) { return property->across || property->has_deadline(); });
}

}  // namespace mcn
