#include "monitor/compile/property.h"

#include <algorithm>

namespace mcn {

Truth Selector::selects(const Event& event, Frame& frame) const {
  if (name) return event.fields[4].is_atom(*name) ? Truth::kTrue : Truth::kFalse;
  if ((module && !event.fields[1].is_atom(*module)) || !event.fields[2].is_atom(function))
    return Truth::kFalse;
  Matcher matcher(frame);
  return matcher.match(arguments, event.fields[3]) ? matcher.conclude(guard) : Truth::kFalse;
}

Truth Property::selects(const Event& event, Frame& frame) const {
  frame.values.resize(std::max(frame.values.size(), variable_count));
  frame.self = event.subject;
  Truth any = Truth::kFalse;
  for (const Selector& selector : selectors) {
    const Truth result = selector.selects(event, frame);
    if (result == Truth::kTrue) return result;
    if (result == Truth::kUnknown) any = result;
  }
  return any;
}

bool Property::sees_call(const Event& event) const {
  const auto arity = static_cast<size_t>(list_length(event.fields[2]).as_int());
  return std::ranges::any_of(functions, [&](const Function& function) {
    return function.arity == arity && event.fields[1].is_atom(function.name) &&
           event.fields[0].is_atom(function.module);
  });
}

bool Property::has_deadline() const {
  return std::ranges::any_of(states, [](const State& state) { return state.within.has_value(); });
}

}  // namespace mcn
