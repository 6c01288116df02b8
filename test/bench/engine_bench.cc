// The C node's side alone, from the bytes of the shim's batches to verdicts.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "cnode/session/decoder.h"
#include "monitor/compile/compiler.h"
#include "monitor/report/json_reporter.h"
#include "test/session/batch_builder.h"

namespace mcn {
namespace {

constexpr size_t kBatchSize = 512;
constexpr Bytes kP3 =
    "with m:loop(_) monitor [_ <- _, m:loop(_)] max(X. [_ ? {_, {add, A, B}}] and("
    "[_:_ ! {ok, Res} when Res =/= A + B]ff, [_:_ ! {ok, Res} when Res =:= A + B]X)).";

class Discard final : public Writer {
  void write(Bytes text) override { benchmark::DoNotOptimize(text); }
  void log(Bytes /*text*/) override {}
  void status(Bytes /*line*/) override {}
  void flush() override {}
};

class Rig {
 public:
  explicit Rig(Bytes spec, size_t processes = 1)
      : checker_(compile_file(Source("bench.hml", std::string(spec))).properties, reporter_,
                 Syntax::kErlang) {
    checker_.set_node(std::string(BatchBuilder::kNode));
    for (Slot slot = 0; slot < processes; ++slot) decoder_.take_batch(BatchBuilder().init(slot).finish());
  }

  BatchBuilder& next() {
    if (builder_.size() == kBatchSize) seal();
    ++events_;
    return builder_;
  }
  void request(Slot slot, Bytes message) {
    next().add(RecordKind::kRecv, slot, absl::StrCat("{<0.9.0>,", message, "}"));
  }
  void reply(Slot slot, Bytes message) {
    next().add(RecordKind::kSend, slot, absl::StrCat("<0.9.0>,", message));
  }

  // Feeds what was built so far once, as a preparation.
  void prepare() {
    feed();
    batches_.clear();
    events_ = 0;
  }

  void run(benchmark::State& state, bool violates = false) {
    for ([[maybe_unused]] auto round : state) feed();
    state.SetItemsProcessed(state.iterations() * events_);
    Summary summary;
    checker_.add_to(summary);
    const bool as_planned = (summary.total(&PropertyStats::violations) > 0) == violates &&
                            summary.gaps == 0 && summary.total(&PropertyStats::stopped) == 0 &&
                            summary.total(&PropertyStats::active) > 0;
    if (!as_planned) state.SkipWithError("the property did not check what it was meant to");
  }

 private:
  void seal() { batches_.push_back(std::exchange(builder_, {}).finish()); }
  void feed() {
    if (builder_.size() > 0) seal();
    for (const std::string& batch : batches_) decoder_.take_batch(batch);
  }

  Discard discard_;
  JsonReporter reporter_{discard_};
  Checker checker_;
  Decoder decoder_{checker_, false};
  BatchBuilder builder_;
  std::vector<std::string> batches_;
  int64_t events_ = 0;
};

size_t resident_bytes() {
  malloc_trim(0);
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<size_t>(getpagesize());
}

// Each exchange goes to a process picked at random.
void p3_with_instances(benchmark::State& state) {
  const auto processes = static_cast<size_t>(state.range(0));
  const size_t before = resident_bytes();
  Rig rig(kP3, processes);
  if (processes > 1000)
    state.counters["bytes_an_instance"] =
        static_cast<double>(resident_bytes() - before) / static_cast<double>(processes);
  std::minstd_rand random(1);
  for (int n = 1000; n < 1000 + std::max<int64_t>(state.range(0), 4096); ++n) {
    const auto slot = static_cast<Slot>(random() % processes);
    rig.request(slot, absl::StrCat("{add,", n, ",7}"));
    rig.reply(slot, absl::StrCat("{ok,", n + 7, "}"));
  }
  rig.run(state);
}
BENCHMARK(p3_with_instances)->Arg(10)->Arg(1'000'000);

// Each reply closes the oldest obligation, and each request opens one.
void open_obligations(benchmark::State& state, Bytes demand) {
  constexpr int64_t kKeys = 400'000;
  Rig rig(absl::StrCat("with m:loop(_) monitor every [_ ? {_, {get, K}}] ", demand, "."));
  const auto request = [&](int64_t key) { rig.request(0, absl::StrCat("{get,", key % kKeys + 1000, "}")); };
  for (int64_t key = 0; key < state.range(0); ++key) request(key);
  rig.prepare();
  for (int64_t key = 0; key < kKeys; ++key) {
    request(key + state.range(0));
    rig.reply(0, absl::StrCat("{", key + 1000, ",ok}"));
  }
  rig.run(state);
}
BENCHMARK_CAPTURE(open_obligations, plain, "never [_:_ ! {K, bad}] until [_:_ ! {K, _}]")
    ->Arg(10)
    ->Arg(100'000);
BENCHMARK_CAPTURE(open_obligations, or, "(expect [_:_ ! {K, ok}] or expect [_:_ ! {K, busy}])")
    ->Arg(10)
    ->Arg(100'000);

void exchanges(benchmark::State& state, Bytes spec, Bytes request, Bytes reply, bool violates = false) {
  Rig rig(spec);
  for (int n = 0; n < 1024; ++n) {
    rig.request(0, request);
    rig.reply(0, reply);
  }
  rig.run(state, violates);
}

void wide_conjunction(benchmark::State& state) {
  std::string spec = "with m:loop(_) monitor max(X. and([else]X";
  for (int n = 0; n < state.range(0); ++n) absl::StrAppend(&spec, ", [_ ? {_, {op", n, ", A}} when A < 0]ff");
  exchanges(state, spec + ")).", "{op7,1}", "{ok,1}");
}
BENCHMARK(wide_conjunction)->Arg(10)->Arg(1000);

void many_properties(benchmark::State& state) {
  std::string spec;
  for (int n = 0; n < 100; ++n)
    absl::StrAppend(&spec, "with m:loop(_) monitor never [_ ? {_, {op", n, ", A}} when A < 0].\n");
  exchanges(state, spec, "{op7,1}", "{ok,1}");
}
BENCHMARK(many_properties);

void maps_and_binaries(benchmark::State& state) {
  exchanges(
      state,
      R"(with m:loop(_) monitor every [_ ? {_, #{<<"path">> := <<"/users/", Id/binary>>, method := get}}]
                 [_:_ ! #{status := 200, user := #{id := Other}} when Other =/= Id]ff.)",
      R"(#{method => get, <<"path">> => <<"/users/12345">>, headers => [{<<"host">>,<<"example">>}], version => {1,1}})",
      R"(#{status => 200, user => #{id => <<"12345">>, name => <<"somebody">>, roles => [admin,user]}})");
}
BENCHMARK(maps_and_binaries);

void bignums(benchmark::State& state) {
  exchanges(state, kP3,
            "{add,100000000000000000000000000000000000001,200000000000000000000000000000000000002}",
            "{ok,300000000000000000000000000000000000003}");
}
BENCHMARK(bignums);

void queue_of_requests(benchmark::State& state) {
  Rig rig(
      "with m:loop(_) monitor max(X(Q = []). and([_ ? {C, _}]X(Q ++ [C]), [_:C ! _ when C =/= hd(Q)]ff, [_:_ "
      "! _]X(tl(Q)), [else]X(Q))).");
  for (int n = 0; n < state.range(0); ++n) rig.request(0, "stp");
  rig.prepare();
  for (int n = 0; n < 1024; ++n) {
    rig.request(0, "stp");
    rig.reply(0, "bye");
  }
  rig.run(state);
}
BENCHMARK(queue_of_requests)->Arg(10)->Arg(1000);

void model_of_a_store(benchmark::State& state) {
  Rig rig(
      "with m:loop(_) monitor max(X(M = #{}). and([_ ? {_, {put, K, V}}]X(M#{K => V}), "
      "[_:_ ! {K, V} when map_get(K, M) =/= V]ff, [else]X(M))).");
  for (int key = 0; key < state.range(0); ++key) rig.request(0, absl::StrCat("{put,", key, ",none}"));
  rig.prepare();
  std::minstd_rand random(1);
  for (int n = 0; n < 1024; ++n) {
    const auto key = random() % static_cast<size_t>(state.range(0));
    rig.request(0, absl::StrCat("{put,", key, ",", n, "}"));
    rig.reply(0, absl::StrCat("{", key, ",", n, "}"));
  }
  rig.run(state);
}
BENCHMARK(model_of_a_store)->Arg(10)->Arg(1000);

void flood_of_violations(benchmark::State& state) {
  exchanges(state, "with m:loop(_) monitor never [_ ? {_, Request} | _:_ ! _].", "{add,1,2}", "{ok,3}", true);
}
BENCHMARK(flood_of_violations);

}  // namespace
}  // namespace mcn

BENCHMARK_MAIN();
