// A state of the whole system, and its packed form, in which states that differ only in their pids and
// references are nearly always equal.
#pragma once

#include "monitor/verify/model/value.h"

namespace mcn::verify {

inline uint64_t bit(Name process) { return uint64_t{1} << process; }

struct Process {
  enum class Status : uint8_t {
    kRunning,  // `local` is the suspended process
    kDying,    // `local` is the reason, which some link or monitor has yet to hear
    kTimer,    // `local` is {Ref, To, Message}
    kGone,     // a pid that something still mentions
  };

  Value local;
  uint64_t links = 0;  // who gets its exit signal
  ShapeId name = 0;
  Status status = Status::kRunning;
  bool traps_exits = false;
  bool watched = false;  // by the property
  bool mortal = false;   // selected by --crash
  bool busy = false;     // stopped where it need not have been, to bound one step

  bool runs() const { return status == Status::kRunning; }
};

struct Monitor {
  Name watcher = 0;
  Name target = 0;
  Name ref = 0;
  bool is_alias = false;
  bool is_call = false;
  ShapeId name = 0;  // if the target was given by name
};

struct Message {
  Name receiver = 0;
  Value value;
};

// Something that goes when its owner dies.
struct Fact {
  enum class Kind : uint8_t {
    kObligation,  // under `across`, nobody owns it
    kTable,       // {Key, Private, Table}
    kOrigin,      // {Parent, {M, F, Args}}, kept only where a selector is a registered name
  };

  Kind kind = Kind::kObligation;
  Name owner = kNobody;
  Value value;
};

struct World {
  std::vector<Process> processes;
  std::vector<Message> messages;  // oldest first
  std::vector<Monitor> monitors;
  std::vector<Fact> facts;
  uint32_t crashes = 0;  // counted only under a budget
  Name next_ref = kFirstRef;
  bool started = false;   // the instance of an `across` property
  bool tracking = false;  // one open `expect` is followed, and no other obligation

  Name process_count() const { return static_cast<Name>(processes.size()); }
};

// The new name of each old one, or kNobody.
using Renaming = std::array<Name, kNobody + 1>;

class Packer {
 public:
  explicit Packer(const Values& values) : values_(values) {}

  // Valid until the next call.
  Bytes pack(const World& world);
  const Renaming& renaming() const { return renaming_; }
  void unpack(Bytes packed, World& world) const;

 private:
  void order_processes(const World& world);
  void order_refs(const World& world);
  uint64_t rank(const Value& value) const;
  void put_number(uint64_t number);
  void put_renamed(Name name);
  void put_value(const Value& value);

  const Values& values_;
  std::vector<std::pair<uint64_t, size_t>> order_;
  Renaming renaming_ = {};
  Name next_ref_ = kFirstRef;
  Buffer out_;
  char* at_ = nullptr;
};

}  // namespace mcn::verify
