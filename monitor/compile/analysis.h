// Works out what the engine would otherwise do again for each event: which values a state must keep, which
// events it ignores, how to find its obligations by value, and what a late join keeps.
#pragma once

#include <absl/container/btree_set.h>

#include <vector>

#include "monitor/compile/property.h"

namespace mcn {

struct NodeFacts {
  std::vector<Bytes> scope;  // the variables' names, by index
  absl::btree_set<VariableIndex> reads;
};

// `facts` has one entry for each node.
void analyse(Property& property, const std::vector<NodeFacts>& facts);

// The nodes that can come straight after `node`, with or without an event in between.
std::vector<NodeId> successors(const Property& property, const Node& node);

}  // namespace mcn
