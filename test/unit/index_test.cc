// What keeps an event cheap when an instance holds much.
#include <map>
#include <random>

#include "monitor/term/compare.h"
#include "monitor/term/indexed_map.h"
#include "test/unit/support.h"

namespace mcn::test {
namespace {

const std::string kStarted = "init($1,$9,{m,loop,[0]})\n";

std::string expecting(Bytes answer) {
  return absl::StrCat("with m:loop(_) monitor every [_ ? {ask, K}] expect [_ ? ", answer, "] within 5ms.");
}

bool is_looked_up(Bytes answer) {
  const Program properties = program(expecting(answer));
  const auto expects = std::ranges::find(properties[0]->states, State::Kind::kExpect, &State::kind);
  return !expects->triggers.at(0).lookups.empty();
}

TEST(Index, FindsExactlyTheAnsweredObligationsWhereverTheKeyIs) {
  // An action, and a message that answers the question @.
  for (const auto& [answer, message] : std::vector<std::pair<Bytes, Bytes>>{
           {"<<2, K:16, _/binary>>", "<<2,0,@,7>>"},
           {"<<N, _:N/binary, K>>", "<<2,0,0,@>>"},
           {"<<K, _:K/bits, _/bits>>", "<<@,0,0,0,0,0>>"},
           {"{J} when J == K", "{@.0}"},
           {"{J} when J == {[K], #{a => 1 bsl 70}}", "{{[@.0],#{a => 1180591620717411303424.0}}}"},
           {"M when map_get(id, M) =:= K", "#{id => @}"},
           {"{Name, #{Name := K}}", "{id,#{id => @}}"},
           {"{J} when K + 100 =:= J + 100", "{@}"},
           {"{R, J} when R =:= ok, J =:= K; R =:= error, J =:= K", "{error,@}"},
       }) {
    EXPECT_TRUE(is_looked_up(answer)) << answer;
    const std::string ask = "recv($1,{ask,@})\n";
    const std::string tell = absl::StrCat("recv($1,", message, ")\n");
    const std::string trace = kStarted + numbered(ask, 30) + numbered(tell, 29) + "tick at 9";
    const Transcript run = replay(expecting(answer), trace);
    ASSERT_THAT(run.verdicts(), ElementsAre("no@61")) << answer;
    EXPECT_THAT(*run.reports[0].bindings, ElementsAre(testing::Pair("K", "30"))) << answer;
  }
}

TEST(Index, IsNotUsedWhereItCouldMissAnObligation) {
  for (const Bytes answer : {"{J} when J > K", "{J, L} when J =:= K; L", "{J} when J + K =:= 5",
                             "{J} when not (J =:= K)", "{J} when J =:= {K, self()}", "#{K := _}"}) {
    EXPECT_FALSE(is_looked_up(answer)) << answer;
  }
}

TEST(IndexedMap, UpdatesGiveTheBytesOfAMapThatIsBuiltAfresh) {
  std::mt19937 random(1);
  Arena arena;
  const auto any_term = [&] {
    const Term number = Term::integer(static_cast<int64_t>(random() % 30) * 100);
    const std::array<Term, 5> choices = {number, Term::real(static_cast<double>(number.as_int())),
                                         arena.tuple({number}), arena.list({number, number}),
                                         Term::atom(Bytes("abcdefgh").substr(random() % 8))};
    return choices[random() % choices.size()];
  };
  std::map<Term, Term, KeyOrder> model;
  Term map = arena.map({});
  for (int round = 0; round < 400; ++round) {
    std::vector<MapEntry> changes(1 + random() % 4);
    for (auto& [key, value] : changes) model[key = any_term()] = value = any_term();
    map = arena.updated_map(map, changes);
    std::vector<MapEntry> entries(model.rbegin(), model.rend());
    const Term afresh = arena.map(absl::MakeSpan(entries));
    ASSERT_EQ(OwnedTerm(map), OwnedTerm(afresh));
    ASSERT_EQ(OwnedTerm(arena.tuple({map, Term::nil()}).element(0)), OwnedTerm(afresh));
    const Term key = any_term();
    ASSERT_EQ(to_string(map_find(map, key)), model.contains(key) ? to_string(model[key]) : "_");
  }
  EXPECT_TRUE(is_indexed_map(map));
}

TEST(HeldValues, AMapModelsAStore) {
  EXPECT_THAT(verdicts("with m:loop(_) monitor max(X(M = #{}). and([_ ? {put, K, V}] X(M#{K => V}), "
                       "[_ ? {got, K, V} when map_get(K, M) =/= V] ff, [else] X(M))).",
                       kStarted + numbered("recv($1,{put,@,@})\n", 50) + "recv($1,{put,20,new})\n" +
                           numbered("recv($1,{got,@,@})\n", 50)),
              ElementsAre("no@72"));
}

TEST(HeldValues, AListModelsABag) {
  EXPECT_THAT(
      verdicts(
          "with m:loop(_) monitor max(X(L = []). and([_ ? {in, K}] X([K | L]), [_ ? {out, K}] X(L -- [K]), "
          "[_ ? {is, Now} when Now =/= L] ff, [else] X(L))).",
          kStarted + R"(
    recv($1,{in,1})
    recv($1,{in,"b"})
    recv($1,{in,1})
    recv($1,{out,1.0})
    recv($1,{is,[1,"b",1]})
    recv($1,{out,1})
    recv($1,{is,["b",1]})
    recv($1,{out,1})
    recv($1,{out,[98]})
    recv($1,{is,[]})
    recv($1,{is,[1]}))"),
      ElementsAre("no@12"));
}

}  // namespace
}  // namespace mcn::test
