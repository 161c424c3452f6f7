#include "analyse/linear.hpp"
#include "cpu/cpu.hpp"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace kiln::gen {

void unroll_keeping_exits(llvm::Function& function) {
  constexpr std::size_t longest_body = 24;
  llvm::UnrollLoopOptions options{};
  options.Count = 4;
  FunctionFacts facts(function);
  const llvm::TargetTransformInfo costs(function.getDataLayout());
  llvm::OptimizationRemarkEmitter remarks(&function);
  for (llvm::Loop* loop : facts.loops.getLoopsInPreorder())
    if (loop->getNumBlocks() == 1 && loop->getHeader()->size() <= longest_body)
      llvm::UnrollLoop(loop, options, &facts.loops, &facts.algebra, &facts.dominators, &facts.assumptions,
                       &costs, &remarks, /*PreserveLCSSA=*/true);
}

}  // namespace kiln::gen
