// The properties under specs/ that the tests with live nodes do not show both passing and failing.
#include "test/unit/support.h"

namespace mcn::test {
namespace {

Lines library_verdicts(const char* file, Bytes trace) {
  return verdicts(contents(std::filesystem::path(SOURCE_DIR) / "specs" / file), trace);
}

TEST(Library, BoundedBuffer) {
  const auto after_one_put = [](Bytes rest) {
    return library_verdicts("invariants/bounded_buffer.hml",
                            absl::StrCat("init($1,$9,{buffer,init,[1]})\ncast($1,{put,a})\n", rest));
  };
  EXPECT_THAT(after_one_put("reply($2,{item,a},$1)\ncast($1,{put,b})"), IsEmpty());
  EXPECT_THAT(after_one_put("cast($1,{put,b})"), ElementsAre("no@3"));
  EXPECT_THAT(after_one_put("reply($2,{item,a},$1)\nreply($2,{item,a},$1)"), ElementsAre("no@4"));
}

TEST(Library, DecreasingVariant) {
  const auto of_steps = [](const std::vector<int>& distances) {
    std::string trace = "init($1,$9,{sync,loop,[0]})\n";
    for (const int distance : distances) absl::StrAppend(&trace, "calls($1,{sync,step,[", distance, "]})\n");
    return library_verdicts("invariants/variant.hml", trace);
  };
  EXPECT_THAT(of_steps({5, 3, 0}), IsEmpty());
  EXPECT_THAT(of_steps({5, 3, 3, 1, -1}), ElementsAre("no@4", "no@6"));
}

TEST(Library, Progress) {
  const auto after_asking = [](Bytes rest) {
    return library_verdicts("invariants/progress.hml",
                            absl::StrCat("init($1,$9,{locker_client,loop,[l]})\n"
                                         "calls($1,{locker_client,use_lock,[l]})\n",
                                         rest));
  };
  EXPECT_THAT(after_asking("calls($1,{locker_client,enter_critical,[$1]}) at 5000\ntick at 9000"), IsEmpty());
  EXPECT_THAT(after_asking("exit($1,killed)\ntick at 9000"), IsEmpty());
  EXPECT_THAT(after_asking("tick at 5001"), ElementsAre("no@3"));
}

TEST(Library, Mutex) {
  const auto with_between = [](Bytes between) {
    return library_verdicts("locker/mutex.hml",
                            absl::StrCat("init($1,$9,{locker_client,loop,[l]})\n"
                                         "init($2,$9,{locker_client,loop,[l]})\n"
                                         "calls($1,{locker_client,enter_critical,[$1]})\n",
                                         between, "\ncalls($2,{locker_client,enter_critical,[$2]})"));
  };
  EXPECT_THAT(with_between("calls($1,{locker_client,exit_critical,[$1]})"), IsEmpty());
  EXPECT_THAT(with_between("exit($1,killed)"), ElementsAre("no@5"));
}

}  // namespace
}  // namespace mcn::test
