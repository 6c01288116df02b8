#pragma once

#include <array>
#include <vector>

#include "monitor/compile/property.h"

namespace mcn {

// With many properties on one process, most events concern few of them. This says which, in one look-up.
class Concerns {
 public:
  explicit Concerns(const Program& program);

  void note(const Event& event) {
    if (noted_.empty()) return;
    ++round_;
    for (const uint32_t property : sieves_[action_index(event.kind)].passing(event))
      noted_[property] = round_;
  }
  // False if the event that was last noted cannot change an instance of the property.
  bool includes(uint32_t property) const { return noted_.empty() || noted_[property] == round_; }

 private:
  std::array<Sieve, kActionKinds> sieves_;
  std::vector<uint64_t> noted_;
  uint64_t round_ = 0;
};

}  // namespace mcn
