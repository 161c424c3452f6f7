#pragma once

#include "item.hpp"

namespace kiln::gen {

/// The optimiser turns guards against a power of two into tests of bits: `x < 8 && y < 8` into
/// `(x | y) < 8`, and `i < 8 && i % 2 == 0` into `(i & ~6) == 0`. This spells out the comparisons again.
void unmerge_guards(const Item& item);

}  // namespace kiln::gen
