#pragma once

#include <map>
#include <string>
#include <vector>

#include "cnode/link/message.h"
#include "monitor/compile/pattern.h"

namespace mcn {

// The parts of a message that some pattern looks at. The shim may leave out the rest.
class MessageShape {
 public:
  void add(const Pattern& pattern);
  void keep_whole() { whole_ = true; }
  // The shape of one element, in the tuples of this arity.
  MessageShape& element(size_t arity, size_t index);

  // A monitor_cnode_batch:shape().
  void write(Message& out) const;

 private:
  void add_map(const Pattern& map);

  bool whole_ = false;
  std::map<size_t, std::vector<MessageShape>> tuples_;  // by arity
  std::map<std::string, MessageShape> values_;          // of maps, by the encoding of their key
};

}  // namespace mcn
