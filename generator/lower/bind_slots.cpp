#include "lower/lower.hpp"
#include "lower/steps.hpp"
#include "support/passes.hpp"
#include "support/text.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::gen {
namespace {

std::vector<llvm::Type*> list_inputs(Item& item, llvm::LLVMContext& context) {
  std::vector<llvm::Type*> types;
  for (const auto [place, slot] : llvm::enumerate(item.declaration->slots)) {
    const int index = static_cast<int>(place);
    item.inputs.push_back({slot.is_number() ? Input::Kind::value : Input::Kind::address, index});
    types.push_back(slot.is_number() ? type_of(slot.element, context) : llvm::PointerType::get(context, 0));
    if (!has_length(slot.kind)) continue;
    item.inputs.push_back({Input::Kind::length, index});
    types.push_back(llvm::Type::getInt64Ty(context));
  }
  return types;
}

/// Writes an argument to its place in the object that the kernel takes.
void store_input(llvm::IRBuilder<>& builder, llvm::Argument& argument, const Input& input, const Slot& slot,
                 llvm::Value* place) {
  llvm::LLVMContext& context = builder.getContext();
  const llvm::Align alignment(slot.element.alignment);
  argument.setName(slot.name + (input.kind == Input::Kind::length ? ".size" : ""));
  argument.addAttr(llvm::Attribute::NoUndef);
  if (input.kind == Input::Kind::length) {
    argument.addAttr(
        llvm::Attribute::get(context, llvm::Attribute::Range,
                             llvm::ConstantRange(llvm::APInt(64, 0), llvm::APInt::getSignedMinValue(64))));
    place = builder.CreateConstGEP1_64(builder.getInt8Ty(), place, offsetof(detail::RawSpan, size));
  } else if (input.kind == Input::Kind::address && !has_length(slot.kind)) {
    argument.addAttr(llvm::Attribute::getWithAlignment(context, alignment));
    if (slot.element.size != 0)
      argument.addAttr(llvm::Attribute::getWithDereferenceableBytes(context, slot.element.size));
    if (slot.kind == SlotKind::scalar) {
      // Being read-only lets the optimiser drop the copy, unless the item changes it.
      argument.addAttr(llvm::Attribute::ReadOnly);
      argument.addAttr(llvm::Attribute::NoAlias);
      builder.CreateMemCpy(place, alignment, &argument, alignment, slot.element.size);
      return;
    }
  }
  builder.CreateStore(&argument, place);
}

}  // namespace

void bind_slots(Item& item, llvm::Module& module) {
  const Declaration& kernel = *item.declaration;
  llvm::Function& run_item = *module.getFunction(kernel.run_item_symbol);
  llvm::LLVMContext& context = module.getContext();
  item.function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), list_inputs(item, context), false),
      llvm::Function::ExternalLinkage, "item." + as_identifier(kernel.full_name), module);
  item.function->setDoesNotThrow();
  // Taking over the body, and not calling it, keeps its debug scope for all that is inlined.
  item.function->splice(item.function->end(), &run_item);
  item.function->setSubprogram(run_item.getSubprogram());
  run_item.deleteBody();

  llvm::IRBuilder<> builder(&item.function->front().front());
  llvm::Value* addresses =
      builder.CreateAlloca(llvm::ArrayType::get(builder.getPtrTy(), kernel.parameters.size()));
  std::vector<llvm::Value*> objects;
  for (const Parameter& parameter : kernel.parameters) {
    auto* object = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), parameter.object.size));
    object->setAlignment(llvm::Align(parameter.object.alignment));
    objects.push_back(object);
  }
  for (const auto [index, object] : llvm::enumerate(objects))
    builder.CreateStore(object, builder.CreateConstGEP1_64(builder.getPtrTy(), addresses, index));
  for (auto [argument, input] : llvm::zip_equal(item.function->args(), item.inputs)) {
    const Slot& slot = kernel.slots[input.index];
    store_input(builder, argument, input, slot,
                builder.CreateConstGEP1_64(builder.getInt8Ty(), objects[slot.parameter],
                                           slot.offset - kernel.parameters[slot.parameter].offset));
  }
  run_item.getArg(0)->replaceAllUsesWith(addresses);
}

void set_accumulators_apart(const Item& item) {
  for (llvm::Argument& argument : item.function->args()) {
    const Slot* slot = item.slot_at(&argument);
    if (slot != nullptr && is_reduction(slot->kind)) argument.addAttr(llvm::Attribute::NoAlias);
  }
}

}  // namespace kiln::gen
