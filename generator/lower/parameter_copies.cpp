#include "lower/steps.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kiln::gen {
namespace {

void lower_alignment(llvm::AllocaInst& variable, llvm::Align alignment) {
  const auto may_reach = [&](const llvm::Value* pointer) {
    const auto objects = objects_behind(pointer);
    return llvm::is_contained(objects, &variable);
  };
  const auto lower = [&](auto* access) {
    if (access != nullptr && may_reach(access->getPointerOperand()))
      access->setAlignment(std::min(access->getAlign(), alignment));
  };
  variable.setAlignment(alignment);
  for (llvm::Instruction& instruction : llvm::instructions(*variable.getFunction())) {
    lower(llvm::dyn_cast<llvm::LoadInst>(&instruction));
    lower(llvm::dyn_cast<llvm::StoreInst>(&instruction));
    auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
    for (unsigned index = 0; call != nullptr && index < call->arg_size(); ++index) {
      if (call->getParamAlign(index).valueOrOne() <= alignment || !may_reach(call->getArgOperand(index)))
        continue;
      call->addParamAttr(index, llvm::Attribute::getWithAlignment(call->getContext(), alignment));
    }
  }
}

}  // namespace

bool align_copies_as_parameters(const Item& item) {
  bool has_changed = false;
  for (llvm::MemCpyInst* copy : instructions_of<llvm::MemCpyInst>(*item.function)) {
    const Slot* slot = item.slot_at(copy->getSource());
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(copy->getDest());
    if (slot == nullptr || slot->kind != SlotKind::scalar || variable == nullptr ||
        variable->getAlign() <= slot->element.alignment || llvm::PointerMayBeCaptured(variable, true, true))
      continue;
    lower_alignment(*variable, llvm::Align(slot->element.alignment));
    has_changed = true;
  }
  return has_changed;
}

}  // namespace kiln::gen
