#include "lower/legalise.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::gen {
namespace {

constexpr std::uint64_t widest_access = 8;
constexpr std::uint64_t most_unrolled_words = 32;

/// The scalar that a type holds most of.
llvm::Type* main_scalar(llvm::Type* type, const llvm::DataLayout& layout) {
  if (type->getNumContainedTypes() == 0) return type;
  return main_scalar(*llvm::max_element(type->subtypes(),
                                        [&](llvm::Type* a, llvm::Type* b) {
                                          return layout.getTypeAllocSize(a) < layout.getTypeAllocSize(b);
                                        }),
                     layout);
}

/// Copying in the units in which the rest of the kernel reads keeps private arrays in vector form.
llvm::Type* word_for(const llvm::MemIntrinsic& call, const Item& item) {
  const llvm::DataLayout& layout = call.getDataLayout();
  const unsigned length_zeros = llvm::computeKnownBits(call.getLength(), layout).countMinTrailingZeros();
  std::uint64_t size = std::min(widest_access, std::uint64_t{1} << std::min(length_zeros, 3U));
  llvm::Type* preferred = nullptr;
  const auto consider = [&](const llvm::Value* pointer, llvm::MaybeAlign alignment) {
    size = std::min(size, alignment.valueOrOne().value());
    const llvm::Value* object = llvm::getUnderlyingObject(pointer);
    if (const Slot* slot = item.slot_at(object)) size = std::min(size, slot->element.alignment);
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(object);
    llvm::Type* scalar = variable != nullptr ? main_scalar(variable->getAllocatedType(), layout) : nullptr;
    // An array of bytes is what LLVM makes of storage whose type it has lost.
    if (scalar == nullptr || scalar->isStructTy() || scalar->isIntegerTy(8)) return;
    size = std::min<std::uint64_t>(size, layout.getTypeAllocSize(scalar));
    preferred = scalar;
  };
  consider(call.getDest(), call.getDestAlign());
  if (const auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(&call))
    consider(transfer->getSource(), transfer->getSourceAlign());
  if (preferred != nullptr && preferred->isFloatingPointTy() && layout.getTypeAllocSize(preferred) == size)
    return preferred;
  return llvm::Type::getIntNTy(call.getContext(), size * 8);
}

void expand(llvm::MemIntrinsic& call, const Item& item) {
  llvm::IRBuilder<> builder(&call);
  llvm::Type* word = word_for(call, item);
  const unsigned bits = word->getPrimitiveSizeInBits();
  auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(&call);
  const auto read = [&](llvm::Value* index) -> llvm::Value* {
    if (transfer != nullptr)
      return builder.CreateLoad(word, builder.CreateGEP(word, transfer->getRawSource(), index));
    llvm::Value* byte =
        builder.CreateZExt(llvm::cast<llvm::MemSetInst>(call).getValue(), builder.getIntNTy(bits));
    return builder.CreateBitCast(builder.CreateMul(byte, builder.getInt(llvm::APInt::getSplat(bits, {8, 1}))),
                                 word);
  };
  const auto write = [&](llvm::Value* index, llvm::Value* value) {
    builder.CreateStore(value, builder.CreateGEP(word, call.getRawDest(), index));
  };

  llvm::Value* count =
      builder.CreateLShr(builder.CreateZExt(call.getLength(), builder.getInt64Ty()), llvm::Log2_32(bits / 8));
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(count);
      known != nullptr && known->getZExtValue() <= most_unrolled_words) {
    llvm::SmallVector<llvm::Value*> values;
    for (std::uint64_t index = 0; index < known->getZExtValue(); ++index)
      values.push_back(read(builder.getInt64(index)));
    for (const auto [index, value] : llvm::enumerate(values)) write(builder.getInt64(index), value);
  } else {
    llvm::Value* is_backwards = llvm::isa<llvm::MemMoveInst>(call)
                                    ? builder.CreateICmpUGT(call.getRawDest(), transfer->getRawSource())
                                    : nullptr;
    llvm::Instruction* when_not_empty =
        llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(count), &call, false);
    auto [body, step] = llvm::SplitBlockAndInsertSimpleForLoop(count, when_not_empty);
    builder.SetInsertPoint(body);
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    if (is_backwards != nullptr)
      step = builder.CreateSelect(is_backwards, builder.CreateAdd(count, builder.CreateNot(step)), step);
    write(step, read(step));
  }
  call.eraseFromParent();
}

/// Zero if the access is fine as it is.
std::uint64_t piece_size(llvm::Instruction& access) {
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const std::uint64_t size = access.getDataLayout().getTypeStoreSize(type);
  if (!type->isIntOrPtrTy() && (!type->isFloatingPointTy() || size > widest_access)) return 0;
  const std::uint64_t piece =
      std::min(widest_access, llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), size).value());
  return piece == size && access.getDataLayout().getTypeSizeInBits(type) == 8 * size ? 0 : piece;
}

void split(llvm::Instruction& access, std::uint64_t piece_bytes) {
  llvm::IRBuilder<> builder(&access);
  const llvm::DataLayout& layout = access.getDataLayout();
  llvm::Type* type = llvm::getLoadStoreType(&access);
  llvm::Type* piece = builder.getIntNTy(piece_bytes * 8);
  llvm::Type* exact = builder.getIntNTy(layout.getTypeSizeInBits(type));
  llvm::Type* whole = builder.getIntNTy(layout.getTypeStoreSizeInBits(type));
  auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
  llvm::Value* bits =
      store != nullptr
          ? builder.CreateZExt(builder.CreateBitOrPointerCast(store->getValueOperand(), exact), whole)
          : llvm::Constant::getNullValue(whole);
  for (std::uint64_t index = 0; index < layout.getTypeStoreSize(type) / piece_bytes; ++index) {
    llvm::Value* address =
        builder.CreateConstGEP1_64(piece, llvm::getLoadStorePointerOperand(&access), index);
    const std::uint64_t shift = index * piece_bytes * 8;
    if (store != nullptr) {
      builder.CreateStore(builder.CreateTrunc(builder.CreateLShr(bits, shift), piece), address);
    } else {
      llvm::Value* loaded = builder.CreateLoad(piece, address);
      bits = builder.CreateOr(builder.CreateShl(builder.CreateZExt(loaded, whole), shift), bits);
    }
  }
  if (store == nullptr)
    access.replaceAllUsesWith(builder.CreateBitOrPointerCast(builder.CreateTrunc(bits, exact), type));
  access.eraseFromParent();
}

}  // namespace

void legalise_memory(const Item& item) {
  for (llvm::MemIntrinsic* call : instructions_of<llvm::MemIntrinsic>(*item.function)) expand(*call, item);
  for (llvm::Instruction* access : instructions_of(*item.function)) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) continue;
    if (const std::uint64_t piece = piece_size(*access)) split(*access, piece);
  }
}

}  // namespace kiln::gen
