#include "monitor/verify/model/system.h"

#include <bit>

#include "monitor/term/identifier.h"

namespace mcn::verify {
namespace {

constexpr size_t kMostPrivateRequests = 64;
constexpr size_t kBytesForRun = 192;

}  // namespace

System::System(Code& code, const Scenario& scenario, const Property* property, Precision precision)
    : scenario_(scenario),
      precision_(precision),
      values_(precision.name_order, scenario.most_bytes),
      interpreter_(code),
      atoms_{values_.atom("true"),      values_.atom("false"),  values_.atom("ok"),
             values_.atom("undefined"), values_.atom("normal"), values_.atom("kill"),
             values_.atom("killed"),    values_.atom("noproc"), values_.atom("calling_self"),
             values_.atom("timeout"),   values_.atom("EXIT"),   values_.atom("DOWN"),
             values_.atom("process"),   values_.atom(kNoNode),  values_.atom(kNoMessage)} {
  if (property != nullptr) watcher_.emplace(*property, values_);
  for (const auto& selector : scenario.crash) crash_selectors_.emplace_back(*selector, values_);
  selects_by_name_ = (watcher_ && watcher_->has_name_selector()) ||
                     std::ranges::any_of(crash_selectors_, &Watcher::has_name_selector);
}

void System::list_moves(const World& world, std::vector<Move>& moves) {
  moves.clear();
  timeouts_.clear();
  const size_t count = world.processes.size();
  for (Name p = 0; p < count; ++p) {
    const Process& process = world.processes[p];
    if (process.runs()) list_own_moves(p, process, moves);
    if (process.status == Process::Status::kTimer) timeouts_.push_back({Move::Kind::kExpire, p});
    if (process.status != Process::Status::kDying) continue;
    for (uint64_t links = process.links; links != 0; links &= links - 1)
      moves.push_back({Move::Kind::kLinkSignal, p, static_cast<uint32_t>(std::countr_zero(links))});
    for (uint32_t index = 0; index < world.monitors.size(); ++index) {
      if (world.monitors[index].target == p) moves.push_back({Move::Kind::kDownSignal, p, index});
    }
  }
  if (moves.empty() || !scenario_.timeouts_when_idle)
    moves.insert(moves.end(), timeouts_.begin(), timeouts_.end());
  if (world.crashes == scenario_.most_crashes) return;
  for (Name p = 0; p < count; ++p) {
    if (world.processes[p].mortal) moves.push_back({Move::Kind::kCrash, p});
  }
}

void System::list_own_moves(Name p, const Process& process, std::vector<Move>& moves) {
  const Request request = request_of(process.local);
  if (process.busy || (request != Request::kPeek && request != Request::kExpire)) {
    const bool chooses = request == Request::kChoose;
    const size_t count = chooses ? values_.outline(values_.element(process.local, kArgumentsAt)).size() : 1;
    for (uint32_t index = 0; index < count; ++index) moves.push_back({Move::Kind::kStep, p, index});
    return;
  }
  const Value waiting = request == Request::kPeek ? resume(process.local, atoms_.no_message) : process.local;
  // With a bad timeout, it has raised instead.
  const Term time = request_of(waiting) == Request::kExpire
                        ? values_.outline(values_.element(waiting, kArgumentsAt))
                        : Term::integer(0);
  if (time.is_integer()) (time.as_int() == 0 ? moves : timeouts_).push_back({Move::Kind::kExpire, p});
}

void System::make(Move move, World& world) {
  world_ = &world;
  woken_ = 0;
  violated_ = false;
  const Name p = move.process;
  switch (move.kind) {
    case Move::Kind::kBoot:
      boot();
      break;
    case Move::Kind::kStep:
      if (!std::exchange(at(p).busy, false)) serve(p, move.index);
      woken_ |= bit(p);
      break;
    case Move::Kind::kExpire:
      expire(p);
      break;
    case Move::Kind::kLinkSignal:
      at(p).links &= ~bit(static_cast<Name>(move.index));
      signal(p, static_cast<Name>(move.index), Value(at(p).local), true);
      break;
    case Move::Kind::kDownSignal: {
      const Monitor monitor = world.monitors[move.index];
      world.monitors.erase(world.monitors.begin() + move.index);
      deliver_down(monitor, at(p).local);
      break;
    }
    case Move::Kind::kCrash:
      if (scenario_.most_crashes) ++world.crashes;
      die(p, atoms_.killed);
      break;
    case Move::Kind::kTrack:
      track(move.index);
      break;
  }
  for (; woken_ != 0; woken_ &= woken_ - 1) run_privately(static_cast<Name>(std::countr_zero(woken_)));
  retire_the_dead();
}

void System::boot() {
  Buffer fun;
  put_fun(fun, {.external = true, .module = Term::atom("mcn_runtime"), .name = Term::atom("start")});
  const Value signature = values_.tuple({values_.atom("monitor_cnode"), values_.atom("start"), Value()});
  spawn(kNobody, values_.capture(fun.view()), signature, Value());
}

void System::expire(Name p) {
  const Value local = at(p).local;
  if (at(p).status == Process::Status::kTimer) {
    at(p) = {.status = Process::Status::kGone};
    return deliver(resolve(values_.element(local, 1)), values_.element(local, 2), true);
  }
  if (request_of(local) == Request::kPeek) at(p).local = resume(local, atoms_.no_message);
  if (request_of(at(p).local) == Request::kExpire) {
    emit(EventKind::kTimeout, {values_.named(p)});
    at(p).local = resume(at(p).local, atoms_.yes);
  }
  woken_ |= bit(p);
}

void System::track(size_t fact) {
  const Fact tracked = world_->facts[fact];
  std::erase_if(world_->facts, [](const Fact& other) { return other.kind == Fact::Kind::kObligation; });
  world_->facts.push_back(tracked);
  world_->tracking = true;
}

// Nothing that is private wakes another process.
void System::run_privately(Name p) {
  for (size_t served = 0; at(p).runs() && !at(p).busy; ++served) {
    const Request request = request_of(at(p).local);
    if (request != Request::kPeek && !is_private(p, request)) return;
    // An ETS call is a read, perhaps a long computation, and a write, and must not be cut in two.
    if (served >= kMostPrivateRequests && request != Request::kWriteTable && request != Request::kPreempt) {
      at(p).busy = true;
    } else if (request != Request::kPeek) {
      serve(p, 0);
    } else if (!receive(p)) {
      return;
    }
  }
}

bool System::is_private(Name p, Request request) {
  if (const auto kind = event_kind_of(request)) return !at(p).watched || !is_visible(*kind, event_of(p));
  if (request == Request::kReadTable) {
    const Value key = argument(p, 0);
    const auto table = find_table(key);
    return table == world_->facts.end() ? values_.is_ref(key)
                                        : values_.element(table->value, 1) == atoms_.yes;
  }
  return request == Request::kBegin || request == Request::kPreempt || request == Request::kMakeRef ||
         request == Request::kEndCall || request == Request::kWriteTable || request == Request::kForgetChild;
}

bool System::receive(Name p) {
  auto& messages = world_->messages;
  for (auto message = messages.begin(); message != messages.end(); ++message) {
    if (message->receiver != p) continue;
    const Value next = resume(at(p).local, message->value);
    if (request_of(next) == Request::kReject) continue;
    at(p).local = next;
    messages.erase(message);
    return true;
  }
  return false;
}

Value System::resume(const Value& local, const Value& reply) {
  const std::array<Value, 2> asked = {local, reply};
  const Question question(values_, 0, asked);
  auto found = runs_.find(question.key());
  if (found == runs_.end()) {
    arena_.reset();
    const Term process = read(question.spell(0, arena_).data());
    const Bytes next =
        interpreter_.resume(process, read(question.spell(1, arena_).data()), values_.ordered());
    values_.charge(kBytesForRun);
    found = runs_.emplace(question.key(), values_.capture(next)).first;
  }
  return question.answer(found->second);
}

Request System::request_of(const Value& local) const {
  static_assert(kRequestAt == 0);
  return static_cast<Request>(read(values_.outline(local).data()).as_int());
}

}  // namespace mcn::verify
