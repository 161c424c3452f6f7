// In `for (dy ...) for (dx ...) sum += w[dy][dx] * in[y + dy][x + dx]`, the second row of a gang loads in one
// repeat what the first loads in the next. So the loop gets one more repeat, and the second row starts late.
// Each row sits out one repeat, in which it does harmless work whose results are dropped.
#include "analyse/linear.hpp"
#include "cpu/lane.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace kiln::gen {
namespace {

using Values = llvm::SetVector<llvm::Value*>;

class Skew {
 public:
  Skew(const Lane& lane, FunctionFacts& facts, llvm::Loop& loop)
      : lane_(lane), algebra_(facts.algebra), loop_(loop) {}

  /// False if the result would be wrong or no faster. The function is then of no further use.
  bool run() {
    llvm::BasicBlock* latch = loop_.getLoopLatch();
    const llvm::SCEV* last = algebra_.getBackedgeTakenCount(&loop_);
    if (loop_.getExitingBlock() != latch || llvm::isa<llvm::SCEVCouldNotCompute>(last) || !can_expand(last))
      return false;
    find_recurrences();
    if (window_rows_.empty()) return false;
    rewrite(before(last));
    return is_safe_and_shared() && drop_idle_results();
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
    llvm::Value* own_time = builder.CreateSub(time_, delay);
    llvm::Value* repeat =
        builder.CreateSelect(builder.CreateICmpULE(own_time, last_), own_time, builder.getInt64(0));
    const auto as = [&](llvm::Value* count, llvm::Value* like) {
      return builder.CreateZExtOrTrunc(count, like->getType());
    };
    for (const auto& [counter, start, step] : counters_)
      counter->replaceAllUsesWith(builder.CreateAdd(start, builder.CreateMul(as(repeat, counter), step)));
    for (const auto& [row, offset, step] : window_rows_) {
      llvm::Value* shared = builder.CreateAdd(offset, as(builder.CreateAdd(extra(Extra::top), time_), row));
      row->replaceAllUsesWith(shared);
      shared_rows_.insert(shared);
    }

    auto* repeats = llvm::cast<llvm::BranchInst>(loop_.getLoopLatch()->getTerminator());
    builder.SetInsertPoint(repeats);
    time_->addIncoming(builder.getInt64(0), entry_->getParent());
    time_->addIncoming(builder.CreateAdd(time_, builder.getInt64(1)), repeats->getParent());
    if (repeats->getSuccessor(0) != loop_.getHeader()) repeats->swapSuccessors();
    repeats->setCondition(builder.CreateICmpULE(time_, last_));
  }

  /// Ends the loop's body with a branch that is taken at one time. `make` is given a way to merge values.
  template <class Make>
  void at_time(llvm::Value* time, const Make& make) {
    llvm::Instruction* repeats = time_->getIncomingBlock(1)->getTerminator();
    llvm::BasicBlock* usual = repeats->getParent();
    llvm::Instruction* rare =
        llvm::SplitBlockAndInsertIfThen(llvm::IRBuilder<>(repeats).CreateICmpEQ(time_, time), repeats, false);
    llvm::IRBuilder<> builder(rare);
    make(builder, [&](llvm::Value* then, llvm::Value* otherwise) {
      llvm::PHINode* merged = llvm::IRBuilder<>(repeats).CreatePHI(then->getType(), 2);
      merged->addIncoming(then, rare->getParent());
      merged->addIncoming(otherwise, usual);
      return merged;
    });
  }

  /// The late row starts afresh after its idle repeat, and the early one sets its results aside before its
  /// own. False if anything else that the loop makes is used after it.
  bool drop_idle_results() {
    llvm::BasicBlock* exit = loop_.getExitBlock();
    const auto latch = [&] { return time_->getIncomingBlock(1); };
    const auto is_known = [&](const llvm::PHINode& result) {
      return loop_.isLoopInvariant(result.getIncomingValue(0)) ||
             llvm::any_of(accumulators_, [&](llvm::PHINode* one) {
               return one->getIncomingValueForBlock(latch()) == result.getIncomingValue(0);
             });
    };
    if (!llvm::all_of(exit->phis(), is_known)) return false;
    at_time(last_, [&](llvm::IRBuilder<>& builder, const auto& merge) {
      for (llvm::PHINode* result : llvm::to_vector(llvm::make_pointer_range(exit->phis()))) {
        llvm::PHINode* saved = llvm::PHINode::Create(result->getType(), 2, "", loop_.getHeader()->begin());
        saved->addIncoming(llvm::Constant::getNullValue(result->getType()), entry_->getParent());
        llvm::Value* early = merge(result->getIncomingValue(0), saved);
        saved->addIncoming(early, latch());
        builder.SetInsertPoint(exit->getFirstInsertionPt());
        replace_and_erase(*result, builder.CreateSelect(is_late_, result->getIncomingValue(0), early));
      }
    });
    at_time(llvm::ConstantInt::get(time_->getType(), 0), [&](llvm::IRBuilder<>& builder, const auto& merge) {
      for (llvm::PHINode* accumulator : accumulators_) {
        llvm::Value* next = accumulator->getIncomingValueForBlock(latch());
        llvm::Value* first = accumulator->getIncomingValueForBlock(entry_->getParent());
        accumulator->setIncomingValueForBlock(latch(),
                                              merge(builder.CreateSelect(is_late_, first, next), next));
      }
    });
    return true;
  }

  [[nodiscard]] Values with_dependants(Values values) const {
    for (std::size_t next = 0; next < values.size(); ++next)
      for (llvm::User* user : values[next]->users())
        if (loop_.contains(llvm::cast<llvm::Instruction>(user))) values.insert(user);
    return values;
  }

  /// What could do harm in a row's idle repeat must be either what the other row does, or what this one does
  /// in its first.
  bool is_safe_and_shared() {
    const Values from_accumulators = with_dependants({accumulators_.begin(), accumulators_.end()});
    const Values from_rows = with_dependants(shared_rows_);
    const Shapes shapes(function_, shapes_of(lane_.steps(1, 1)));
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
  llvm::SCEVExpander expander_{algebra_, function_.getDataLayout(), ""};
  std::vector<Recurrence> window_rows_, counters_;
  std::vector<llvm::PHINode*> accumulators_;
  Values shared_rows_;
  llvm::PHINode* time_ = nullptr;
  llvm::Value *last_ = nullptr, *is_late_ = nullptr;
};

/// Then both rows reach each loop, and repeat it equally often.
bool has_uniform_control(const Lane& lane) {
  const Shapes shapes(*lane.item.function, shapes_of(lane.steps(1, 1)));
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
    run_passes(*copy.item.function, "adce,lcssa");
    return copy;
  }
  return std::nullopt;
}

}  // namespace kiln::gen
