#include "monitor/verify/interpreter/interpreter.h"

#include <absl/strings/str_cat.h>

#include "monitor/term/compare.h"
#include "monitor/term/identifier.h"
#include "monitor/term/print.h"
#include "monitor/verify/interpreter/names.h"
#include "monitor/verify/interpreter/natives.h"

namespace mcn::verify {
namespace {

// A long computation is cut into runs, each of which frees the terms of the one before.
constexpr int64_t kCallsInOneRun = 5000;
constexpr int64_t kMostCallsWithoutRequest = 2000 * kCallsInOneRun;
constexpr size_t kMostActivations = 20'000;
constexpr Bytes kTooLarge = "a term is too large or too deeply nested";

}  // namespace

Bytes Interpreter::resume(Term process, Term reply, bool names_are_ordered) {
  arena_.reset();
  suspended_.clear();
  names_are_ordered_ = names_are_ordered;
  self_ = process.element(kSelfAt);
  dictionary_ = process.element(kDictionaryAt);
  restore(process.element(kStackAt));
  const auto request = static_cast<Request>(process.element(kRequestAt).as_int());
  calls_ = request == Request::kPreempt ? process.element(kArgumentsAt).as_int() : 0;
  if (request == Request::kBegin) {
    arguments_.clear();
    apply(process.element(kArgumentsAt));
  } else {
    take_result(reply);
  }
  while (suspended_.empty()) execute(code_.at(stack_.back().at));
  return suspended_.view();
}

// The stack is a flat list: each caller's address, then its saved registers.
void Interpreter::restore(Term stack) {
  stack_.clear();
  registers_.clear();
  site_ = nullptr;
  const std::vector<Term> words = elements_of(stack);
  for (auto word = words.begin(); word != words.end();) {
    stack_.push_back({static_cast<Address>(word++->as_int()), registers_.size()});
    const Instruction& call = code_.at(stack_.back().at);
    registers_.resize(registers_.size() + code_.routine(call.owner).registers);
    for (const Register saved : call.saved) registers_[stack_.back().base + saved] = *word++;
    if (call.line != 0) site_ = &call;
  }
}

void Interpreter::suspend(Request request) {
  std::vector<Term> words;
  for (const auto& [at, base] : stack_) {
    words.push_back(Term::integer(at));
    for (const Register saved : code_.at(at).saved) words.push_back(registers_[base + saved]);
  }
  arguments_.insert(arguments_.begin(),
                    {Term::integer(static_cast<int64_t>(request)), self_, dictionary_, arena_.list(words)});
  const Term process = arena_.tuple(arguments_);
  if (arena_.exhausted()) return give_up(std::string(kTooLarge));
  encode(suspended_, process);
}

void Interpreter::give_up(const std::string& problem) {
  const std::string text =
      site_ == nullptr ? problem
                       : absl::StrCat(code_.routine(site_->owner).file, ":", site_->line, ": ", problem);
  put_tuple_header(suspended_, kArgumentsAt + 1);
  for (const Term part : {Term::integer(static_cast<int64_t>(Request::kUnsupported)), self_, Term::nil(),
                          Term::nil(), Term::binary(text)}) {
    encode(suspended_, part);
  }
}

void Interpreter::execute(const Instruction& instruction) {
  Activation& current = stack_.back();
  arguments_.clear();
  for (const Operand& operand : instruction.operands)
    arguments_.push_back(operand.source == kNone ? operand.constant
                                                 : registers_[current.base + operand.source]);
  if (instruction.line != 0) site_ = &instruction;
  switch (instruction.op) {
    case Instruction::Op::kMove:
      return take_results();
    case Instruction::Op::kTest:
      current.at = equal(arguments_[0], arguments_[1]) ? current.at + 1 : instruction.jump;
      return;
    case Instruction::Op::kJump:
      current.at = instruction.jump;
      return;
    case Instruction::Op::kClosure:
      return make_closure(instruction.callee);
    case Instruction::Op::kCall:
      return invoke(instruction.callee, instruction.remote);
    case Instruction::Op::kApply: {
      const Term fun = arguments_.front();
      arguments_.erase(arguments_.begin());
      return apply(fun);
    }
    case Instruction::Op::kReturn:
      leave();
      return take_results();
    case Instruction::Op::kCatch:
      arguments_ = {error_class_, reason_, error_class_};
      return take_results();
  }
}

void Interpreter::take_results() {
  if (arena_.exhausted()) return give_up(std::string(kTooLarge));
  const Instruction& instruction = code_.at(stack_.back().at++);
  std::copy_n(arguments_.begin(), std::min<size_t>(arguments_.size(), instruction.result_count),
              registers_.data() + stack_.back().base + instruction.result);
}

void Interpreter::take_result(Term result) {
  arguments_.assign(1, result);
  take_results();
}

void Interpreter::leave() {
  registers_.resize(stack_.back().base);
  stack_.pop_back();
}

// The outermost function of every process catches everything.
void Interpreter::raise(Term error_class, Term reason) {
  if (arena_.exhausted()) return give_up(std::string(kTooLarge));
  error_class_ = error_class;
  reason_ = reason;
  while (code_.at(stack_.back().at).jump == kNone) leave();
  stack_.back().at = code_.at(stack_.back().at).jump;
}

void Interpreter::make_closure(RoutineId id) {
  const Function& name = code_.routine(id).name;
  const Term captured = arena_.tuple(arguments_);
  if (!captured.is_value()) return take_result(captured);
  put_fun(arena_.draft(), {.module = Term::atom(name.module),
                           .name = Term::integer(id),
                           .arity = static_cast<int64_t>(name.arity),
                           .free_values = captured.data(),
                           .free_count = captured.size()});
  take_result(arena_.finish());
}

void Interpreter::apply(Term fun) {
  if (!fun.is(Kind::kFun)) return fail(arena_.tuple({Term::atom("badfun"), fun}));
  const FunParts parts = fun_parts(fun);
  if (static_cast<size_t>(parts.arity) != arguments_.size())
    return fail(arena_.tuple({Term::atom("badarity"), arena_.tuple({fun, arena_.list(arguments_)})}));
  if (parts.external)
    return invoke(code_.find(parts.module.bytes(), parts.name.bytes(), arguments_.size()), true);
  const std::vector<Term> captured =
      elements_of(Term::view(Kind::kTuple, parts.free_values, parts.free_count));
  arguments_.insert(arguments_.begin(), captured.begin(), captured.end());
  invoke(static_cast<RoutineId>(parts.name.as_int()), false);
}

void Interpreter::invoke(RoutineId id, bool remote) {
  const Routine& routine = code_.fetch(id);
  if (routine.kind == Routine::Kind::kUndefined || (remote && !routine.exported))
    return fail(Term::atom("undef"));
  routine.kind == Routine::Kind::kCode ? enter(routine) : run_native(routine);
}

void Interpreter::enter(const Routine& routine) {
  if (!stack_.empty() && code_.at(stack_.back().at).tail) leave();
  if (stack_.size() == kMostActivations)
    return give_up(absl::StrCat("calls are nested ", kMostActivations, " deep"));
  stack_.push_back({routine.entry, registers_.size()});
  registers_.insert(registers_.end(), arguments_.begin(), arguments_.end());
  registers_.resize(stack_.back().base + routine.registers);
}

void Interpreter::run_native(const Routine& routine) {
  const std::vector<Term>& a = arguments_;
  switch (routine.kind) {
    case Routine::Kind::kOrdering:
      check_order(a[0], a[1]);
      [[fallthrough]];
    case Routine::Kind::kPure:
      return conclude(routine, routine.pure(a.data(), arena_));
    case Routine::Kind::kRequest:
      return suspend(routine.request);
    case Routine::Kind::kSilent:
      return take_result(Term::atom(routine.name.name == "allow" ? "false" : "ok"));
    case Routine::Kind::kTuple:
      return take_result(arena_.tuple(a));
    case Routine::Kind::kSelf:
      return take_result(self_);
    case Routine::Kind::kDictionary:
      return take_result(dictionary_);
    case Routine::Kind::kSetDictionary:
      dictionary_ = a[0];
      return take_result(Term::boolean(true));
    case Routine::Kind::kMapToList:
      return conclude(routine, a[0].is(Kind::kMap) ? list_entries(a[0]) : Term::error());
    case Routine::Kind::kRaise:
      return raise(a[0], a[1]);
    case Routine::Kind::kApply: {
      if (!list_length(a[1]).is_value()) return conclude(routine, Term::error());
      const Term fun = a[0];
      arguments_ = elements_of(a[1]);
      return apply(fun);
    }
    case Routine::Kind::kIsExported: {
      if (!a[0].is(Kind::kAtom) || !a[1].is(Kind::kAtom) || !a[2].is(Kind::kInt))
        return conclude(routine, Term::error());
      const Routine& asked =
          code_.fetch(code_.find(a[0].bytes(), a[1].bytes(), static_cast<size_t>(a[2].as_int())));
      if (asked.kind == Routine::Kind::kUnsupported) return give_up(asked.problem);
      return take_result(Term::boolean(asked.kind != Routine::Kind::kUndefined && asked.exported));
    }
    case Routine::Kind::kTick:
      return tick();
    case Routine::Kind::kGiveUp:
      return give_up(to_string(a[0], {.limit = 200}) + " is not supported");
    default:
      return give_up(routine.problem);
  }
}

void Interpreter::conclude(const Routine& routine, Term result) {
  result.is_value() ? take_result(result) : fail(failure_reason(routine.name, arguments_, arena_));
}

void Interpreter::check_order(Term a, Term b) const {
  if (!names_are_ordered_ && is_ordered_by_names(a, b)) throw Precision{.name_order = true};
}

Term Interpreter::list_entries(Term map) {
  const std::vector<MapEntry> entries = sorted_entries(map);
  std::vector<Term> pairs;
  for (const auto& [key, value] : entries) {
    if (!pairs.empty()) check_order(entries[pairs.size() - 1].first, key);
    pairs.push_back(arena_.tuple({key, value}));
  }
  return arena_.list(pairs);
}

void Interpreter::tick() {
  if (++calls_ % kCallsInOneRun != 0) return take_results();
  if (calls_ == kMostCallsWithoutRequest)
    return give_up(absl::StrCat("a process made ", calls_, " calls without sending, receiving or an event"));
  arguments_ = {Term::integer(calls_)};
  suspend(Request::kPreempt);
}

}  // namespace mcn::verify
