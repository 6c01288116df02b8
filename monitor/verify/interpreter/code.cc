#include "monitor/verify/interpreter/code.h"

#include <absl/strings/str_cat.h>

#include "monitor/term/print.h"
#include "monitor/term/validate.h"
#include "monitor/verify/interpreter/bundle.h"
#include "monitor/verify/interpreter/natives.h"
#include "monitor/verify/interpreter/translator.h"

namespace mcn::verify {
namespace {

std::string text_of(Term binary) { return {binary.data(), binary.size() / 8}; }

}  // namespace

std::string spelled(const Function& function) {
  return absl::StrCat(to_string(Term::atom(function.module)), ":", to_string(Term::atom(function.name)), "/",
                      function.arity);
}

Code::Code(FrontEnd front_end, std::vector<Function> traced)
    : front_end_(std::move(front_end)), traced_(std::move(traced)) {
  for (Term rest = read_external(bundled_stand_ins()); rest.is_cons(); rest = rest.tail()) {
    const Term entry = rest.head();
    const auto arity = static_cast<size_t>(entry.element(2).as_int());
    stand_ins_[find(entry.element(0).bytes(), entry.element(1).bytes(), arity)] = entry.element(3);
  }
}

RoutineId Code::find(Bytes module, Bytes name, size_t arity) {
  const auto [found, added] = ids_.try_emplace(absl::StrCat(module.size(), "/", arity, "/", module, name),
                                               static_cast<RoutineId>(routines_.size()));
  if (added) {
    routines_.push_back({.name = {std::string(module), std::string(name), arity}});
    make_native(routines_.back());
  }
  return found->second;
}

const Routine& Code::fetch(RoutineId id) {
  const Routine& wanted = routines_[id];
  if (wanted.kind != Routine::Kind::kUnfetched) return wanted;
  if (const auto found = stand_ins_.find(id); found != stand_ins_.end()) {
    define(id, found->second);
    return wanted;
  }
  Buffer question;
  question.put8(tag::kVersion);
  put_tuple_header(question, 3);
  put_atom(question, wanted.name.module);
  put_atom(question, wanted.name.name);
  put_integer(question, static_cast<int64_t>(wanted.name.arity));
  const std::string answer = front_end_(question.view());
  define(id, read_external(answer));
  return wanted;
}

void Code::define(RoutineId id, Term answer) {
  Routine& defined = routines_[id];
  if (answer.is_tuple(5)) {
    defined.exported = answer.element(1).is_atom("true");
    defined.file = text_of(answer.element(2));
    const bool traced = std::ranges::find(traced_, defined.name) != traced_.end();
    Translator(*this, id).translate(answer.element(3), answer.element(4), traced);
  } else if (answer.is_atom("undefined")) {
    defined.kind = Routine::Kind::kUndefined;
  } else if (answer.is_tuple(2) && answer.element(0).is_atom("missing")) {
    throw BadInput{text_of(answer.element(1))};
  } else {
    defined.kind = Routine::Kind::kUnsupported;
    defined.problem =
        answer.is_tuple(2) ? text_of(answer.element(1)) : spelled(defined.name) + " is not supported";
  }
}

}  // namespace mcn::verify
