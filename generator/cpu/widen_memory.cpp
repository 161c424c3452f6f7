#include "cpu/widen_memory.hpp"

#include "cpu/transpose.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

namespace kiln::gen {
namespace {

std::int64_t size_of(llvm::Instruction& access) {
  return static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access)));
}

bool has_mark(const llvm::Value* value, llvm::StringRef mark) {
  const auto* argument = llvm::dyn_cast<llvm::Argument>(value);
  return argument != nullptr &&
         argument->getParent()->getAttributes().hasParamAttr(argument->getArgNo(), mark);
}

bool is_owned(const llvm::Value* pointer) { return has_mark(pointer, owned_by_gang); }

}  // namespace

void MemoryWidener::plan(llvm::BasicBlock& block, const Mask& mask) {
  groups_.clear();
  if (lanes_.gang.lanes > 1) groups_ = finder_.find(block, llvm::all_of(mask, is_full));
  llvm::erase_if(groups_, [&](const Interleaved& group) {
    return can_transpose(lanes_.gang) && runs_down_columns(*group.anchor, lanes_.shapes, columns_);
  });
}

llvm::Value* MemoryWidener::load(llvm::LoadInst& access, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Value* pointer = access.getPointerOperand();
  llvm::Type* type = lanes_.vector_of(access.getType());
  const llvm::Align alignment(size_of(access));
  llvm::Value* zero = llvm::Constant::getNullValue(type);
  const auto contiguous = [&](llvm::Value* first, llvm::Value* active) -> llvm::Value* {
    if (is_full(mask) || is_owned(pointer)) return builder.CreateAlignedLoad(type, first, alignment);
    return builder.CreateMaskedLoad(type, first, alignment, active, zero);
  };
  const auto stride = lanes_.shapes[pointer].stride;
  if (stride == size_of(access)) return contiguous(lanes_.scalar(pointer, row, part), mask);
  if (stride == -size_of(access)) {
    llvm::Value* lowest = lanes_.offset(lanes_.scalar(pointer, row, part), *stride * (lanes_.gang.lanes - 1));
    return builder.CreateVectorReverse(contiguous(lowest, builder.CreateVectorReverse(mask)));
  }
  return builder.CreateMaskedGather(type, lanes_.vector(pointer, row, part), alignment, mask, zero);
}

void MemoryWidener::store(llvm::StoreInst& access, llvm::Value* mask, int row, int part) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Value* pointer = access.getPointerOperand();
  llvm::Value* value = lanes_.vector(access.getValueOperand(), row, part);
  const llvm::Align alignment(size_of(access));
  const auto contiguous = [&](llvm::Value* values, llvm::Value* first, llvm::Value* active) {
    if (is_full(mask)) {
      builder.CreateAlignedStore(values, first, alignment);
    } else if (is_owned(pointer)) {
      llvm::Value* old = builder.CreateAlignedLoad(values->getType(), first, alignment);
      builder.CreateAlignedStore(builder.CreateSelect(active, values, old), first, alignment);
    } else {
      builder.CreateMaskedStore(values, first, alignment, active);
    }
  };
  const auto stride = lanes_.shapes[pointer].stride;
  if (stride == size_of(access)) return contiguous(value, lanes_.scalar(pointer, row, part), mask);
  if (stride == -size_of(access)) {
    llvm::Value* lowest = lanes_.offset(lanes_.scalar(pointer, row, part), *stride * (lanes_.gang.lanes - 1));
    llvm::Value* reversed = builder.CreateVectorReverse(value);
    return contiguous(reversed, lowest, builder.CreateVectorReverse(mask));
  }
  builder.CreateMaskedScatter(value, lanes_.vector(pointer, row, part), alignment, mask);
}

/// Reads from the first member of the first item to the last member of the last, and nothing beyond.
void MemoryWidener::load_together(const Interleaved& group) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const int lanes = lanes_.gang.lanes;
  const std::int64_t size = size_of(*group.anchor);
  llvm::Type* word = builder.getIntNTy(size * 8);
  const int length = (lanes - 1) * group.factor + group.members.rbegin()->first + 1;
  std::map<std::pair<int, int>, llvm::Value*> wide;
  lanes_.for_each_copy(lanes_.shapes[group.anchor], [&](int row, int part) {
    llvm::Value* first = lanes_.offset(
        lanes_.scalar(llvm::getLoadStorePointerOperand(group.anchor), row, part), -size * group.anchor_place);
    // The code generator has good sequences for exactly this form.
    if (length == lanes * group.factor) {
      wide[{row, part}] =
          builder.CreateAlignedLoad(llvm::FixedVectorType::get(word, length), first, llvm::Align(size));
      return;
    }
    // Whole vectors, the last of which overlaps the one before it.
    llvm::SmallVector<llvm::Value*> pieces;
    for (int start = 0; start < length; start += lanes) {
      const int overlap = std::max(0, start + lanes - length);
      llvm::Value* piece = builder.CreateAlignedLoad(
          lanes_.vector_of(word), lanes_.offset(first, (start - overlap) * size), llvm::Align(size));
      pieces.push_back(
          builder.CreateShuffleVector(piece, llvm::createSequentialMask(overlap, lanes - overlap, overlap)));
    }
    wide[{row, part}] = llvm::concatenateVectors(builder, pieces);
  });
  for (const auto& [place, member] : group.members) {
    lanes_.define(member, [&, first = place, type = member->getType()](int row, int part) {
      llvm::Value* words =
          builder.CreateShuffleVector(wide[{row, part}], llvm::createStrideMask(first, group.factor, lanes));
      return builder.CreateBitOrPointerCast(words, lanes_.vector_of(type));
    });
  }
}

void MemoryWidener::store_together(const Interleaved& group) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const int lanes = lanes_.gang.lanes;
  const std::int64_t size = size_of(*group.anchor);
  llvm::Type* words = lanes_.vector_of(builder.getIntNTy(size * 8));
  lanes_.for_each_copy(lanes_.shapes[group.anchor], [&](int row, int part) {
    llvm::SmallVector<llvm::Value*> columns(group.factor, llvm::Constant::getNullValue(words));
    for (const auto& [place, member] : group.members)
      columns[place] = builder.CreateBitOrPointerCast(lanes_.vector(member->getOperand(0), row, part), words);
    llvm::Value* all = builder.CreateShuffleVector(llvm::concatenateVectors(builder, columns),
                                                   llvm::createInterleaveMask(lanes, group.factor));
    llvm::Value* first = lanes_.offset(
        lanes_.scalar(llvm::getLoadStorePointerOperand(group.anchor), row, part), -size * group.anchor_place);
    if (std::ssize(group.members) == group.factor) {
      builder.CreateAlignedStore(all, first, llvm::Align(size));
      return;
    }
    llvm::SmallVector<llvm::Constant*> written;
    for (int index = 0; index < lanes * group.factor; ++index)
      written.push_back(builder.getInt1(group.members.contains(index % group.factor)));
    builder.CreateMaskedStore(all, first, llvm::Align(size), llvm::ConstantVector::get(written));
  });
}

/// A gather costs by the element, so two neighbours are fetched as one of twice the size.
void MemoryWidener::gather_pairs(const Interleaved& pair, const Mask& mask) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const int lanes = lanes_.gang.lanes;
  const std::int64_t size = size_of(*pair.anchor);
  const Shape shape = lanes_.shapes[pair.anchor];
  llvm::Type* both = lanes_.vector_of(builder.getIntNTy(size * 16));
  std::map<std::pair<int, int>, llvm::Value*> gathered;
  lanes_.for_each_copy(shape, [&](int row, int part) {
    llvm::Value* first =
        lanes_.offset(lanes_.vector(pair.anchor->getOperand(0), row, part), -size * pair.anchor_place);
    llvm::Value* words =
        builder.CreateMaskedGather(both, first, llvm::Align(size), lanes_.mask_for(mask, shape, row, part),
                                   llvm::Constant::getNullValue(both));
    gathered[{row, part}] =
        builder.CreateBitCast(words, llvm::FixedVectorType::get(builder.getIntNTy(size * 8), 2 * lanes));
  });
  for (const auto& [place, member] : pair.members) {
    lanes_.define(member, [&, first = place, type = member->getType()](int row, int part) {
      return builder.CreateBitCast(
          builder.CreateShuffleVector(gathered[{row, part}], llvm::createStrideMask(first, 2, lanes)),
          lanes_.vector_of(type));
    });
  }
}

/// Whole cache lines that nobody will find in the cache again need not be read before they are written.
bool MemoryWidener::stream(llvm::StoreInst& access) {
  constexpr std::int64_t line = 64;
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Value* pointer = access.getPointerOperand();
  const std::int64_t vector_bytes = size_of(access) * lanes_.gang.lanes;
  if (lanes_.shapes[pointer].stride != size_of(access) || lanes_.gang.rows != 1 || vector_bytes < 16 ||
      vector_bytes * lanes_.gang.parts < line ||
      !has_mark(llvm::getUnderlyingObject(pointer), may_be_streamed))
    return false;
  llvm::Argument& streams = *llvm::find_if(
      access.getFunction()->args(), [](const auto& one) { return has_mark(&one, says_whether_to_stream); });
  llvm::Value* address = builder.CreatePtrToInt(lanes_.scalar(pointer, 0), builder.getInt64Ty());
  llvm::Value* is_aligned = builder.CreateIsNull(builder.CreateAnd(address, line - 1));
  std::array<llvm::BasicBlock*, 3> blocks{};
  for (llvm::BasicBlock*& block : blocks)
    block = llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
  builder.CreateCondBr(builder.CreateAnd(is_aligned, builder.CreateIsNotNull(lanes_.scalar(&streams, 0))),
                       blocks[1], blocks[0]);
  for (const bool bypasses_cache : {false, true}) {
    builder.SetInsertPoint(blocks[bypasses_cache ? 1 : 0]);
    for (int part = 0; part < lanes_.gang.parts; ++part) {
      llvm::StoreInst* store = builder.CreateAlignedStore(
          lanes_.vector(access.getValueOperand(), 0, part), lanes_.scalar(pointer, 0, part),
          llvm::Align(bypasses_cache ? std::min(line, vector_bytes) : size_of(access)));
      if (bypasses_cache)
        store->setMetadata(
            llvm::LLVMContext::MD_nontemporal,
            llvm::MDNode::get(builder.getContext(), llvm::ConstantAsMetadata::get(builder.getInt32(1))));
    }
    builder.CreateBr(blocks[2]);
  }
  builder.SetInsertPoint(blocks[2]);
  return true;
}

void MemoryWidener::widen(llvm::Instruction& access, const Mask& mask) {
  auto* as_load = llvm::dyn_cast<llvm::LoadInst>(&access);
  for (const Interleaved& group : groups_) {
    if (group.anchor == &access && lanes_.shapes[access.getOperand(0)].is_varying() && as_load != nullptr)
      return gather_pairs(group, mask);
    if (group.anchor == &access) return as_load != nullptr ? load_together(group) : store_together(group);
    if (llvm::is_contained(llvm::make_second_range(group.members), &access)) return;
  }
  if (llvm::all_of(mask, is_full)) {
    if (can_transpose(lanes_.gang) && runs_down_columns(access, lanes_.shapes, columns_))
      return widen_by_columns(lanes_, access);
    if (as_load == nullptr && stream(llvm::cast<llvm::StoreInst>(access))) return;
  }
  const Shape shape = lanes_.shapes[&access];
  lanes_.define(&access, [&](int row, int part) -> llvm::Value* {
    if (!shape.is_varying()) {
      llvm::Value* pointer = lanes_.safe_pointer(llvm::getLoadStorePointerOperand(&access),
                                                 llvm::getLoadStoreType(&access), mask, shape, row);
      if (as_load != nullptr)
        return lanes_.builder.CreateAlignedLoad(access.getType(), pointer, llvm::Align(size_of(access)),
                                                access.getName());
      return lanes_.builder.CreateAlignedStore(lanes_.scalar(access.getOperand(0), row), pointer,
                                               llvm::Align(size_of(access)));
    }
    llvm::Value* active = lanes_.mask_for(mask, shape, row, part);
    if (as_load != nullptr) return load(*as_load, active, row, part);
    store(llvm::cast<llvm::StoreInst>(access), active, row, part);
    return nullptr;
  });
}

}  // namespace kiln::gen
