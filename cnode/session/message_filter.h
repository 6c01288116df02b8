#pragma once

#include <absl/container/btree_set.h>

#include <map>
#include <string>
#include <vector>

#include "cnode/link/message.h"
#include "monitor/compile/pattern.h"
#include "monitor/event/event.h"

namespace mcn {

// Which sends, or which receives, some pattern could match, and which parts of them it looks at. Both are
// wider than the patterns, never narrower.
class MessageFilter {
 public:
  explicit MessageFilter(EventKind kind) : kind_(kind) {}

  // The field patterns of an action; none for _.
  void add(const std::vector<Pattern>& fields);
  void pass_all() { passes_all_ = true; }
  void keep_whole_pairs();
  void keep_everything();

  // `all`, or the heads of a match specification.
  void write_heads(Message& out) const;
  // A monitor_cnode_batch:shape().
  void write_shape(Message& out) const { write_shape(out, shape_); }

 private:
  struct Shape {
    bool whole = false;
    std::map<size_t, std::vector<Shape>> tuples;  // by arity
  };

  static void widen(Shape& shape, const Pattern& pattern);
  static void write_shape(Message& out, const Shape& shape);

  EventKind kind_;
  bool passes_all_ = false;
  absl::btree_set<std::string> heads_;
  Shape shape_;
};

}  // namespace mcn
