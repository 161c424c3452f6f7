#pragma once

#include <kiln/detail/call.hpp>

#include "fail.hpp"

namespace kiln::detail {

/// Throws what a work item reported, if one did.
inline void throw_if_failed(const Call& call, const Failure& failure) {
  if (failure.site == 0) return;
  fail("kernel '", call.info().full_name, "' failed in work item (", failure.item[0], ", ", failure.item[1],
       ", ", failure.item[2], "): ", call.code().failures[failure.site - 1]);
}

}  // namespace kiln::detail
