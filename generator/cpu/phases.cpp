#include "cpu/phases.hpp"

#include "lower/legalise.hpp"
#include "lower/lower.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::gen {
namespace {

constexpr std::uint64_t carried_stride = 16;

/// A value that crosses a barrier, with its loads and stores in all the phases.
struct Saved {
  llvm::Type* type;
  llvm::AllocaInst* variable = nullptr;
  Place place = {};
  std::vector<llvm::Instruction*> accesses = {};
};

struct Barrier {
  llvm::CallInst* call;  ///< Alone in its block.
  std::vector<std::size_t> live = {};
  std::optional<std::size_t> operand = {}, result = {};
};

/// Moves what follows from the ids and arguments alone to the entry, which every phase repeats.
void gather_recomputable(llvm::Function& function, llvm::BasicBlock& prologue) {
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      const auto is_available = [&](const llvm::Value* operand) {
        const auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
        return source == nullptr || source->getParent() == &prologue;
      };
      if (block != &prologue && !instruction.mayReadOrWriteMemory() &&
          llvm::isSafeToSpeculativelyExecute(&instruction) &&
          llvm::all_of(instruction.operand_values(), is_available))
        instruction.moveBefore(prologue.getTerminator());
    }
  }
}

llvm::DenseSet<const llvm::BasicBlock*> live_into(const llvm::Instruction& value) {
  llvm::DenseSet<const llvm::BasicBlock*> live;
  llvm::SmallVector<const llvm::BasicBlock*> pending;
  for (const llvm::Use& use : value.uses()) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
    pending.push_back(phi != nullptr ? phi->getIncomingBlock(use)
                                     : llvm::cast<llvm::Instruction>(use.getUser())->getParent());
  }
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.pop_back_val();
    if (block != value.getParent() && live.insert(block).second)
      llvm::append_range(pending, llvm::predecessors(block));
  }
  return live;
}

class Splitter {
 public:
  explicit Splitter(Lane& lane) : lane_(lane), function_(*lane.item.function) {}

  Phases split() {
    isolate_barriers();
    find_saved_values();
    Phases phases{};
    for (std::size_t index = 0; index <= barriers_.size(); ++index) phases.all.push_back(make_phase(index));
    separate_items(phases);
    for (std::size_t index = 0; index < barriers_.size(); ++index)
      phases.all[index + 1].collection = collection(barriers_[index]);
    phases.next = saved_.front().place;
    for (const Saved& saved : saved_)
      phases.carried.emplace_back(
          saved.type->isIntegerTy(1) ? llvm::Type::getInt8Ty(function_.getContext()) : saved.type,
          saved.place);
    for (std::size_t index = 0; index < phases.all.size(); ++index)
      finish(*phases.all[index].function, index);
    return phases;
  }

 private:
  void isolate_barriers() {
    llvm::BasicBlock& prologue = function_.getEntryBlock();
    prologue.splitBasicBlock(prologue.begin());
    for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function_)) {
      if (!is_barrier(*call)) continue;
      call->getParent()->splitBasicBlock(call)->splitBasicBlock(call->getNextNode());
      barriers_.push_back({call});
    }
    for (llvm::BasicBlock& block : function_)
      if (block.hasNPredecessors(1)) llvm::FoldSingleEntryPHINodes(&block);
    gather_recomputable(function_, prologue);
  }

  std::size_t add_saved(llvm::Type* type) {
    saved_.push_back({type, nullptr, {false, saved_.size() * carried_stride}});
    return saved_.size() - 1;
  }

  /// The first saved value is the next barrier's number.
  void find_saved_values() {
    llvm::BasicBlock& prologue = function_.getEntryBlock();
    add_saved(llvm::Type::getInt32Ty(function_.getContext()));
    std::vector<std::pair<llvm::Instruction*, std::size_t>> crossing;
    for (llvm::Instruction* value : instructions_of(function_)) {
      if (value->getParent() == &prologue || value->getType()->isVoidTy()) continue;
      const auto live = live_into(*value);
      std::optional<std::size_t> index;
      for (Barrier& barrier : barriers_) {
        if (barrier.call != value && !live.contains(barrier.call->getParent()->getSingleSuccessor()))
          continue;
        if (!index) index = crossing.emplace_back(value, add_saved(value->getType())).second;
        if (barrier.call == value) {
          barrier.result = index;
          barrier.operand = add_saved(value->getType());
        } else {
          barrier.live.push_back(*index);
        }
      }
    }
    llvm::IRBuilder<> builder(&prologue.front());
    for (Saved& saved : saved_) saved.variable = builder.CreateAlloca(saved.type);
    for (const auto& [value, index] : crossing) demote(*value, *saved_[index].variable);
  }

  static void demote(llvm::Instruction& value, llvm::AllocaInst& variable) {
    for (llvm::Use& use : llvm::make_early_inc_range(value.uses())) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      use.set(llvm::IRBuilder<>(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user)
                  .CreateLoad(value.getType(), &variable));
    }
    llvm::IRBuilder<>(&*value.getInsertionPointAfterDef().value()).CreateStore(&value, &variable);
  }

  llvm::Value* carried(llvm::IRBuilder<>& builder, Extra block, std::size_t index) const {
    return builder.CreatePtrAdd(lane_.argument(*builder.GetInsertBlock()->getParent(), block),
                                builder.getInt64(index * carried_stride));
  }

  Phase make_phase(std::size_t number) {
    llvm::ValueToValueMapTy copies;
    llvm::Function* phase = llvm::CloneFunction(&function_, copies);
    llvm::IRBuilder<> builder(phase->front().getTerminator());
    const auto variable = [&](std::size_t index) -> llvm::Value* { return copies[saved_[index].variable]; };
    std::vector<std::pair<llvm::WeakVH, std::size_t>> accesses;
    const auto save = [&](std::size_t index, llvm::Value* value) {
      accesses.emplace_back(builder.CreateStore(value, carried(builder, Extra::carried_out, index)), index);
    };

    builder.CreateStore(builder.getInt32(0), variable(0));
    if (number != 0) {
      const Barrier& start = barriers_[number - 1];
      std::vector<std::size_t> restored = start.live;
      if (start.result) restored.push_back(*start.result);
      for (const std::size_t index : restored) {
        llvm::Value* value =
            builder.CreateLoad(saved_[index].type, carried(builder, Extra::carried_in, index));
        accesses.emplace_back(value, index);
        builder.CreateStore(value, variable(index));
      }
      phase->front().getTerminator()->setSuccessor(
          0, llvm::cast<llvm::Instruction>(copies[start.call])->getParent()->getSingleSuccessor());
    }
    auto* exit = llvm::BasicBlock::Create(phase->getContext(), "", phase);
    const auto leave = [&](llvm::BasicBlock& block) {
      block.getTerminator()->eraseFromParent();
      llvm::BranchInst::Create(exit, &block);
    };
    for (llvm::ReturnInst* end : instructions_of<llvm::ReturnInst>(*phase)) leave(*end->getParent());
    std::vector<llvm::WeakVH> arrivals;
    for (const auto [index, barrier] : llvm::enumerate(barriers_)) {
      auto* call = llvm::cast<llvm::CallInst>(copies[barrier.call]);
      builder.SetInsertPoint(call);
      for (const std::size_t live : barrier.live)
        save(live, builder.CreateLoad(saved_[live].type, variable(live)));
      if (barrier.operand) save(*barrier.operand, call->getArgOperand(3));
      arrivals.emplace_back(builder.CreateStore(builder.getInt32(index + 1), variable(0)));
      leave(*call->getParent());
      if (!call->use_empty()) call->user_back()->eraseFromParent();
      call->eraseFromParent();
    }
    builder.SetInsertPoint(exit);
    save(0, builder.CreateLoad(builder.getInt32Ty(), variable(0)));
    builder.CreateRetVoid();
    llvm::removeUnreachableBlocks(*phase);
    Phase result{phase, {}, std::nullopt};
    for (const auto [index, arrival] : llvm::enumerate(arrivals))
      if (arrival != nullptr) result.barriers.push_back(static_cast<int>(index) + 1);
    run_passes(*phase, "mem2reg,adce");
    legalise_control_flow(*phase);
    for (const auto& [access, index] : accesses)
      if (access != nullptr) saved_[index].accesses.push_back(llvm::cast<llvm::Instruction>(access));
    return result;
  }

  llvm::Value* own_place(llvm::IRBuilder<>& builder, const Saved& saved) const {
    llvm::Function& phase = *builder.GetInsertBlock()->getParent();
    const std::uint64_t size = phase.getDataLayout().getTypeAllocSize(saved.type);
    llvm::Value* start =
        builder.CreateMul(lane_.argument(phase, Extra::seats), builder.getInt64(saved.place.offset));
    return builder.CreatePtrAdd(lane_.argument(phase, Extra::scratch),
                                builder.CreateAdd(start, builder.CreateMul(lane_.argument(phase, Extra::seat),
                                                                           builder.getInt64(size))));
  }

  void make_per_item(Saved& saved, std::optional<Place> shared_with = std::nullopt) {
    const std::uint64_t size = function_.getDataLayout().getTypeAllocSize(saved.type);
    saved.place = shared_with ? *shared_with : Place{true, lane_.reserve(size, size)};
    for (llvm::Instruction* access : saved.accesses) {
      llvm::IRBuilder<> builder(access);
      access->setOperand(access->getNumOperands() - 1, own_place(builder, saved));
    }
  }

  /// Starts from the hope that each saved value is the same for the whole group, and withdraws it wherever
  /// a phase, run as one gang as large as the group, would store different ones.
  void separate_items(const Phases& phases) {
    for (const Barrier& barrier : barriers_) {
      if (!barrier.operand) continue;
      make_per_item(saved_[*barrier.operand]);
      if (kind_of(barrier) == Collective::exclusive_sum)
        make_per_item(saved_[*barrier.result], saved_[*barrier.operand].place);
    }
    std::vector<Shape> arguments = shapes_of(lane_.steps(1, 1));
    for (const auto [shape, input] : llvm::zip(arguments, lane_.item.inputs))
      if (input.is(Position::thread_id) || input.is(Position::local_id)) shape.stride.reset();
    for (bool has_changed = true; has_changed;) {
      std::vector<Saved*> differing;
      for (const Phase& phase : phases.all) {
        const Shapes shapes(*phase.function, arguments);
        for (Saved& saved : saved_) {
          const auto differs = [&](const llvm::Instruction* access) { return !shapes[access].is_uniform(); };
          if (!saved.place.is_per_item && llvm::any_of(saved.accesses, differs)) differing.push_back(&saved);
        }
      }
      for (Saved* saved : differing)
        if (!saved->place.is_per_item) make_per_item(*saved);
      has_changed = !differing.empty();
    }
  }

  static Collective kind_of(const Barrier& barrier) {
    return static_cast<Collective>(constant_argument(*barrier.call, 1));
  }

  [[nodiscard]] std::optional<Collection> collection(const Barrier& barrier) const {
    if (!barrier.operand) return std::nullopt;
    const llvm::Type* type = barrier.call->getType();
    const bool is_signed = llvm::cast<llvm::ConstantInt>(barrier.call->getArgOperand(2))->isOne();
    const std::string name = std::string("kiln_collect_") +
                             (type->isFloatingPointTy() ? 'f'
                              : is_signed               ? 'i'
                                                        : 'u') +
                             std::to_string(type->getScalarSizeInBits());
    return Collection{kind_of(barrier), function_.getParent()->getFunction(name),
                      saved_[*barrier.operand].place, saved_[*barrier.result].place};
  }

  void finish(llvm::Function& phase, std::size_t number) const {
    if (saved_.front().place.is_per_item && number != 0) {
      llvm::BasicBlock* body = phase.front().splitBasicBlock(phase.front().begin());
      auto* skip = llvm::BasicBlock::Create(phase.getContext(), "", &phase);
      llvm::ReturnInst::Create(phase.getContext(), skip);
      phase.front().getTerminator()->eraseFromParent();
      llvm::IRBuilder<> builder(&phase.front());
      builder.CreateCondBr(
          builder.CreateIsNull(builder.CreateLoad(builder.getInt32Ty(), own_place(builder, saved_.front()))),
          skip, body);
    }
    // Drops the stores of values that the phase only passes on.
    run_passes(phase, "early-cse<memssa>,dse,adce,simplifycfg,sink");
    Item copy = lane_.item;
    copy.function = &phase;
    set_accumulators_apart(copy);
    legalise(copy);
  }

  Lane& lane_;
  llvm::Function& function_;
  std::vector<Barrier> barriers_;
  std::vector<Saved> saved_;
};

}  // namespace

Phases split_at_barriers(Lane& lane) { return Splitter(lane).split(); }

}  // namespace kiln::gen
