#pragma once

#include <absl/container/btree_set.h>

#include <string>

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
  bool passes_all_ = false;
  absl::btree_set<std::string> clauses_;  // encoded
};

// Whether the VM of every release compares this constant with any term as the engine does, and it is small.
bool is_portable_constant(Term constant);

}  // namespace mcn
