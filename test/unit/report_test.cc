#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>

#include "monitor/report/json_reporter.h"
#include "monitor/report/terminal_reporter.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

constexpr Bytes kSums = R"(property sums with m:loop(_) monitor every [_ ? {C, {add, A, B}}]
  never [_:C ! {ok, R} when R =/= A + B] until [_:C ! _].)";
const std::string kServer = "init(<0.1.0>,<0.9.0>,{m,loop,[0]})\n";
const std::string kWrongSum = "recv(<0.1.0>,{<0.2.0>,{add,1,2}})\nsend(<0.1.0>,<0.2.0>,{ok,4})\n";

struct Screen final : Writer {
  std::string out;
  std::string logged;
  std::string status_line;
  void write(Bytes text) override { absl::StrAppend(&out, text); }
  void log(Bytes text) override { absl::StrAppend(&logged, text); }
  void status(Bytes line) override { status_line = std::string(line); }
  void flush() override {}
};

std::string on_terminal(Bytes spec, Bytes trace, bool colour = false, Syntax syntax = Syntax::kErlang) {
  Screen screen;
  TerminalReporter reporter(screen, colour);
  EXPECT_EQ(replay_into(reporter, program(spec), trace, {}, syntax), "");
  return screen.logged + screen.out;
}

std::vector<nlohmann::json> as_json(Bytes spec, Bytes trace) {
  Screen screen;
  JsonReporter reporter(screen);
  EXPECT_EQ(replay_into(reporter, program(spec), trace), "");
  std::vector<nlohmann::json> objects;
  for (const Bytes line : absl::StrSplit(screen.out, '\n', absl::SkipEmpty())) {
    objects.push_back(nlohmann::json::parse(line));
  }
  return objects;
}

TEST(Terminal, ShowsAllThatExplainsAViolation) {
  EXPECT_EQ(on_terminal(kSums, kServer + kWrongSum), R"(VIOLATION sums in <0.1.0> m:loop/1, at event 3
  p.hml:2: the property is violated
    2 |   never [_:C ! {ok, R} when R =/= A + B] until [_:C ! _].
      |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  C = <0.2.0>
  A = 1
  B = 2
  R = 4
  last events:
    <0.9.0> <- <0.1.0>, m:loop(0)
    <0.1.0> ? {<0.2.0>,{add,1,2}}
    <0.1.0>:<0.2.0> ! {ok,4}
violated: 3 events, 1 violation, 0 gaps
  sums  matched 1 process, 1 violation
)");
}

TEST(Terminal, ColoursAndSpeaksElixirOnRequest) {
  EXPECT_THAT(on_terminal(kSums, kServer + kWrongSum, true, Syntax::kElixir),
              AllOf(HasSubstr("\x1B[1;31mVIOLATION\x1B[0m"), HasSubstr("{#PID<0.2.0>, {:add, 1, 2}}")));
}

TEST(Terminal, FoldsRepeatsButJsonDoesNot) {
  const std::string trace = kServer + repeat(kWrongSum, 10);
  EXPECT_THAT(on_terminal(kSums, trace),
              AllOf(HasSubstr("at event 7\n"), Not(HasSubstr("at event 9\n")),
                    HasSubstr("... 7 more: VIOLATION sums"), HasSubstr("10 violations")));
  EXPECT_EQ(as_json(kSums, trace).size(), 11);
}

TEST(Terminal, ShowsARepeatAgainAfterAQuietSpell) {
  Screen screen;
  TerminalReporter reporter(screen, false);
  const GapReport gap = {std::string(kNoNode), "overload", "too fast"};
  for (int i = 0; i < 5; ++i) reporter.on_gap(gap);
  for (uint64_t second = 1; second <= 6; ++second) reporter.on_status({.events = 100 * second, .gaps = 5});
  reporter.on_gap(gap);
  EXPECT_EQ(screen.out, repeat("gap: too fast\n", 3) + "... 2 more: gap, too fast\ngap: too fast\n");
  EXPECT_EQ(screen.status_line, "100 events/s, 0 instances, 0 violations, 5 gaps");
}

TEST(Terminal, ShowsTheEventThatNoBranchMatched) {
  EXPECT_THAT(
      on_terminal("with m:loop(_) monitor [_] [_ ? a] ff.", kServer + "recv(<0.1.0>,b)"),
      AllOf(StartsWith("stopped checking p"), HasSubstr("no branch matches"), HasSubstr("<0.1.0> ? b\n")));
}

TEST(Terminal, PointsOutAPropertyThatMatchedNothing) {
  EXPECT_THAT(on_terminal(kSums, "init(<0.1.0>,<0.9.0>,{far,away,[]})\ninit(<0.2.0>,<0.9.0>,{m,loop,[]})"),
              AllOf(HasSubstr("the nearest signatures are m:loop/0 (1), far:away/0 (1)"),
                    HasSubstr("nothing was checked")));
}

TEST(Terminal, ShortensLargeTerms) {
  const std::string text = on_terminal("with m:loop(_) monitor never [_ ? M].",
                                       kServer + "recv(<0.1.0>,[" + repeat("{a,1},", 20'000) + "b])");
  EXPECT_THAT(text, HasSubstr("..."));
  EXPECT_LT(text.size(), 2000);
}

TEST(Reports, HoldNoControlCharacters) {
  const Bytes spec = "property '\\e]0;x\\^g' with _:loop(_) monitor never [_ ? M when M =/= '\x1B'].";
  const Bytes trace = R"(init(<'\e[1m'.1.0>,<0.9.0>,{'\e[2J',loop,[0]})
    recv(<'\e[1m'.1.0>,{'\e[H\r',"\e\b",<<"\e[K">>,'\x{202E}\x9B',<<155,255>>})
    gap(<'\e[1m'.1.0>,'\e[0m'))";
  for (const Syntax syntax : {Syntax::kErlang, Syntax::kElixir}) {
    const std::string text = on_terminal(spec, trace, false, syntax);
    EXPECT_THAT(text, HasSubstr("\\e[H\\r"));
    EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }))
        << text;
  }
  EXPECT_THAT(as_json(spec, trace).at(0).dump(-1, ' ', true), Not(HasSubstr("\\u")));
}

TEST(Json, QuotesAndBackslashesSurviveInEveryField) {
  const nlohmann::json verdict =
      as_json(R"(property 'a"\\' with 'm"':loop(_) monitor [_][_ ? É] max(X(É = [É]). [_ ? B] ff).)",
              R"(init(<0.1.0>,<0.9.0>,{'m"',loop,[0]})
                 recv(<0.1.0>,"\"é\\")
                 recv(<0.1.0>,'{\n'))")
          .at(0);
  EXPECT_EQ(verdict["property"], R"(a"\)");
  EXPECT_EQ(verdict["signature"], R"('m"':loop/1)");
  EXPECT_EQ(verdict["bindings"], nlohmann::json({{"É", R"(["\"é\\"])"}, {"B", R"('{\n')"}}));
  EXPECT_EQ(verdict["last_events"].back(), R"(<0.1.0> ? '{\n')");
}

TEST(Json, KeepsTheContract) {
  const auto objects = as_json(absl::StrCat(kSums, "property all across m:loop(_) monitor never [_ ** _]."),
                               kServer + kWrongSum + "lost(overload)\nexit(<0.1.0>,normal)");
  const std::vector<const char*> wanted = {
      R"({"type":"verdict","verdict":"no","property":"sums","pid":"<0.1.0>","event":3,"line":2,"late":false,
          "bindings":{"A":"1","B":"2","C":"<0.2.0>","R":"4"}})",
      R"({"type":"gap","reason":"overload"})",
      R"({"type":"verdict","verdict":"no","property":"all","pid":null,"event":5})",
      R"({"type":"summary","events":4,"gaps":1,"violations":2})"};
  ASSERT_EQ(objects.size(), wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    nlohmann::json merged = objects[i];
    merged.update(nlohmann::json::parse(wanted[i]));
    EXPECT_EQ(objects[i].dump(), merged.dump());
  }
}

TEST(ExitStatus, IsTheFirstThatApplies) {
  const auto status = [](const std::string& trace) { return replay(kSums, trace).summary.exit_status(); };
  EXPECT_EQ(status(kServer), ExitStatus::kClean);
  EXPECT_EQ(status(""), ExitStatus::kIncomplete);
  EXPECT_EQ(status(kServer + "gap($1)"), ExitStatus::kIncomplete);
  EXPECT_EQ(status(kServer + kWrongSum + "gap($1)"), ExitStatus::kViolation);
}

}  // namespace
}  // namespace mcn::test
