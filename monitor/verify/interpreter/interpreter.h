// Runs one process from one request to the next. A suspended process is a term (see request.h), and a run
// depends on nothing but that term and the reply, so the model can remember its result.
#pragma once

#include "monitor/verify/interpreter/code.h"

namespace mcn::verify {

class Interpreter {
 public:
  explicit Interpreter(Code& code) : code_(code) {}

  // The encoded process at its next request, valid until the next run. Unless `names_are_ordered`, a run that
  // orders pids or references throws Precision.
  Bytes resume(Term process, Term reply, bool names_are_ordered);

 private:
  struct Activation {
    Address at;
    size_t base;  // of its registers
  };

  void restore(Term stack);
  void execute(const Instruction& instruction);
  void apply(Term fun);
  void invoke(RoutineId id, bool remote);
  void enter(const Routine& routine);
  void run_native(const Routine& routine);
  void conclude(const Routine& routine, Term result);
  void check_order(Term a, Term b) const;
  Term list_entries(Term map);
  void make_closure(RoutineId id);
  void tick();
  // Gives `arguments_` to the current instruction as its results, and goes on.
  void take_results();
  void take_result(Term result);
  void raise(Term error_class, Term reason);
  void fail(Term reason) { raise(Term::atom("error"), reason); }
  void suspend(Request request);
  void give_up(const std::string& problem);
  void leave();

  Code& code_;
  Arena arena_;
  std::vector<Activation> stack_;
  std::vector<Term> registers_;
  std::vector<Term> arguments_;
  Term self_;
  Term dictionary_;
  Term error_class_;
  Term reason_;
  const Instruction* site_ = nullptr;  // the latest call in the user's code
  Buffer suspended_;
  int64_t calls_ = 0;  // since the last request other than kPreempt
  bool names_are_ordered_ = false;
};

}  // namespace mcn::verify
