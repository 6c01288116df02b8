#include "monitor/compile/probe.h"

#include <absl/container/btree_set.h>

#include <algorithm>

#include "monitor/term/compare.h"

namespace mcn {
namespace {

// `Held =:= Carried`, where one side is worked out from an obligation and the other from an event.
struct Equality {
  Expression held;
  Expression carried;
};
using Equalities = std::vector<Equality>;
// A trigger can match only if all equalities of one of these hold.
using Ways = std::vector<Equalities>;

bool any_part(const Expression& expression, const auto& test) {
  return test(expression) || std::ranges::any_of(expression.operands, [&](const Expression& part) {
           return any_part(part, test);
         });
}

bool reads_below(const Expression& expression, size_t bound) {
  return any_part(expression, [&](const Expression& part) {
    return part.op == Expression::Op::kVariable && part.variable < bound;
  });
}

bool reads_below(const Pattern& pattern, size_t bound) {
  if (pattern.op == Pattern::Op::kSame) return pattern.variable < bound;
  const auto reads = [&](const auto& part) { return reads_below(part, bound); };
  return std::ranges::any_of(pattern.children, reads) || std::ranges::any_of(pattern.expressions, reads);
}

bool is_independent(const Trigger& trigger, size_t bound) {
  const auto reads = [&](const auto& part) { return reads_below(part, bound); };
  return !reads(trigger.pattern.subject) && std::ranges::none_of(trigger.pattern.fields, reads) &&
         std::ranges::none_of(trigger.guard,
                              [&](const auto& clause) { return std::ranges::any_of(clause, reads); });
}

bool same_expression(const Expression& a, const Expression& b) {
  return a.op == b.op && a.variable == b.variable && equal(a.constant, b.constant) &&
         a.builtin == b.builtin && a.op != Expression::Op::kBinary &&
         std::ranges::equal(a.operands, b.operands, same_expression);
}

Ways either_way(Ways a, const Ways& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a.size() <= State::kMaxKeys ? a : Ways(1);
}

Ways both_ways(const Ways& a, const Ways& b) {
  constexpr size_t kMostEqualities = 8;
  if (a.size() * b.size() > State::kMaxKeys || a.front().size() >= kMostEqualities) return a;
  Ways products;
  for (const Equalities& first : a) {
    for (const Equalities& second : b) {
      Equalities& product = products.emplace_back(first);
      product.insert(product.end(), second.begin(), second.end());
    }
  }
  return products;
}

class ProbeBuilder {
 public:
  explicit ProbeBuilder(size_t bound) : bound_(bound) {}

  // Where `pattern` compares with a held variable, the result binds it.
  Pattern relax(const Pattern& pattern) {
    using Op = Pattern::Op;
    if (pattern.op == Op::kSame || pattern.op == Op::kBind) {
      const bool first =
          (pattern.op == Op::kBind || pattern.variable < bound_) && set_.insert(pattern.variable).second;
      return first ? Pattern{.op = Op::kBind, .variable = pattern.variable} : Pattern{};
    }
    const auto needs_obligation = [&](const Pattern& part) {
      return !std::ranges::all_of(part.expressions, [&](const Expression& e) { return is_carried(e); });
    };
    if (needs_obligation(pattern)) return {};
    Pattern relaxed = {.op = pattern.op,
                       .literal = pattern.literal,
                       .expressions = pattern.expressions,
                       .type = pattern.type};
    for (const Pattern& child : pattern.children) {
      // The segments before one of unknown size still lie where they did.
      if (child.op == Op::kSegment && needs_obligation(child)) {
        relaxed.children.push_back(
            {.op = Op::kSegment, .children = {Pattern{}}, .type = {.base = SegmentType::Base::kBits}});
        break;
      }
      relaxed.children.push_back(relax(child));
    }
    return relaxed;
  }

  // After relax().
  Ways ways(const Guard& guard) const {
    Equalities repeated;
    for (const VariableIndex index : set_) {
      const Expression variable = {.op = Expression::Op::kVariable, .variable = index};
      if (index < bound_) repeated.push_back({variable, variable});
    }
    Ways any;
    for (const std::vector<Expression>& clause : guard) {
      Ways all(1);
      for (const Expression& test : clause) all = both_ways(all, ways(test));
      any = either_way(any, all);
    }
    const bool pattern_suffices = !repeated.empty() && any.size() > 1;
    return any.empty() || pattern_suffices ? Ways{repeated} : both_ways({repeated}, any);
  }

 private:
  bool is_carried(const Expression& expression) const {
    return !any_part(expression, [&](const Expression& part) {
      return part.op == Expression::Op::kVariable &&
             (part.variable < bound_ || !set_.contains(part.variable));
    });
  }

  bool is_held(const Expression& expression) const {
    return reads_below(expression, bound_) && !any_part(expression, [&](const Expression& part) {
             return part.op == Expression::Op::kSelf || part.op == Expression::Op::kNode ||
                    (part.op == Expression::Op::kVariable && part.variable >= bound_);
           });
  }

  Ways ways(const Expression& test) const {
    using Op = Expression::Op;
    const std::vector<Expression>& sides = test.operands;
    if (sides.size() != 2) return Ways(1);
    if (test.op == Op::kAndAlso || test.calls("and")) return both_ways(ways(sides[0]), ways(sides[1]));
    if (test.op == Op::kOrElse || test.calls("or")) return either_way(ways(sides[0]), ways(sides[1]));
    if (test.op != Op::kSame && !test.calls("==")) return Ways(1);
    if (is_held(sides[0]) && is_carried(sides[1])) return {{{sides[0], sides[1]}}};
    if (is_held(sides[1]) && is_carried(sides[0])) return {{{sides[1], sides[0]}}};
    return Ways(1);
  }

  size_t bound_;
  absl::btree_set<VariableIndex> set_;  // by the relaxed pattern
};

// Nothing if the state has no room for another key.
std::optional<Lookup> lookup_for(const Equalities& equalities, State& state) {
  Lookup lookup;
  std::vector<Expression> key;
  for (const auto& [held, carried] : equalities) {
    key.push_back(held);
    lookup.values.push_back(carried);
  }
  const auto is_key = [&](const auto& known) { return std::ranges::equal(known, key, same_expression); };
  lookup.key = static_cast<size_t>(std::ranges::find_if(state.keys, is_key) - state.keys.begin());
  if (lookup.key == State::kMaxKeys) return std::nullopt;
  if (lookup.key == state.keys.size()) state.keys.push_back(std::move(key));
  return lookup;
}

}  // namespace

void add_probe(State& state, Trigger& trigger, size_t bound) {
  trigger.independent = is_independent(trigger, bound);
  if (!state.skips_other_events || trigger.independent || state.is_unchanged_by(trigger)) return;
  ProbeBuilder builder(bound);
  trigger.probe.subject = builder.relax(trigger.pattern.subject);
  for (const Pattern& field : trigger.pattern.fields) trigger.probe.add_field(builder.relax(field));
  const Ways ways = builder.ways(trigger.guard);
  if (std::ranges::any_of(ways, &Equalities::empty)) return;
  for (const Equalities& way : ways) {
    std::optional<Lookup> lookup = lookup_for(way, state);
    if (!lookup) return trigger.lookups.clear();
    trigger.lookups.push_back(std::move(*lookup));
  }
}

}  // namespace mcn
