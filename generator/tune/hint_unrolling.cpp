#include "analyse/guards.hpp"
#include "tune/steps.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen {

void hint_unrolling(const Item& item) {
  FunctionFacts facts(*item.function);
  for (const llvm::Loop* loop : facts.loops.getLoopsInPreorder()) {
    const llvm::SCEV* repeats = facts.algebra.getBackedgeTakenCount(loop);
    if (llvm::isa<llvm::SCEVCouldNotCompute>(repeats)) continue;
    unsigned depth = 0;
    for (const llvm::Loop* inner : loop->getLoopsInPreorder()) depth = std::max(depth, inner->getLoopDepth());
    // A radius is half of a length, and nested loops multiply.
    const int largest = depth == 1 ? 32 : depth == 2 ? 7 : 2;
    const auto symbols = symbols_of(repeats);
    std::vector<std::string> tests;
    for (const llvm::Value* symbol : symbols)
      if (const Input* input = item.input_of(symbol); input != nullptr && input->kind == Input::Kind::value)
        tests.push_back(
            llvm::formatv("defined(KILN_CONSTANT_{0}) && KILN_CONSTANT_{0} <= {1}", input->index, largest));
    if (tests.empty() || tests.size() != symbols.size()) continue;
    llvm::LLVMContext& context = item.function->getContext();
    loop->getHeader()->getTerminator()->setMetadata(
        unroll_hint, llvm::MDNode::get(context, llvm::MDString::get(context, llvm::join(tests, " && "))));
  }
}

}  // namespace kiln::gen
