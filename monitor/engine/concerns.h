#pragma once

#include <array>
#include <vector>

#include "monitor/compile/property.h"

namespace mcn {

// With many properties on one process, most events concern few of them. This says which, in one look-up.
class Concerns {
 public:
  explicit Concerns(const Program& program);

  struct Found {
    const uint64_t* rounds = nullptr;  // by property; null for all
    uint64_t round = 0;

    // False if the event cannot change an instance of the property.
    bool includes(uint32_t property) const { return rounds == nullptr || rounds[property] == round; }
  };

  // Valid until the next call.
  Found find(const Event& event) { return noted_.empty() ? Found() : look_up(event); }

 private:
  Found look_up(const Event& event);

  std::array<Sieve, kActionKinds> sieves_;
  std::vector<uint64_t> noted_;
  uint64_t round_ = 0;
};

}  // namespace mcn
