#include "cpu/gang.hpp"

#include "analyse/linear.hpp"

#include <llvm/Analysis/LoopIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <bit>
#include <cmath>

namespace kiln::gen {
namespace {

using Instructions = std::vector<llvm::Instruction*>;

constexpr int most_vectors = 16;
/// Past this many instructions, a gang's body falls out of the decoded-instruction cache.
constexpr int most_emitted = 2500;
constexpr double worth_growing = 0.97;

bool is_vector_work(const llvm::Instruction& instruction, const Shapes& shapes) {
  return shapes[&instruction].is_varying() && !llvm::isa<llvm::PHINode, llvm::BranchInst>(instruction);
}

bool is_slow_arithmetic(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return instruction.getOpcode() == llvm::Instruction::FDiv || instruction.isIntDivRem() ||
         (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::sqrt);
}

/// Cycles of the machine's throughput that one copy of an instruction takes.
double cycles_of(llvm::Instruction& instruction, const Shapes& shapes, int lanes) {
  if (llvm::isa<llvm::PHINode, llvm::BranchInst, llvm::FreezeInst>(instruction)) return 0;
  if (runs_per_item(instruction)) return 15.0 * lanes;
  if (const llvm::Value* pointer = accessed_pointer(instruction)) {
    const Shape address = shapes[pointer];
    return address.is_varying() ? 1.5 * lanes : address.is_same_in_row() ? 0.5 : 1;
  }
  if (llvm::isa<llvm::CallInst>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction) &&
      !calls(instruction, unwrapped_index))
    return 30;
  if (is_slow_arithmetic(instruction)) return 4;
  return shapes[&instruction].is_varying() ? 0.4 : 0.1;
}

double latency_of(const llvm::Instruction& instruction, const Shapes& shapes) {
  if (llvm::isa<llvm::PHINode, llvm::BranchInst, llvm::FreezeInst>(instruction)) return 0;
  if (llvm::isa<llvm::LoadInst>(instruction)) return shapes[instruction.getOperand(0)].is_varying() ? 30 : 6;
  if (is_slow_arithmetic(instruction)) return 12;
  return llvm::isa<llvm::FPMathOperator, llvm::MulOperator>(instruction) ? 4 : 1.5;
}

/// One loop, or the whole body of a kernel that has none.
class HotCode {
 public:
  HotCode(Instructions instructions, const llvm::Loop* loop, const Shapes& shapes)
      : instructions_(std::move(instructions)), loop_(loop), shapes_(shapes) {
    if (loop != nullptr) find_recurrence();
  }

  [[nodiscard]] double cycles_per_item(const Gang& gang, const Target& target) const {
    double cycles = loop_ != nullptr ? 0.5 : 1.5;
    for (llvm::Instruction* instruction : instructions_)
      cycles += cycles_of(*instruction, shapes_, gang.lanes) * copies(*instruction, gang);
    cycles += 1.5 * std::max(0, pressure(gang) - target.vector_registers);
    if (!is_divergent_) return std::max(cycles, recurrence_) / gang.items();
    // The gang waits for its slowest item, and items are the more alike the closer they lie.
    const int vectors = gang.parts * gang.rows;
    cycles += vectors + (target.has_mask_registers ? 2.0 * std::max(0, vectors - 4) : 0);
    return std::max(cycles, recurrence_ + 4) * (1 + 0.04 * (gang.parts - 1) + 0.015 * (gang.rows - 1)) /
           gang.items();
  }

 private:
  [[nodiscard]] int copies(const llvm::Instruction& instruction, const Gang& gang) const {
    const Shape shape = shapes_[&instruction];
    return gang.rows_of(shape) * gang.parts_of(shape);
  }

  /// The longest chain from one repeat to the next.
  void find_recurrence() {
    llvm::SmallVector<llvm::BasicBlock*> exiting;
    loop_->getExitingBlocks(exiting);
    is_divergent_ = llvm::any_of(
        exiting, [&](auto* block) { return !shapes_[block->getTerminator()->getOperand(0)].is_uniform(); });
    for (const llvm::PHINode& phi : loop_->getHeader()->phis()) {
      llvm::DenseMap<const llvm::Value*, double> ready = {{&phi, 0}};
      for (const llvm::Instruction* instruction : instructions_) {
        if (instruction->getParent() == loop_->getHeader() && llvm::isa<llvm::PHINode>(instruction)) continue;
        for (const llvm::Value* operand : instruction->operands()) {
          if (!ready.contains(operand)) continue;
          const double time = ready.lookup(operand) + latency_of(*instruction, shapes_);
          ready[instruction] = std::max(ready.lookup(instruction), time);
        }
      }
      recurrence_ = std::max(recurrence_, ready.lookup(phi.getIncomingValueForBlock(loop_->getLoopLatch())));
    }
  }

  /// The most vector registers live at once, taking the blocks as one straight line.
  [[nodiscard]] int pressure(const Gang& gang) const {
    const auto registers = [&](const llvm::Value* value) {
      const Shape shape = shapes_[value];
      if (value->getType()->isIntegerTy(1) || value->getType()->isVoidTy()) return 0;
      // A scalar is broadcast where it is used, one row at a time.
      return shape.is_varying()                      ? gang.rows_of(shape) * gang.parts
             : value->getType()->isFloatingPointTy() ? 1
                                                     : 0;
    };
    llvm::DenseSet<const llvm::Value*> inside(instructions_.begin(), instructions_.end());
    llvm::DenseSet<const llvm::Value*> live;
    int now = is_divergent_ ? gang.parts * gang.rows : 0;
    const auto use = [&](const llvm::Value* value) {
      if (live.insert(value).second) now += registers(value);
    };
    for (const llvm::Instruction* instruction : instructions_) {
      const bool is_carried = loop_ != nullptr && instruction->getParent() == loop_->getHeader() &&
                              llvm::isa<llvm::PHINode>(instruction);
      if (is_carried) {
        use(llvm::cast<llvm::PHINode>(instruction)->getIncomingValueForBlock(loop_->getLoopLatch()));
        continue;
      }
      for (const llvm::Value* operand : instruction->operands())
        if (!inside.contains(operand) && shapes_[operand].is_varying()) use(operand);
    }
    int most = now;
    for (const llvm::Instruction* instruction : llvm::reverse(instructions_)) {
      if (live.erase(instruction)) now -= registers(instruction);
      if (loop_ != nullptr && instruction->getParent() == loop_->getHeader() &&
          llvm::isa<llvm::PHINode>(instruction))
        continue;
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

  Instructions instructions_;
  const llvm::Loop* loop_;
  const Shapes& shapes_;
  double recurrence_ = 0;
  bool is_divergent_ = false;
};

std::vector<HotCode> find_hot_code(llvm::Function& function, llvm::LoopInfo& loops, const Shapes& shapes) {
  const auto gather = [](auto&& blocks) {
    Instructions instructions;
    for (llvm::BasicBlock* block : blocks) llvm::append_range(instructions, llvm::make_pointer_range(*block));
    return instructions;
  };
  std::vector<HotCode> hot;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    llvm::LoopBlocksRPO order(loop);
    order.perform(&loops);
    hot.emplace_back(gather(order), loop, shapes);
  }
  if (hot.empty()) hot.emplace_back(gather(llvm::ReversePostOrderTraversal(&function)), nullptr, shapes);
  return hot;
}

/// Fills a register with the kind of number that most of the work is in.
int choose_lanes(llvm::Function& function, const Shapes& shapes, const Target& target) {
  int wide = 0;
  int narrow = 0;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!is_vector_work(instruction, shapes)) continue;
    const llvm::Type* type =
        llvm::isa<llvm::StoreInst>(instruction) ? accessed_type(instruction) : instruction.getType();
    const bool is_data = type->isFloatingPointTy() || accessed_pointer(instruction) != nullptr;
    if (is_data) ++(type->getScalarSizeInBits() > 32 ? wide : narrow);
  }
  return target.vector_bits / (wide > narrow ? 64 : 32);
}

}  // namespace

Gang choose_gang(llvm::Function& function, const Shapes& shapes, const Target& target,
                 const GangLimits& limits) {
  int lanes = choose_lanes(function, shapes, target);
  const int wished_width = limits.wishes.vector_size;
  const int wished_rows = limits.wishes.gang_rows;
  if (wished_width != 0) lanes = std::min(lanes, wished_width);
  if (limits.width != 0)
    lanes = std::min(lanes, static_cast<int>(std::bit_ceil(static_cast<unsigned>(limits.width))));
  const llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  const auto hot = find_hot_code(function, loops, shapes);
  const auto vector_work = llvm::count_if(llvm::instructions(function),
                                          [&](const auto& one) { return is_vector_work(one, shapes); });

  Gang best{lanes};
  double best_cycles = INFINITY;
  for (int vectors = 1; vectors <= most_vectors; vectors *= 2) {
    for (int rows = 1; rows <= vectors; rows *= 2) {
      const Gang gang{lanes, vectors / rows, rows};
      const bool tiles = limits.width % gang.width() == 0 && limits.rows % rows == 0;
      const bool is_wished =
          (wished_width == 0 || gang.width() == wished_width) && (wished_rows == 0 || rows == wished_rows);
      const bool is_least = (wished_width != 0 || gang.parts == 1) && (wished_rows != 0 || rows == 1);
      // Rows pay in loops. Without one they would only turn each stream through memory into several.
      const bool is_useful = gang.parts <= (loops.empty() ? 4 : 8) && rows <= (loops.empty() ? 1 : 8);
      const bool is_small = vector_work * vectors <= most_emitted;
      if (!tiles || !is_wished || !(is_least || (is_useful && is_small))) continue;
      double cycles = 0;
      for (const HotCode& code : hot) cycles += code.cycles_per_item(gang, target);
      if (cycles >= best_cycles * worth_growing) continue;
      best = gang;
      best_cycles = cycles;
    }
  }
  return best;
}

int estimate_instructions(llvm::Function& function, const Shapes& shapes) {
  if (!llvm::LoopInfo(llvm::DominatorTree(function)).empty()) return 0;
  constexpr int typical_lanes = 16;
  double cycles = 0;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    cycles += cycles_of(instruction, shapes, typical_lanes);
  return 1 + static_cast<int>(2 * cycles);
}

}  // namespace kiln::gen
