#include <absl/strings/match.h>

#include <fstream>

#include "monitor/compile/dot.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

using Expectations = std::initializer_list<std::pair<std::string, const char*>>;

const std::string kHeader = "with m:loop(_) monitor ";

void expect_errors(Expectations formulas) {
  for (const auto& [formula, message] : formulas) {
    EXPECT_TRUE(compile(kHeader + formula).has_errors()) << formula.substr(0, 80);
    EXPECT_THAT(diagnostics(kHeader + formula), HasSubstr(message));
  }
}

TEST(Diagnostics, ShowPlaceExcerptAndHint) {
  EXPECT_EQ(diagnostics("with m:loop(_) monitor\n  never [_ ? {é, Total} when Totl > 0]."),
            "p.hml:2:30: error: variable Totl is unbound\n"
            "    2 |   never [_ ? {é, Total} when Totl > 0].\n"
            "      |                              ^^^^\n"
            "      hint: did you mean Total?\n");
}

TEST(Diagnostics, NameTheMistake) {
  expect_errors({
      {"and([_ ? a] ff,\n max(X. [_] X).", "the `(` at line 1, column 27 is still open"},
      {"[_ ? a] ff).", "this `)` closes nothing"},
      {"[_ ? a].", "an action is followed by what must hold"},
      {"[C ! a] ff.", "a send names its sender too"},
      {"[_ ? N when N <= 1] ff.", "less-or-equal as =<"},
      {"[_ ? N when N != 1] ff.", "not-equal as =/="},
      {"[_ ? N when 1 < N and N < 3] ff.", "comparisons do not chain"},
      {"[_ ? N when lenght(N) > 1] ff.", "did you mean length?"},
      {"[_ ? N when length(N, 1) > 1] ff.", "no guard function length/2"},
      {"[_ ? N when lists:member(N, [])] ff.", "guard functions only"},
      {"[_ ? N when N = 1] ff.", "compare with =:="},
      {"[_ ? #state{}] ff.", "write the record as its tuple"},
      {"[_ ? ?MODULE] ff.", "macros are not available"},
      {"[_ ? #{a => 1}] ff.", "a map pattern uses :="},
      {"[_ ? <<A/binary, B>>] ff.", "must come last"},
      {"[_ ? <<\"α\">>] ff.", "/utf8"},
      {"[_ ? <<\"ab\"/binary>>] ff.", "a string cannot have this size or type"},
      {"[_ ? 1 div 0] ff.", "it raises"},
      {"[_ ? A | _ ? b] [_ when A] ff.", "what one side of | binds stays there"},
      {"[_ calls Shop:add(_)] ff.", "'Elixir.Shop.Cart'"},
      {"[_ calls m:f/1] ff.", "loop(_), not loop/1"},
      {"[call(_, _)] ff.", "call(Server, Request, Client)"},
      {"[else] ff.", "outside a conjunction"},
      {"max(X. X).", "unguarded recursion"},
      {"max(Loop. [_] Lop).", "did you mean Loop?"},
      {"max(X(N = 0). [_] X).", "takes 1 argument, not 0"},
      {"max(X(N = 0, N = 1). tt).", "named twice"},
      {"expect [_ ? a] within 5.", "`ms`, `s` or `min`"},
      {"expect [_ ? a] until [_ ? b].", "must follow an every"},
      {"ff. property a with m:f() monitor ff. property a with m:f() monitor ff.",
       "another property is named a"},
  });
}

TEST(Diagnostics, OneRunListsTheErrorsOfAllProperties) {
  const CompiledFile compiled = compile(kHeader + "[_ ? ] ff.\n" + kHeader + "never [_ ? a].\n" + kHeader +
                                        "[_ when A, B] ff.\nwith monitor");
  std::vector<size_t> lines;
  lines.reserve(compiled.diagnostics.size());
  for (const Diagnostic& each : compiled.diagnostics) lines.push_back(compiled.file->source.line(each.span));
  EXPECT_THAT(lines, ElementsAre(1, 3, 3, 4));
}

TEST(Diagnostics, WarnOfLikelyMistakes) {
  for (const auto& [spec, message] : Expectations{
           {kHeader + "[_ ? a] ff.", "ends on the init event"},
           {kHeader + "<{_ ? a}> tt.", "is violated on the init event"},
           {kHeader + "[_ <- _, m:lop(_)] ff.", "differs from the selector's"},
           {kHeader + "every [_ ? a] tt.", "nothing can violate"},
           {kHeader + "and([_] tt, [else] ff).", "[else] is never taken"},
           {"across m:loop(_) monitor expect [_ ? a].", "add a deadline"},
       }) {
    EXPECT_FALSE(compile(spec).has_errors());
    EXPECT_THAT(diagnostics(spec), AllOf(HasSubstr("warning: "), HasSubstr(message)));
  }
  EXPECT_EQ(diagnostics(kHeader + "[_ <- _, m:loop(_)] never [_ ? a]."), "");
  EXPECT_EQ(diagnostics(kHeader + "[cast(_, a)] ff."), "");
}

TEST(Diagnostics, NameEncodingsAndPastedCharacters) {
  expect_errors({
      {"never [_ ? “a”].", "typographic quote “"},
      {"never [_ ? 'a’].", "a typographic quote follows"},
      {"never [_ ? –1].", "typographic dash"},
      {"never [_ ? 'caf\xE9'].", "Latin-1 or Windows-1252"},
  });
  EXPECT_THAT(diagnostics(Bytes("\xFF\xFEw\0i\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(diagnostics(Bytes("w\0i\0", 4)), HasSubstr("UTF-16"));
  for (const char* empty : {"", "\xEF\xBB\xBF", "% a comment\r\n \n"}) {
    EXPECT_THAT(diagnostics(empty), HasSubstr("error: this file is empty"));
  }
}

TEST(Diagnostics, HoldNoControlCharacters) {
  const std::string text = diagnostics(kHeader + "never [_ ? '\x1B[2J\xE2\x80\x8F' \x07].");
  EXPECT_THAT(text, HasSubstr("\\x{1B}[2J\\x{200F}"));
  EXPECT_EQ(text.find_first_of("\x1B\x07\xE2"), std::string::npos);
}

TEST(Diagnostics, StateEachLimit) {
  expect_errors({
      {std::string(kMaxSpecBytes, ' '), "at most 4 MiB"},
      {repeat("[_] ", 501) + "ff", "more than 500 levels"},
      {repeat("(", 100'000), "more than 500 levels"},
      {"[" + repeat("{", 100'000), "more than 500 levels"},
      {"[_ ? " + repeat("<<(", 100'000), "more than 500 levels"},
      {"[_ when " + repeat("1 + ", 100'000), "more than 500 levels"},
      {"[_ when " + repeat("not ", 100'000), "more than 500 levels"},
      {"[_ ? {" + numbered("V@, ", 257) + "_}] ff", "more than 256 variables"},
      {repeat("ff and ", 50'000) + "ff", "at most 50000 subformulas"},
      {"[_ ? " + repeat("a", 256) + "] ff", "at most 255 characters"},
      {"[_ ? " + repeat("9", 1'000'001) + "] ff", "at most 1000000 digits"},
      {"[_ ? {" + repeat("1 bsl 33000000, ", 10'000) + "_}] ff", "the constants are too large"},
      {"expect [_] within 600000min", "at most a year"},
  });
  EXPECT_THAT(verdicts(kHeader + repeat("[_] ", 497) + "ff",
                       "init($1,$9,{m,loop,[0]})\n" + repeat("recv($1,a)\n", 496)),
              ElementsAre("no@497"));
}

TEST(Dot, IsAGraphThatGraphvizDraws) {
  std::string graphs;
  for (const auto& property : program(R"(
      property 'a "b" \\' with m:loop(_) monitor
        every [_ ? {K, "<b>\"&\\"}] expect [_:_ ! K] within 5ms until [_ ** _].
      across m:loop(_) check max(X(N = 0). and([_ ? a] X(N + 1), [else] (<{_ ? N}> tt or never [_] within 1s))).)")) {
    graphs += to_dot(*property);
  }
  const std::string file = testing::TempDir() + "monitor_cnode_" + std::to_string(getpid()) + ".dot";
  std::ofstream(file) << graphs;
  const std::string drawing = output_of("dot -Tsvg " + file + " 2>&1");
  std::filesystem::remove(file);
  EXPECT_THAT(drawing,
              AllOf(HasSubstr(R"(&quot;&lt;b&gt;\&quot;&amp;\\&quot;)"), HasSubstr("after 5 ms, or exit"),
                    HasSubstr("until [_ ** _]"), HasSubstr("line 4: N"), Not(HasSubstr("Warning"))));
}

}  // namespace
}  // namespace mcn::test
