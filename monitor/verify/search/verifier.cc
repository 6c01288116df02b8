#include "monitor/verify/search/verifier.h"

#include <absl/strings/str_cat.h>

#include "monitor/term/utf8.h"
#include "monitor/verify/search/narrator.h"

namespace mcn::verify {
namespace {

using Result = Finding::Result;

std::vector<Function> functions_of(const Program& program) {
  std::vector<Function> functions;
  for (const auto& property : program)
    functions.insert(functions.end(), property->functions.begin(), property->functions.end());
  return functions;
}

bool has_expectation(const Property& property) {
  return std::ranges::find(property.states, State::Kind::kExpect, &State::kind) != property.states.end();
}

class Verifier {
 public:
  Verifier(const Program& program, const Scenario& scenario, FrontEnd front_end, const PrintStyle& style,
           VerifyListener& listener)
      : program_(program),
        scenario_(scenario),
        style_(style),
        listener_(listener),
        code_(std::move(front_end), functions_of(program)),
        precision_{!scenario.symmetry, !scenario.symmetry} {}

  void run() {
    for (const auto& property : program_) listener_.on_finding(check({property}));
    if (!deadlock_) {
      Finding undecided = check({});
      if (!deadlock_) deadlock_ = std::move(undecided);
    }
    listener_.on_finding(*deadlock_);
  }

 private:
  // `property` has one element, or none to look only for a deadlock.
  Finding check(const Program& property) {
    const std::string name = property.empty() ? std::string(kDeadlock) : safe_text(property.front()->name);
    for (;;) {
      try {
        System system(code_, scenario_, property.empty() ? nullptr : property.front().get(), precision_);
        Explorer explorer(system, scenario_,
                          [&](const Effort& effort) { return listener_.on_progress(name, effort); });
        Finding finding = search(explorer, property);
        finding.property = name;
        finding.effort = explorer.effort();
        note_errors(system);
        return finding;
      } catch (const Precision& needed) {
        refine(needed);
      } catch (const Bound& bound) {
        return {.property = name, .result = Result::kIncomplete, .problem = safe_text(bound.message)};
      }
    }
  }

  Finding search(Explorer& explorer, const Program& property) {
    StateStore store;
    store.insert({}, kNoState);
    for (StateNumber state = 0; state < store.size() && explorer.may_go_on(store.size(), store.bytes());
         ++state) {
      for (const Move move : explorer.visit(store.at(state))) {
        const std::optional<Bytes> next = explorer.follow(move);
        if (explorer.system().violated()) {
          Path path = explorer.path_to(state, store);
          path.push_back(move);
          return failure(tell_violation(explorer, path, property, style_));
        }
        if (next) store.insert(*next, state);
      }
      if (!deadlock_ && explorer.is_stuck() &&
          std::ranges::any_of(explorer.here().monitors, &Monitor::is_call)) {
        settle_deadlock(failure(tell_deadlock(explorer, explorer.path_to(state, store), style_)), explorer);
        if (property.empty()) return *deadlock_;
      }
    }
    if (!deadlock_ && problem_of(explorer).empty()) settle_deadlock({}, explorer);
    return property.empty() ? conclusion(problem_of(explorer)) : conclude(explorer, *property.front(), store);
  }

  // No run violates the property in finite time.
  Finding conclude(Explorer& explorer, const Property& property, const StateStore& store) {
    if (has_expectation(property) && !explorer.stopped()) {
      if (const auto lasso = find_starvation(explorer, store))
        return failure(tell_starvation(explorer, *lasso, style_));
    }
    if (const std::string problem = problem_of(explorer); !problem.empty()) return conclusion(problem);
    if (!explorer.system().watcher()->selected_any()) return {.result = Result::kUnmatched};
    if (explorer.system().watcher()->expects_in_disjunction())
      return conclusion("whether an `expect` under `or` is ever met is not checked: write expect [a | b]");
    for (const Function& function : property.functions) {
      const Routine& routine = code_.routine(code_.find(function.module, function.name, function.arity));
      if (routine.kind > Routine::Kind::kUnsupported)
        return conclusion(
            absl::StrCat("calls of the built-in function ", spelled(function), " cannot be seen"));
    }
    return {};
  }

  static std::string problem_of(Explorer& explorer) {
    for (const Watcher& selector : explorer.system().crash_selectors()) {
      if (explorer.problem().empty() && !selector.selected_any())
        return absl::StrCat("--crash '", selector.property().name, "' matched no process");
    }
    return explorer.problem();
  }

  static Finding conclusion(const std::string& problem) {
    return {.result = problem.empty() ? Result::kHolds : Result::kIncomplete, .problem = safe_text(problem)};
  }

  static Finding failure(Counterexample counterexample) {
    return {.result = Result::kFails, .counterexample = std::move(counterexample)};
  }

  void settle_deadlock(Finding finding, const Explorer& explorer) {
    finding.property = std::string(kDeadlock);
    finding.effort = explorer.effort();
    deadlock_ = std::move(finding);
  }

  void refine(Precision needed) {
    precision_ = {precision_.name_order || needed.name_order, precision_.children || needed.children};
    listener_.on_notice(
        {"symmetry", needed.name_order
                         ? "the order of pids or references matters: searching again without symmetry"
                         : "a supervisor needs its temporary children: searching again with them"});
  }

  void note_errors(const System& system) {
    for (const std::string& error : system.errors()) {
      if (errors_.insert(error).second)
        listener_.on_notice({"error", "a process can die of the error " + error});
    }
  }

  const Program& program_;
  const Scenario& scenario_;
  PrintStyle style_;
  VerifyListener& listener_;
  Code code_;
  Precision precision_;
  std::optional<Finding> deadlock_;
  absl::btree_set<std::string> errors_;
};

}  // namespace

void verify(const Program& program, const Scenario& scenario, FrontEnd front_end, const PrintStyle& style,
            VerifyListener& listener) {
  Verifier(program, scenario, std::move(front_end), style, listener).run();
}

}  // namespace mcn::verify
