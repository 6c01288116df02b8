// What cannot be checked is said, and is never a pass.
#include <gmock/gmock.h>

#include "test/verify/verify_run.h"

namespace mcn::verify_test {
namespace {

using testing::HasSubstr;

void expect_refusal(const std::string& start, int status, const std::string& message, Words options = {}) {
  options.push_back(system_spec("probe"));
  const Report report = verify(start, options);
  EXPECT_EQ(report.status, status) << report.text;
  EXPECT_THAT(report.text, HasSubstr(message));
  EXPECT_THAT(report.verdicts, testing::Not(testing::Contains(testing::Pair("agrees", "yes"))));
}

TEST(Incomplete, AnUnsupportedCallNamesItsLine) {
  const std::string file = write_file(
      "clock.erl", "-module(clock).\n-export([now/0]).\nnow() ->\n    {erlang:monotonic_time()}.\n");
  ASSERT_EQ(run({"erlc", "+debug_info", "-o", scratch_folder(), file}).status, 0);
  expect_refusal("probe:start(fun clock:now/0)", 4, "clock.erl:4: erlang:monotonic_time/0 is not supported",
                 {"--pa", scratch_folder()});
  ASSERT_EQ(run({"erlc", "-o", scratch_folder(), file}).status, 0);
  expect_refusal("probe:start(fun clock:now/0)", 4, "clock.beam has no debug_info",
                 {"--pa", scratch_folder()});
}

TEST(Incomplete, WhatNeedsARunningNodeIsNotInterpreted) {
  expect_refusal("probe:start(fun() -> catch file:read_file(\"x\") end)", 4,
                 "file:read_file/1 is not supported");
  expect_refusal("probe:start(fun() -> gen_statem:start(m, [], []) end)", 4,
                 "gen_statem:start/3 is not supported");
}

TEST(Incomplete, EachBoundIsNamed) {
  const std::string counter = "probe:start(fun() -> (fun Count(N) -> whereis(a), Count(N + 1) end)(0) end)";
  expect_refusal(counter, 4, "more than 100 states (--max-states)", {"--max-states", "100"});
  expect_refusal(counter, 4, "8 MiB (--max-memory)", {"--max-memory", "8MB"});
  expect_refusal("probe:start(fun Flood() -> self() ! x, Flood() end)", 4, "a mailbox outgrew 32 messages");
  expect_refusal("probe:start(fun Deep() -> [Deep()] end)", 4, "calls are nested 20000 deep");
  expect_refusal("probe:start(fun Fork() -> spawn(timer, sleep, [infinity]), Fork() end)", 4,
                 "more than 64 pids");
  expect_refusal("probe:start(fun() -> [make_ref() || _ <- lists:seq(1, 50)] end)", 4,
                 "more than 43 pids and references");
  expect_refusal("probe:start(fun() -> (fun Nest(T) -> Nest({T}) end)(0) end)", 4, "too deeply nested");
}

TEST(Incomplete, ASignalStopsAnEndlessSearchAfterTheFirstVerdict) {
  const std::string script = R"(
    : >"$4"; "$0" verify --pa "$1" --start "$2" "$3" >"$4" &
    until grep -q VIOLATION "$4" || ! kill -0 $!; do sleep 0.1; done
    kill -TERM $!; wait $!; cat "$4")";
  const std::string start = "probe:start(fun() -> (fun Count(N) -> whereis(a), Count(N + 1) end)(0) end)";
  const std::string spec = write_file("p.hml", "with probe:run(_) monitor ff.");
  const Output output = run({"sh", "-c", script, kProgram, kBeams, start, spec, scratch_folder() + "/out"});
  EXPECT_THAT(output.text, HasSubstr("the search was interrupted"));
  EXPECT_THAT(output.text, HasSubstr("violated: 0 proved, 1 violated, 1 undecided"));
}

TEST(Incomplete, ASelectorMustMatch) {
  expect_refusal("ok", 4, "matched no process");
  expect_refusal("probe:start(fun() -> ok end)", 4, "--crash 'probe:rum(_)' matched no process",
                 {"--crash", "probe:run(_)", "--max-crashes", "0", "--crash", "probe:rum(_)"});
}

TEST(Incomplete, SomePropertiesCannotBeDecided) {
  const std::string spec =
      write_file("p.hml",
                 "property bif with probe:run(_) monitor never [_ calls erlang:make_ref()].\n"
                 "property either with probe:run(_) monitor expect [_ ? a] or expect [_ ? b].\n");
  const Report report = verify("probe:start(fun() -> make_ref(), timer:sleep(infinity) end)", {spec});
  EXPECT_EQ(report.verdicts, (Verdicts{{"bif", "end"}, {"either", "end"}, {"deadlock", "yes"}}));
  EXPECT_EQ(report.status, 4);
}

TEST(Incomplete, AViolationElsewhereIsStillFound) {
  const Report report =
      verify("probe:start(monitor_cnode:choose([fun os:timestamp/0, fun() -> exit(early) end]))",
             {system_spec("probe")});
  EXPECT_EQ(report.verdicts, (Verdicts{{"agrees", "no"}, {"deadlock", "end"}}));
}

TEST(BadInput, NamesItsCause) {
  expect_refusal("probe:start(", 2, "--start: syntax error");
  expect_refusal("probe:start(Fun)", 2, "--start: variable 'Fun' is unbound");
  expect_refusal("absent:start()", 2, "cannot find the module absent");
  expect_refusal("probe:absent()", 2, "--start raised error:undef");
  expect_refusal("ok", 2, "--crash:1:", {"--crash", "probe:run("});
  const Output without_erl =
      run({"env", "PATH=" + scratch_folder(), kProgram, "verify", "--start", "ok", system_spec("probe")});
  EXPECT_EQ(without_erl.status, 2);
  EXPECT_THAT(without_erl.text, HasSubstr("cannot run erl"));
}

}  // namespace
}  // namespace mcn::verify_test
