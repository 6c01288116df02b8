// Follows the moves of a system from one packed state to the next, within the bounds of a search.
#pragma once

#include "monitor/verify/model/system.h"
#include "monitor/verify/search/state_store.h"

namespace mcn::verify {

// Moves from the empty state. Each is meant for the packed form of the state before it.
using Path = std::vector<Move>;

struct Effort {
  uint64_t states = 0;
  uint64_t transitions = 0;
  size_t bytes = 0;
};

// Called often. False stops the search.
using Progress = std::function<bool(const Effort&)>;

class Explorer {
 public:
  Explorer(System& system, const Scenario& scenario, Progress progress)
      : system_(system), scenario_(scenario), progress_(std::move(progress)), packer_(system.values()) {}

  // Goes to a state. An empty one is where everything begins.
  const std::vector<Move>& visit(Bytes state);
  const World& here() const { return here_; }
  // Whether nothing but a crash can happen here.
  bool is_stuck() const { return moves_.empty() || moves_.front().kind == Move::Kind::kCrash; }

  // The state after a move from here; none if the move hits a bound or ends the obligation that is tracked.
  std::optional<Bytes> follow(Move move);
  const World& there() const { return there_; }
  const Renaming& renaming() const { return packer_.renaming(); }

  Path path_to(StateNumber state, const StateStore& store);

  // False, once and for all, when the search must stop.
  bool may_go_on(size_t states, size_t bytes);
  bool stopped() const { return stopped_; }
  const Effort& effort() const { return effort_; }
  // Why some runs were not followed to their end, if so.
  const std::string& problem() const { return problem_; }
  System& system() { return system_; }

 private:
  bool stop(std::string reason);

  System& system_;
  const Scenario& scenario_;
  Progress progress_;
  Packer packer_;
  World here_;
  World there_;
  std::vector<Move> moves_;
  Effort effort_;
  uint64_t checks_ = 0;
  std::string problem_;
  bool stopped_ = false;
};

}  // namespace mcn::verify
