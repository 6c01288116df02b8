#include <absl/strings/str_cat.h>

#include "monitor/term/print.h"
#include "monitor/verify/model/system.h"

namespace mcn::verify {
namespace {

constexpr size_t kMostErrorsNoted = 5;
constexpr PrintStyle kBriefly = {.limit = 200};

}  // namespace

void System::serve(Name p, uint32_t choice) {
  const Value reply = reply_to(p, request_of(at(p).local), choice);
  if (at(p).runs()) at(p).local = resume(at(p).local, reply);
}

Value System::reply_to(Name p, Request request, uint32_t choice) {
  const auto name_at = [&](size_t index) { return argument(p, index).names[0]; };
  const auto flag_at = [&](size_t index) { return argument(p, index) == atoms_.yes; };
  switch (request) {
    case Request::kCalls:
    case Request::kHandlesCall:
    case Request::kHandlesCast:
    case Request::kHandlesInfo:
      if (at(p).watched || log_ != nullptr) emit(*event_kind_of(request), event_of(p));
      break;
    case Request::kMakeRef:
      if (world_->next_ref == kNobody)
        throw Bound{absl::StrCat("more than ", kNobody - kFirstRef, " references are in use")};
      return values_.named(world_->next_ref++);
    case Request::kUnsupported: {
      const Term text = values_.outline(argument(p, 0));
      throw Bound{std::string(text.data(), text.size() / 8)};
    }
    case Request::kStartFailed: {
      const Term failure = values_.outline(argument(p, 0));
      throw BadInput{absl::StrCat("--start raised ", to_string(failure.element(0)), ":",
                                  to_string(failure.element(1), kBriefly))};
    }
    case Request::kExit:
      note_error(argument(p, 0));
      die(p, argument(p, 0));
      break;
    case Request::kChoose: {
      const Value chosen = values_.element(argument(p, 0), choice);
      if (log_ != nullptr) log_->push_back({EventKind::kTick, {values_.named(p), chosen}});
      return chosen;
    }
    case Request::kSpawn:
      return spawn_for(p);
    case Request::kSend:
      return truth(send(p, argument(p, 0), argument(p, 1)));
    case Request::kCall:
      return call(p);
    case Request::kEndCall:
      remove_monitor(p, name_at(0), true);
      break;
    case Request::kReply:
      if (at(p).watched || log_ != nullptr)
        emit(EventKind::kReply, {values_.named(p), argument(p, 2), argument(p, 3), argument(p, 4)});
      send(p, argument(p, 0), argument(p, 1));
      break;
    case Request::kLink:
      return truth(link(p, name_at(0)));
    case Request::kUnlink:
      at(p).links &= ~bit(name_at(0));
      at(name_at(0)).links &= ~bit(p);
      break;
    case Request::kMonitor:
      add_monitor(p, argument(p, 0), name_at(1), flag_at(2));
      break;
    case Request::kDemonitor:
      return truth(remove_monitor(p, name_at(0), flag_at(1)));
    case Request::kSignal:
      signal(p, name_at(0), argument(p, 1), false);
      break;
    case Request::kTrapExits:
      return truth(std::exchange(at(p).traps_exits, flag_at(0)));
    case Request::kIsAlive:
      return truth(at(name_at(0)).runs());
    case Request::kRegister:
      return truth(add_name(argument(p, 0), name_at(1)));
    case Request::kUnregister:
    case Request::kWhereis: {
      const Name owner = resolve(argument(p, 0));
      if (request == Request::kWhereis) return owner == kNobody ? atoms_.undefined : values_.named(owner);
      if (owner != kNobody) at(owner).name = 0;
      return truth(owner != kNobody);
    }
    case Request::kAddTimer:
      add_process({.local = values_.tuple({argument(p, 0), argument(p, 1), argument(p, 2)}),
                   .status = Process::Status::kTimer});
      break;
    case Request::kRemoveTimer:
      return truth(remove_timer(argument(p, 0)));
    case Request::kReadTable: {
      const auto table = find_table(argument(p, 0));
      return table == world_->facts.end() ? atoms_.no : table->value;
    }
    case Request::kWriteTable:
      write_table(p, argument(p, 0), argument(p, 1));
      break;
    case Request::kForgetChild:
      if (precision_.children || at(p).watched) return atoms_.no;
      at(name_at(0)).links &= ~bit(p);
      break;
    case Request::kRecallChildren:
      throw Precision{.children = true};
    default:
      break;
  }
  return atoms_.yes;
}

Name System::add_process(Process process) {
  if (world_->processes.size() == kFirstRef)
    throw Bound{absl::StrCat("more than ", kFirstRef, " pids and timers are in use")};
  world_->processes.push_back(process);
  return static_cast<Name>(world_->processes.size() - 1);
}

Name System::spawn(Name parent, const Value& fun, const Value& signature, const Value& name) {
  const Name child = add_process({});
  const Value begin = values_.of(Term::integer(static_cast<int64_t>(Request::kBegin)));
  at(child).local = values_.tuple({begin, values_.named(child), Value(), Value(), fun});
  woken_ |= bit(child);
  const Value parent_pid = parent == kNobody ? Value() : values_.named(parent);
  if (parent != kNobody) {
    emit(EventKind::kFork, {parent_pid, values_.named(child), values_.element(signature, 0),
                            values_.element(signature, 1), values_.element(signature, 2)});
  }
  if (selects_by_name_)
    world_->facts.push_back({Fact::Kind::kOrigin, child, values_.tuple({parent_pid, signature})});
  introduce(child, parent_pid, signature, name, true);
  return child;
}

Value System::spawn_for(Name p) {
  const Name child = spawn(p, argument(p, 0), argument(p, 1), argument(p, 2));
  if (argument(p, 3) == atoms_.yes) link(p, child);
  if (const Value ref = argument(p, 4); values_.is_ref(ref))
    add_monitor(p, values_.named(child), ref.names[0], false);
  return values_.named(child);
}

Value System::call(Name p) {
  const Name server = resolve(argument(p, 0));
  if (server == p) return atoms_.calling_self;
  if (server == kNobody) return atoms_.noproc;
  world_->monitors.push_back({p, server, argument(p, 1).names[0], argument(p, 2) == atoms_.yes, true});
  send(p, values_.named(server), argument(p, 3));
  return atoms_.ok;
}

bool System::add_name(const Value& name, Name owner) {
  if (resolve(name) != kNobody || !at(owner).runs() || at(owner).name != 0) return false;
  at(owner).name = name.shape;
  const auto origin = std::ranges::find_if(world_->facts, [&](const Fact& fact) {
    return fact.kind == Fact::Kind::kOrigin && fact.owner == owner;
  });
  if (origin != world_->facts.end())
    introduce(owner, values_.element(origin->value, 0), values_.element(origin->value, 1), name, false);
  return true;
}

bool System::remove_timer(const Value& ref) {
  for (Process& timer : world_->processes) {
    if (timer.status != Process::Status::kTimer || values_.element(timer.local, 0) != ref) continue;
    timer = {.status = Process::Status::kGone};
    return true;
  }
  return false;
}

std::vector<Fact>::iterator System::find_table(const Value& key) {
  return std::ranges::find_if(world_->facts, [&](const Fact& fact) {
    return fact.kind == Fact::Kind::kTable && values_.element(fact.value, 0) == key;
  });
}

void System::write_table(Name p, const Value& key, const Value& table) {
  const auto old = find_table(key);
  if (old == world_->facts.end()) {
    world_->facts.push_back({Fact::Kind::kTable, p, table});
  } else if (table == atoms_.no) {
    world_->facts.erase(old);
  } else {
    old->value = table;
  }
}

// An error's reason ends in a stack trace, which is empty here.
void System::note_error(const Value& reason) {
  const Term outline = values_.outline(reason);
  if (errors_.size() < kMostErrorsNoted && outline.is_tuple(2) && outline.element(1).is(Kind::kNil))
    errors_.insert(to_string(outline.element(0), kBriefly));
}

}  // namespace mcn::verify
