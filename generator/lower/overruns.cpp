#include "lower/legalise.hpp"
#include "lower/lower.hpp"
#include "lower/steps.hpp"
#include "support/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen {
namespace {

/// What to tell the user, if `address` is a fixed place outside a private array.
std::optional<std::string> describe_overrun(llvm::StringRef verb, const llvm::Value* address,
                                            const llvm::DataLayout& layout) {
  llvm::APInt offset(64, 0);
  const auto* array = llvm::dyn_cast<llvm::AllocaInst>(
      address->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true));
  const std::uint64_t bytes =
      array != nullptr ? array->getAllocationSize(layout).value_or(llvm::TypeSize::getZero()) : 0;
  if (bytes == 0 || offset.ult(bytes)) return std::nullopt;
  const std::int64_t element = layout.getTypeAllocSize(innermost_element(array->getAllocatedType()));
  return llvm::formatv("{0} element {1} of '{2}' (a private array of {3} elements), which is out of bounds",
                       verb, llvm::divideFloorSigned(offset.getSExtValue(), element),
                       array->getName().split('.').first, bytes / element);
}

std::optional<std::string> describe_overrun(const llvm::Instruction& access) {
  const llvm::DataLayout& layout = access.getDataLayout();
  if (const llvm::Value* address = llvm::getLoadStorePointerOperand(&access))
    return describe_overrun(llvm::isa<llvm::LoadInst>(access) ? "reads" : "writes", address, layout);
  const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&access);
  const auto* length = copy != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(copy->getLength()) : nullptr;
  if (length == nullptr || length->isZero()) return std::nullopt;
  const auto read = describe_overrun("reads", copy->getRawSource(), layout);
  return read ? read : describe_overrun("writes", copy->getRawDest(), layout);
}

}  // namespace

void mark_overruns(llvm::Function& function) {
  for (llvm::Instruction* access : instructions_of(function)) {
    const auto message = describe_overrun(*access);
    if (!message) continue;
    llvm::IRBuilder<> builder(access);
    llvm::CallInst* mark =
        builder.CreateCall(function.getParent()->getOrInsertFunction(hook::overrun, builder.getVoidTy()));
    mark->addFnAttr(llvm::Attribute::get(builder.getContext(), hook::overrun, *message));
    mark->setOnlyAccessesInaccessibleMemory();
    mark->setCannotMerge();
    if (!access->use_empty()) access->replaceAllUsesWith(llvm::Constant::getNullValue(access->getType()));
    access->eraseFromParent();
  }
}

void drop_overruns(const Item& item) {
  auto marks = instructions_of<llvm::CallInst>(*item.function);
  llvm::erase_if(marks, [](const llvm::CallInst* call) { return !calls(*call, hook::overrun); });
  if (marks.empty()) return;
  for (llvm::CallInst* mark : marks) mark->eraseFromParent();
  run_passes(*item.function, "adce,simplifycfg");
  legalise(item);
}

}  // namespace kiln::gen
