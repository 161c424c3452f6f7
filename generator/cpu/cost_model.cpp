#include "cpu/cost_model.hpp"

#include "analyse/linear.hpp"
#include "cpu/atomics.hpp"
#include "cpu/interleave.hpp"
#include "cpu/marks.hpp"
#include "cpu/nearby.hpp"
#include "cpu/transpose.hpp"

#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace kiln::gen {
namespace {

constexpr double gathered_element = 1.2;
constexpr double library_call = 30;
constexpr double locked_update = 15;
/// No prefetcher follows a jump, and pieces a power of two apart evict each other.
constexpr double far_jump = 15;
/// How many waiting vector instructions a core can look past, to start on the next gang or repeat.
constexpr double scheduler_entries = 80;

bool is_free(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::PHINode, llvm::BranchInst, llvm::FreezeInst>(instruction);
}

bool is_slow_arithmetic(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return instruction.getOpcode() == llvm::Instruction::FDiv || instruction.isIntDivRem() ||
         (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::sqrt);
}

bool is_library_call(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::CallInst>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction) &&
         !calls(instruction, unwrapped_index);
}

bool is_rarely_run(const llvm::BasicBlock& block) {
  const llvm::BasicBlock* before = block.getSinglePredecessor();
  return before != nullptr &&
         is_rare(*before->getTerminator(), before->getTerminator()->getSuccessor(0) == &block ? 0 : 1);
}

/// A test of a strided value, as in a grid-stride loop, parts hardly any gang.
bool is_about_uniform(const llvm::Value& condition, const Shapes& shapes) {
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(&condition);
  return shapes[&condition].is_uniform() ||
         (test != nullptr && !shapes[test].per_row && !shapes[test->getOperand(0)].is_varying() &&
          !shapes[test->getOperand(1)].is_varying());
}

/// Whether a gang's piece of memory lies far from the piece of the repeat before.
bool jumps_far(llvm::Instruction& access, const llvm::Loop& loop, FunctionFacts& facts,
               const Shapes& shapes) {
  constexpr std::int64_t furthest_near = 256;
  llvm::Value* pointer = accessed_pointer(access);
  if (pointer == nullptr || shapes[pointer].stride.value_or(0) == 0 ||
      !has_mark(llvm::getUnderlyingObject(pointer), is_buffer))
    return false;
  const auto* walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(facts.algebra.getSCEV(pointer));
  return walk != nullptr && walk->getLoop() == &loop &&
         std::abs(as_constant(walk->getOperand(1)).value_or(INT32_MAX)) > furthest_near;
}

double scalar_cycles_of(const llvm::Instruction& instruction) {
  if (is_library_call(instruction)) return library_call;
  if (runs_per_item(instruction)) return is_private(instruction) ? 1 : locked_update;
  // Extensions and addresses fold into the access that uses them.
  if (is_free(instruction) ||
      llvm::isa<llvm::SExtInst, llvm::ZExtInst, llvm::GetElementPtrInst, llvm::ReturnInst>(instruction))
    return 0;
  return is_slow_arithmetic(instruction) ? 4 : instruction.mayReadOrWriteMemory() ? 0.4 : 0.2;
}

}  // namespace

HotCode::HotCode(llvm::ArrayRef<llvm::BasicBlock*> blocks, const llvm::Loop* loop, FunctionFacts& facts,
                 const Shapes& shapes, const Shapes& columns)
    : loop_(loop), shapes_(shapes), columns_(columns) {
  for (llvm::BasicBlock* block : blocks) {
    if (!is_rarely_run(*block)) llvm::append_range(instructions_, llvm::make_pointer_range(*block));
    is_divergent_ |= loop != nullptr && loop->isLoopExiting(block) &&
                     !is_about_uniform(*block->getTerminator()->getOperand(0), shapes);
  }
  InterleaveFinder finder(facts, shapes);
  for (llvm::BasicBlock* block : blocks) {
    for (const Interleaved& group : finder.find(*block, /*with_strides=*/false))
      for (const auto& [place, member] : group.members)
        grouped_[member] = gathered_element / static_cast<double>(group.members.size());
  }
  chain_ = longest_chain(nullptr);
  if (loop == nullptr) return;
  for (const llvm::PHINode& phi : loop->getHeader()->phis())
    recurrence_ = std::max(recurrence_, longest_chain(&phi));
  // With rows, a loop that jumps from line to line is a contraction, whose data stays in the cache.
  if (llvm::any_of(instructions_, [&](const llvm::Value* value) { return shapes[value].per_row; })) return;
  for (llvm::Instruction* access : instructions_)
    far_jumps_ += jumps_far(*access, *loop, facts, shapes) ? 1 : 0;
}

bool HotCode::is_carried(const llvm::Instruction& instruction) const {
  return loop_ != nullptr && instruction.getParent() == loop_->getHeader() &&
         llvm::isa<llvm::PHINode>(instruction);
}

double HotCode::cycles_of(llvm::Instruction& instruction, const Gang& gang) const {
  if (is_free(instruction)) return 0;
  const llvm::Value* pointer = accessed_pointer(instruction);
  if (runs_per_item(instruction)) {
    const bool is_combined = can_be_made_once(instruction) && !shapes_[pointer].is_varying();
    return is_combined ? 1 + (4 + scalar_cycles_of(instruction)) / gang.parts
                       : (1.5 + scalar_cycles_of(instruction)) * gang.lanes;
  }
  if (can_transpose(gang) && gen::runs_down_columns(instruction, shapes_, columns_))
    return 0.5 * std::log2(gang.rows) + 3.0 * gang.lanes / gang.rows;
  if (is_usually_nearby(shapes_, instruction, gang.lanes)) return 3;
  if (const auto cost = grouped_.find(&instruction); cost != grouped_.end()) return cost->second * gang.lanes;
  if (pointer != nullptr)
    return shapes_[pointer].is_varying()       ? gathered_element * gang.lanes
           : shapes_[pointer].is_same_in_row() ? 0.5
                                               : 1;
  if (is_library_call(instruction)) return library_call;
  return is_slow_arithmetic(instruction) ? 4 : shapes_[&instruction].is_varying() ? 0.4 : 0.1;
}

double HotCode::latency_of(const llvm::Instruction& instruction) const {
  if (is_free(instruction) || !shapes_[&instruction].is_varying()) return 0;
  if (llvm::isa<llvm::LoadInst>(instruction)) return shapes_[instruction.getOperand(0)].is_varying() ? 30 : 6;
  if (is_slow_arithmetic(instruction)) return 12;
  return llvm::isa<llvm::FPMathOperator, llvm::MulOperator>(instruction) ? 4 : 2;
}

/// From a phi round to itself, or with none through one run of the code.
double HotCode::longest_chain(const llvm::PHINode* from) const {
  llvm::DenseMap<const llvm::Value*, double> ready;
  if (from != nullptr) ready[from] = 0;
  double longest = 0;
  for (const llvm::Instruction* instruction : instructions_) {
    if (is_carried(*instruction)) continue;
    for (const llvm::Value* operand : instruction->operands()) {
      if (from != nullptr && !ready.contains(operand)) continue;
      const double time =
          std::max(ready.lookup(instruction), ready.lookup(operand) + latency_of(*instruction));
      longest = std::max(longest, ready[instruction] = time);
    }
  }
  return from != nullptr ? ready.lookup(from->getIncomingValueForBlock(loop_->getLoopLatch())) : longest;
}

/// The most vector registers live at once, taking the blocks as one straight line.
int HotCode::pressure(const Gang& gang) const {
  const auto registers = [&](const llvm::Value* value) {
    const Shape shape = shapes_[value];
    if (value->getType()->isIntegerTy(1) || value->getType()->isVoidTy()) return 0;
    // A scalar is broadcast where it is used, one row at a time.
    return shape.is_varying()                      ? gang.rows_of(shape) * gang.parts
           : value->getType()->isFloatingPointTy() ? 1
                                                   : 0;
  };
  const llvm::DenseSet<const llvm::Value*> inside(instructions_.begin(), instructions_.end());
  llvm::DenseSet<const llvm::Value*> live;
  int now = is_divergent_ ? gang.parts * gang.rows : 0;
  const auto use = [&](const llvm::Value* value) {
    if (live.insert(value).second) now += registers(value);
  };
  for (const llvm::Instruction* instruction : instructions_) {
    if (is_carried(*instruction)) {
      use(llvm::cast<llvm::PHINode>(instruction)->getIncomingValueForBlock(loop_->getLoopLatch()));
    } else if (loop_ != nullptr) {
      for (const llvm::Value* operand : instruction->operands())
        if (loop_->isLoopInvariant(operand) && shapes_[operand].is_varying()) use(operand);
    }
  }
  int most = now;
  for (const llvm::Instruction* instruction : llvm::reverse(instructions_)) {
    if (live.erase(instruction)) now -= registers(instruction);
    if (is_carried(*instruction)) continue;
    for (const llvm::Value* operand : instruction->operands()) {
      // A load with one use is folded into it, or at least stands next to it.
      const bool is_brief = llvm::isa<llvm::LoadInst>(operand) && operand->hasOneUse() &&
                            shapes_[operand] == shapes_[instruction];
      if (inside.contains(operand) && !is_brief) use(operand);
    }
    most = std::max(most, now);
  }
  return most + 1;
}

double HotCode::cycles_per_item(const Gang& gang, const Target& target) const {
  double cycles = (loop_ != nullptr ? 0.5 : 1.5) + far_jump * far_jumps_;
  // A gather's loads fill the scheduler, so the next gang cannot start while this one waits for its indices.
  if (loop_ == nullptr && gathers()) cycles += chain_ / 3;
  int vector_work = 0;
  for (llvm::Instruction* instruction : instructions_) {
    const Shape shape = shapes_[instruction];
    const int copies = gang.rows_of(shape) * gang.parts_of(shape);
    cycles += cycles_of(*instruction, gang) * copies;
    vector_work += shape.is_varying() ? copies : 0;
  }
  cycles += 1.5 * std::max(0, pressure(gang) - target.vector_registers);
  if (!is_divergent_)
    return std::max({cycles, recurrence_, chain_ * std::min(1.0, vector_work / scheduler_entries)}) /
           gang.items();
  // The gang waits for its slowest item, and items are the more alike the closer they lie.
  const int vectors = gang.parts * gang.rows;
  cycles += vectors + (target.has_mask_registers ? 2.0 * std::max(0, vectors - 4) : 0);
  return std::max(cycles, recurrence_ + 4) * (1.2 + 0.1 * (gang.parts - 1) + 0.02 * (gang.rows - 1)) /
         gang.items();
}

double HotCode::scalar_cycles() const {
  double cycles = 0.3 + far_jump * far_jumps_;
  for (const llvm::Instruction* instruction : instructions_) cycles += scalar_cycles_of(*instruction);
  return std::max(cycles, std::min(recurrence_, chain_ / 2));
}

bool HotCode::rows_share_loads() const {
  return loop_ != nullptr && llvm::any_of(instructions_, [&](const llvm::Instruction* instruction) {
           return llvm::isa<llvm::LoadInst>(instruction) &&
                  shapes_[instruction] == Shape{std::nullopt, false};
         });
}

bool HotCode::runs_down_columns() const {
  return llvm::any_of(instructions_, [&](llvm::Instruction* access) {
    return gen::runs_down_columns(*access, shapes_, columns_);
  });
}

bool HotCode::gathers() const {
  return llvm::any_of(instructions_, [&](llvm::Instruction* access) {
    return llvm::isa<llvm::LoadInst>(access) && shapes_[access->getOperand(0)].is_varying() &&
           !gen::runs_down_columns(*access, shapes_, columns_);
  });
}

std::vector<HotCode> find_hot_code(llvm::Function& function, FunctionFacts& facts, const Shapes& shapes,
                                   const Shapes& columns) {
  const auto in_order = [](const auto& order) {
    return std::vector<llvm::BasicBlock*>(order.begin(), order.end());
  };
  llvm::LoopInfo& loops = facts.loops;
  std::vector<HotCode> hot;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    llvm::LoopBlocksRPO order(loop);
    order.perform(&loops);
    hot.emplace_back(in_order(order), loop, facts, shapes, columns);
  }
  if (hot.empty())
    hot.emplace_back(in_order(llvm::ReversePostOrderTraversal(&function)), nullptr, facts, shapes, columns);
  return hot;
}

}  // namespace kiln::gen
