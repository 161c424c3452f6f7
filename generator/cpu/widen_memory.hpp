#pragma once

#include "cpu/interleave.hpp"
#include "cpu/streams.hpp"

namespace kiln::gen {

/// Emits a gang's loads and stores. No idle lane ever writes, or reads memory that may not be there.
class MemoryWidener {
 public:
  MemoryWidener(Lanes& lanes, llvm::Function& scalar, const Shapes& columns)
      : lanes_(lanes),
        columns_(columns),
        facts_(scalar),
        finder_(facts_, lanes.shapes),
        streamer_(lanes, scalar, facts_, columns) {}

  /// Comes before the accesses of a block.
  void plan(llvm::BasicBlock& block, const Mask& mask);
  void widen(llvm::Instruction& access, const Mask& mask);

 private:
  void load_neighbours(const Interleaved& group, const Mask& mask);
  llvm::Value* load(llvm::LoadInst& access, llvm::Value* mask, int row, int part);
  void store(llvm::StoreInst& access, llvm::Value* mask, int row, int part);
  void load_together(const Interleaved& group, const Mask& mask);
  void store_together(const Interleaved& group, const Mask& mask);

  Lanes& lanes_;
  const Shapes& columns_;
  FunctionFacts facts_;
  InterleaveFinder finder_;
  Streamer streamer_;
  std::vector<Interleaved> groups_;
};

}  // namespace kiln::gen
