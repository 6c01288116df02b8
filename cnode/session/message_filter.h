#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <string>
#include <vector>

#include "cnode/link/message.h"
#include "monitor/compile/property.h"

namespace mcn {

// Lets the VM drop the messages of one kind that no action could match. It may pass more, never less.
class MessageFilter {
 public:
  // An action's pattern for the message, and its guard.
  void add(const Pattern& message, const Guard& guard);
  void pass_all() { passes_all_ = true; }

  // A monitor_cnode_specs:filter().
  void write(Message& out) const;

 private:
  // All strings are encoded parts of a match specification.
  using Codes = absl::btree_set<std::string>;

  Codes merged_clauses() const;

  bool passes_all_ = false;
  Codes clauses_;
  // The same, coarser, for when those are too many. Patterns with literals at the same places share one
  // clause, which has the literals for each place.
  absl::btree_map<std::vector<std::string>, std::vector<Codes>> literals_;
  Codes without_literals_;
};

// Whether the VM of every release compares this constant with any term as the engine does, and it is small.
bool is_portable_constant(Term constant);

}  // namespace mcn
