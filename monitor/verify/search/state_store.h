#pragma once

#include <deque>
#include <vector>

#include "monitor/term/term.h"

namespace mcn::verify {

using StateNumber = uint32_t;

inline constexpr StateNumber kNoState = UINT32_MAX;

// Packed states, numbered in the order in which they came, each with the state that it first came from.
class StateStore {
 public:
  // The state's number, which is size() - 1 if it is new.
  StateNumber insert(Bytes state, StateNumber parent);
  // kNoState if it is not there.
  StateNumber find(Bytes state) const;

  size_t size() const { return records_.size(); }
  size_t bytes() const;
  Bytes at(StateNumber number) const;
  StateNumber parent(StateNumber number) const;

 private:
  struct Slot {
    uint32_t hash = 0;
    StateNumber number = kNoState;
  };
  struct Header {
    uint32_t size;
    StateNumber parent;
  };

  size_t probe(Bytes state, uint32_t hash) const;
  Header header(StateNumber number) const;
  void grow();

  std::vector<Slot> slots_ = std::vector<Slot>(1024);
  std::deque<const char*> records_;
  std::vector<std::vector<char>> blocks_;
};

}  // namespace mcn::verify
