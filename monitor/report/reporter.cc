#include "monitor/report/reporter.h"

namespace mcn {

uint64_t Summary::total(uint64_t PropertyStats::*counter) const {
  uint64_t sum = 0;
  for (const PropertySummary& property : properties) sum += property.stats.*counter;
  return sum;
}

ExitStatus Summary::exit_status() const {
  if (total(&PropertyStats::violations) > 0) return ExitStatus::kViolation;
  return gaps > 0 || total(&PropertyStats::started) == 0 ? ExitStatus::kIncomplete : ExitStatus::kClean;
}

Bytes verdict_name(Verdict::Kind kind) {
  if (kind == Verdict::Kind::kNo) return "no";
  return kind == Verdict::Kind::kYes ? "yes" : "end";
}

}  // namespace mcn
