#pragma once

#include "analyse/linear.hpp"
#include "cpu/gang.hpp"

#include <vector>

namespace kiln::gen {

/// One innermost loop, or the whole body of a function that has none, less its rare paths.
class HotCode {
 public:
  HotCode(llvm::ArrayRef<llvm::BasicBlock*> blocks, const llvm::Loop* loop, FunctionFacts& facts,
          const Shapes& shapes, const Shapes& columns);

  /// For one run through the code. The figures suit a core with four vector pipes and slow gathers.
  [[nodiscard]] double cycles_per_item(const Gang& gang, const Target& target) const;
  [[nodiscard]] double scalar_cycles() const;

  /// Whether the items of a column read the same memory, or memory that lies together.
  [[nodiscard]] bool rows_share_loads() const;
  [[nodiscard]] bool runs_down_columns() const;
  [[nodiscard]] bool gathers() const;
  [[nodiscard]] bool jumps() const { return far_jumps_ != 0; }

 private:
  [[nodiscard]] bool is_carried(const llvm::Instruction& instruction) const;
  [[nodiscard]] double cycles_of(llvm::Instruction& instruction, const Gang& gang) const;
  [[nodiscard]] double latency_of(const llvm::Instruction& instruction) const;
  [[nodiscard]] double longest_chain(const llvm::PHINode* from) const;
  [[nodiscard]] int pressure(const Gang& gang) const;

  std::vector<llvm::Instruction*> instructions_;
  llvm::DenseMap<const llvm::Instruction*, double> grouped_;  ///< Cycles for each lane of a shared gather.
  const llvm::Loop* loop_;
  const Shapes& shapes_;
  const Shapes& columns_;
  double recurrence_ = 0, chain_ = 0;
  int far_jumps_ = 0;
  bool is_divergent_ = false;
};

std::vector<HotCode> find_hot_code(llvm::Function& function, FunctionFacts& facts, const Shapes& shapes,
                                   const Shapes& columns);

}  // namespace kiln::gen
