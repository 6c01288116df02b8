#include "cnode/recording/coverage.h"

#include <absl/strings/str_cat.h>

#include "cnode/session/plan.h"
#include "monitor/compile/revision.h"
#include "monitor/term/print.h"

namespace mcn {
namespace {

constexpr const char* kOrder = "times and order";

std::string atom_text(const std::string& name) { return to_string(Term::atom(name)); }

std::string class_of(const Selector& selector, bool any_module) {
  if (selector.name) return "name " + atom_text(*selector.name);
  return absl::StrCat(any_module || !selector.module ? "_" : atom_text(*selector.module), ":",
                      atom_text(selector.function), "/", selector.arity);
}

// The planner takes programs.
Program alone(const Property& property) { return {{std::shared_ptr<const Property>(), &property}}; }

// What the property needs of each process that it selects.
std::vector<std::string> families_of(const Property& property) {
  std::vector<std::string> families = {"messages of "};
  if (property.sees_kind[static_cast<size_t>(EventKind::kCall)]) families.emplace_back("OTP events of ");
  if (watches_replies(alone(property))) families.emplace_back("replies of ");
  for (const Function& function : property.functions) {
    families.push_back(absl::StrCat("calls to ", atom_text(function.module), ":", atom_text(function.name),
                                    "/", function.arity, " of "));
  }
  return families;
}

std::string idle_moments(const Property& property) { return "idle moments for " + wording_of(property); }

}  // namespace

Coverage coverage_of(const Program& program) {
  Coverage held;
  if (needs_order(program)) held.insert(kOrder);
  for (const auto& property : program) {
    if (property->idle_start != kDone) held.insert(idle_moments(*property));
    for (const std::string& family : families_of(*property)) {
      for (const Selector& selector : property->selectors) held.insert(family + class_of(selector, false));
    }
  }
  return held;
}

std::optional<std::string> first_missing(const Coverage& held, const Property& property) {
  for (const std::string& family : families_of(property)) {
    for (const Selector& selector : property.selectors) {
      const std::string wanted = family + class_of(selector, false);
      if (!held.contains(wanted) && !held.contains(family + class_of(selector, true))) return wanted;
    }
  }
  if (needs_order(alone(property)) && !held.contains(kOrder)) return kOrder;
  return std::nullopt;
}

bool was_checked(const Coverage& held, const Property& property) {
  return held.contains(idle_moments(property));
}

}  // namespace mcn
