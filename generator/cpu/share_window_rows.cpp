// In `for (dy ...) for (dx ...) sum += w[dy][dx] * in[y + dy][x + dx]`, the second row of a gang loads in one
// repeat what the first loads in the next. So the loop gets one more repeat, and the second row starts late.
// The first and last repeats are peeled. One row sits out each: it does harmless work, whose results are
// dropped.
#include "analyse/linear.hpp"
#include "cpu/lane.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace kiln::gen {
namespace {

using Values = llvm::SetVector<llvm::Value*>;
using Accumulated = llvm::SmallVector<llvm::Value*>;

class Skew {
 public:
  Skew(const Lane& lane, FunctionFacts& facts, llvm::Loop& loop)
      : lane_(lane), algebra_(facts.algebra), loop_(loop) {}

  /// False if the result would be wrong or no faster. The function is then of no further use.
  bool run() {
    const llvm::SCEV* last = algebra_.getBackedgeTakenCount(&loop_);
    if (loop_.getExitingBlock() != latch_ || llvm::isa<llvm::SCEVCouldNotCompute>(last) || !can_expand(last))
      return false;
    find_recurrences();
    if (window_rows_.empty()) return false;
    rewrite(before(last));
    if (!is_safe_and_shared() || !yields_only_accumulators()) return false;
    peel_ends();
    return true;
  }

 private:
  struct Recurrence {
    llvm::Instruction* value;
    llvm::Value *start, *step;
  };

  bool can_expand(const llvm::SCEV* expression) const {
    return expander_.isSafeToExpandAt(expression, entry_);
  }
  llvm::Value* before(const llvm::SCEV* expression) {
    return expander_.expandCodeFor(expression, nullptr, entry_);
  }
  llvm::Value* extra(Extra which) const { return lane_.argument(function_, which); }

  /// What is left of `y + offset`, if the offset has no y in it.
  const llvm::SCEV* offset_from_row(const llvm::SCEV* start) const {
    for (const auto [argument, input] : llvm::zip(function_.args(), lane_.item.inputs)) {
      if (!input.is(Position::thread_id) || input.index != 1) continue;
      const llvm::SCEV* row = algebra_.getSCEV(&argument);
      const llvm::SCEV* offset =
          algebra_.getMinusSCEV(start, algebra_.getTruncateOrZeroExtend(row, start->getType()));
      if (!algebra_.hasOperand(offset, row)) return offset;
    }
    return nullptr;
  }

  void find_recurrences() {
    for (llvm::BasicBlock* block : loop_.blocks()) {
      for (llvm::Instruction& value : *block) {
        const bool is_carried = block == loop_.getHeader() && llvm::isa<llvm::PHINode>(value);
        const auto* walk = value.getType()->isIntegerTy()
                               ? llvm::dyn_cast<llvm::SCEVAddRecExpr>(algebra_.getSCEV(&value))
                               : nullptr;
        if (walk == nullptr || walk->getLoop() != &loop_ || !walk->isAffine() ||
            !can_expand(walk->getStart()) || !can_expand(walk->getOperand(1))) {
          if (is_carried) accumulators_.push_back(llvm::cast<llvm::PHINode>(&value));
        } else if (const llvm::SCEV* offset =
                       walk->getOperand(1)->isOne() ? offset_from_row(walk->getStart()) : nullptr) {
          window_rows_.push_back({&value, before(offset), nullptr});
        } else if (is_carried) {
          counters_.push_back({&value, before(walk->getStart()), before(walk->getOperand(1))});
        }
      }
    }
  }

  void rewrite(llvm::Value* narrow_last) {
    llvm::IRBuilder<> builder(entry_);
    last_ = builder.CreateZExtOrTrunc(narrow_last, builder.getInt64Ty());
    llvm::Value* delay = builder.CreateSub(extra(Extra::y), extra(Extra::top));
    is_late_ = builder.CreateIsNotNull(delay);
    builder.SetInsertPoint(loop_.getHeader()->getFirstNonPHIIt());
    time_ = builder.CreatePHI(builder.getInt64Ty(), 2);
    repeat_ = builder.CreateSub(time_, delay);
    const auto as = [&](llvm::Value* count, llvm::Value* like) {
      return builder.CreateZExtOrTrunc(count, like->getType());
    };
    for (const auto& [counter, start, step] : counters_)
      counter->replaceAllUsesWith(builder.CreateAdd(start, builder.CreateMul(as(repeat_, counter), step)));
    for (const auto& [row, offset, step] : window_rows_) {
      llvm::Value* shared = builder.CreateAdd(offset, as(builder.CreateAdd(extra(Extra::top), time_), row));
      row->replaceAllUsesWith(shared);
      shared_rows_.insert(shared);
    }

    auto* repeats = llvm::cast<llvm::BranchInst>(latch_->getTerminator());
    builder.SetInsertPoint(repeats);
    time_->addIncoming(builder.getInt64(1), entry_->getParent());
    time_->addIncoming(builder.CreateAdd(time_, builder.getInt64(1)), repeats->getParent());
    if (repeats->getSuccessor(0) != loop_.getHeader()) repeats->swapSuccessors();
    repeats->setCondition(builder.CreateICmpULT(time_, last_));
  }

  [[nodiscard]] llvm::Value* next_of(const llvm::PHINode& accumulator) const {
    return accumulator.getIncomingValueForBlock(latch_);
  }

  [[nodiscard]] bool yields_only_accumulators() const {
    return llvm::all_of(loop_.getExitBlock()->phis(), [&](const llvm::PHINode& result) {
      const llvm::Value* value = result.getIncomingValue(0);
      return loop_.isLoopInvariant(value) ||
             llvm::any_of(accumulators_, [&](const llvm::PHINode* one) { return next_of(*one) == value; });
    });
  }

  /// Appends a copy of the body, and returns what it makes of the accumulators.
  Accumulated run_once(llvm::IRBuilder<>& builder, llvm::Value* time, llvm::Value* repeat,
                       const Accumulated& before) {
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::BasicBlock*> blocks;
    for (llvm::BasicBlock* block : loop_.blocks())
      copies[block] = blocks.emplace_back(llvm::CloneBasicBlock(block, copies, "", &function_));
    llvm::remapInstructionsInBlocks(blocks, copies);
    const auto copy_of = [&](llvm::Value* value) { return llvm::cast<llvm::Instruction>(copies[value]); };
    copy_of(repeat_)->replaceAllUsesWith(repeat);
    copy_of(time_)->replaceAllUsesWith(time);
    for (const auto [accumulator, value] : llvm::zip_equal(accumulators_, before))
      copy_of(accumulator)->replaceAllUsesWith(value);
    while (llvm::isa<llvm::PHINode>(blocks.front()->front())) blocks.front()->front().eraseFromParent();

    builder.CreateBr(blocks.front());
    llvm::Instruction* repeats = copy_of(latch_->getTerminator());
    builder.SetInsertPoint(repeats->getParent());
    repeats->eraseFromParent();
    return llvm::map_to_vector(accumulators_, [&](const llvm::PHINode* accumulator) -> llvm::Value* {
      llvm::Value* next = next_of(*accumulator);
      return loop_.isLoopInvariant(next) ? next : static_cast<llvm::Value*>(copies[next]);
    });
  }

  /// Only the early row keeps what the first repeat gives, and only the late row what the last does.
  void peel_ends() {
    llvm::BasicBlock* preheader = entry_->getParent();
    llvm::BasicBlock* exit = loop_.getExitBlock();
    const Accumulated initial = llvm::map_to_vector(accumulators_, [&](const llvm::PHINode* accumulator) {
      return accumulator->getIncomingValueForBlock(preheader);
    });
    entry_->eraseFromParent();
    llvm::IRBuilder<> builder(preheader);
    Accumulated first = run_once(builder, builder.getInt64(0), builder.getInt64(0), initial);
    for (const auto [value, start] : llvm::zip_equal(first, initial))
      value = builder.CreateSelect(is_late_, start, value);

    llvm::BasicBlock* entering = builder.GetInsertBlock();
    auto* ending = llvm::BasicBlock::Create(function_.getContext(), "", &function_);
    builder.CreateCondBr(builder.CreateIsNull(last_), ending, loop_.getHeader());
    loop_.getHeader()->replacePhiUsesWith(preheader, entering);
    latch_->getTerminator()->replaceSuccessorWith(exit, ending);
    builder.SetInsertPoint(ending);
    Accumulated early;
    for (const auto [accumulator, value] : llvm::zip_equal(accumulators_, first)) {
      accumulator->setIncomingValueForBlock(entering, value);
      llvm::PHINode* merged = builder.CreatePHI(value->getType(), 2);
      merged->addIncoming(value, entering);
      merged->addIncoming(next_of(*accumulator), latch_);
      early.push_back(merged);
    }

    const Accumulated late = run_once(builder, builder.CreateAdd(last_, builder.getInt64(1)), last_, early);
    for (llvm::PHINode& result : llvm::make_early_inc_range(exit->phis())) {
      llvm::Value* value = result.getIncomingValue(0);
      for (const auto [accumulator, if_early, if_late] : llvm::zip_equal(accumulators_, early, late))
        if (next_of(*accumulator) == value) value = builder.CreateSelect(is_late_, if_late, if_early);
      replace_and_erase(result, value);
    }
    builder.CreateBr(exit);
  }

  [[nodiscard]] Values with_dependants(Values values) const {
    for (std::size_t next = 0; next < values.size(); ++next)
      for (llvm::User* user : values[next]->users())
        if (loop_.contains(llvm::cast<llvm::Instruction>(user))) values.insert(user);
    return values;
  }

  /// What could do harm in a row's idle repeat must be either what the other row does, or what this one does
  /// in its first or last.
  bool is_safe_and_shared() {
    const Values from_accumulators = with_dependants({accumulators_.begin(), accumulators_.end()});
    const Values from_rows = with_dependants(shared_rows_);
    const Shapes shapes = lane_.shapes(function_);
    int shared_loads = 0;
    for (llvm::BasicBlock* block : loop_.blocks()) {
      for (llvm::Instruction& instruction : *block) {
        const bool is_skewed = from_rows.contains(&instruction) || from_accumulators.contains(&instruction);
        if (instruction.mayHaveSideEffects() || runs_per_item(instruction)) return false;
        if (instruction.isTerminator()) {
          if (is_skewed || !shapes[instruction.getOperand(0)].is_uniform()) return false;
        } else if (is_skewed && !llvm::isa<llvm::PHINode>(instruction) &&
                   !llvm::isSafeToSpeculativelyExecute(&instruction)) {
          if (shapes[&instruction].per_row || from_accumulators.contains(&instruction)) return false;
          shared_loads += shapes[&instruction].is_varying() ? 1 : 0;
        }
      }
    }
    return shared_loads > 0;
  }

  const Lane& lane_;
  llvm::ScalarEvolution& algebra_;
  llvm::Loop& loop_;
  llvm::Function& function_ = *lane_.item.function;
  llvm::Instruction* entry_ = loop_.getLoopPreheader()->getTerminator();
  llvm::BasicBlock* latch_ = loop_.getLoopLatch();
  llvm::SCEVExpander expander_{algebra_, function_.getDataLayout(), ""};
  std::vector<Recurrence> window_rows_, counters_;
  std::vector<llvm::PHINode*> accumulators_;
  Values shared_rows_;
  llvm::PHINode* time_ = nullptr;
  llvm::Value *repeat_ = nullptr, *last_ = nullptr, *is_late_ = nullptr;
};

/// Then both rows reach each loop, and repeat it equally often.
bool has_uniform_control(const Lane& lane) {
  const Shapes shapes = lane.shapes(*lane.item.function);
  return llvm::all_of(instructions_of<llvm::BranchInst>(*lane.item.function), [&](llvm::BranchInst* branch) {
    return branch->isUnconditional() || shapes[branch->getCondition()].is_uniform();
  });
}

}  // namespace

std::optional<Lane> share_window_rows(const Lane& lane) {
  constexpr std::size_t most_loops = 6;
  const std::size_t loops = FunctionFacts(*lane.item.function).loops.getLoopsInPreorder().size();
  if (lane.item.dimensions < 2 || loops == 0 || loops > most_loops || !has_uniform_control(lane))
    return std::nullopt;
  for (std::size_t index = 0; index < loops; ++index) {
    Lane copy = lane;
    llvm::ValueToValueMapTy copies;
    copy.item.function = llvm::CloneFunction(lane.item.function, copies);
    FunctionFacts facts(*copy.item.function);
    if (!Skew(copy, facts, *facts.loops.getLoopsInPreorder()[index]).run()) continue;
    run_passes(*copy.item.function, "adce,loop-simplify,lcssa");
    return copy;
  }
  return std::nullopt;
}

}  // namespace kiln::gen
