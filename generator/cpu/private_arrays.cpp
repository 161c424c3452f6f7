#include "cpu/lane.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>

namespace kiln::gen {
namespace {

/// Every pointer into one private array, and all that is done with them.
struct Web {
  llvm::SetVector<llvm::Instruction*> pointers, users;
  std::uint64_t widest = 1, narrowest = 8;
};

/// Empty if a pointer escapes, or meets a pointer to something else.
std::optional<Web> trace(llvm::AllocaInst& array) {
  Web web;
  web.pointers.insert(&array);
  for (std::size_t next = 0; next < web.pointers.size(); ++next) {
    for (const llvm::Use& use : web.pointers[next]->uses()) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(user)) {
        web.pointers.insert(user);
        continue;
      }
      web.users.insert(user);
      if (llvm::isa<llvm::ICmpInst, llvm::PtrToIntInst>(user)) continue;
      if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(user) ||
          use.getOperandNo() + 1 != user->getNumOperands())
        return std::nullopt;
      const std::uint64_t size = array.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(user));
      web.widest = std::max(web.widest, size);
      web.narrowest = std::min(web.narrowest, size);
    }
  }
  const auto is_foreign = [&](llvm::Value* operand) {
    return operand->getType()->isPointerTy() && !llvm::isa<llvm::UndefValue>(operand) &&
           !web.pointers.contains(llvm::dyn_cast<llvm::Instruction>(operand));
  };
  for (llvm::Instruction* instruction : llvm::concat<llvm::Instruction* const>(web.pointers, web.users))
    if (!llvm::isa<llvm::StoreInst>(instruction) && llvm::any_of(instruction->operand_values(), is_foreign))
      return std::nullopt;
  return web;
}

/// Replaces each pointer of a web by its offset in the array.
class OffsetFinder {
 public:
  llvm::Value* offset(llvm::Value* pointer) {
    llvm::Type* type = llvm::Type::getInt64Ty(pointer->getContext());
    if (llvm::isa<llvm::AllocaInst, llvm::UndefValue>(pointer)) return llvm::ConstantInt::get(type, 0);
    if (llvm::Value* known = offsets_.lookup(pointer)) return known;
    auto* instruction = llvm::cast<llvm::Instruction>(pointer);
    llvm::IRBuilder<> builder(instruction);
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer)) {
      llvm::PHINode* merged = builder.CreatePHI(type, phi->getNumIncomingValues());
      offsets_[pointer] = merged;
      for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
        merged->addIncoming(offset(value), block);
      return merged;
    }
    llvm::Value* result = offset(instruction->getOperand(llvm::isa<llvm::SelectInst>(pointer) ? 1 : 0));
    if (llvm::isa<llvm::SelectInst>(pointer)) {
      result = builder.CreateSelect(instruction->getOperand(0), result, offset(instruction->getOperand(2)));
    } else if (llvm::isa<llvm::GetElementPtrInst>(pointer)) {
      result =
          builder.CreateAdd(result, llvm::emitGEPOffset(&builder, instruction->getDataLayout(), instruction));
    }
    return offsets_[pointer] = result;
  }

 private:
  llvm::DenseMap<const llvm::Value*, llvm::Value*> offsets_;
};

/// `own` is the seat's first granule; its next is `seats` granules on.
void interleave(const Web& web, llvm::Value* own, llvm::Value* seats) {
  OffsetFinder finder;
  for (llvm::Instruction* user : web.users) {
    llvm::IRBuilder<> builder(user);
    llvm::Value* offset = finder.offset(user->getOperand(user->getNumOperands() - 1));
    if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(user)) {
      replace_and_erase(*user, builder.CreateICmp(comparison->getSignedPredicate(),
                                                  finder.offset(user->getOperand(0)), offset));
    } else if (llvm::isa<llvm::PtrToIntInst>(user)) {
      replace_and_erase(*user, builder.CreateZExtOrTrunc(offset, user->getType()));
    } else {
      llvm::Value* within =
          web.narrowest == web.widest ? builder.getInt64(0) : builder.CreateAnd(offset, web.widest - 1);
      llvm::Value* spread =
          builder.CreateAdd(builder.CreateMul(builder.CreateSub(offset, within), seats), within);
      user->setOperand(user->getNumOperands() - 1, builder.CreatePtrAdd(own, spread));
    }
  }
}

/// An offset can stand in for an address only where it is subtracted from another of the same array.
bool uses_only_differences(const Web& web) {
  const auto is_own_address = [&](llvm::Value* value) {
    return llvm::isa<llvm::PtrToIntInst>(value) && web.users.contains(llvm::cast<llvm::Instruction>(value));
  };
  return llvm::all_of(llvm::make_filter_range(web.users, llvm::IsaPred<llvm::PtrToIntInst>),
                      [&](llvm::Instruction* address) {
                        return llvm::all_of(address->users(), [&](llvm::User* user) {
                          return llvm::cast<llvm::Instruction>(user)->getOpcode() == llvm::Instruction::Sub &&
                                 llvm::all_of(user->operand_values(), is_own_address);
                        });
                      });
}

}  // namespace

void move_private_arrays(Lane& lane) {
  llvm::Function& function = *lane.item.function;
  llvm::Value* seats = lane.argument(function, Extra::seats);
  const auto arrays = instructions_of<llvm::AllocaInst>(function);
  for (llvm::AllocaInst* array : arrays) {
    auto web = trace(*array);
    if (web && !uses_only_differences(*web)) web.reset();
    const std::uint64_t alignment = std::max(array->getAlign().value(), web ? web->widest : 1);
    const std::uint64_t size =
        llvm::alignTo(array->getAllocationSize(function.getDataLayout()).value(), alignment);
    llvm::IRBuilder<> builder(array);
    llvm::Value* start = builder.CreateMul(seats, builder.getInt64(lane.reserve(size, alignment)));
    llvm::Value* seat =
        builder.CreateMul(lane.argument(function, Extra::seat), builder.getInt64(web ? web->widest : size));
    llvm::Value* own =
        builder.CreatePtrAdd(lane.argument(function, Extra::scratch), builder.CreateAdd(start, seat));
    if (web) interleave(*web, own, seats);
    replace_and_erase(*array, own);
  }
  if (!arrays.empty()) run_passes(function, "adce,instsimplify,early-cse,lcssa");
}

}  // namespace kiln::gen
