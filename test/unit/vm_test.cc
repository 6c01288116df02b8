// Compares with the VM that is first on the PATH. VM_CASES_SEED in the environment picks other cases.
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <set>

#include "monitor/compile/scope.h"
#include "monitor/spec/expr_parser.h"
#include "monitor/term/compare.h"
#include "monitor/term/validate.h"
#include "monitor/trace/term_reader.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

class Vm : public testing::Test {
 protected:
  static std::vector<Lines> cases(Bytes kind, size_t count, Bytes filter = "") {
    const std::string text = output_of(absl::StrCat(
        "ERL_FLAGS='+S 1' escript '" SOURCE_DIR "/test/unit/vm_cases.escript' ", kind, " ", count, filter));
    std::vector<Lines> rows;
    for (const Bytes line : absl::StrSplit(text, '\n', absl::SkipEmpty()))
      rows.push_back(absl::StrSplit(line, '\t'));
    EXPECT_EQ(rows.size(), count);
    return rows;
  }

  Term decode(Bytes hex) {
    if (hex == "error") return Term::error();
    const Term term = read_external(arena.keep(absl::HexStringToBytes(hex)));
    EXPECT_TRUE(term.is_value()) << hex;
    return term;
  }

  // Calls `use` with a parser at the start of `text`.
  template <typename Use>
  void parse(Bytes text, Use use) {
    try {
      Lexer lexer(text, arena);
      lexer.advance();
      use(lexer);
      EXPECT_EQ(lexer.peek().kind, TokenKind::kEnd) << text;
    } catch (const SyntaxError& error) {
      problems.push_back(error.diagnostic);
    }
    EXPECT_TRUE(problems.empty()) << text << ": " << problems[0].message;
    problems.clear();
  }

  static bool same(Term a, Term b) { return a.is_value() == b.is_value() && OwnedTerm(a) == OwnedTerm(b); }

  Arena arena;
  std::vector<Diagnostic> problems;
};

TEST_F(Vm, PrintsTermsAlikeAndReadsThemBack) {
  for (const Lines& row : cases("print", 3000)) {
    EXPECT_EQ(to_string(decode(row[0])), row[1]);
    parse(row[1], [&](Lexer& lexer) {
      Buffer out;
      TermReader(lexer, out, kNoNode).term();
      EXPECT_EQ(to_string(read(out.data())), row[1]);
    });
  }
}

TEST_F(Vm, PrintsTermsAsElixirDoes) {
  for (const Lines& row :
       cases("portable", 2000, " | LC_ALL=C.UTF-8 elixir '" SOURCE_DIR "/test/unit/inspect.exs'")) {
    EXPECT_EQ(to_string(decode(row[0]), {.syntax = Syntax::kElixir}), row[1]);
  }
}

TEST_F(Vm, OrdersTermsAlike) {
  for (const Lines& row : cases("order", 6000)) {
    const Term pair = decode(row[0]);
    const Term a = pair.element(0);
    const Term b = pair.element(1);
    const Term answers = arena.tuple({Term::boolean(compare(a, b) < 0), Term::boolean(compare(a, b) == 0),
                                      Term::boolean(equal(a, b)), Term::boolean(compare_exact(a, b) < 0)});
    EXPECT_EQ(to_string(answers), row[1]) << to_string(pair);
    EXPECT_EQ(same(a, b), equal(a, b)) << to_string(pair);
  }
}

TEST_F(Vm, EvaluatesGuardExpressionsAlike) {
  std::set<Bytes> untried;
  for (const Builtin& builtin : builtins()) untried.insert(builtin.name);
  for (const Lines& row : cases("expression", 10000)) {
    parse(row[0], [&](Lexer& lexer) {
      Scope scope(arena, problems);
      Frame frame;
      const Term values = decode(row[1]);
      for (const char* name : {"A", "B", "C"}) {
        frame.values.push_back(values.element(scope.bind({.span = {}, .name = name})));
      }
      const Expression expression = scope.expression(ExprParser(lexer).expression());
      const Term got = evaluate(expression, frame);
      const Term wanted = decode(row[2]);
      EXPECT_TRUE(same(got, wanted)) << row[0] << " of " << to_string(values) << " is " << to_string(wanted)
                                     << ", not " << to_string(got);
      if (wanted.is_value() && expression.builtin != nullptr) untried.erase(expression.builtin->name);
    });
  }
  EXPECT_THAT(untried, IsEmpty());
}

TEST_F(Vm, MatchesPatternsAndGuardsAlike) {
  size_t matches = 0;
  for (const Lines& row : cases("match", 6000)) {
    Scope scope(arena, problems);
    Frame frame = {.values = std::vector<Term>(3), .arena = {}, .self = {}};
    Term got = Term::error();
    bool matched = false;
    parse(row[0], [&](Lexer& lexer) {
      ExprParser parser(lexer);
      const Pattern pattern = scope.pattern(parser.expression());
      const Guard guard = scope.guard(parser.optional_guard());
      Matcher matcher(frame);
      matched = matcher.match(pattern, decode(row[1])) && matcher.conclude(guard) == Truth::kTrue;
    });
    if (matched) {
      parse(row[2],
            [&](Lexer& lexer) { got = evaluate(scope.expression(ExprParser(lexer).expression()), frame); });
      ++matches;
    }
    EXPECT_TRUE(same(got, decode(row[3]))) << row[0] << " on " << to_string(decode(row[1])) << " binds "
                                           << to_string(decode(row[3])) << ", not " << to_string(got);
  }
  EXPECT_GT(matches, 1500);
}

}  // namespace
}  // namespace mcn::test
