// The moves of a system, and what each does to its state.
//
// A process stops before whatever another process or the property could notice. What only concerns itself,
// such as taking a message that is already in its mailbox, it does at once, as part of the move that made it
// possible: that commutes with every other move, so no order of events is lost.
#pragma once

#include <absl/container/btree_set.h>

#include "monitor/verify/interpreter/interpreter.h"
#include "monitor/verify/model/state.h"
#include "monitor/verify/model/watcher.h"

namespace mcn::verify {

// What is searched, besides the code.
struct Scenario {
  Program crash = {};  // selectors
  std::optional<uint32_t> most_crashes = {};
  bool timeouts_when_idle = false;  // otherwise at any moment
  bool symmetry = true;
  size_t most_messages = 0;  // in one mailbox
  size_t most_states = 0;
  size_t most_bytes = 0;
};

struct Move {
  enum class Kind : uint8_t {
    kBoot,        // from the empty state
    kStep,        // `index` picks among the values of a choice
    kExpire,      // a receive times out, or a timer fires
    kLinkSignal,  // to process `index`
    kDownSignal,  // of monitor `index`
    kCrash,
    kTrack,  // follow only the obligation that is fact `index`
  };

  Kind kind = Kind::kBoot;
  Name process = kNobody;
  uint32_t index = 0;
  friend bool operator==(Move, Move) = default;
};

// An event, or with the kind kTick a choice.
struct Happening {
  EventKind kind;
  std::vector<Value> values;  // the subject, then the fields
};

class System {
 public:
  // Without a property, no event is watched.
  System(Code& code, const Scenario& scenario, const Property* property, Precision precision);

  // Crashes come last.
  void list_moves(const World& world, std::vector<Move>& moves);
  // Throws Bound, Precision or BadInput.
  void make(Move move, World& world);
  // Whether the last move violated the property, even if it then threw.
  bool violated() const { return violated_; }

  void record_in(std::vector<Happening>* log) { log_ = log; }
  Values& values() { return values_; }
  const std::optional<Watcher>& watcher() const { return watcher_; }
  const std::vector<Watcher>& crash_selectors() const { return crash_selectors_; }
  // Some of the errors that processes died of, as text.
  const absl::btree_set<std::string>& errors() const { return errors_; }

 private:
  struct Atoms {
    Value yes, no, ok, undefined, normal, kill, killed, noproc, calling_self, timeout, exit, down, process,
        node, no_message;
  };

  // system.cc: processes run.
  void list_own_moves(Name p, const Process& process, std::vector<Move>& moves);
  void boot();
  void expire(Name p);
  void track(size_t fact);
  void run_privately(Name p);
  bool is_private(Name p, Request request);
  bool receive(Name p);
  Value resume(const Value& local, const Value& reply);
  Request request_of(const Value& local) const;
  Value argument(Name p, size_t index) { return values_.element(at(p).local, kArgumentsAt + index); }
  Process& at(Name p) { return world_->processes[p]; }

  // requests.cc: what they ask for.
  void serve(Name p, uint32_t choice);
  Value reply_to(Name p, Request request, uint32_t choice);
  Name add_process(Process process);
  Name spawn(Name parent, const Value& fun, const Value& signature, const Value& name);
  Value spawn_for(Name p);
  Value call(Name p);
  bool add_name(const Value& name, Name owner);
  bool remove_timer(const Value& ref);
  std::vector<Fact>::iterator find_table(const Value& key);
  void write_table(Name p, const Value& key, const Value& table);
  void note_error(const Value& reason);
  Value truth(bool condition) const { return condition ? atoms_.yes : atoms_.no; }

  // signals.cc: messages, links, monitors and death.
  Name resolve(const Value& destination);
  bool send(Name p, const Value& destination, const Value& message);
  void deliver(Name receiver, const Value& message, bool from_clock = false);
  bool link(Name p, Name other);
  void add_monitor(Name p, const Value& target, Name ref, bool is_alias);
  bool remove_monitor(Name p, Name ref, bool flush);
  void deliver_down(const Monitor& monitor, const Value& reason);
  void signal(Name sender, Name receiver, const Value& reason, bool by_link);
  void die(Name p, const Value& reason);
  void retire_the_dead();

  // events.cc: what the property sees of it.
  bool is_visible(EventKind kind, EventValues event);
  void emit(EventKind kind, EventValues event);
  void observe(Name p, EventKind kind, EventValues event);
  void introduce(Name p, const Value& parent, const Value& signature, const Value& name, bool newborn);
  void add_obligations(Name owner);
  absl::InlinedVector<Value, 4> event_of(Name p);

  const Scenario& scenario_;
  Precision precision_;
  Values values_;
  Interpreter interpreter_;
  Arena arena_;
  Memo<Value> runs_;
  std::optional<Watcher> watcher_;
  std::vector<Watcher> crash_selectors_;
  Atoms atoms_;
  bool selects_by_name_ = false;

  World* world_ = nullptr;
  uint64_t woken_ = 0;
  bool violated_ = false;
  std::vector<Value> started_;
  std::vector<Move> timeouts_;
  std::vector<Happening>* log_ = nullptr;
  absl::btree_set<std::string> errors_;
};

// The event that a request is, if it is nothing else.
std::optional<EventKind> event_kind_of(Request request);

}  // namespace mcn::verify
