// Whole gangs cover the interior, and columns one vector wide what they leave of it. Everything else goes
// to a small masked gang that assumes nothing.
#pragma once

#include "cpu/entry.hpp"

namespace kiln::gen {

/// Those that would gain nothing are null.
struct Gangs {
  Gang size;
  llvm::Function* whole;
  llvm::Function* general;
  llvm::Function* column = nullptr;
  llvm::Function* row = nullptr;     ///< For rows of the interior that are too few for a whole gang.
  llvm::Function* single = nullptr;  ///< One item, for narrow borders.
  llvm::Function* tall = nullptr;    ///< Likewise, with `tall_rows` items above each other.
  int tall_rows = 1;
  int row_width = 0, most_single = 0;
  bool can_stream = false;
  std::int64_t staged_size = 0;  ///< Of each element, if the whole gang streams through a Stage.
};

/// Writes the loops over an entry's box, of which `inside` is the interior.
void write_row_loops(Entry& entry, const Specialisation& known, const Gangs& gangs, const IdBox& inside);

}  // namespace kiln::gen
