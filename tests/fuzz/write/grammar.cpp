#include "write/grammar.hpp"

namespace fuzz {

Code Scope::choose(std::initializer_list<Option> options) const {
  int total = 0;
  for (const Option& option : options) total += option.weight;
  const Option* chosen = options.begin();
  for (int draw = random.between(1, total); draw > chosen->weight; ++chosen) draw -= chosen->weight;
  return (*chosen)();
}

Scope Scope::operand() const {
  Scope inner = *this;
  --inner.depth;
  return inner;
}

Scope Scope::nested() const {
  Scope inner = *this;
  --inner.nesting;
  return inner;
}

Scope Scope::in_loop(const Code& counter) const {
  Scope inner = nested();
  --inner.loops_left;
  inner.can_break = inner.can_continue = true;
  inner.counters.push_back(counter);
  return inner;
}

}  // namespace fuzz
