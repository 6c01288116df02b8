// Turns one function, in the form that erlang/mcn_core.erl describes, into instructions. Each fun and each
// local function of a letrec becomes a routine of its own, which takes what it captures as leading arguments.
#pragma once

#include "monitor/verify/interpreter/code.h"

namespace mcn::verify {

class Translator {
 public:
  Translator(Code& code, RoutineId id) : code_(code), id_(id) {}

  void translate(Term parameters, Term body, bool traced = false);

 private:
  using Label = uint32_t;

  // A variable has one operand. A local function has those that it captures.
  struct Definition {
    Term name;
    std::vector<Operand> operands;
    RoutineId routine = kNone;
  };

  // Where the values of an expression go.
  struct Target {
    Register first = 0;
    uint32_t count = 0;
    bool returned = false;
  };

  // What an inner routine needs of this one, and its own view of that.
  struct Capture {
    std::vector<Operand> outside;
    std::vector<Definition> inside;
  };

  void expression(Term node, Target target);
  std::vector<Operand> values(Term node, size_t count);
  std::vector<Operand> operands(Term nodes);
  Operand operand(Term node) { return values(node, 1).front(); }
  Operand variable(Term name);
  Operand constant(Term term);
  void deliver(std::vector<Operand> results, Target target);
  void branch(Term node, Target target);
  void match(Term pattern, Operand subject, Label mismatch);
  void try_catch(Term node, Target target);
  void apply(Term node, Target target);
  void call(Instruction instruction, Target target);
  Operand call_now(Bytes module, Bytes name, std::vector<Operand> arguments, Label failure);
  void define_functions(Term free, Term functions);
  Operand closure(RoutineId routine, std::vector<Operand> captured);
  Capture capture(Term names) const;
  RoutineId add_routine(size_t arity);
  void translate_inner(RoutineId routine, const Capture& captured, Term parameters, Term body);

  const Definition* look_up(Term name) const;
  void bind(Term names, const std::vector<Operand>& bound);
  std::vector<Operand> fresh(size_t count);
  Label label();
  void place(Label placed) { labels_[placed] = static_cast<Address>(body_.size()); }
  void finish();

  Code& code_;
  RoutineId id_;
  std::vector<Definition> scope_;
  std::vector<Instruction> body_;
  std::vector<Address> labels_;
  Label handler_ = kNone;
  Register registers_ = 0;
};

}  // namespace mcn::verify
