#include "analyse/linear.hpp"
#include "cpu/lane.hpp"
#include "support/passes.hpp"

#include <llvm/Transforms/Utils/LoopUtils.h>

namespace kiln::gen {

void unroll_short_loops(llvm::Function& function) {
  constexpr std::size_t most_repeats = 16;
  constexpr std::size_t longest_unrolled = 300;
  bool has_marked = false;
  {
    FunctionFacts facts(function);
    for (llvm::Loop* loop : facts.loops.getLoopsInPreorder()) {
      const std::size_t repeats = facts.algebra.getSmallConstantTripCount(loop);
      const llvm::BasicBlock& body = *loop->getHeader();
      const bool is_short = loop->getNumBlocks() == 1 && repeats != 0 && repeats <= most_repeats &&
                            repeats * body.size() <= longest_unrolled && llvm::none_of(body, is_barrier);
      if (is_short) llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", repeats);
      has_marked |= is_short;
    }
  }
  if (has_marked) run_passes(function, "loop-unroll<O2;no-partial;no-peeling;no-runtime;full-unroll-max=1>");
}

}  // namespace kiln::gen
