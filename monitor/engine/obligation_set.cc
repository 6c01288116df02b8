#include "monitor/engine/obligation_set.h"

#include <absl/container/flat_hash_set.h>

namespace mcn {
namespace {

constexpr size_t kMostListed = 6;

size_t count_of(Bytes obligations) {
  size_t count = 0;
  for ([[maybe_unused]] const Obligation obligation : Obligations(obligations)) ++count;
  return count;
}

bool contains(Bytes obligations, Obligation wanted) {
  // NOLINTNEXTLINE(readability-use-anyofallof): Obligations is not a standard range
  for (const Obligation obligation : Obligations(obligations)) {
    if (obligation.identity() == wanted.identity()) return true;
  }
  return false;
}

}  // namespace

void ObligationSet::step_all(Stepper& stepper, const Stimulus& stimulus, Outcome& outcome) {
  char* kept = listed_.data();
  const char* const end = kept + listed_.size();
  for (const char* at = kept; at != end;) {
    const Obligation obligation(at);
    const size_t size = obligation.bytes().size();
    if (stepper.step(obligation, stimulus, outcome)) {
      if (kept != at) std::memmove(kept, at, size);
      kept += size;
    }
    at += size;
  }
  listed_.truncate(static_cast<size_t>(kept - listed_.data()));
  if (table_ != nullptr) table_->step(stepper, stimulus, outcome);
}

void ObligationSet::merge(Stepper& stepper, Outcome& outcome) {
  const bool many = count_of(listed_.view()) + count_of(outcome.started.view()) > kMostListed;
  absl::flat_hash_set<Bytes> seen;
  if (many) {
    if (table_ == nullptr) table_ = std::make_unique<ObligationTable>();
    outcome.started.append(listed_.view());
    listed_.truncate(0);
  }
  for (const Obligation obligation : Obligations(outcome.started.view())) {
    if (obligation.state() == Obligation::kAbandoned) {
      outcome.abandoned = true;
      continue;
    }
    if (table_ != nullptr && table_->insert(obligation, stepper)) continue;
    if (many ? seen.insert(obligation.identity()).second : !contains(listed_.view(), obligation)) {
      listed_.append(obligation.bytes());
    }
  }
  listed_.shrink();
}

Time ObligationSet::next_deadline(const Property& property) const {
  return std::min(Obligations(listed_.view()).deadline(property),
                  table_ == nullptr ? kNever : table_->next_deadline());
}

}  // namespace mcn
