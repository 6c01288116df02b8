// Event in, verdict out. Keeps one instance for each selected process and property, and one for each `across`
// property. It has no clock and does no I/O.
#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "monitor/engine/concerns.h"
#include "monitor/engine/history.h"
#include "monitor/engine/huge_pages.h"
#include "monitor/engine/obligation_set.h"
#include "monitor/engine/verdict.h"

namespace mcn {

struct EngineLimits {
  // Obligations, with their index.
  size_t instance_bytes = size_t{256} << 20U;
  size_t total_bytes = size_t{2048} << 20U;
};

class Engine {
 public:
  Engine(Program program, EngineListener& listener, EngineLimits limits = {});

  void feed(const Event& event) {
    current_ = &event;
    if (!deadlines_.empty()) pass_time();
    if (event.kind <= EventKind::kExit || event.kind > EventKind::kTimeout) return feed_other(event);
    deliver(event);
  }
  // Says that an event of `slot` comes soon, so that its state can be on its way into the cache. Unless this
  // is inlined, gcc sees no effect in it and drops the call.
  [[gnu::always_inline]] void prefetch(Slot slot) const {
    if (slot / kChunkSize >= chunks_.size() || chunks_[slot / kChunkSize] == nullptr) return;
    const char* process =
        reinterpret_cast<const char*>(&chunks_[slot / kChunkSize]->processes[slot % kChunkSize]);
    for (size_t line = 0; line < sizeof(Process); line += kCacheLineBytes)
      __builtin_prefetch(process + line, 1);
  }

  // What node() gives in a guard.
  void set_node(Bytes node);

  const Program& program() const { return program_; }
  const PropertyStats& stats(size_t property) const { return tracks_[property].stats; }
  // Events of processes, as opposed to time and loss.
  uint64_t events() const { return events_; }
  // No deadline is earlier. kNever if none is open.
  Time next_deadline() const { return deadlines_.empty() ? kNever : deadlines_.begin()->time; }
  // The processes whose kIdle an instance waits for.
  std::vector<Slot> waiting_processes();

  // Changes the program after the event `last`. A Property object that is in both keeps its instances.
  void reload(Program program, const Event& last);
  // Gives a kFound for each known process that a property of `program` may select.
  void for_each_selected(const Program& program, const std::function<void(const Event&)>& visit);

 private:
  static constexpr size_t kChunkSize = 1024;
  static constexpr Slot kNodeWide = UINT32_MAX;

  struct Instance {
    enum class Phase : uint8_t {
      kUnstarted,
      kRunning,
      kFinished,
      // Under across, a process has an Instance only to mark it as a member.
      kMember,
      kIdleMember,
      kBlindMember,  // in a gap, or not known to be selected
    };
    ObligationSet obligations = {};
    Time scheduled = kNever;
    uint64_t last_violation = 0;  // an event's number
    uint32_t property = 0;
    Phase phase = Phase::kUnstarted;
    bool late = false;
    bool waiting = false;  // a part of it joins when the process is idle
    bool abandoned = false;

    bool is_member() const { return phase >= Phase::kMember; }
  };

  enum class Presence : uint8_t { kGone, kTraced, kLost };

  struct alignas(kCacheLineBytes) Process {
    History::Link history = 0;
    Presence presence = Presence::kGone;
    absl::InlinedVector<Instance, 1> instances;
  };

  struct Chunk {
    std::array<Process, kChunkSize> processes;
    // Apart, since few events need them: each pid, then the fields of a kFound.
    std::array<std::string, kChunkSize> identities;
  };

  struct DestroyInPlace {
    void operator()(Chunk* chunk) const { std::destroy_at(chunk); }
  };

  struct Track {
    const Property* property = nullptr;
    bool timed = false;
    PropertyStats stats = {};
    // The rest is for across.
    Instance instance = {};
    History::Link history = 0;
    absl::btree_set<Slot> members = {};
    size_t idle_members = 0;
    size_t blind_members = 0;
    bool missed_events = false;
  };

  struct Deadline {
    Time time;
    Slot slot;
    uint32_t property;
    friend auto operator<=>(const Deadline&, const Deadline&) = default;
  };

  // engine.cc: processes come and go.
  Chunk& chunk_of(Slot slot) {
    const size_t chunk = slot / kChunkSize;
    if (chunk >= chunks_.size() || chunks_[chunk] == nullptr) [[unlikely]]
      add_chunk(chunk);
    return *chunks_[chunk];
  }
  Process& process_at(Slot slot) { return chunk_of(slot).processes[slot % kChunkSize]; }
  std::string& identity_at(Slot slot) { return chunk_of(slot).identities[slot % kChunkSize]; }
  [[gnu::noinline]] void add_chunk(size_t chunk);
  void feed_other(const Event& event);
  void introduce(const Event& event);
  void offer(const Event& event, uint32_t index);
  void become_idle(Slot slot);
  void lose(Slot slot);
  void remove(Slot slot, bool exited);
  void reset();
  void pass_time();
  void note_if_unwatched(Slot slot);
  Event introduction(Slot slot);
  Instance* instance_of(Slot slot, uint32_t property);

  // delivery.cc: one step.
  void deliver(const Event& event);
  void step(Slot slot, Instance& instance, const Stimulus& stimulus, bool joining = false);
  void advance(Slot slot, Instance& instance, Track& track, const Stimulus& stimulus, bool joining);

  // instance.cc: an instance from its start to its verdict.
  void start(Slot slot, Instance& instance, const Event& init);
  void join_late(Slot slot, Instance& instance, const Event* init);
  void join_idle(Slot slot, Instance& instance, const Event& init);
  void start_part(Slot slot, Instance& instance, NodeId node, const Event* init);
  void settle(Slot slot, Instance& instance, Stimulus::Kind kind);
  void rejoin(Slot slot, Instance& instance);
  void schedule(Slot slot, Instance& instance, Time time);
  void set_waiting(Slot slot, Instance& instance, bool waiting);
  void finish(Slot slot, Instance& instance);
  void end(Slot slot, Instance& instance, EndCause cause);
  void report(Slot slot, const Instance& instance, Verdict verdict);

  // across.cc: one instance for many processes.
  void enrol(Instance& member, const Event& event, Truth selected);
  void deliver_across(Instance& member, const Event& event);
  void mark(Slot slot, Instance& member, Instance::Phase phase);
  void suspend(Track& track);
  void resume(Track& track, std::optional<Slot> newcomer = std::nullopt);
  void deliver_init(Track& track, const Event& init);

  // reload.cc: another program.
  std::vector<Slot> present_processes();
  std::vector<uint32_t> replace_tracks(Program program, const std::vector<Slot>& slots);

  Program program_;
  EngineListener& listener_;
  EngineLimits limits_;
  std::string node_;
  std::vector<Track> tracks_;
  HugePages huge_pages_;
  std::pmr::monotonic_buffer_resource chunk_memory_{&huge_pages_};
  std::vector<std::unique_ptr<Chunk, DestroyInPlace>> chunks_;
  absl::btree_set<Deadline> deadlines_;
  absl::flat_hash_set<Slot> maybe_waiting_;
  Stepper stepper_;
  Outcome outcome_;
  History history_;
  Concerns concerns_{program_};
  const Event* current_ = nullptr;
  uint64_t events_ = 0;
  size_t obligation_bytes_ = 0;
  bool ready_ = true;
  bool exiting_ = false;
  bool rejoining_ = false;
  bool finished_one_ = false;
};

}  // namespace mcn
