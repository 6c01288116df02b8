// Verdicts and gaps in words.
#pragma once

#include "monitor/report/reporter.h"
#include "monitor/term/print.h"

namespace mcn {

// The report refers to both arguments; a copy of it does not.
VerdictReport describe(const Verdict& verdict, const PrintStyle& style);

std::string describe_gap(Bytes reason);

}  // namespace mcn
