// What the version of a kernel that runs the interior may take for granted. Each back end tests it,
// and gives all else to the general version.
#pragma once

#include "analyse/interior.hpp"

#include <optional>
#include <vector>

namespace kiln::gen {

/// A buffer that the kernel only ever updates with one kind of relaxed atomic, and whose results it never
/// uses. If it is small, a box updates a copy of its own, and folds that into the buffer at the end.
struct Table {
  unsigned argument;
  llvm::AtomicRMWInst::BinOp operation;
  llvm::Type* type;
};

enum class Version { general, interior };

struct Specialisation {
  Interior interior;
  bool buffers_are_apart = false;  ///< No writable buffer overlaps another.
  bool is_repeatable = false;      ///< With the buffers apart, running an item twice does no harm.
  bool has_loops = false;
  std::vector<Table> tables;
  std::vector<unsigned> write_only;      ///< Arguments whose stores may bypass the cache.
  std::optional<Polynomial> main_store;  ///< The byte offset of a store along X, which rows align to.
  unsigned main_argument = 0;
  /// If X and Y serve only to make these byte offsets, rows that follow each other in all can run as one.
  std::vector<Polynomial> row_offsets;

  [[nodiscard]] bool is_conditional() const { return buffers_are_apart || !interior.conditions.empty(); }
};

Specialisation specialise(LinearAnalysis& analysis);

}  // namespace kiln::gen
