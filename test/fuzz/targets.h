// What the fuzzers do with an input. The unit tests run the same on the inputs in regressions/.
#pragma once

#include <absl/strings/match.h>

#include <stdexcept>
#include <string>

#include "monitor/compile/compiler.h"
#include "monitor/compile/dot.h"
#include "monitor/compile/warnings.h"
#include "monitor/report/checker.h"
#include "monitor/term/compare.h"
#include "monitor/term/utf8.h"
#include "monitor/term/validate.h"
#include "monitor/trace/text_reader.h"

namespace mcn::fuzz {

inline constexpr Bytes kTrace = R"(init(<0.100.0>,<0.50.0>,{m,loop,[0]})
recv(<0.100.0>,{a,1})
adopt(<0.101.0>,{m,loop,1})
send(<0.100.0>,<0.202.0>,{b,1.5}) at 5
recv(<0.101.0>,{<0.202.0>,{add,1,100000000000000000000}})
call(<0.100.0>,#{k => "text"},<0.202.0>,#Ref<0.1.2.3>)
reply(<0.202.0>,<<1,2,3:4>>,<0.100.0>,#Ref<0.1.2.3>) at 5000
calls(<0.101.0>,{m,f,[[a|b]]})
gap(<0.101.0>)
found(<0.101.0>,{m,loop,1},kv)
idle(<0.101.0>)
exit(<0.100.0>,normal)
)";

inline constexpr Bytes kSpec = R"(
property a with _:loop(N) monitor every [_ ? {K, V}] never [_:_ ! {K, R} when R =/= V + N] until [_:_ ! _].
property b across m:loop(_) | name kv monitor every [P ? M] expect [_:P ! M] within 5ms.
property c resumable with m:loop(_) check
  [_] max(X(Q = []). and([_ ? M] X(Q ++ [M]), [_:_ ! M when M < hd(Q)] ff, [else] X(Q))).
property d across m:loop(_) check max(X. (<{_ ? _}> X or [_] X) and never [_ ** #{a := <<_:3, _/bits>>}]).
property e with m:loop(_) monitor every [call(_, _, C, T) | _ calls m:f(_)] expect [reply(_, _, _)].
)";

inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

inline void require_safe(const std::string& text) { require(safe_text(text) == text, "safe to show"); }

class SafetyReporter final : public Reporter {
  void on_verdict(const VerdictReport& verdict) override {
    require_safe(verdict.property + verdict.signature + verdict.pid.value_or(""));
    for (const auto& [name, value] : *verdict.bindings) require_safe(name + value);
    for (const std::string& event : *verdict.last_events) require_safe(event);
  }
  void on_gap(const GapReport& gap) override { require_safe(gap.reason + gap.pid.value_or("")); }
  void on_notice(const Notice& notice) override { require_safe(notice.message); }
};

// Returns the entries, written again.
inline std::string read_trace(Bytes trace, size_t piece, Checker* checker) {
  std::string entries;
  TextReader reader("trace", [&](const Event& event, size_t /*line*/) {
    if (checker != nullptr) checker->feed(event);
    entries += as_entry(event, true) + "\n";
  });
  for (size_t at = 0; at < trace.size(); at += piece) reader.push(trace.substr(at, piece));
  reader.finish();
  return entries;
}

inline std::string replay(const Program& program, Bytes trace, size_t piece) {
  SafetyReporter reporter;
  Checker checker(program, reporter, piece % 2 == 0 ? Syntax::kErlang : Syntax::kElixir,
                  {.instance_bytes = 4096});
  std::string entries = read_trace(trace, piece, &checker);
  checker.report_unmatched();
  return entries;
}

inline void spec(Bytes input) {
  const CompiledFile compiled = compile_file(Source("p.hml", std::string(input)));
  require(compiled.has_errors() || !compiled.properties.empty(), "a property or an error");
  for (const Diagnostic& diagnostic : compiled.diagnostics) compiled.file->source.render(diagnostic);
  if (compiled.properties.empty()) return;
  for (const auto& property : compiled.properties) {
    to_dot(*property);
    describe_late_join(*property);
  }
  replay(compiled.properties, kTrace, kTrace.size());
}

inline void trace(Bytes input) {
  static const Program kProgram = compile_file(Source("p.hml", std::string(kSpec))).properties;
  require(kProgram.size() == 5, "the properties compile");
  const std::string entries = replay(kProgram, input, 1 + input.size() % 97);
  // Bit syntax lets a short entry stand for one that is too long to read.
  if (entries.size() > kMaxEntryBytes) return;
  require(read_trace(entries, entries.size(), nullptr) == entries, "written entries read back");
}

inline void term(Bytes input) {
  const char* const end = input.data() + input.size();
  const char* const middle = validate(input.data(), end);
  if (middle == nullptr) return;
  require(skip(input.data()) == middle, "skip agrees with validate");
  const Term a = read(input.data());
  const Term b = validate(middle, end) == nullptr ? a : read(middle);
  require_safe(to_string(a));
  require_safe(to_string(a, {.syntax = Syntax::kElixir, .limit = 40}));
  require(compare_exact(a, a) == 0, "a term equals itself");
  require((compare(a, b) < 0) == (compare(b, a) > 0), "the order is antisymmetric");
  Buffer external;
  if (encode(external, a, Form::kExternal)) {
    const char* const stop = external.data() + external.size();
    require(validate(external.data(), stop) == stop, "what is encoded is valid");
    require(OwnedTerm(read(external.data())) == OwnedTerm(a), "one canonical form");
  }
  Arena arena;
  const std::array<Term, 3> arguments = {a, b, b};
  for (const Builtin& builtin : builtins()) {
    // Each shift may build megabytes, which would leave no time for anything else.
    if (!absl::StartsWith(builtin.name, "bs"))
      to_string(builtin.call(arguments.data(), arena), {.limit = 40});
  }
}

// `name` starts with that of a target.
inline void run(Bytes name, Bytes input) {
  if (absl::StartsWith(name, "spec")) return spec(input);
  if (absl::StartsWith(name, "trace")) return trace(input);
  require(absl::StartsWith(name, "term"), "the target is spec, trace or term");
  term(input);
}

}  // namespace mcn::fuzz
