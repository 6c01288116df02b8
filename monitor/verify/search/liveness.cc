// The graph here has a node for each reachable state and each `expect` that is open in it, and the moves that
// leave that one open. A run starves the `expect` if it stays in one strongly connected component.
//
// Each edge renames the processes, so fairness cannot be read off their numbers. A thread is a node and a
// process in it, and edges join threads. A component is fair if each set of joined threads has one that is
// served: its process moves, cannot move, or is gone. (Emerson and Sistla's annotated quotient.)
#include "monitor/verify/search/liveness.h"

#include <absl/container/flat_hash_set.h>

#include <numeric>

namespace mcn::verify {
namespace {

struct Edge {
  Move move;
  StateNumber target = kNoState;
  const Renaming* renaming = nullptr;
  uint64_t served = 0;  // processes of the source
};

class ThreadSets {
 public:
  explicit ThreadSets(size_t count) : leader_(count), served_(count) {
    std::iota(leader_.begin(), leader_.end(), 0);
  }

  void serve(size_t thread) { served_[find(thread)] = true; }
  void join(size_t a, size_t b) {
    if (served_[find(a)]) serve(b);
    leader_[find(a)] = find(b);
  }
  bool all_served() {
    for (size_t thread = 0; thread < leader_.size(); ++thread) {
      if (!served_[find(thread)]) return false;
    }
    return true;
  }

 private:
  size_t find(size_t thread) {
    while (leader_[thread] != thread) thread = leader_[thread] = leader_[leader_[thread]];
    return thread;
  }

  std::vector<size_t> leader_;
  std::vector<bool> served_;
};

class StarvationSearch {
 public:
  StarvationSearch(Explorer& explorer, const StateStore& reachable)
      : explorer_(explorer), reachable_(reachable) {}

  std::optional<Lasso> run() {
    add_nodes();
    add_edges();
    if (!explorer_.stopped()) find_components();
    if (best_ == kNoState) return std::nullopt;
    return Lasso{stem_to(best_), cycle_from(best_)};
  }

 private:
  bool may_go_on() {
    constexpr size_t kBytesForNode = 32;
    return explorer_.may_go_on(reachable_.size() + nodes_.size(), reachable_.bytes() + nodes_.bytes() +
                                                                      nodes_.size() * kBytesForNode +
                                                                      targets_.size() * sizeof(StateNumber));
  }

  std::vector<Move> tracking_moves(StateNumber state) {
    explorer_.visit(reachable_.at(state));
    std::vector<Move> moves;
    for (uint32_t index = 0; index < explorer_.here().facts.size(); ++index) {
      const Fact& fact = explorer_.here().facts[index];
      if (fact.kind == Fact::Kind::kObligation && explorer_.system().watcher()->is_expectation(fact.value))
        moves.push_back({Move::Kind::kTrack, kNobody, index});
    }
    return moves;
  }

  // In the order of their distance from the start.
  void add_nodes() {
    for (StateNumber state = 0; state < reachable_.size() && may_go_on(); ++state) {
      for (const Move move : tracking_moves(state)) nodes_.insert(*explorer_.follow(move), state);
    }
    seeds_ = nodes_.size();
  }

  // Where packing is not canonical, an edge can find a new node. Its parent is then a node too.
  void add_edges() {
    for (StateNumber node = 0; node < nodes_.size() && may_go_on(); ++node) {
      first_edge_.push_back(targets_.size());
      for (const Move move : explorer_.visit(nodes_.at(node))) {
        if (const auto next = explorer_.follow(move)) targets_.push_back(nodes_.insert(*next, node));
      }
      if (explorer_.is_stuck()) {
        best_ = node;
        break;
      }
    }
    first_edge_.resize(nodes_.size() + 1, targets_.size());
  }

  // Tarjan's algorithm, without recursion.
  void find_components() {
    component_.assign(nodes_.size(), kNoState);
    std::vector<StateNumber> arrival(nodes_.size(), kNoState);
    std::vector<StateNumber> low(nodes_.size());
    std::vector<StateNumber> open;
    std::vector<std::pair<StateNumber, size_t>> path;
    StateNumber clock = 0;
    const auto arrive = [&](StateNumber node) {
      arrival[node] = low[node] = clock++;
      open.push_back(node);
      path.emplace_back(node, first_edge_[node]);
    };
    for (StateNumber root = 0; root < nodes_.size(); ++root) {
      if (arrival[root] == kNoState) arrive(root);
      while (!path.empty()) {
        const auto [node, edge] = path.back();
        if (edge == first_edge_[node + 1]) {
          path.pop_back();
          if (low[node] == arrival[node]) close_component(node, open);
        } else if (const StateNumber next = targets_[edge]; arrival[next] == kNoState) {
          arrive(next);
        } else {
          if (component_[next] == kNoState) low[node] = std::min(low[node], low[next]);
          ++path.back().second;
        }
      }
    }
  }

  void close_component(StateNumber root, std::vector<StateNumber>& open) {
    std::vector<StateNumber> members;
    for (; component_[root] == kNoState; open.pop_back()) {
      members.push_back(open.back());
      component_[open.back()] = root;
    }
    const auto first = targets_.begin() + static_cast<ptrdiff_t>(first_edge_[root]);
    const auto last = targets_.begin() + static_cast<ptrdiff_t>(first_edge_[root + 1]);
    if (members.size() == 1 && std::find(first, last, root) == last) return;
    if (const StateNumber nearest = std::ranges::min(members); nearest < best_ && is_fair(members))
      best_ = nearest;
  }

  // The edges from `node` that stay in its component.
  void for_each_edge(StateNumber node, absl::FunctionRef<void(const Edge&)> visit) {
    const std::vector<Move>& moves = explorer_.visit(nodes_.at(node));
    uint64_t idle = UINT64_MAX;
    for (const Move move : moves) {
      if (move.kind != Move::Kind::kCrash) idle &= ~bit(move.process);
    }
    for (const Move move : moves) {
      const auto next = explorer_.follow(move);
      const StateNumber target = next ? nodes_.find(*next) : kNoState;
      if (target == kNoState || component_[target] != component_[node]) continue;
      Edge edge = {move, target, &explorer_.renaming(), idle | bit(move.process)};
      for (Name p = 0; p < process_count(); ++p) {
        if (explorer_.renaming()[p] == kNobody) edge.served |= bit(p);
      }
      visit(edge);
    }
  }

  Name process_count() const { return explorer_.here().process_count(); }

  bool is_fair(const std::vector<StateNumber>& members) {
    absl::flat_hash_map<StateNumber, size_t> first_thread;
    size_t count = 0;
    for (const StateNumber node : members) {
      explorer_.visit(nodes_.at(node));
      first_thread[node] = std::exchange(count, count + process_count());
    }
    ThreadSets threads(count);
    for (const StateNumber node : members) {
      if (!may_go_on()) return false;
      for_each_edge(node, [&](const Edge& edge) {
        for (Name p = 0; p < process_count(); ++p) {
          const Name renamed = (*edge.renaming)[p];
          if ((edge.served & bit(p)) != 0) threads.serve(first_thread[node] + p);
          if (renamed != kNobody) threads.join(first_thread[node] + p, first_thread[edge.target] + renamed);
        }
      });
    }
    return threads.all_served();
  }

  Path stem_to(StateNumber node) {
    const auto leads_to_node = [&](Move move) { return explorer_.follow(move) == nodes_.at(node); };
    const StateNumber parent = nodes_.parent(node);
    Path stem = node < seeds_ ? explorer_.path_to(parent, reachable_) : stem_to(parent);
    const std::vector<Move> moves =
        node < seeds_ ? tracking_moves(parent) : explorer_.visit(nodes_.at(parent));
    stem.push_back(*std::ranges::find_if(moves, leads_to_node));
    return stem;
  }

  // Serves each process of `start` in turn, then returns. Repeating that is fair, whatever it permutes.
  Path cycle_from(StateNumber start) {
    explorer_.visit(nodes_.at(start));
    if (explorer_.is_stuck()) return {};
    Path cycle;
    uint64_t waiting = UINT64_MAX >> (kFirstRef - process_count());
    for (StateNumber node = start; waiting != 0 || node != start;) {
      const Name wanted = waiting == 0 ? kNobody : static_cast<Name>(std::countr_zero(waiting));
      for (const Move move : shortest_leg(node, wanted, start)) {
        for_each_edge(StateNumber{node}, [&](const Edge& edge) {
          if (edge.move != move) return;
          uint64_t left = std::exchange(waiting, 0) & ~edge.served;
          for (; left != 0; left &= left - 1)
            waiting |= bit((*edge.renaming)[static_cast<size_t>(std::countr_zero(left))]);
          node = edge.target;
        });
        cycle.push_back(move);
      }
    }
    return cycle;
  }

  // The fewest moves from `from` that serve `wanted` or, if that is nobody, reach `home`.
  Path shortest_leg(StateNumber from, Name wanted, StateNumber home) {
    struct Visit {
      StateNumber node;
      Name process;
      size_t before;
      Move move;
    };
    std::vector<Visit> visits = {{from, wanted, 0, {}}};
    absl::flat_hash_set<std::pair<StateNumber, Name>> seen = {{from, wanted}};
    Path leg;
    size_t index = 0;
    for (; leg.empty(); ++index) {
      const Name process = visits[index].process;
      for_each_edge(visits[index].node, [&](const Edge& edge) {
        const bool arrives = wanted == kNobody ? edge.target == home : (edge.served & bit(process)) != 0;
        if (arrives && leg.empty()) leg = {edge.move};
        if (const Name renamed = (*edge.renaming)[process]; seen.emplace(edge.target, renamed).second)
          visits.push_back({edge.target, renamed, index, edge.move});
      });
    }
    for (--index; index != 0; index = visits[index].before) leg.push_back(visits[index].move);
    std::ranges::reverse(leg);
    return leg;
  }

  Explorer& explorer_;
  const StateStore& reachable_;
  StateStore nodes_;
  size_t seeds_ = 0;  // the first nodes, whose parents are reachable states
  std::vector<size_t> first_edge_;
  std::deque<StateNumber> targets_;
  std::vector<StateNumber> component_;
  StateNumber best_ = kNoState;
};

}  // namespace

std::optional<Lasso> find_starvation(Explorer& explorer, const StateStore& reachable) {
  return StarvationSearch(explorer, reachable).run();
}

}  // namespace mcn::verify
