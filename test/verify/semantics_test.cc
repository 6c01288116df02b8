// Which runs exist, and which of them count.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "test/verify/verify_run.h"

namespace mcn::verify_test {
namespace {

using testing::HasSubstr;

// Each of `results` is a pattern that the value of `body` can match, and it matches no other.
void expect_results(const std::string& body, const Words& results, Words options = {}) {
  std::string spec;
  Verdicts expected = {{"other", "yes"}, {"deadlock", "yes"}};
  for (size_t i = 0; i < results.size(); ++i) {
    absl::StrAppend(&spec, "property p", i, " with probe:run(_) monitor never [_ calls probe:result(",
                    results[i], ")].\n");
    expected[absl::StrCat("p", i)] = "no";
  }
  absl::StrAppend(&spec,
                  "property other with probe:run(_) monitor never [_ calls probe:result(R) when R =/= ",
                  absl::StrJoin(results, ", R =/= "), "].\n");
  options.push_back(write_file("results.hml", spec));
  const Report report = verify(absl::StrCat("probe:start(fun() -> Me = self(), ", body, " end)"), options);
  EXPECT_EQ(report.verdicts, expected) << body << "\n" << report.text;
}

Report verify_spec(const std::string& start, const std::string& spec, Words options = {}) {
  options.push_back(write_file("p.hml", spec));
  return verify(start, options);
}

TEST(Runs, MessagesAreOrderedOnlyBetweenEachPair) {
  expect_results(
      "spawn(fun() -> Me ! a, Me ! b end), spawn(fun() -> Me ! c end), [receive M -> M end || _ <- [1, 2, "
      "3]]",
      {"[a, b, c]", "[a, c, b]", "[c, a, b]"});
}

TEST(Runs, ALargeMapFindsKeysThatWereRenamed) {
  expect_results(
      "Refs = [make_ref() || _ <- [1, 2, 3, 4]], Map = maps:from_list([{K, K} || K <- Refs ++ lists:seq(1, "
      "20)]),"
      "Me ! {lists:reverse(Refs), Map}, receive {Keys, M} -> {[maps:get(K, M) =:= K || K <- Keys], "
      "map_size(M#{hd(Keys) => 0})} end",
      {"{[true, true, true, true], 24}"});
}

TEST(Runs, ADeathReachesItsWatchersOneAtATime) {
  expect_results(
      "P = spawn(fun() -> receive go -> ok end end), monitor(process, P),"
      "spawn(fun() -> monitor(process, P), P ! go, receive _ -> Me ! {rumour} end end),"
      "receive M -> element(1, M) end",
      {"'DOWN'", "rumour"});
}

TEST(Runs, ALinkRacesWithAnExit) {
  expect_results(
      "process_flag(trap_exit, true), link(spawn(fun() -> ok end)), receive {'EXIT', _, R} -> R end",
      {"normal", "noproc"});
}

TEST(Runs, ASharedTableLosesUpdatesUnlessTheyAreAtomic) {
  const auto twice = [](const std::string& update) {
    return absl::StrCat("T = ets:new(t, [public]), ets:insert(T, {n, 0}), [spawn(fun() -> ", update,
                        ", Me ! done end) || _ <- [1, 2]], [receive done -> ok end || _ <- [1, 2]],"
                        "ets:lookup_element(T, n, 2)");
  };
  expect_results(twice("ets:insert(T, {n, ets:lookup_element(T, n, 2) + 1})"), {"1", "2"});
  expect_results(twice("ets:update_counter(T, n, 1)"), {"2"});
}

TEST(Runs, ATimeoutFiresAtAnyMomentOrWhenAllIsIdle) {
  const std::string wait = "spawn(fun() -> Me ! early end), receive M -> M after 5000 -> late end";
  expect_results(wait, {"early", "late"});
  expect_results(wait, {"early"}, {"--timeouts", "idle"});
  expect_results("erlang:cancel_timer(erlang:send_after(9, Me, x)) =:= false", {"true", "false"});
}

TEST(Runs, PidsKeepTheOrderOfTheirBirth) {
  expect_results("[A, B] = [spawn(fun() -> receive _ -> ok end end) || _ <- [1, 2]], B ! x, {A < B, B < Me}",
                 {"{true, false}"});
  const Report report =
      verify_spec("probe:start(fun() -> [spawn(fun() -> ok end) || _ <- [1, 2]] end)",
                  "with probe:run(_) monitor never [_ calls probe:result([A, B]) when A > B].");
  EXPECT_EQ(report.status, 0) << report.text;
  EXPECT_THAT(report.text, HasSubstr("without symmetry"));
}

constexpr const char* kRestartedServer =
    "supervisor:start_link(otp_cases, fun() -> {ok, {#{intensity => 1}, [#{id => a, start => {locker, "
    "start_link, []}}]}} end)";

TEST(Runs, ASupervisorMayGiveUpOnlyPastItsIntensity) {
  const std::string spec = "with otp_cases:init(_) monitor never [_ ** shutdown].";
  EXPECT_EQ(verify_spec(kRestartedServer, spec, {"--crash", "name locker", "--max-crashes", "1"}).status, 0);
  EXPECT_EQ(verify_spec(kRestartedServer, spec, {"--crash", "name locker", "--max-crashes", "2"}).status, 1);
}

TEST(Runs, EndlessRestartsHaveFinitelyManyStates) {
  const Report report = verify_spec(kRestartedServer, "with name locker monitor never [_ ** normal].",
                                    {"--crash", "locker:init(_)"});
  EXPECT_EQ(report.status, 0) << report.text;
}

TEST(Runs, ANameSelectsAProcessThatRegistersLater) {
  const Report report = verify_spec("register(kv, spawn(fun() -> receive _ -> ok end end)), kv ! bad",
                                    "with name kv monitor never [_ ? bad].");
  EXPECT_EQ(report.verdicts.at("p"), "no");
}

constexpr const char* kFinishes = "with probe:run(_) monitor expect [_ calls probe:result(_)] within 1ms.";

TEST(Liveness, AProcessThatCanAlwaysMoveGetsItsTurn) {
  const Report report = verify_spec(
      "[spawn(fun Spin() -> whereis(a), whereis(b), Spin() end) || _ <- [1, 2, 3]],"
      "probe:start(fun() -> timer:sleep(9000) end)",
      kFinishes);
  EXPECT_EQ(report.status, 0) << report.text;
}

// Symmetry makes one state of "the first has moved" and "the second has moved", and the cycle must serve
// both.
TEST(Liveness, AFairCycleMaySwapEqualProcesses) {
  const Report report = verify_spec(
      "T = ets:new(t, [public]), [spawn(fun Spin() -> ets:member(T, a), ets:member(T, b), Spin() end) || _ "
      "<- [1, 2]],"
      "probe:start(fun() -> receive never -> ok end end)",
      kFinishes);
  EXPECT_EQ(report.findings.at("p").at("cause"), "starvation");
}

TEST(Liveness, AChoiceIsNotFair) {
  const Report report = verify_spec(
      "probe:start(fun Toss() -> monitor_cnode:choose([true, false]) orelse Toss() end)", kFinishes);
  EXPECT_EQ(report.run_of("p").back(), "<0.2.0> chooses false");
}

TEST(Liveness, AnExitLeavesAnExpectationUnmet) {
  const Report report = verify_spec("probe:start(fun() -> error(oops) end)", kFinishes);
  EXPECT_EQ(report.findings.at("p").at("cause"), "exit");
  EXPECT_THAT(report.text, HasSubstr("a process can die of the error oops"));
}

TEST(Deadlock, IsAWaitForAReplyAndNoOtherWait) {
  const std::string spec = "with probe:run(_) monitor never [_ ** bad].";
  const std::string call = "probe:start(fun() -> gen_server:call(spawn(timer, sleep, [infinity]), hello";
  const Report stuck = verify_spec(call + ", infinity) end)", spec);
  EXPECT_EQ(stuck.findings.at("deadlock").at("message"), "no reply can come: <0.2.0> waits for <0.3.0>");
  EXPECT_EQ(verify_spec(call + ") end)", spec).status, 0);
}

}  // namespace
}  // namespace mcn::verify_test
