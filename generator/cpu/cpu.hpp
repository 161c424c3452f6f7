#pragma once

#include "analyse/guards.hpp"
#include "cpu/access_patterns.hpp"
#include "cpu/gang.hpp"

#include <vector>

namespace kiln::gen {

struct CpuVariant {
  const Target* target;
  llvm::Function* entry;
  Plan plan;
  std::uint64_t scratch_bytes;
};

struct CpuCode {
  std::vector<CpuVariant> variants;
  int instructions_per_item = 0;
  std::vector<int> table_slots = {};  ///< See detail::Slot::is_table.
  AccessNotes accesses = {};          ///< Of the interior, on the widest instruction set.
};

/// Adds an entry for each of the machine's instruction sets to the item's module, which must hold the
/// library. Spoils the item's function for other back ends, and may add to its failures.
CpuCode generate_cpu(Item& item, const Machine& machine, llvm::StringRef symbol);

/// Passes vectors from stores to later loads of the same stack block by shuffles, and drops what that spares.
void forward_stores(llvm::Function& function);

/// Needs LCSSA. Unrolls short loops with an exit test after each copy. Where the count depends on the data, a
/// loop for the remainder would mispredict a second time, and one branch for all repeats is predicted worse
/// than several.
void unroll_keeping_exits(llvm::Function& function);

/// Has masks cross from block to block as vectors of integers, on a target without mask registers.
void widen_masks(llvm::Function& function, const Target& target);

}  // namespace kiln::gen
