// For launches whose data will not stay in any cache.
#pragma once

#include "analyse/linear.hpp"
#include "cpu/lanes.hpp"
#include "cpu/marks.hpp"

namespace kiln::gen {

/// A gang's columns are too short to fill cache lines, so those of several gangs, one below the other, wait
/// here. A table of their addresses in the buffer lies after them.
struct Stage {
  static constexpr std::int64_t column_bytes = 1024, pitch = column_bytes + 64;
  /// Wide enough for the prefetcher to follow a row, narrow enough for the columns' lines to stay cached.
  static constexpr int tile_width = 256;
};

/// The one store of a function that can go through a Stage, if there is one.
llvm::StoreInst* find_staged_store(llvm::Function& function, const Shapes& shapes, const Shapes& columns);

/// Takes only accesses that a whole gang makes.
class Streamer {
 public:
  Streamer(Lanes& lanes, llvm::Function& scalar, FunctionFacts& facts, const Shapes& columns);

  /// Writes whole cache lines without reading them first. False if it has emitted nothing.
  bool store(llvm::StoreInst& access);
  /// Emits a store that runs down the columns of the gang.
  void store_columns(llvm::StoreInst& access);
  /// Fetches what a later gang of the row will load, since such stores leave the hardware behind.
  void prefetch(llvm::LoadInst& access);

 private:
  llvm::Value* is_streaming();
  void prefetch_later_row(llvm::Value* pointer);

  Lanes& lanes_;
  FunctionFacts& facts_;
  llvm::Argument* flag_ = nullptr;  ///< Null if the kernel has nothing to stream.
  llvm::Argument* stage_ = nullptr;
  llvm::StoreInst* staged_ = nullptr;
  std::vector<llvm::LoadInst*> prefetched_;
  llvm::SmallPtrSet<const llvm::Value*, 4> gathered_;
};

}  // namespace kiln::gen
