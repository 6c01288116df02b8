#include "monitor/event/event.h"

#include "monitor/term/builtin.h"

namespace mcn {
namespace {

constexpr size_t kMaxArity = 255;

Term unknown_arguments(size_t arity) {
  static constexpr auto kUnknowns = [] {
    std::array<char, kMaxArity + 1> bytes{};
    bytes.fill(tag::kUnknown);
    bytes.back() = tag::kNil;
    return bytes;
  }();
  return arity == 0 ? Term::nil() : Term::view(Kind::kList, &kUnknowns[kMaxArity - arity], arity);
}

bool read_signature(Term module, Term function, Term& arguments) {
  if (arguments.is(Kind::kInt) && static_cast<uint64_t>(arguments.as_int()) <= kMaxArity) {
    arguments = unknown_arguments(static_cast<size_t>(arguments.as_int()));
  }
  return module.is(Kind::kAtom) && function.is(Kind::kAtom) && list_length(arguments).is_value();
}

}  // namespace

bool read_fields(Event& event) {
  auto& fields = event.fields;
  const char* at = event.wire.data();
  const size_t count = field_count(event.kind);
  for (size_t i = 0; i < count; ++i) fields[i] = i + 1 == count ? read(at) : take(at);
  if (event.kind == EventKind::kTimeout) fields[0] = Term::atom("timeout");
  if (event.kind == EventKind::kCalls) return read_signature(fields[0], fields[1], fields[2]);
  if (event.kind != EventKind::kFork && !introduces_process(event.kind)) return true;
  if (fields[0].is(Kind::kNil)) fields[0] = Term::unknown();
  return read_signature(fields[1], fields[2], fields[3]);
}

}  // namespace mcn
