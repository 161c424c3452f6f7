#include "analyse/updates.hpp"

namespace kiln::gen {

using Update = llvm::AtomicRMWInst;

bool can_combine(const Update& update) {
  constexpr std::array operations = {Update::Add,  Update::And,  Update::Or,   Update::Xor,
                                     Update::Max,  Update::Min,  Update::UMax, Update::UMin,
                                     Update::FAdd, Update::FMax, Update::FMin};
  return update.use_empty() && !update.isVolatile() &&
         update.getOrdering() == llvm::AtomicOrdering::Monotonic &&
         llvm::is_contained(operations, update.getOperation());
}

bool takes_tickets(const Update& update) {
  return !update.use_empty() && !update.isVolatile() && update.getOperation() == Update::Add &&
         update.getOrdering() == llvm::AtomicOrdering::Monotonic;
}

llvm::Constant* neutral_operand(Operation operation, llvm::Type* type) {
  const unsigned bits = type->getScalarSizeInBits();
  switch (operation) {
    case Update::FAdd: return llvm::ConstantFP::getNegativeZero(type);
    case Update::FMax:
    case Update::FMin: return llvm::ConstantFP::getQNaN(type);
    case Update::And:
    case Update::UMin: return llvm::Constant::getAllOnesValue(type);
    case Update::Max: return llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(bits));
    case Update::Min: return llvm::ConstantInt::get(type, llvm::APInt::getSignedMaxValue(bits));
    default: return llvm::Constant::getNullValue(type);
  }
}

Operation operation_of(const Slot& reduction) {
  const auto by_kind = [&](Operation sum, Operation min, Operation max) {
    return reduction.kind == SlotKind::sum ? sum : reduction.kind == SlotKind::min ? min : max;
  };
  if (reduction.element.number == Number::floating) return by_kind(Update::FAdd, Update::FMin, Update::FMax);
  if (reduction.element.number == Number::signed_integer)
    return by_kind(Update::Add, Update::Min, Update::Max);
  return by_kind(Update::Add, Update::UMin, Update::UMax);
}

}  // namespace kiln::gen
