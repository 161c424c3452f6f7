#pragma once

#include "tune/variant.hpp"

#include <string>
#include <vector>

namespace kiln::gen {

struct CudaSource {
  std::string text, entry_point;
  std::vector<detail::CudaArgument> arguments;
};

/// Both leave the item as it is, and throw a UserError for a construct that the language lacks.
CudaSource print_cuda(const Item& item, const Variant* variant = nullptr);
std::string print_metal(const Item& item);

}  // namespace kiln::gen
