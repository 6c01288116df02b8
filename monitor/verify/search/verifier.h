// Checks properties on every run of a system. Each property gets a breadth-first search of its own, in which
// only its events are scheduling points; the search for a deadlock comes along with those.
#pragma once

#include "monitor/term/print.h"
#include "monitor/verify/search/finding.h"

namespace mcn::verify {

class VerifyListener {
 public:
  virtual ~VerifyListener() = default;
  // False stops this search and those to come.
  virtual bool on_progress(const std::string& property, const Effort& effort) = 0;
  virtual void on_finding(const Finding& finding) = 0;
  virtual void on_notice(const Notice& notice) = 0;
};

// The last finding is that of `deadlock`. Throws BadInput.
void verify(const Program& program, const Scenario& scenario, FrontEnd front_end, const PrintStyle& style,
            VerifyListener& listener);

}  // namespace mcn::verify
