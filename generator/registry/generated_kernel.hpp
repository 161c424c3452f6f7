#pragma once

#include "analyse/extent.hpp"
#include "cpu/cpu.hpp"
#include "gpu/gpu.hpp"
#include "item.hpp"

#include <string>

namespace kiln::gen {

/// All that the back ends have made of one kernel.
struct GeneratedKernel {
  Item item;
  std::string symbol;  ///< Unique in a program. Every name that is generated for the kernel starts with it.
  Backend backends = Backend::none;
  ExtentRule extent = {};
  llvm::Function* bounds = nullptr;
  CpuCode cpu = {};
  llvm::GlobalVariable* checked = nullptr;
  CudaSource cuda = {};
  std::vector<std::pair<Variant, CudaSource>> variants = {};
  std::string metal = {};

  [[nodiscard]] const Declaration& declaration() const { return *item.declaration; }
};

}  // namespace kiln::gen
