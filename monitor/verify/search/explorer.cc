#include "monitor/verify/search/explorer.h"

#include <absl/strings/str_cat.h>

namespace mcn::verify {
namespace {

constexpr uint64_t kChecksBetweenReports = 64;

bool has_obligation(const World& world) {
  return std::ranges::find(world.facts, Fact::Kind::kObligation, &Fact::kind) != world.facts.end();
}

}  // namespace

const std::vector<Move>& Explorer::visit(Bytes state) {
  if (state.empty()) {
    here_ = {};
    moves_ = {Move()};
  } else {
    packer_.unpack(state, here_);
    system_.list_moves(here_, moves_);
  }
  return moves_;
}

std::optional<Bytes> Explorer::follow(Move move) {
  ++effort_.transitions;
  there_ = here_;
  try {
    system_.make(move, there_);
  } catch (const Bound& bound) {
    if (problem_.empty()) problem_ = bound.message;
    return std::nullopt;
  }
  if (there_.tracking && !has_obligation(there_)) return std::nullopt;
  return packer_.pack(there_);
}

Path Explorer::path_to(StateNumber state, const StateStore& store) {
  Path path;
  for (; store.parent(state) != kNoState; state = store.parent(state)) {
    const std::vector<Move>& moves = visit(store.at(store.parent(state)));
    path.push_back(*std::ranges::find_if(moves, [&](Move move) { return follow(move) == store.at(state); }));
  }
  std::ranges::reverse(path);
  return path;
}

bool Explorer::may_go_on(size_t states, size_t bytes) {
  if (stopped_) return false;
  effort_.states = states;
  effort_.bytes = std::max(effort_.bytes, bytes + system_.values().bytes());
  if (states > scenario_.most_states)
    return stop(absl::StrCat("there are more than ", scenario_.most_states, " states (--max-states)"));
  if (effort_.bytes > scenario_.most_bytes)
    return stop(absl::StrCat("the states outgrew ", scenario_.most_bytes >> 20U, " MiB (--max-memory)"));
  return checks_++ % kChecksBetweenReports != 0 || progress_(effort_) || stop("the search was interrupted");
}

bool Explorer::stop(std::string reason) {
  problem_ = problem_.empty() ? std::move(reason) : absl::StrCat(reason, "; before that, ", problem_);
  stopped_ = true;
  return false;
}

}  // namespace mcn::verify
