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
  [[gnu::always_inline]] void step(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome) {
    if (table_ != nullptr || !is_one(listed_.view())) {
      step_all(stepper, stimulus, outcome);
    } else if (!stepper.step(Obligation(listed_.data()), stimulus, outcome)) {
      listed_.truncate(0);
    }
    absorb(stepper, outcome);
  }
  // Takes in `outcome.started`, merging equal obligations.
  [[gnu::always_inline]] void absorb(Stepper& stepper, Outcome& outcome) {
    const Bytes started = outcome.started.view();
    if (started.empty()) return;
    if (table_ != nullptr || !listed_.empty() || !is_one(started) || !Obligation(started.data()).is_plain())
      return merge(stepper, outcome);
    listed_.assign(started);
  }

  bool empty() const { return listed_.empty() && (table_ == nullptr || table_->empty()); }
  size_t bytes() const { return listed_.size() + (table_ == nullptr ? 0 : table_->bytes()); }
  Time next_deadline(const Property& property) const;

 private:
  static bool is_one(Bytes obligations) {
    return !obligations.empty() && Obligation(obligations.data()).bytes().size() == obligations.size();
  }
  void step_all(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome);
  void merge(Stepper& stepper, Outcome& outcome);

  SmallBytes listed_;
  std::unique_ptr<ObligationTable> table_;
};

}  // namespace mcn
