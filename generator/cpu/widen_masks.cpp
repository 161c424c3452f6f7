// The code generator works a block at a time, and between blocks it packs a vector of i1 into the narrowest
// register that holds it. Without mask registers, that costs a pack and an unpack on every edge.
#include "cpu/cpu.hpp"
#include "support/passes.hpp"

#include <llvm/IR/IRBuilder.h>

namespace kiln::gen {
namespace {

bool is_mask(const llvm::Value& value) {
  return value.getType()->isVectorTy() && value.getType()->getScalarType()->isIntegerTy(1);
}

}  // namespace

void widen_masks(llvm::Function& function, const Target& target) {
  if (target.has_mask_registers) return;
  const auto wide_type = [&](const llvm::Value& mask) {
    const unsigned lanes = llvm::cast<llvm::FixedVectorType>(mask.getType())->getNumElements();
    return mask.getType()->getWithNewBitWidth(std::clamp(target.vector_bits / lanes, 8U, 64U));
  };
  llvm::DenseMap<llvm::Value*, llvm::Value*> wide;
  const auto widen = [&](llvm::Value* mask) {
    llvm::Value*& known = wide[mask];
    llvm::IRBuilder<> builder(function.getContext());
    if (auto* instruction = llvm::dyn_cast<llvm::Instruction>(mask))
      builder.SetInsertPoint(instruction->getInsertionPointAfterDef().value());
    if (known == nullptr) known = builder.CreateSExt(mask, wide_type(*mask));
    return known;
  };

  std::vector<llvm::Instruction*> masks = instructions_of(function);
  llvm::erase_if(masks, [](const llvm::Instruction* instruction) { return !is_mask(*instruction); });
  for (llvm::Instruction* mask : masks)
    if (llvm::isa<llvm::PHINode>(mask))
      wide[mask] = llvm::IRBuilder<>(mask).CreatePHI(wide_type(*mask), mask->getNumOperands());
  for (llvm::Instruction* mask : masks) {
    auto* phi = llvm::dyn_cast<llvm::PHINode>(mask);
    for (unsigned index = 0; phi != nullptr && index < phi->getNumIncomingValues(); ++index) {
      llvm::Value* incoming = widen(phi->getIncomingValue(index));
      llvm::cast<llvm::PHINode>(wide[phi])->addIncoming(incoming, phi->getIncomingBlock(index));
    }
    const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(mask->uses()));
    for (llvm::Use* use : uses) {
      auto* user = llvm::cast<llvm::Instruction>(use->getUser());
      if (llvm::isa<llvm::PHINode>(user) || (phi == nullptr && user->getParent() == mask->getParent()))
        continue;
      use->set(llvm::IRBuilder<>(user).CreateIsNeg(widen(mask)));
    }
  }
  run_passes(function, "adce");
}

}  // namespace kiln::gen
