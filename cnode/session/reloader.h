// Changes the properties of a node that is being watched. The old ones go on until the shim traces all that
// the new ones need, and tracing only ever widens, so no instance misses an event:
//
//   1. the shim takes a plan for the old and new properties together, and finds the processes that it adds;
//   2. it gives the processes that it knew already their new trace flags;
//   3. once all events up to there are checked, the engine changes over.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cnode/session/pacer.h"

namespace mcn {

class Reloader {
 public:
  Reloader(Checker& checker, Decoder& decoder, Pacer& pacer, Reporter& reporter, PlanOptions options,
           AskShim ask);

  void request(Program program) { wanted_ = std::move(program); }
  // Call it every few milliseconds while the node is watched.
  void poll();
  // The same while there is no connection, and so no shim to ask.
  void poll_offline();
  // `outcome` is ok, or why the shim refuses.
  void on_replanned(int64_t token, Term outcome);
  // The shim has forgotten its processes, so a reload that is under way starts again.
  void reset() { busy_ = false; }
  // Meanwhile a process that no instance needs must stay traced.
  bool busy() const { return busy_; }

 private:
  Program added() const;
  Program widened_plan() const;
  void list_processes();
  void widen_some();
  void change_over();
  void announce();

  Checker& checker_;
  Decoder& decoder_;
  Pacer& pacer_;
  Reporter& reporter_;
  PlanOptions options_;
  AskShim ask_;
  Program traced_;  // what the shim's plan is made of
  std::optional<Program> wanted_;
  Program next_;
  bool busy_ = false;
  int64_t token_ = 0;
  std::vector<OwnedTerm> to_widen_;
};

}  // namespace mcn
