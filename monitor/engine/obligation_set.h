#pragma once

#include <memory>

#include "monitor/engine/obligation_table.h"
#include "monitor/engine/small_bytes.h"
#include "monitor/engine/stepper.h"

namespace mcn {

// The obligations of one instance. A few are kept as one run of bytes; past that, those that skip most events
// move into a table.
class ObligationSet {
 public:
  // Steps every obligation that `stimulus` concerns, then takes in what they started. `outcome` was cleared.
  void step(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome);
  // Takes in `outcome.started`, merging equal obligations.
  void absorb(Stepper& stepper, Outcome& outcome);

  bool empty() const { return listed_.empty() && (table_ == nullptr || table_->size() == 0); }
  size_t bytes() const { return listed_.size() + (table_ == nullptr ? 0 : table_->bytes()); }
  size_t count() const;
  Time next_deadline(const Property& property) const;

 private:
  void merge(Stepper& stepper, Outcome& outcome);

  SmallBytes listed_;
  std::unique_ptr<ObligationTable> table_;
};

}  // namespace mcn
