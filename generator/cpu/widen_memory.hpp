#pragma once

#include "cpu/interleave.hpp"
#include "cpu/lanes.hpp"

namespace kiln::gen {

/// Marks a pointer argument whose memory, for every lane of the gang, is valid and seen by no other thread.
inline constexpr llvm::StringLiteral owned_by_gang = "kiln.owned";

/// Marks a buffer whose stores bypass the cache, if the argument with the second mark is not zero.
inline constexpr llvm::StringLiteral may_be_streamed = "kiln.streamed";
inline constexpr llvm::StringLiteral says_whether_to_stream = "kiln.streams";

/// Emits a gang's loads and stores. No idle lane ever writes, or reads memory that may not be there.
class MemoryWidener {
 public:
  MemoryWidener(Lanes& lanes, llvm::Function& scalar, const Shapes& columns)
      : lanes_(lanes), columns_(columns), finder_(scalar, lanes.shapes) {}

  /// Comes before the accesses of a block.
  void plan(llvm::BasicBlock& block, const Mask& mask);
  void widen(llvm::Instruction& access, const Mask& mask);

 private:
  bool stream(llvm::StoreInst& access);
  void gather_pairs(const Interleaved& pair, const Mask& mask);
  llvm::Value* load(llvm::LoadInst& access, llvm::Value* mask, int row, int part);
  void store(llvm::StoreInst& access, llvm::Value* mask, int row, int part);
  void load_together(const Interleaved& group);
  void store_together(const Interleaved& group);

  Lanes& lanes_;
  const Shapes& columns_;
  InterleaveFinder finder_;
  std::vector<Interleaved> groups_;
};

}  // namespace kiln::gen
