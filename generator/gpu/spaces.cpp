#include "gpu/spaces.hpp"

#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <map>
#include <set>

namespace kiln::gen::gpu {
namespace {

/// Holds a pointer that may be in several spaces as one pointer for each, and a number that says which
/// counts.
class SpaceSeparator {
 public:
  explicit SpaceSeparator(const Item& item) : item_(item) {}

  void separate(llvm::Instruction& access, unsigned address) {
    llvm::Value* pointer = access.getOperand(address);
    std::set<Space> spaces = spaces_of(*pointer);
    if (spaces.size() < 2) return;
    if (!llvm::isa<llvm::LoadInst>(access)) spaces.erase(Space::constant);
    const Space last = spaces.extract(spaces.begin()).value();
    for (const Space space : spaces) {
      llvm::IRBuilder<> builder(&access);
      llvm::Instruction* when_there = nullptr;
      llvm::Instruction* otherwise = nullptr;
      llvm::SplitBlockAndInsertIfThenElse(
          builder.CreateICmpEQ(part(pointer, std::nullopt), number_of(space, access)), &access, &when_there,
          &otherwise);
      llvm::Instruction* copy = access.clone();
      copy->setOperand(address, part(pointer, space));
      copy->insertBefore(when_there);
      if (!access.use_empty()) {
        llvm::PHINode* result = llvm::IRBuilder<>(&access).CreatePHI(access.getType(), 2);
        access.replaceAllUsesWith(result);
        result->takeName(&access);
        result->addIncoming(copy, when_there->getParent());
        result->addIncoming(&access, otherwise->getParent());
      }
      access.moveBefore(otherwise);
    }
    access.setOperand(address, part(pointer, last));
  }

 private:
  /// Empty if any is unknown.
  [[nodiscard]] std::set<Space> spaces_of(const llvm::Value& pointer) const {
    std::set<Space> spaces;
    for (const llvm::Value* target : targets_of(pointer)) {
      const auto space = space_of(*target, item_);
      if (!space) return {};
      spaces.insert(*space);
    }
    return spaces;
  }

  static llvm::Constant* number_of(Space space, const llvm::Value& context) {
    return llvm::ConstantInt::get(llvm::Type::getInt32Ty(context.getContext()), static_cast<int>(space));
  }

  /// The pointer for one space, or with none the number.
  llvm::Value* part(llvm::Value* pointer, std::optional<Space> space) {
    const std::set<Space> spaces = spaces_of(*pointer);
    if (space && !spaces.contains(*space)) return llvm::Constant::getNullValue(pointer->getType());
    if (spaces.size() < 2)
      return space ? pointer : number_of(spaces.empty() ? Space{} : *spaces.begin(), *pointer);
    auto& original = *llvm::cast<llvm::Instruction>(pointer);
    if (!space && llvm::isa<llvm::GetElementPtrInst>(original)) return part(original.getOperand(0), space);

    llvm::Instruction*& copy = parts_[{pointer, space}];
    if (copy != nullptr) return copy;
    copy = original.clone();
    copy->insertBefore(&original);
    copy->setName(space ? original.getName() : "space");
    if (!space) copy->mutateType(llvm::Type::getInt32Ty(original.getContext()));
    for (const llvm::Use& operand : original.operands())
      if (operand->getType()->isPointerTy()) copy->setOperand(operand.getOperandNo(), part(operand, space));
    return copy;
  }

  const Item& item_;
  std::map<std::pair<llvm::Value*, std::optional<Space>>, llvm::Instruction*> parts_;
};

}  // namespace

llvm::SmallVector<const llvm::Value*> targets_of(const llvm::Value& pointer) {
  auto targets = objects_behind(&pointer);
  llvm::erase_if(targets, llvm::IsaPred<llvm::ConstantPointerNull, llvm::UndefValue>);
  return targets;
}

std::optional<Space> space_of(const llvm::Value& target, const Item& item) {
  if (llvm::isa<llvm::AllocaInst>(target)) return Space::thread;
  if (llvm::isa<llvm::GlobalVariable>(target)) return Space::constant;
  if (!llvm::isa<llvm::Argument>(target)) return std::nullopt;
  const Slot* slot = item.slot_at(&target);
  if (slot == nullptr || slot->kind == SlotKind::shared) return Space::group;
  if (slot->kind == SlotKind::buffer) return Space::device;
  return slot->kind == SlotKind::scalar ? Space::constant : Space::thread;
}

void separate_spaces(llvm::Function& function, const Item& item) {
  SpaceSeparator separator(item);
  for (llvm::Instruction* access : instructions_of(function))
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst>(access))
      separator.separate(*access, llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
}

}  // namespace kiln::gen::gpu
