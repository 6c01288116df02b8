// --gtest_random_seed=N with --gtest_shuffle tries other formulas than the usual ones.
#include "test/unit/reference.h"

#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <map>
#include <random>
#include <set>

#include "monitor/spec/parser.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

class Generator {
 public:
  // Events carry integers below `values`.
  Generator(bool with_or, size_t values) : with_or_(with_or), values_(values) {}

  size_t below(size_t count) { return random_() % count; }

  std::string header() {
    return std::string(below(3) == 0 ? "across" : "with") + " m:loop(_) " + pick({"monitor ", "check "});
  }
  std::string formula(int depth) { return formula(depth, {}); }

  // Each `a` leaves something open that waits for its value, so that obligations pile up.
  std::string pile() {
    std::string text = "every [_ ? {a, K, V}] ";
    const InScope scope = {.integers = {"K", "V"}};
    const std::string answer = pick(
        {"_ ? {b, K, _}", "_ ? {b, K, V}", "_ ? {b, Z, _} when Z =:= K", "_ ? {b, K, _} | _:_ ! {b, V, _}",
         "_ ? {b, Z, K} when Z < V", "_ ? {b, K, K} | _ ? {b, V, _} | _:_ ! {b, K, V} | _:_ ! {a, 0, 0}",
         "_ ? {b, Z, _} when Z / 1 == K", "_ ? {b, Z, _} when Z / 1 =:= K",
         "_ ? {b, Z, _} when {Z * 1.0, b} == {K, b}", "_ ? Z when element(2, Z) =:= K + 1",
         "_ ? {b, Z, W} when Z =:= K, W > 2; W =:= V", "_ ? {b, Z, W} when Z =:= K orelse W < V",
         "_ ? {b, Z, W} when (Z =:= K orelse Z =:= V) andalso W == V",
         "_ ? {b, Z, W} when 8 div Z =:= 8 div K", "_ ? {b, Z, W} when Z + V =:= K",
         "_ ? {b, Z, Z} when Z =:= K"});
    if (with_or_) {
      text += "(expect [" + answer + "]" + deadline(80) + " or ";
      text += pick({"expect [_:_ ! {b, V, _}]", "never [_:_ ! {a, K, _}]",
                    "every [_:_ ! {a, K, U}] expect [_ ? {_, U, _}]"});
      return text + deadline(80) + ")";
    }
    if (below(3) == 0) return text + "expect [" + answer + "]" + deadline(40);
    if (below(3) == 0) {
      return text + "max(Y. and([" + answer + "] " + formula(1, scope) + ", " +
             pick({"[else] Y))", "[_] Y))"});
    }
    InScope inner = scope;
    text += "(every " + action(inner, "[", "] ");
    text += formula(1, inner);
    return text + " until [" + answer + "]" + deadline(40) + ")";
  }

  std::string trace(size_t length, size_t processes) {
    std::string text;
    std::vector<int> phases(processes);  // 0: unborn, 1: alive, 2: dead
    for (size_t i = 0, now = 0; i < length; ++i, now += below(2) * below(4)) {
      const size_t process = below(processes);
      const std::string pid = absl::StrCat("<0.", process + 1, ".0>");
      std::string entry = pick({"recv(@,", "recv(@,", "recv(@,", "send(@,to,", "send(@,to,", "cast(@,"});
      entry.replace(entry.find('@'), 1, pid);
      entry += pick({"{a,", "{b,"});
      absl::StrAppend(&entry, below(values_), ",");
      absl::StrAppend(&entry, below(values_), "})");
      if (phases[process] == 0) {
        entry = absl::StrFormat("init(%s,<0.9.0>,{%s,loop,[0]})", pid, process == 2 ? "other" : "m");
        phases[process] = 1;
      } else if (phases[process] == 2 || below(12) == 0) {
        entry = "tick";
      } else if (below(length) == 0) {
        entry = "exit(" + pid + ",normal)";
        phases[process] = 2;
      }
      absl::StrAppend(&text, entry, " at ", now, "\n");
    }
    return text;
  }

 private:
  struct Recursion {
    std::string name;
    bool has_data = false;
    bool guarded = false;
  };
  struct InScope {
    Lines integers = {};
    Lines pids = {};
    std::vector<Recursion> recursions = {};
  };

  std::string pick(const Lines& choices) { return choices[below(choices.size())]; }
  std::string fresh(const char* prefix) { return absl::StrCat(prefix, ++names_); }
  std::string deadline(size_t most) {
    return below(2) == 0 ? "" : absl::StrCat(" within ", below(most), "ms");
  }

  std::string integer(const InScope& scope) {
    return scope.integers.empty() || below(4) == 0 ? absl::StrCat(below(values_)) : pick(scope.integers);
  }

  std::string variable(Lines& bound) {
    if (below(2) == 0) return "_";
    return bound.empty() || below(2) == 0 ? bound.emplace_back(fresh("V")) : pick(bound);
  }

  std::string alternative(InScope& scope) {
    if (below(6) == 0) return "_";
    std::string text = variable(scope.pids);
    if (below(12) == 0) return text + " ** _";
    const bool cast = below(12) == 0;
    text = cast ? "cast(" + text + ", " : text + pick({" ? ", " ? ", ":_ ! "});
    text += pick({"{a", "{b", "{_"});
    for (int i = 0; i < 2; ++i) text += ", " + (below(8) == 0 ? integer(scope) : variable(scope.integers));
    text += cast ? "})" : "}";
    for (std::string joint = " when "; below(4) == 0; joint = pick({", ", "; "})) {
      text += joint + integer(scope);
      text += pick({" =:= ", " =/= ", " < ", " + 1 =:= "});
      text += integer(scope);
    }
    return text;
  }

  std::string action(InScope& scope, const char* open, const char* close) {
    for (Recursion& recursion : scope.recursions) recursion.guarded = true;
    if (below(6) != 0) return open + alternative(scope) + close;
    std::array<InScope, 2> sides = {scope, scope};
    const std::string first = alternative(sides[0]);
    return open + first + " | " + alternative(sides[1]) + close;
  }

  std::string leaf(const InScope& scope) {
    if (scope.recursions.empty() || below(4) == 0) return pick({"ff", "ff", "tt"});
    const Recursion& recursion = scope.recursions[below(scope.recursions.size())];
    std::string text = (recursion.guarded ? "" : "[_] ") + recursion.name;
    if (!recursion.has_data) return text;
    text += "(" + integer(scope);
    return text + pick({")", " + 1)"});
  }

  std::string modal(int depth, InScope scope, const char* open, const char* close) {
    const std::string text = action(scope, open, close);
    return text + formula(depth - 1, scope);
  }

  std::string temporal(int depth, InScope scope) {
    const size_t choice = below(3);
    InScope inner = scope;
    std::string text = choice == 0 ? modal(depth, scope, "(every [", "] ")
                                   : action(inner, choice == 1 ? "(never [" : "(expect [", "]");
    if (choice < 2 && below(2) == 0) text += action(scope, " until [", "]");
    return text + deadline(6) + ")";
  }

  std::string formula(int depth, InScope scope) {
    switch (depth <= 0 ? 0 : below(10)) {
      case 0:
        return leaf(scope);
      case 1:
        return below(2) == 0 ? modal(depth, scope, "[", "] ") : modal(depth, scope, "<{", "}> ");
      case 2:
      case 3: {
        std::string text = "and(" + modal(depth, scope, "[", "] ");
        if (below(2) == 0) text += ", " + modal(depth, scope, "[", "] ");
        for (Recursion& recursion : scope.recursions) recursion.guarded = true;
        text += pick({", [else] ", ", [_] "});
        return text + formula(depth - 2, scope) + ")";
      }
      case 4:
      case 5: {
        std::string text = "(" + formula(depth - 1, scope);
        text += with_or_ && below(4) != 0 ? " or " : " and ";
        return text + formula(depth - 1, scope) + ")";
      }
      case 6:
      case 7: {
        const Recursion& recursion = scope.recursions.emplace_back(Recursion{fresh("X"), below(3) == 0});
        std::string text = "max(" + recursion.name;
        if (recursion.has_data) {
          const std::string initial = integer(scope);
          text += "(" + scope.integers.emplace_back(fresh("N")) + " = " + initial + ")";
        }
        return text + ". " + formula(depth - static_cast<int>(below(2)), scope) + ")";
      }
      default:
        return temporal(depth, scope);
    }
  }

  std::mt19937 random_{
      GTEST_FLAG_GET(shuffle) ? static_cast<uint32_t>(testing::UnitTest::GetInstance()->random_seed()) : 1};
  bool with_or_;
  size_t values_;
  size_t names_ = 0;
};

// Sorted, and with `or` only up to an instance's first `no`, after which nothing is specified.
Lines comparable(const Lines& all, bool has_or) {
  Lines kept;
  std::set<std::string> instances;
  for (const std::string& verdict : all) {
    const size_t from = verdict.find(' ');
    if (instances.insert(verdict.substr(from, verdict.rfind(' ') - from)).second || !has_or)
      kept.push_back(verdict);
  }
  std::ranges::sort(kept);
  return kept;
}

Lines engine_verdicts(const std::string& spec, const std::string& trace) {
  Lines lines;
  const Transcript transcript = replay(spec, trace);
  EXPECT_EQ(transcript.error, "");
  for (const VerdictReport& report : transcript.reports) {
    lines.push_back(
        absl::StrCat(verdict_name(report.kind), " ", report.pid.value_or("-"), " ", report.event));
  }
  return lines;
}

// Counts the verdicts of each kind, so that a test can tell that it compared something.
void compare_with_reference(const std::string& spec, const std::string& trace,
                            std::map<std::string, int>& seen) {
  const Source source("p.hml", spec);
  Arena arena;
  std::vector<Diagnostic> problems;
  const std::vector<ast::Property> written = parse_properties(source, arena, problems);
  ASSERT_EQ(written.size(), 1) << diagnostics(spec);
  const std::optional<Lines> wanted = reference_verdicts(written[0], trace);
  if (!wanted) return;
  const bool has_or = absl::StrContains(spec, " or ");
  ASSERT_EQ(comparable(engine_verdicts(spec, trace), has_or), comparable(*wanted, has_or)) << spec << "\n"
                                                                                           << trace;
  for (const std::string& verdict : *wanted) ++seen[verdict.substr(0, verdict.find(' '))];
}

TEST(Reference, AgreesOnGeneratedFormulas) {
  for (const bool with_or : {false, true}) {
    Generator generator(with_or, 3);
    std::map<std::string, int> seen;
    for (int i = 0; i < 500 && !HasFailure(); ++i) {
      std::string spec = generator.header();
      spec += generator.formula(2 + i % 4);
      compare_with_reference(spec, generator.trace(24, 3), seen);
    }
    for (const char* kind : {"no", "yes", "end"}) EXPECT_GT(seen[kind], 20) << kind;
  }
}

// Returns the number of violations that were compared.
int compare_piles(bool with_or, int formulas, size_t trace_length) {
  Generator generator(with_or, 9);
  std::map<std::string, int> seen;
  for (int i = 0; i < formulas && !testing::Test::HasFailure(); ++i) {
    std::string spec = generator.header();
    spec += generator.pile();
    compare_with_reference(spec, generator.trace(trace_length, 1), seen);
  }
  return seen["no"];
}

TEST(Reference, AgreesWithManyOpenObligations) { EXPECT_GT(compare_piles(false, 80, 150), 100); }

TEST(Reference, AgreesWithManyOpenDisjunctions) { EXPECT_GT(compare_piles(true, 60, 120), 20); }

TEST(Reference, ALateJoinOfEveryFindsOnlyViolationsOfTheWholeRun) {
  Generator generator(false, 3);
  size_t found = 0;
  for (int i = 0; i < 200; ++i) {
    const std::string spec = "with m:loop(_) monitor every [_ ? {a, _, _}] " + generator.formula(3);
    const std::string trace = generator.trace(24, 1);
    size_t join = 0;
    for (int line = 0; line < 6; ++line) join = trace.find('\n', join) + 1;
    if (absl::StrContains(trace.substr(0, join), "exit")) continue;
    const std::string late = repeat("tick\n", 5) + "adopt(<0.1.0>,{m,loop,1})\n" + trace.substr(join);
    const Lines all = engine_verdicts(spec, trace);
    for (const std::string& verdict : engine_verdicts(spec, late)) {
      ASSERT_NE(std::ranges::find(all, verdict), all.end()) << verdict << "\n" << spec << "\n" << trace;
      ++found;
    }
  }
  EXPECT_GT(found, 100);
}

}  // namespace
}  // namespace mcn::test
