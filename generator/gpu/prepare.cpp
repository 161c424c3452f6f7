#include "gpu/prepare.hpp"

#include "gpu/spaces.hpp"
#include "support/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kiln::gen::gpu {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;

void expand_constants(llvm::Instruction& user) {
  for (llvm::Use& operand : user.operands()) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(operand);
    if (constant == nullptr) continue;
    auto* phi = llvm::dyn_cast<llvm::PHINode>(&user);
    llvm::Instruction* expanded = constant->getAsInstruction();
    expanded->insertBefore(phi != nullptr ? phi->getIncomingBlock(operand)->getTerminator() : &user);
    if (phi != nullptr) {
      phi->setIncomingValueForBlock(phi->getIncomingBlock(operand), expanded);
    } else {
      operand = expanded;
    }
    expand_constants(*expanded);
  }
}

/// Gives an instruction operands of another type, and converts its result back.
template <class Convert>
void retype(llvm::Instruction& instruction, llvm::Type* old_type, llvm::Type* new_type,
            llvm::ArrayRef<unsigned> operands, Convert convert) {
  llvm::IRBuilder<> builder(&instruction);
  llvm::Instruction* retyped = instruction.clone();
  for (const unsigned index : operands)
    retyped->setOperand(index, convert(builder, instruction.getOperand(index), new_type));
  if (instruction.getType() == old_type) retyped->mutateType(new_type);
  if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(retyped))
    call->setCalledFunction(
        llvm::Intrinsic::getDeclaration(instruction.getModule(), call->getIntrinsicID(), new_type));
  retyped->dropUnknownNonDebugMetadata();
  llvm::Value* result = builder.Insert(retyped);
  if (instruction.getType() == old_type) result = convert(builder, result, old_type);
  result->takeName(&instruction);
  replace_and_erase(instruction, result);
}

llvm::Value* cast_bits(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Type* type) {
  return builder.CreateBitOrPointerCast(value, type);
}

llvm::Type* integer_like(llvm::Type* type, const llvm::DataLayout& layout) {
  return llvm::Type::getIntNTy(type->getContext(), layout.getTypeSizeInBits(type));
}

/// For pointers always; for floats where the languages have the operation for integers alone.
void access_as_integer(llvm::Instruction& access) {
  const auto* update = llvm::dyn_cast<AtomicRMWInst>(&access);
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) &&
      (update == nullptr || update->getOperation() != AtomicRMWInst::Xchg))
    return;
  llvm::Type* type = update != nullptr ? update->getType() : llvm::getLoadStoreType(&access);
  if (type->isIntegerTy() || (type->isFloatingPointTy() && !access.isAtomic())) return;
  llvm::SmallVector<unsigned> operands;
  if (!llvm::isa<llvm::LoadInst>(access)) operands.push_back(update != nullptr ? 1 : 0);
  retype(access, type, integer_like(type, access.getDataLayout()), operands, cast_bits);
}

/// Rounding twice is exact here, since a float has more than twice the digits of a half.
void compute_half_as_float(llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (!llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::FCmpInst, llvm::FPToSIInst,
                 llvm::FPToUIInst, llvm::SIToFPInst, llvm::UIToFPInst>(instruction) &&
      (call == nullptr || call->getIntrinsicID() == llvm::Intrinsic::is_fpclass))
    return;
  llvm::Type* half = llvm::Type::getHalfTy(instruction.getContext());
  llvm::SmallVector<unsigned> operands;
  for (const llvm::Use& operand : instruction.operands())
    if (operand->getType() == half) operands.push_back(operand.getOperandNo());
  if (operands.empty() && instruction.getType() != half) return;
  retype(instruction, half, llvm::Type::getFloatTy(instruction.getContext()), operands,
         [](llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Type* type) {
           return builder.CreateFPCast(value, type);
         });
}

/// Every access is printed as a relaxed one.
void add_fences(llvm::Instruction& access, AtomicOrdering order) {
  const auto fence_before = [&](llvm::Instruction* place) {
    llvm::IRBuilder<>(place).CreateFence(AtomicOrdering::SequentiallyConsistent);
  };
  if (llvm::isReleaseOrStronger(order)) fence_before(&access);
  if (llvm::isAcquireOrStronger(order)) fence_before(access.getNextNode());
}

/// A GPU has no atomics on a thread's own memory, and needs none.
bool is_private(const llvm::Value* pointer) {
  return llvm::all_of(targets_of(*pointer), llvm::IsaPred<llvm::AllocaInst>);
}

bool is_in_language(const AtomicRMWInst& update, const Dialect& dialect) {
  if (update.getType()->getPrimitiveSizeInBits() < 32) return false;
  if (update.isFloatingPointOperation())
    return update.getOperation() == AtomicRMWInst::FAdd && !dialect.is_metal;
  return !llvm::is_contained({AtomicRMWInst::Nand, AtomicRMWInst::UIncWrap, AtomicRMWInst::UDecWrap},
                             update.getOperation());
}

void expand_to_loop(AtomicRMWInst& update) {
  llvm::Type* word = integer_like(update.getType(), update.getDataLayout());
  llvm::IRBuilder<> builder(&update);
  llvm::LoadInst* first_guess = builder.CreateLoad(word, update.getPointerOperand());
  first_guess->setAtomic(AtomicOrdering::Monotonic);
  llvm::BasicBlock* before = update.getParent();
  llvm::BasicBlock* loop = before->splitBasicBlock(&update);
  llvm::BasicBlock* after = loop->splitBasicBlock(update.getNextNode());

  builder.SetInsertPoint(&update);
  llvm::PHINode* expected = builder.CreatePHI(word, 2, "expected");
  llvm::Value* old = builder.CreateBitCast(expected, update.getType());
  llvm::Value* desired = builder.CreateBitCast(
      llvm::buildAtomicRMWValue(update.getOperation(), builder, old, update.getValOperand()), word);
  llvm::Value* found = builder.CreateExtractValue(
      builder.CreateAtomicCmpXchg(update.getPointerOperand(), expected, desired, update.getAlign(),
                                  AtomicOrdering::Monotonic, AtomicOrdering::Monotonic),
      0);
  expected->addIncoming(first_guess, before);
  expected->addIncoming(found, loop);
  llvm::ReplaceInstWithInst(loop->getTerminator(),
                            llvm::BranchInst::Create(after, loop, builder.CreateICmpEQ(found, expected)));
  replace_and_erase(update, old);
}

void prepare_update(AtomicRMWInst& update, const Dialect& dialect) {
  if (is_private(update.getPointerOperand())) {
    llvm::lowerAtomicRMWInst(&update);
    return;
  }
  add_fences(update, update.getOrdering());
  if (update.getOperation() == AtomicRMWInst::Sub || update.getOperation() == AtomicRMWInst::FSub) {
    llvm::IRBuilder<> builder(&update);
    const bool is_real = update.isFloatingPointOperation();
    update.setOperand(
        1, is_real ? builder.CreateFNeg(update.getValOperand()) : builder.CreateNeg(update.getValOperand()));
    update.setOperation(is_real ? AtomicRMWInst::FAdd : AtomicRMWInst::Add);
  }
  if (!is_in_language(update, dialect)) expand_to_loop(update);
}

void prepare_exchange(llvm::AtomicCmpXchgInst& exchange) {
  llvm::IRBuilder<> builder(&exchange);
  llvm::Value* address = exchange.getPointerOperand();
  llvm::Type* type = exchange.getCompareOperand()->getType();
  llvm::Type* word = integer_like(type, exchange.getDataLayout());
  llvm::Value* expected = cast_bits(builder, exchange.getCompareOperand(), word);
  llvm::Value* desired = cast_bits(builder, exchange.getNewValOperand(), word);
  llvm::Value* old = nullptr;
  if (is_private(address)) {
    old = builder.CreateLoad(word, address);
    builder.CreateStore(builder.CreateSelect(builder.CreateICmpEQ(old, expected), desired, old), address);
  } else {
    llvm::AtomicCmpXchgInst* relaxed =
        builder.CreateAtomicCmpXchg(address, expected, desired, exchange.getAlign(),
                                    AtomicOrdering::Monotonic, AtomicOrdering::Monotonic);
    old = builder.CreateExtractValue(relaxed, 0);
    add_fences(*relaxed, exchange.getMergedOrdering());
  }
  old = cast_bits(builder, old, type);
  for (llvm::User* extract : llvm::make_early_inc_range(exchange.users()))
    replace_and_erase(*llvm::cast<llvm::Instruction>(extract), old);
  exchange.eraseFromParent();
}

template <class Access>
void prepare_loads_or_stores(llvm::Function& function) {
  for (Access* access : instructions_of<Access>(function)) {
    if (!access->isAtomic()) continue;
    if (is_private(access->getPointerOperand())) access->setAtomic(AtomicOrdering::NotAtomic);
    add_fences(*access, access->getOrdering());
  }
}

}  // namespace

void prepare(llvm::Function& function, const Item& item, const Dialect& dialect) {
  for (llvm::Instruction* instruction : instructions_of(function)) expand_constants(*instruction);
  for (llvm::FreezeInst* freeze : instructions_of<llvm::FreezeInst>(function))
    if (freeze->getType()->isPointerTy()) replace_and_erase(*freeze, freeze->getOperand(0));
  for (llvm::Instruction* instruction : instructions_of(function)) access_as_integer(*instruction);
  if (dialect.is_metal) separate_spaces(function, item);
  prepare_loads_or_stores<llvm::LoadInst>(function);
  prepare_loads_or_stores<llvm::StoreInst>(function);
  for (llvm::AtomicCmpXchgInst* exchange : instructions_of<llvm::AtomicCmpXchgInst>(function))
    prepare_exchange(*exchange);
  for (AtomicRMWInst* update : instructions_of<AtomicRMWInst>(function)) prepare_update(*update, dialect);
  // After the loops for atomics, which may compute in half.
  for (llvm::Instruction* instruction : instructions_of(function)) compute_half_as_float(*instruction);
  run_passes(function, "adce,loop-simplify,lcssa");
}

void split_at_barriers(llvm::Function& function) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function))
    if (is_barrier(*call)) call->getParent()->splitBasicBlock(call);
}

void drop_exit_phis(llvm::Function& function) {
  for (llvm::BasicBlock& block : function)
    if (block.hasNPredecessors(1)) llvm::FoldSingleEntryPHINodes(&block);
}

}  // namespace kiln::gen::gpu
