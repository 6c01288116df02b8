#include "monitor/verify/interpreter/translator.h"

#include <absl/container/btree_set.h>

#include "monitor/term/compare.h"
#include "monitor/verify/interpreter/natives.h"

namespace mcn::verify {
namespace {

using Op = Instruction::Op;

Bytes kind_of(Term node) { return node.element(0).bytes(); }

size_t count_of(Term list) { return static_cast<size_t>(list_length(list).as_int()); }

// A suspended process keeps only what it will read again, so that states that behave alike are equal.
void note_saved_registers(std::vector<Instruction>& body) {
  std::vector<absl::btree_set<Register>> live(body.size() + 1);
  for (size_t i = body.size(); i-- > 0;) {
    Instruction& instruction = body[i];
    absl::btree_set<Register>& needed = live[i];
    if (instruction.op != Op::kJump && instruction.op != Op::kReturn) needed = live[i + 1];
    for (uint32_t k = 0; k < instruction.result_count; ++k) needed.erase(instruction.result + k);
    if (instruction.jump != kNone)
      needed.insert(live[instruction.jump].begin(), live[instruction.jump].end());
    instruction.saved.assign(needed.begin(), needed.end());
    for (const Operand& operand : instruction.operands) {
      if (operand.source != kNone) needed.insert(operand.source);
    }
  }
}

}  // namespace

void Translator::translate(Term parameters, Term body, bool traced) {
  const std::vector<Operand> arguments = fresh(count_of(parameters));
  bind(parameters, arguments);
  call_now("mcn_kernel", "tick", {}, kNone);
  if (traced) {
    const Function& name = code_.routines_[id_].name;
    Operand list;
    for (size_t i = arguments.size(); i-- > 0;)
      list = call_now("mcn_kernel", "cons", {arguments[i], list}, kNone);
    call_now("mcn_kernel", "calls",
             {constant(Term::atom(name.module)), constant(Term::atom(name.name)), list}, kNone);
  }
  expression(body, {.returned = true});
  finish();
}

void Translator::finish() {
  for (Instruction& instruction : body_) {
    if (instruction.jump != kNone) instruction.jump = labels_[instruction.jump];
  }
  note_saved_registers(body_);
  Routine& routine = code_.routines_[id_];
  routine.kind = Routine::Kind::kCode;
  routine.entry = static_cast<Address>(code_.instructions_.size());
  routine.registers = registers_;
  for (Instruction& instruction : body_) {
    instruction.owner = id_;
    if (instruction.jump != kNone) instruction.jump += routine.entry;
    code_.instructions_.push_back(std::move(instruction));
  }
}

void Translator::expression(Term node, Target target) {
  const Bytes kind = kind_of(node);
  const std::vector<Term> part = elements_of(node);
  const size_t known = scope_.size();
  if (kind == "lit" || kind == "var") {
    deliver({operand(node)}, target);
  } else if (kind == "values") {
    deliver(operands(part[1]), target);
  } else if (kind == "fun") {
    const Capture captured = capture(part[1]);
    const RoutineId routine = add_routine(count_of(part[2]));
    translate_inner(routine, captured, part[2], part[3]);
    deliver({closure(routine, captured.outside)}, target);
  } else if (kind == "let") {
    bind(part[1], values(part[2], count_of(part[1])));
    expression(part[3], target);
  } else if (kind == "letrec") {
    define_functions(part[1], part[2]);
    expression(part[3], target);
  } else if (kind == "case") {
    branch(node, target);
  } else if (kind == "try") {
    try_catch(node, target);
  } else if (kind == "apply") {
    apply(node, target);
  } else {
    call({.op = Op::kCall,
          .operands = operands(part[4]),
          .callee = code_.find(part[2].bytes(), part[3].bytes(), count_of(part[4])),
          .remote = true,
          .line = static_cast<uint32_t>(part[1].as_int())},
         target);
  }
  scope_.resize(known);
}

std::vector<Operand> Translator::values(Term node, size_t count) {
  if (kind_of(node) == "values") return operands(node.element(1));
  if (count == 1 && kind_of(node) == "lit") return {constant(node.element(1))};
  if (count == 1 && kind_of(node) == "var") return {variable(node.element(1))};
  const Target target = {registers_, static_cast<uint32_t>(count)};
  std::vector<Operand> results = fresh(count);
  expression(node, target);
  return results;
}

std::vector<Operand> Translator::operands(Term nodes) {
  std::vector<Operand> results;
  for (const Term node : elements_of(nodes)) results.push_back(operand(node));
  return results;
}

Operand Translator::variable(Term name) {
  if (const Definition* definition = look_up(name)) {
    return definition->routine == kNone ? definition->operands.front()
                                        : closure(definition->routine, definition->operands);
  }
  const auto arity = static_cast<size_t>(name.element(1).as_int());
  return closure(code_.find(code_.routines_[id_].name.module, name.element(0).bytes(), arity), {});
}

Operand Translator::constant(Term term) { return {.constant = code_.constants_.emplace_back(term).get()}; }

void Translator::deliver(std::vector<Operand> results, Target target) {
  if (target.returned) return body_.push_back({.op = Op::kReturn, .operands = std::move(results)});
  // A lone value where several are wanted follows a call that never returns.
  results.resize(target.count);
  body_.push_back({.op = Op::kMove,
                   .operands = std::move(results),
                   .result = target.first,
                   .result_count = target.count});
}

void Translator::branch(Term node, Target target) {
  const std::vector<Operand> subjects =
      values(node.element(2), static_cast<size_t>(node.element(1).as_int()));
  const Label end = label();
  const size_t known = scope_.size();
  for (const Term clause : elements_of(node.element(3))) {
    const Label next = label();
    size_t index = 0;
    for (const Term pattern : elements_of(clause.element(0))) match(pattern, subjects[index++], next);
    const Label outer = std::exchange(handler_, next);
    const Operand guard = operand(clause.element(1));
    handler_ = outer;
    if (guard.source != kNone || !guard.constant.is_atom("true"))
      body_.push_back(
          {.op = Op::kTest, .operands = {guard, {.constant = Term::boolean(true)}}, .jump = next});
    expression(clause.element(2), target);
    if (!target.returned) body_.push_back({.op = Op::kJump, .jump = end});
    scope_.resize(known);
    place(next);
  }
  // The compiler has made the clauses exhaustive.
  body_.push_back({.op = Op::kReturn});
  place(end);
}

void Translator::match(Term pattern, Operand subject, Label mismatch) {
  const Bytes kind = kind_of(pattern);
  const std::vector<Term> part = elements_of(pattern);
  if (kind == "var") {
    scope_.push_back({part[1], {subject}});
  } else if (kind == "lit") {
    body_.push_back({.op = Op::kTest, .operands = {subject, constant(part[1])}, .jump = mismatch});
  } else if (kind == "all") {
    for (const Term conjunct : elements_of(part[1])) match(conjunct, subject, mismatch);
  } else {
    std::vector<Operand> arguments = operands(part[3]);
    arguments.push_back(subject);
    match(part[4], call_now(part[1].bytes(), part[2].bytes(), std::move(arguments), mismatch), mismatch);
  }
}

void Translator::try_catch(Term node, Target target) {
  const std::vector<Term> part = elements_of(node);
  const Label caught = label();
  const Label end = label();
  const size_t known = scope_.size();
  const Label outer = std::exchange(handler_, caught);
  bind(part[2], values(part[1], count_of(part[2])));
  handler_ = outer;
  expression(part[3], target);
  if (!target.returned) body_.push_back({.op = Op::kJump, .jump = end});
  scope_.resize(known);
  place(caught);
  body_.push_back({.op = Op::kCatch, .result = registers_, .result_count = 3});
  bind(part[4], fresh(3));
  expression(part[5], target);
  place(end);
}

void Translator::apply(Term node, Target target) {
  const Term function = node.element(2);
  Instruction instruction = {.op = Op::kCall, .line = static_cast<uint32_t>(node.element(1).as_int())};
  const std::vector<Operand> arguments = operands(node.element(3));
  if (kind_of(function) != "var" || !function.element(1).is(Kind::kTuple)) {
    instruction.op = Op::kApply;
    instruction.operands = {operand(function)};
  } else if (const Definition* local = look_up(function.element(1))) {
    instruction.callee = local->routine;
    instruction.operands = local->operands;
  } else {
    const Bytes name = function.element(1).element(0).bytes();
    instruction.callee = code_.find(code_.routines_[id_].name.module, name, arguments.size());
  }
  instruction.operands.insert(instruction.operands.end(), arguments.begin(), arguments.end());
  call(std::move(instruction), target);
}

// A native returns to its caller even from a tail call.
void Translator::call(Instruction instruction, Target target) {
  instruction.jump = handler_;
  instruction.tail = target.returned;
  instruction.result = target.returned ? registers_ : target.first;
  instruction.result_count = target.returned ? 1 : target.count;
  body_.push_back(std::move(instruction));
  if (target.returned) deliver(fresh(1), target);
}

Operand Translator::call_now(Bytes module, Bytes name, std::vector<Operand> arguments, Label failure) {
  const RoutineId callee = code_.find(module, name, arguments.size());
  body_.push_back({.op = Op::kCall,
                   .operands = std::move(arguments),
                   .result = registers_,
                   .result_count = 1,
                   .jump = failure,
                   .callee = callee});
  return fresh(1).front();
}

void Translator::define_functions(Term free, Term functions) {
  Capture captured = capture(free);
  std::vector<Operand> passed_on;
  for (Register source = 0; source < captured.outside.size(); ++source) passed_on.push_back({source});
  for (const Term function : elements_of(functions)) {
    const RoutineId routine = add_routine(count_of(function.element(1)));
    scope_.push_back({function.element(0), captured.outside, routine});
    captured.inside.push_back({function.element(0), passed_on, routine});
  }
  for (const Term function : elements_of(functions))
    translate_inner(look_up(function.element(0))->routine, captured, function.element(1),
                    function.element(2));
}

Operand Translator::closure(RoutineId routine, std::vector<Operand> captured) {
  body_.push_back({.op = Op::kClosure,
                   .operands = std::move(captured),
                   .result = registers_,
                   .result_count = 1,
                   .callee = routine});
  return fresh(1).front();
}

Translator::Capture Translator::capture(Term names) const {
  Capture captured;
  for (const Term name : elements_of(names)) {
    const Definition* definition = look_up(name);
    if (definition == nullptr) continue;
    for (Operand& inner : captured.inside.emplace_back(*definition).operands) {
      if (inner.source == kNone) continue;
      const auto index = static_cast<Register>(
          std::ranges::find(captured.outside, inner.source, &Operand::source) - captured.outside.begin());
      if (index == captured.outside.size()) captured.outside.push_back(inner);
      inner.source = index;
    }
  }
  return captured;
}

RoutineId Translator::add_routine(size_t arity) {
  const Routine& outer = code_.routines_[id_];
  code_.routines_.push_back({.name = {outer.name.module, outer.name.name, arity}, .file = outer.file});
  return static_cast<RoutineId>(code_.routines_.size() - 1);
}

void Translator::translate_inner(RoutineId routine, const Capture& captured, Term parameters, Term body) {
  Translator inner(code_, routine);
  inner.scope_ = captured.inside;
  inner.fresh(captured.outside.size());
  inner.translate(parameters, body);
}

const Translator::Definition* Translator::look_up(Term name) const {
  for (size_t i = scope_.size(); i-- > 0;) {
    if (equal(scope_[i].name, name)) return &scope_[i];
  }
  return nullptr;
}

void Translator::bind(Term names, const std::vector<Operand>& bound) {
  size_t index = 0;
  for (const Term name : elements_of(names)) scope_.push_back({name, {bound[index++]}});
}

std::vector<Operand> Translator::fresh(size_t count) {
  std::vector<Operand> results;
  while (results.size() < count) results.push_back({registers_++});
  return results;
}

Translator::Label Translator::label() {
  labels_.push_back(kNone);
  return static_cast<Label>(labels_.size() - 1);
}

}  // namespace mcn::verify
