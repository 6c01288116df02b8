#include <absl/strings/str_cat.h>

#include "monitor/term/print.h"
#include "monitor/verify/model/system.h"

namespace mcn::verify {

// The live process that a pid, an alias, a name or {Name, Node} stands for, or kNobody.
Name System::resolve(const Value& destination) {
  if (values_.is_pid(destination)) return at(destination.names[0]).runs() ? destination.names[0] : kNobody;
  if (values_.is_ref(destination)) {
    const auto alias = std::ranges::find_if(world_->monitors, [&](const Monitor& monitor) {
      return monitor.is_alias && monitor.ref == destination.names[0];
    });
    return alias == world_->monitors.end() ? kNobody : alias->watcher;
  }
  const ShapeId name =
      (values_.outline(destination).is_tuple(2) ? values_.element(destination, 0) : destination).shape;
  const auto owner = std::ranges::find(world_->processes, name, &Process::name);
  return name == 0 || owner == world_->processes.end() ? kNobody
                                                       : static_cast<Name>(owner - world_->processes.begin());
}

bool System::send(Name p, const Value& destination, const Value& message) {
  emit(EventKind::kSend, {values_.named(p), destination, message});
  const Name receiver = resolve(destination);
  deliver(receiver, message);
  return receiver != kNobody || destination.count > 0;
}

void System::deliver(Name receiver, const Value& message, bool from_clock) {
  if (receiver == kNobody) return;
  if (from_clock && message == atoms_.timeout) {
    emit(EventKind::kTimeout, {values_.named(receiver)});
  } else {
    emit(EventKind::kRecv, {values_.named(receiver), message});
  }
  if (static_cast<size_t>(std::ranges::count(world_->messages, receiver, &Message::receiver)) >=
      scenario_.most_messages) {
    throw Bound{absl::StrCat("a mailbox outgrew ", scenario_.most_messages, " messages (--max-mailbox) with ",
                             to_string(values_.outline(message), {.limit = 100}))};
  }
  world_->messages.push_back({receiver, message});
  woken_ |= bit(receiver);
}

bool System::link(Name p, Name other) {
  if (other == p) return true;
  if (at(other).runs()) {
    at(p).links |= bit(other);
    at(other).links |= bit(p);
    return true;
  }
  // The old link's signal is on its way.
  if ((at(other).links & bit(p)) != 0) return true;
  if (at(p).traps_exits) signal(other, p, atoms_.noproc, true);
  return at(p).traps_exits;
}

void System::add_monitor(Name p, const Value& target, Name ref, bool is_alias) {
  const Name alive = resolve(target);
  const bool by_name = !values_.is_pid(target);
  const Monitor monitor = {p,     by_name ? alive : target.names[0], ref, is_alias,
                           false, by_name ? target.shape : 0};
  alive == kNobody ? deliver_down(monitor, atoms_.noproc) : world_->monitors.push_back(monitor);
}

bool System::remove_monitor(Name p, Name ref, bool flush) {
  if (std::erase_if(world_->monitors, [&](const Monitor& m) { return m.watcher == p && m.ref == ref; }) > 0)
    return true;
  if (!flush) return false;
  const auto down = std::ranges::find_if(world_->messages, [&](const Message& message) {
    return message.receiver == p && values_.outline(message.value).is_tuple(5) &&
           values_.element(message.value, 1) == values_.named(ref);
  });
  if (down != world_->messages.end()) world_->messages.erase(down);
  return false;
}

void System::deliver_down(const Monitor& monitor, const Value& reason) {
  const Value item =
      monitor.name == 0 ? values_.named(monitor.target) : values_.tuple({{monitor.name}, atoms_.node});
  deliver(monitor.watcher,
          values_.tuple({atoms_.down, values_.named(monitor.ref), atoms_.process, item, reason}));
}

void System::signal(Name sender, Name receiver, const Value& reason, bool by_link) {
  if (!at(receiver).runs()) return;
  if (!by_link && reason == atoms_.kill) {
    die(receiver, atoms_.killed);
  } else if (at(receiver).traps_exits) {
    deliver(receiver, values_.tuple({atoms_.exit, values_.named(sender), reason}));
  } else if (reason != atoms_.normal || sender == receiver) {
    die(receiver, reason);
  }
}

void System::die(Name p, const Value& reason) {
  emit(EventKind::kExit, {values_.named(p), reason});
  if (at(p).watched && !watcher_->property().across) observe(p, EventKind::kExit, {});
  at(p) = {.local = reason, .links = at(p).links, .status = Process::Status::kDying};
  for (Process& other : world_->processes) other.links &= ~bit(p);
  std::erase_if(world_->messages, [&](const Message& message) { return message.receiver == p; });
  std::erase_if(world_->monitors, [&](const Monitor& monitor) { return monitor.watcher == p; });
  std::erase_if(world_->facts, [&](const Fact& fact) { return fact.owner == p; });
  for (Process& timer : world_->processes) {
    if (timer.status == Process::Status::kTimer && values_.element(timer.local, 1) == values_.named(p))
      timer = {.status = Process::Status::kGone};
  }
}

void System::retire_the_dead() {
  for (Name p = 0; p < world_->process_count(); ++p) {
    if (at(p).status == Process::Status::kDying && at(p).links == 0 &&
        std::ranges::count(world_->monitors, p, &Monitor::target) == 0) {
      at(p) = {.status = Process::Status::kGone};
    }
  }
}

}  // namespace mcn::verify
