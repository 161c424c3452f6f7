#include "cpu/atomics.hpp"

#include "support/passes.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kiln::gen {
namespace {

using Update = llvm::AtomicRMWInst;

void update_once_per_row(Lanes& lanes, Update& update, const Mask& mask) {
  llvm::IRBuilder<>& builder = lanes.builder;
  const Shape address = lanes.shapes[update.getPointerOperand()];
  llvm::Constant* neutral = neutral_operand(update.getOperation(), lanes.vector_of(update.getType()));
  llvm::SmallVector<llvm::Value*> operands;
  for (int row = 0; row < lanes.gang.rows; ++row) {
    for (int part = 0; part < lanes.gang.parts; ++part)
      operands.push_back(builder.CreateSelect(mask[row * lanes.gang.parts + part],
                                              lanes.vector(update.getValOperand(), row, part), neutral));
    if (!address.per_row && row + 1 < lanes.gang.rows) continue;
    llvm::Value* total = combine_lanes(builder, update.getOperation(), std::exchange(operands, {}));
    builder.CreateAtomicRMW(
        update.getOperation(),
        lanes.safe_pointer(update.getPointerOperand(), update.getType(), mask, address, row), total,
        update.getAlign(), update.getOrdering(), update.getSyncScopeID());
  }
}

/// Each lane gets what the counter held, plus what the lanes before it have added.
void take_tickets_together(Lanes& lanes, Update& update, const Mask& mask) {
  llvm::IRBuilder<>& builder = lanes.builder;
  const Gang& gang = lanes.gang;
  const Shape address = lanes.shapes[update.getPointerOperand()];
  llvm::Constant* zeros = llvm::Constant::getNullValue(lanes.vector_of(update.getType()));
  llvm::SmallVector<llvm::Value*> before, starts;
  for (int row = 0; row < gang.rows; ++row) {
    llvm::Value* total = llvm::ConstantInt::get(update.getType(), 0);
    for (int part = 0; part < gang.parts; ++part) {
      llvm::Value* own = builder.CreateSelect(mask[row * gang.parts + part],
                                              lanes.vector(update.getValOperand(), row, part), zeros);
      llvm::Value* sums = own;
      for (int distance = 1; distance < gang.lanes; distance *= 2)
        sums = builder.CreateAdd(
            sums, builder.CreateShuffleVector(
                      zeros, sums, llvm::createSequentialMask(gang.lanes - distance, gang.lanes, 0)));
      before.push_back(
          builder.CreateAdd(builder.CreateSub(sums, own), builder.CreateVectorSplat(gang.lanes, total)));
      total = builder.CreateAdd(total, builder.CreateExtractElement(sums, gang.lanes - 1));
    }
    starts.push_back(builder.CreateAtomicRMW(
        Update::Add, lanes.safe_pointer(update.getPointerOperand(), update.getType(), mask, address, row),
        total, update.getAlign(), update.getOrdering(), update.getSyncScopeID()));
  }
  lanes.define(&update, [&](int row, int part) {
    return builder.CreateAdd(before[row * gang.parts + part],
                             builder.CreateVectorSplat(gang.lanes, starts[row]));
  });
}

/// Rows may meet at one address, so each finishes before the next starts.
void update_in_vectors(Lanes& lanes, Update& update, const Mask& mask) {
  llvm::IRBuilder<>& builder = lanes.builder;
  lanes.for_each_copy({std::nullopt, true}, [&](int row, int part) {
    llvm::Value* first = lanes.scalar(update.getPointerOperand(), row, part);
    llvm::Value* active = mask[row * lanes.gang.parts + part];
    llvm::Value* old =
        builder.CreateMaskedLoad(lanes.vector_of(update.getType()), first, update.getAlign(), active);
    builder.CreateMaskedStore(llvm::buildAtomicRMWValue(update.getOperation(), builder, old,
                                                        lanes.vector(update.getValOperand(), row, part)),
                              first, update.getAlign(), active);
  });
}

}  // namespace

llvm::Value* combine_lanes(llvm::IRBuilder<>& builder, Operation operation,
                           llvm::ArrayRef<llvm::Value*> vectors) {
  llvm::Value* total = vectors.front();
  for (llvm::Value* more : vectors.drop_front())
    total = llvm::buildAtomicRMWValue(operation, builder, total, more);
  for (unsigned half = llvm::cast<llvm::FixedVectorType>(total->getType())->getNumElements() / 2; half > 0;
       half /= 2) {
    llvm::Value* low = builder.CreateShuffleVector(total, llvm::createSequentialMask(0, half, 0));
    llvm::Value* high = builder.CreateShuffleVector(total, llvm::createSequentialMask(half, half, 0));
    total = llvm::buildAtomicRMWValue(operation, builder, low, high);
  }
  return builder.CreateExtractElement(total, std::uint64_t{0});
}

bool widen_update(Lanes& lanes, Update& update, const Mask& mask) {
  const auto stride = lanes.shapes[update.getPointerOperand()].stride;
  if (lanes.gang.lanes == 1) return false;
  if (stride == 0 && takes_tickets(update)) {
    take_tickets_together(lanes, update, mask);
    return true;
  }
  if (!can_combine(update)) return false;
  if (stride == 0) {
    update_once_per_row(lanes, update, mask);
  } else if (is_private(update) && stride == update.getType()->getScalarSizeInBits() / 8) {
    update_in_vectors(lanes, update, mask);
  } else {
    return false;
  }
  return true;
}

void relax_private_atomics(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructions_of(function)) {
    if (!is_private(*instruction)) continue;
    if (auto* update = llvm::dyn_cast<Update>(instruction)) {
      llvm::lowerAtomicRMWInst(update);
    } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(instruction)) {
      llvm::lowerAtomicCmpXchgInst(exchange);
    }
  }
}

}  // namespace kiln::gen
