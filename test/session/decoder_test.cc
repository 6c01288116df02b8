// What real nodes do too seldom to be tested on them: late records, holes and malformed batches.
#include "cnode/session/decoder.h"

#include <gmock/gmock.h>

#include <random>

#include "monitor/compile/compiler.h"
#include "test/session/batch_builder.h"

namespace mcn {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using enum RecordKind;

constexpr Bytes kMutex = "across m:loop(_) monitor every [_ ? in] never [_ ? in] until [_ ? out].";

class Watched final : public Reporter {
 public:
  explicit Watched(Bytes spec)
      : checker_(compile_file(Source("p.hml", std::string(spec))).properties, *this, Syntax::kErlang) {
    checker_.set_node(std::string(BatchBuilder::kNode));
  }

  bool take(const BatchBuilder& batch) { return decoder.take_batch(batch.finish()); }
  void on_verdict(const VerdictReport& verdict) override {
    said.push_back(absl::StrCat(verdict_name(verdict.kind), " ", verdict.cause));
  }
  void on_gap(const GapReport& gap) override { said.push_back("gap " + gap.reason); }

 private:
  Checker checker_;

 public:
  Decoder decoder{checker_, true};
  std::vector<std::string> said;
};

BatchBuilder two_processes() { return BatchBuilder().at(1).init(0).at(2).init(1); }

// Ticks from `order` on, long and many enough to give up on a hole before them.
BatchBuilder patience(int64_t order) {
  BatchBuilder batch;
  for (int64_t i = 0; i < 6; ++i) batch.at(order + i, 100'000 * (i + 1)).add(kTick, 0, "0");
  return batch;
}

TEST(Decoder, SortsEventsThatOvertookEachOther) {
  Watched node(kMutex);
  node.take(two_processes().at(3).add(kRecv, 0, "in").at(5).add(kRecv, 1, "in"));
  EXPECT_TRUE(node.decoder.holding());
  node.take(BatchBuilder().at(4).add(kRecv, 0, "out"));
  EXPECT_FALSE(node.decoder.holding());
  EXPECT_THAT(node.said, IsEmpty());
}

TEST(Decoder, GivesUpOnAHoleOnlyAfterBothTimeAndTicks) {
  Watched node(kMutex);
  node.take(two_processes().at(3).add(kRecv, 0, "in").at(5).add(kRecv, 1, "in").at(6, 60'000'000).add(kSkip));
  node.take(BatchBuilder().at(7, 60'000'000).add(kTick, 0, "0"));
  EXPECT_THAT(node.said, IsEmpty());
  node.take(patience(8));
  EXPECT_THAT(node.said, ElementsAre("no violated"));
}

TEST(Decoder, AnEventThatComesAfterItsHoleWasGivenUpIsAGap) {
  Watched node(kMutex);
  node.take(two_processes().at(3).add(kRecv, 0, "in"));
  node.take(patience(5));
  node.take(BatchBuilder().at(4).add(kRecv, 0, "out").at(11).add(kRecv, 1, "in"));
  EXPECT_THAT(node.said, ElementsAre("gap order", "end gap"));
}

TEST(Decoder, AGapComesBeforeTheEventsThatFollowTheLostOne) {
  Watched node(kMutex);
  node.take(two_processes()
                .at(3)
                .add(kRecv, 0, "in")
                .at(5)
                .add(kRecv, 1, "in")
                .add(kGap, 0, "overload")
                .at(4)
                .add(kSkip));
  EXPECT_THAT(node.said, ElementsAre("gap overload", "end gap"));
}

TEST(Decoder, ADeadlineWaitsForAReplyThatIsHeldUp) {
  Watched node("with m:loop(_) monitor every [_ ? ping] expect [_ ? pong] within 1ms.");
  node.take(two_processes()
                .at(3, 10)
                .add(kRecv, 0, "ping")
                .at(5, 9000)
                .add(kRecv, 1, "other")
                .at(6, 9000)
                .add(kTick, 0, "0"));
  node.take(BatchBuilder().at(4, 20).add(kRecv, 0, "pong"));
  EXPECT_THAT(node.said, IsEmpty());
}

TEST(Decoder, AnIdleMarkCountsOnlyIfNothingHappenedSinceTheProbe) {
  Watched node("with m:loop(_) monitor [_] max(X. and([_ ? a]ff, [_]X)).");
  node.take(BatchBuilder().init(0, kFound).add(kProbe).add(kRecv, 0, "b").add(kIdle).add(kRecv, 0, "a"));
  EXPECT_THAT(node.said, IsEmpty());
  node.take(BatchBuilder().add(kProbe).add(kIdle).add(kRecv, 0, "a"));
  EXPECT_THAT(node.said, ElementsAre("no violated"));
}

TEST(Decoder, AReplyFromElsewhereMayComeBeforeItsCall) {
  Watched node("with m:loop(_) monitor every [call(_, _, _, T)] expect [reply(_, _, _, T)].");
  node.take(BatchBuilder()
                .init(0)
                .add(kDelegated, 0, "<0.7.0>,<0.8.0>,ok,t1")
                .add(kCall, 0, "get,<0.8.0>,t1")
                .add(kExit, 0, "normal"));
  EXPECT_THAT(node.said, IsEmpty());
  node.take(BatchBuilder().init(0).add(kCall, 0, "get,<0.8.0>,t2").add(kExit, 0, "normal"));
  EXPECT_THAT(node.said, ElementsAre("no exit"));
}

TEST(Decoder, ACallThatIsPassedOnIsAnsweredByEachServerThatTookIt) {
  Watched node("with m:loop(_) monitor every [call(_, _, _, T)] expect [reply(_, _, _, T)].");
  BatchBuilder batch = BatchBuilder().init(0).init(1).init(2);
  for (Slot slot = 0; slot < 3; ++slot) batch.add(kCall, slot, "get,<0.8.0>,[t]");
  batch.add(kSend, 0, "<0.8.0>,{[t],ok}").add(kSend, 2, "<0.8.0>,{[t],ok}");
  node.take(batch.add(kExit, 0, "normal").add(kExit, 2, "normal"));
  EXPECT_THAT(node.said, IsEmpty());
  node.take(BatchBuilder().add(kExit, 1, "normal"));
  EXPECT_THAT(node.said, ElementsAre("no exit"));
}

TEST(Decoder, AnUntracedSendIsOneGapUnlessSomethingWasCheckedMeanwhile) {
  Watched node("across m:loop(_) monitor every [_ ? go] expect [_:_ ! big].");
  node.take(BatchBuilder().add(kReady, 0, "").init(0).init(1).add(kUntraced, 0, "").add(kUntraced, 0, ""));
  EXPECT_EQ(std::ranges::count(node.said, "gap remote_send"), 1);
  node.take(BatchBuilder().add(kRecv, 1, "go").add(kUntraced, 0, ""));
  EXPECT_EQ(std::ranges::count(node.said, "gap remote_send"), 2);
}

TEST(Decoder, AReplyCountsOnceWhetherOrNotItsSendIsTraced) {
  Watched node("with m:loop(_) monitor never [reply(_, _, _)].");
  BatchBuilder batch = BatchBuilder().init(0);
  for (const Bytes tag : {"[a]", "[b]", "[c]"}) batch.add(kCall, 0, absl::StrCat("get,<0.8.0>,", tag));
  batch.add(kReply, 0, "<0.8.0>,ok,[a]").add(kSend, 0, "<0.8.0>,{[a],ok}");
  node.take(batch.add(kReply, 0, "<0.8.0>,ok,[b]").add(kSend, 0, "<0.8.0>,{[c],ok}"));
  EXPECT_THAT(node.said, testing::SizeIs(3));
}

TEST(Decoder, AMalformedBatchIsOneGapUntilTheShimStartsAgain) {
  Watched node("with m:loop(_) monitor never [_ ? bad].");
  const std::string whole = BatchBuilder().init(0).add(kRecv, 0, "{cut,short}").finish();
  EXPECT_FALSE(node.decoder.take_batch(Bytes(whole).substr(0, whole.size() - 4)));
  node.take(
      BatchBuilder().init(1).add(kRecv, 1, "bad").add(kReset, 0, "undecodable").init(0).add(kRecv, 0, "bad"));
  EXPECT_THAT(node.said, ElementsAre("gap undecodable", "end gap", "no violated"));
}

TEST(Decoder, SurvivesDamagedBatches) {
  const std::string whole = two_processes()
                                .at(3)
                                .add(kCall, 0, "#{a => [1,2.0]},<0.8.0>,[alias|#Ref<0.1.2.3>]")
                                .add(kSend, 1, "<0.8.0>,{[alias|#Ref<0.1.2.3>],<<1:3>>}")
                                .add(kOversized, 1, "2")
                                .finish();
  std::minstd_rand random(7);
  size_t refused = 0;
  for (int round = 0; round < 300; ++round) {
    Watched node("with m:loop(_) monitor never [call(_, _, _) | _:_ ! _].");
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    if (!node.decoder.take_batch(damaged)) ++refused;
  }
  EXPECT_GT(refused, 30);
}

}  // namespace
}  // namespace mcn
