// When each item walks a row of its own, as in a matrix times a vector, every load is a gather. Four repeats
// at once load neighbours, which a gang fetches together.
#include "analyse/linear.hpp"
#include "cpu/lane.hpp"
#include "lower/legalise.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace kiln::gen {
namespace {

constexpr unsigned repeats = 4;
constexpr std::size_t longest_body = 40;

bool is_short_and_uniform(const llvm::Loop& loop, const Shapes& shapes) {
  const llvm::BasicBlock& body = *loop.getHeader();
  return loop.getNumBlocks() == 1 && body.size() <= longest_body && loop.isLoopExiting(&body) &&
         shapes[body.getTerminator()->getOperand(0)].is_uniform() &&
         llvm::none_of(body,
                       [](const llvm::Instruction& instruction) { return instruction.mayHaveSideEffects(); });
}

/// Writes each walk's address as the start of the row, which the loop does not change, plus a count.
bool mark_row_walks(const Lane& lane) {
  llvm::Function& function = *lane.item.function;
  const Shapes shapes = lane.shapes(function);
  FunctionFacts facts(function);
  llvm::ScalarEvolution& algebra = facts.algebra;
  llvm::SCEVExpander expander(algebra, function.getDataLayout(), "");
  bool has_marked = false;
  for (llvm::LoadInst* load : instructions_of<llvm::LoadInst>(function)) {
    llvm::Loop* loop = facts.loops.getLoopFor(load->getParent());
    if (loop == nullptr || !shapes[load->getPointerOperand()].is_varying() ||
        !is_short_and_uniform(*loop, shapes))
      continue;
    const auto* walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(algebra.getSCEV(load->getPointerOperand()));
    llvm::Instruction* before = loop->getLoopPreheader()->getTerminator();
    if (walk == nullptr || walk->getLoop() != loop || !expander.isSafeToExpandAt(walk->getStart(), before) ||
        as_constant(walk->getStepRecurrence(algebra)) != load->getType()->getScalarSizeInBits() / 8)
      continue;
    llvm::IRBuilder<> builder(load);
    llvm::Type* wide = builder.getInt64Ty();
    llvm::Value* start = expander.expandCodeFor(walk->getStart(), nullptr, before);
    llvm::Value* count = expander.expandCodeFor(
        algebra.getAddRecExpr(algebra.getZero(wide), algebra.getOne(wide), loop, llvm::SCEV::FlagAnyWrap),
        wide, load);
    load->setOperand(0, builder.CreateGEP(load->getType(), start, count));
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", repeats);
    has_marked = true;
  }
  return has_marked;
}

}  // namespace

void unroll_row_walks(const Lane& lane) {
  if (!mark_row_walks(lane)) return;
  run_passes(*lane.item.function,
             "adce,loop-unroll<O2;no-partial;no-peeling;runtime>,instsimplify,simplifycfg");
  legalise(lane.item);
}

}  // namespace kiln::gen
