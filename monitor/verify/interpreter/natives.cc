#include "monitor/verify/interpreter/natives.h"

#include <absl/algorithm/container.h>

#include "monitor/term/bits.h"
#include "monitor/term/compare.h"
#include "monitor/term/identifier.h"
#include "monitor/term/number.h"
#include "monitor/term/utf8.h"

namespace mcn::verify {
namespace {

using Args = const Term*;
using RoutineKind = Routine::Kind;

constexpr int64_t kMostArguments = 255;
constexpr size_t kMostAtomCharacters = 255;

bool is_one_of(Bytes name, std::initializer_list<Bytes> names) { return absl::c_linear_search(names, name); }

// `type` is {Base, Unit, Signed, Little}.
SegmentType segment_type(Term type) {
  constexpr std::array<Bytes, 6> kBases = {"integer", "float", "binary", "utf8", "utf16", "utf32"};
  const Term unit = type.element(1);
  return {
      .base = static_cast<SegmentType::Base>(absl::c_find(kBases, type.element(0).bytes()) - kBases.begin()),
      .is_signed = type.element(2).is_atom("true"),
      .little = type.element(3).is_atom("true"),
      .unit = unit.is(Kind::kInt) ? static_cast<uint32_t>(unit.as_int()) : 1};
}

SegmentSize segment_size(Term size, SegmentType type) {
  const bool implied =
      type.base == SegmentType::Base::kBits ? size.is_atom("all") : type.base > SegmentType::Base::kBits;
  return implied ? SegmentSize() : size;
}

Term append_to_bits(Args a, Arena& arena) {
  const SegmentType type = segment_type(a[0]);
  Buffer out;
  BitWriter writer(out);
  writer.append(a[2]);
  if (!writer.append_segment(a[3], type, segment_size(a[1], type))) return Term::error();
  return arena.finish(encode(arena.draft(), Term::bits(out.data(), 0, writer.size())));
}

Term take_from_bits(Args a, Arena& arena) {
  const SegmentType type = segment_type(a[0]);
  Term rest = a[2];
  if (!rest.is(Kind::kBits)) return Term::error();
  const Term value = take_segment(rest, type, segment_size(a[1], type), arena);
  return value.is_value() ? arena.tuple({value, rest}) : value;
}

Term put_in_map(Args a, Arena& arena) {
  return a[2].is(Kind::kMap) ? arena.updated_map(a[2], {{a[0], a[1]}}) : Term::error();
}

Term remove_from_map(Args a, Arena& arena) {
  if (!a[1].is(Kind::kMap)) return Term::error();
  std::vector<MapEntry> entries = sorted_entries(a[1]);
  std::erase_if(entries, [&](const MapEntry& entry) { return equal(entry.first, a[0]); });
  return arena.map(absl::MakeSpan(entries));
}

Term make_external_fun(Args a, Arena& arena) {
  if (!a[0].is(Kind::kAtom) || !a[1].is(Kind::kAtom) || !a[2].is(Kind::kInt) || a[2].as_int() < 0 ||
      a[2].as_int() > kMostArguments) {
    return Term::error();
  }
  put_fun(arena.draft(), {.external = true, .module = a[0], .name = a[1], .arity = a[2].as_int()});
  return arena.finish();
}

Term characters_of(Bytes text, Arena& arena) {
  std::vector<Term> characters;
  while (const auto character = take_utf8(text)) characters.push_back(Term::integer(*character));
  return arena.list(characters);
}

Term atom_from_list(Args a, Arena& arena) {
  if (!list_length(a[0]).is_value()) return Term::error();
  const std::vector<Term> characters = elements_of(a[0]);
  std::string name;
  for (const Term character : characters) {
    if (!character.is(Kind::kInt) || !is_code_point(character.as_int())) return Term::error();
    append_utf8(name, static_cast<char32_t>(character.as_int()));
  }
  return characters.size() > kMostAtomCharacters ? Term::error() : Term::atom(arena.keep(name));
}

const auto kPureBifs = std::to_array<Builtin>({
    {"node", 0, [](Args, Arena&) { return Term::atom(kNoNode); }},
    {"make_fun", 3, make_external_fun},
    {"list_to_atom", 1, atom_from_list},
    {"atom_to_list", 1,
     [](Args a, Arena& arena) {
       return a[0].is(Kind::kAtom) ? characters_of(a[0].bytes(), arena) : Term::error();
     }},
    {"integer_to_list", 1,
     [](Args a, Arena& arena) {
       return a[0].is_integer() ? characters_of(integer_to_string(a[0]), arena) : Term::error();
     }},
    {"tuple_to_list", 1,
     [](Args a, Arena& arena) {
       return a[0].is(Kind::kTuple) ? arena.list(elements_of(a[0])) : Term::error();
     }},
    {"list_to_tuple", 1,
     [](Args a, Arena& arena) {
       return list_length(a[0]).is_value() ? arena.tuple(elements_of(a[0])) : Term::error();
     }},
});

const auto kPurePrimitives = std::to_array<Builtin>({
    {"cons", 2, [](Args a, Arena& arena) { return arena.list({a[0]}, a[1]); }},
    {"append_segment", 4, append_to_bits},
    {"take_segment", 3, take_from_bits},
    {"map_put", 3, put_in_map},
    {"map_remove", 2, remove_from_map},
});

constexpr auto kSpecialPrimitives = std::to_array<std::pair<Bytes, RoutineKind>>({
    {"tuple", RoutineKind::kTuple},
    {"dictionary", RoutineKind::kDictionary},
    {"set_dictionary", RoutineKind::kSetDictionary},
    {"map_to_list", RoutineKind::kMapToList},
    {"raise", RoutineKind::kRaise},
    {"tick", RoutineKind::kTick},
    {"unsupported", RoutineKind::kGiveUp},
});

constexpr auto kRequests = std::to_array<std::pair<Bytes, Request>>({
    {"peek", Request::kPeek},
    {"reject", Request::kReject},
    {"calls", Request::kCalls},
    {"start_failed", Request::kStartFailed},
    {"exit_process", Request::kExit},
    {"choose", Request::kChoose},
    {"expire", Request::kExpire},
    {"spawn_process", Request::kSpawn},
    {"send", Request::kSend},
    {"call", Request::kCall},
    {"end_call", Request::kEndCall},
    {"reply", Request::kReply},
    {"handles_call", Request::kHandlesCall},
    {"handles_cast", Request::kHandlesCast},
    {"handles_info", Request::kHandlesInfo},
    {"add_link", Request::kLink},
    {"remove_link", Request::kUnlink},
    {"add_monitor", Request::kMonitor},
    {"remove_monitor", Request::kDemonitor},
    {"signal", Request::kSignal},
    {"trap_exits", Request::kTrapExits},
    {"is_alive", Request::kIsAlive},
    {"add_name", Request::kRegister},
    {"remove_name", Request::kUnregister},
    {"find_name", Request::kWhereis},
    {"add_timer", Request::kAddTimer},
    {"remove_timer", Request::kRemoveTimer},
    {"read_table", Request::kReadTable},
    {"write_table", Request::kWriteTable},
    {"forget_child", Request::kForgetChild},
    {"recall_children", Request::kRecallChildren},
});

void make_pure(Routine& routine, absl::Span<const Builtin> table) {
  for (const Builtin& builtin : table) {
    if (builtin.name != routine.name.name || builtin.arity != routine.name.arity) continue;
    routine.kind = is_one_of(builtin.name, {"<", ">", "=<", ">=", "min", "max"}) ? RoutineKind::kOrdering
                                                                                 : RoutineKind::kPure;
    routine.pure = builtin.call;
  }
}

void make_bif(Routine& routine) {
  const auto is = [&](Bytes name, size_t arity) {
    return routine.name.name == name && routine.name.arity == arity;
  };
  make_pure(routine, builtins());
  make_pure(routine, kPureBifs);
  if (is("self", 0)) routine.kind = RoutineKind::kSelf;
  if (is("apply", 2)) routine.kind = RoutineKind::kApply;
  if (is("function_exported", 3)) routine.kind = RoutineKind::kIsExported;
  if (is("make_ref", 0)) {
    routine.kind = RoutineKind::kRequest;
    routine.request = Request::kMakeRef;
  }
}

void make_primitive(Routine& routine) {
  make_pure(routine, kPurePrimitives);
  for (const auto& [name, kind] : kSpecialPrimitives) {
    if (name == routine.name.name) routine.kind = kind;
  }
  for (const auto& [name, request] : kRequests) {
    if (name != routine.name.name) continue;
    routine.kind = RoutineKind::kRequest;
    routine.request = request;
  }
}

bool is_output(const Function& function) {
  if (function.module == "io") return is_one_of(function.name, {"format", "fwrite", "put_chars", "nl"});
  if (function.module == "error_logger")
    return is_one_of(function.name, {"error_msg", "warning_msg", "info_msg"});
  return function.module == "logger" &&
         is_one_of(function.name, {"allow", "log", "debug", "info", "notice", "warning", "error", "critical",
                                   "alert", "emergency"});
}

}  // namespace

void make_native(Routine& routine) {
  if (routine.name.module == "erlang") make_bif(routine);
  if (routine.name.module == "mcn_kernel") make_primitive(routine);
  if (is_output(routine.name)) routine.kind = RoutineKind::kSilent;
}

Term failure_reason(const Function& function, const std::vector<Term>& arguments, Arena& arena) {
  if (is_one_of(function.name,
                {"+", "-", "*", "/", "div", "rem", "band", "bor", "bxor", "bnot", "bsl", "bsr"}))
    return Term::atom("badarith");
  if (!is_one_of(function.name,
                 {"map_get", "is_map_key", "map_size", "map_put", "map_remove", "map_to_list"}))
    return Term::atom("badarg");
  return arguments.back().is(Kind::kMap) ? arena.tuple({Term::atom("badkey"), arguments.front()})
                                         : arena.tuple({Term::atom("badmap"), arguments.back()});
}

std::vector<Term> elements_of(Term tuple_or_list) {
  std::vector<Term> elements;
  if (tuple_or_list.is(Kind::kTuple)) {
    const char* at = tuple_or_list.data();
    while (elements.size() < tuple_or_list.size()) elements.push_back(take(at));
  }
  for (Term rest = tuple_or_list; rest.is_cons(); rest = rest.tail()) elements.push_back(rest.head());
  return elements;
}

}  // namespace mcn::verify
