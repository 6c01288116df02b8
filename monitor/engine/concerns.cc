#include "monitor/engine/concerns.h"

namespace mcn {

Concerns::Concerns(const Program& program) {
  constexpr size_t kFewestProperties = 5;
  if (program.size() < kFewestProperties) return;
  noted_.resize(program.size());
  const Trigger anything;
  for (size_t kind = 0; kind < kActionKinds; ++kind) {
    std::vector<Sieve::Candidate> candidates;
    for (uint32_t index = 0; index < program.size(); ++index) {
      if (!program[index]->ignores_unmatched_events) candidates.push_back({index, &anything});
      for (const State& state : program[index]->states) {
        for (const uint32_t trigger : state.triggers_by_kind[kind]) {
          candidates.push_back({index, &state.triggers[trigger]});
        }
      }
    }
    sieves_[kind] = Sieve(candidates);
  }
}

Concerns::Found Concerns::look_up(const Event& event) {
  ++round_;
  for (const uint32_t property : sieves_[action_index(event.kind)].passing(event)) noted_[property] = round_;
  return {noted_.data(), round_};
}

}  // namespace mcn
