#pragma once

#include "gpu/dialect.hpp"
#include "item.hpp"

namespace kiln::gen::gpu {

/// Throws a UserError for the first instruction or parameter that the language has nothing for.
void refuse_what_is_lacking(const Item& item, const Dialect& dialect);

}  // namespace kiln::gen::gpu
