// What a search found out about one property. Every string is safe to show in a terminal.
#pragma once

#include "monitor/report/reporter.h"
#include "monitor/verify/search/explorer.h"

namespace mcn::verify {

inline constexpr Bytes kDeadlock = "deadlock";

struct Counterexample {
  VerdictReport verdict;
  std::vector<std::string> processes;  // each pid with its signature
  std::vector<std::string> entries;    // a text trace
  std::vector<std::string> story;      // the events that people want to read, and the choices
  // Where the part that repeats for ever begins.
  std::optional<size_t> cycle_entry;
  std::optional<size_t> cycle_line;
};

struct Finding {
  enum class Result : uint8_t { kHolds, kFails, kIncomplete, kUnmatched };

  std::string property;
  Result result = Result::kHolds;
  Effort effort = {};
  std::string problem = {};  // of kIncomplete
  Counterexample counterexample = {};
};

}  // namespace mcn::verify
